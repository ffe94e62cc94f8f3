//! The edge's shape, from its measured stations.
//!
//! They are split into lines, arcs and free stretches. A station on a line or an arc moves onto it, and
//! one in a free stretch is smoothed by `wiener`. Where two sides meet at an angle,
//! with no more rounding between them than blur explains, they meet in a corner.

use super::corner::Corner;
use super::measure::{Edge, Guide, Series};
use super::wiener;
use crate::geometry::arc::Arc;
use crate::geometry::dot;
use crate::geometry::stretches::{Prices, Splitter, Stretch};
use crate::runtime::simd::*;

/// The errors that rounding leaves are alike from row to row, so the split takes none for less, in pixels.
const LEAST_ERROR: f32 = 0.02;

/// Arcs that follow each other mostly stand for some other shape, whose misfit adds to their variance.
const PIECEWISE: f32 = 1.5;

/// A stretch with this many known stations, beyond this share of its length, also places those in its gaps,
/// up to so many from one that is known.
const FEWEST_KNOWN: f32 = 30.0;
const WELL_KNOWN: f32 = 0.4;
const LONGEST_BRIDGE: usize = 12;

/// Replaces the offsets and their errors by the pooled ones, and raises the `density` of known stations
/// where a stretch stands in for them. Returns the corners.
#[simd]
pub fn pool<S: Simd>(guide: &Guide<S>, edge: &mut Edge<S>, density: &mut Series<S>) -> Vec<Corner> {
    let points = &edge.points(guide, LEAST_ERROR);
    // Stations that are closer than the rows share them, and so the price of being free.
    let spacing = f64::from(guide.spacing[guide.count() / 2]).min(1.0);
    let prices = Prices {
        free: Prices::OF_NOISE.free * spacing,
        ..Prices::OF_NOISE
    };
    let splitter = Splitter {
        points,
        closed: guide.closed,
        prices,
    };
    let mut stretches = splitter.stretches();
    let corners = Corner::all(&splitter, &mut stretches, &edge.blur);

    let measured = edge.error.clone();
    wiener::smooth(guide, edge, &stretches);
    let nearby = edge.known.smoothed(LONGEST_BRIDGE, guide.ends());
    for stretch in &stretches {
        let stations = stretch.span.clone().map(|station| guide.wrapped(station));
        if stations.clone().map(|k| edge.known[k]).sum::<f32>()
            >= WELL_KNOWN * stretch.span.len() as f32 + FEWEST_KNOWN
        {
            stations.for_each(|k| density[k] = density[k].max(f32::from(nearby[k] > 0.1)));
        }
        let weights = stretch
            .span
            .clone()
            .map(|k| guide.wrapped(k))
            .map(|k| edge.known[k] / measured[k].powi(2));
        let (variance, count) = (weights.sum::<f32>().recip(), stretch.span.len() as f32);
        let variance = variance
            * if stretch.arc.is_line() || stretches.len() == 1 {
                1.0
            } else {
                PIECEWISE
            };
        let turn = (stretch.arc.curvature().abs() * spacing) as f32 * count;
        for (k, station) in stretch.span.clone().enumerate() {
            // Legendre's polynomials give the leverage. On a whole circle it is the same all round.
            let u = ((2.0 * k as f32 + 1.0) / count - 1.0).powi(2);
            let bend = if stretch.arc.is_line() {
                0.0
            } else {
                1.25 * (3.0 * u - 1.0).powi(2)
            };
            let leverage = if turn > 5.0 {
                3.0
            } else {
                1.0 + 3.0 * u + bend
            };
            edge.error[guide.wrapped(station)] = (variance * leverage).sqrt();
        }
    }
    lay(guide, edge, &stretches);
    corners
}

/// Puts the stations on their lines and arcs, and blends those that touch so as to leave no step.
#[inline(always)]
pub fn lay<S: Simd>(guide: &Guide<S>, edge: &mut Edge<S>, stretches: &[Stretch]) {
    let way_to = |arc: &Arc, offset: &Series<S>, station: usize| {
        let (gap, normal) = arc.locate(guide.point(offset, station));
        let slope = dot(
            normal,
            [0, 1].map(|axis| guide.normal[axis][station].into()),
        );
        let way = (-gap / slope.abs().max(0.5).copysign(slope)) as f32;
        if way.abs() < 3.0 { way } else { 0.0 }
    };
    for stretch in stretches {
        for station in stretch.span.clone().map(|station| guide.wrapped(station)) {
            edge.offset[station] += way_to(&stretch.arc, &edge.offset, station);
        }
    }
    for (first, second) in stretches.iter().zip(stretches.iter().cycle().skip(1)) {
        let join = second.span.start;
        if stretches.len() < 2
            || guide.wrapped(first.span.end) != join
            || (join == 0 && !guide.closed)
        {
            continue;
        }
        let reach = first.span.len().min(second.span.len()) / 3;
        for away in 0..reach {
            let far = away as f32 / reach as f32;
            for (station, other) in [
                (join + guide.count() - 1 - away, second),
                (join + away, first),
            ] {
                // The other's say fades with distance, and faster where it disagrees.
                let station = guide.wrapped(station);
                let (way, error) = (
                    way_to(&other.arc, &edge.offset, station),
                    edge.error[station],
                );
                edge.offset[station] +=
                    way * 0.5 * (1.0 - far) / (1.0 + far * (way / error).powi(2));
            }
        }
    }
    edge.offset.extend(guide.ends());
}
