//! The step in grey across a rim, and the clutter around it.

use super::rim::Rim;
use crate::image::Plane;
use crate::lanes::{LANES, Lanes, in_turn};

/// The most combs that a median is taken over.
const COMBS: usize = 2;
const MOST_OCTAVES: usize = 16;

#[derive(Clone, Copy)]
pub struct Edge {
    /// The step is mostly made within 2^`octave` pixels each way.
    pub octave: usize,
    pub contrast: f64,
    /// Whether the image keeps rising further away.
    pub is_on_slope: bool,
}

pub fn half_width(octave: usize) -> f32 {
    (1u32 << octave) as f32
}

/// The first samples of some combs that share the rim out evenly.
fn spread(rim: &Rim) -> impl Iterator<Item = usize> {
    (0..rim.combs()).step_by(rim.combs().div_ceil(COMBS))
}

/// The step whose height is greatest for the square root of its width, which picks the width of a
/// blurred edge. A ramp has none: wider is always better.
#[multiversion::multiversion(targets = "simd")]
pub fn edge(rim: &Rim, plane: &Plane) -> Option<Edge> {
    let widest = (plane.width.min(plane.height) / 16).max(32).ilog2() as usize;
    let widest = widest.min(MOST_OCTAVES - 2);
    let mut steps = [[Lanes::from(f32::NAN); COMBS]; MOST_OCTAVES];
    for (number, first) in in_turn(spread(rim).enumerate()) {
        let comb = rim.comb(plane, first);
        let presence = comb.presence();
        for (octave, steps) in in_turn(steps[..widest + 2].iter_mut().enumerate()) {
            steps[number] = comb.steps(half_width(octave) / 2.0) + presence;
        }
    }
    let mut medians = [0f32; MOST_OCTAVES];
    for (median, steps) in in_turn(medians.iter_mut().zip(&steps[..widest + 2])) {
        *median = median_of(steps);
    }
    // A pixel each way overshoots a line that is one pixel wide.
    medians[1] = medians[1].max(medians[0]);
    let heights = &medians[1..widest + 2];

    let sharpness = |octave: &usize| heights[*octave] / half_width(*octave).sqrt();
    let octaves = (0..=widest).rev();
    let octave = octaves.max_by(|a, b| sharpness(a).total_cmp(&sharpness(b)))?;
    let contrast = heights[octave].max(*heights.get(octave + 1)?);
    (contrast > 0.0).then(|| Edge {
        octave,
        contrast: contrast.into(),
        is_on_slope: heights[octave..].iter().any(|&h| h > 1.25 * contrast),
    })
}

/// The greatest value that half of them reach, NaN aside; or 0 if there is none.
#[inline(always)]
fn median_of(values: &[Lanes; COMBS]) -> f32 {
    let (mut reaching, mut count) = ([Lanes::default(); COMBS], 0.0);
    for value in in_turn(values.iter().flat_map(|v| v.0)).filter(|v| !v.is_nan()) {
        count += 1.0;
        for (reaching, &values) in reaching.iter_mut().zip(values) {
            *reaching += Lanes::from(value).at_least(values);
        }
    }
    let mut best = Lanes::from(f32::MIN);
    for (reaching, &values) in reaching.iter().zip(values) {
        best = reaching.at_least(count / 2.0).pick(values, best).max(best);
    }
    let median = best.0.into_iter().fold(f32::MIN, f32::max);
    if count > 0.0 { median } else { 0.0 }
}

/// How much the image varies just outside the rim, where it does so least: the narrowest range
/// that holds a third of some local means. Neighbouring objects may spoil the other two thirds.
#[multiversion::multiversion(targets = "simd")]
pub fn clutter(rim: &Rim, plane: &Plane, edge: Edge) -> f64 {
    let outward = -rim.signed_area.signum() as f32;
    let mut means = Vec::with_capacity(2 * COMBS * LANES);
    for first in spread(rim) {
        let mut rings = [Lanes::default(); 2];
        for next in in_turn(first..first + 3) {
            let comb = rim.comb(plane, next);
            for (ring, widths) in in_turn(rings.iter_mut().zip([2.0, 3.0])) {
                let offset = widths * half_width(edge.octave);
                *ring += comb.read(outward * (offset + 1.0)) + comb.read(outward * (offset + 2.5));
            }
        }
        let sums = rings.iter().flat_map(|ring| ring.0);
        means.extend(sums.filter(|sum| !sum.is_nan()).map(|sum| sum / 6.0));
    }
    means.sort_unstable_by(f32::total_cmp);
    let thirds = means.windows(means.len() / 3 + 1);
    let ranges = thirds.map(|third| third[third.len() - 1] - third[0]);
    ranges.reduce(f32::min).map_or(0.0, f64::from)
}
