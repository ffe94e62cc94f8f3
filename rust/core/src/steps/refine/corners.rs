//! Restores the corners that blur has rounded.
//!
//! Blur s cuts an area of about s²·tan(θ/2) off a corner that turns by θ, and leaves its sides in
//! place from 2s on. Where two lines or arcs lead to a bend that cuts off no more than that, the
//! corner is where they meet. A bend that cuts off more is really round, and stays so.

use std::ops::Range;

use super::circle::{Circle, Window, blocks_of};
use super::guide::Guide;
use super::pixels::Pixels;
use super::place::Piece;
use super::series::{MARGIN, Series, blocks};
use super::track::{Edge, Track};
use crate::geometry::{Point, between, distance, squared_distance_to_segment};
use crate::runtime::simd::*;

/// The cosines of the least and the greatest turn: 25° and 140°.
const TURNS: Range<f64> = -0.77..0.91;
/// The numbers of stations over which a side is fitted: the most that its misfit allows.
const SIDES: [usize; 5] = [6, 10, 16, 28, 48];
/// A side is never taken to be known better than this at one station, in pixels.
const LEAST_ERROR: f32 = 0.02;

pub struct Corner {
    /// The station nearest to the tip.
    apex: usize,
    /// How many stations each way are rounded by blur.
    rounded: usize,
    tip: Point,
    /// Before and after the tip, each with its number of stations.
    sides: [(Circle, usize); 2],
}

/// The corners of an edge, in order. `measured` is its track before smoothing.
#[simd]
pub fn find<S: Simd>(
    guide: &Guide<S>,
    mut measured: Track<S>,
    edge: &Edge<S>,
    trust: &Series<S>,
) -> Vec<Corner> {
    let simd = guide.simd;
    let mut height = Series::filled(simd, 0.0, guide.count());
    for start in blocks(guide.count()) {
        let reach = (rounded(edge.blur.block(start).reduce_sum() / 16.0) as isize + 1).min(9);
        let (offset, origin) = (&edge.track.offset, guide.block(start));
        let [x, y] = guide.beside(offset, start, 0, origin);
        let [ax, ay] = guide.beside(offset, start, -reach, origin);
        let [bx, by] = guide.beside(offset, start, reach, origin);
        let (dx, dy) = (ax + bx - x * 2.0, ay + by - y * 2.0);
        // A bend that long circles have followed is no corner.
        let error = measured.error.block(start);
        let is_unsmoothed = edge.track.error.block(start).reaches(error * 0.3);
        height.set(
            start,
            (dx * dx + dy * dy) * is_unsmoothed * (reach as f32).powi(-2),
        );
        measured.error.set(start, error.at_least(LEAST_ERROR));
    }
    height.extend(guide.ends());
    let mut search = CornerSearch {
        guide,
        edge,
        weight: measured.weights(guide.ends()),
        measured,
        window: Window::default(),
    };
    let mut corners = Vec::new();
    for start in blocks(guide.count()) {
        let mut rival = splat(simd, 0.06);
        for by in 1..5 {
            rival = rival
                .at_least(height.shifted(start, -by) * 1.0001)
                .at_least(height.shifted(start, by));
        }
        // The sides must be much straighter than the bend.
        let by =
            (2 * rounded(edge.blur.block(start).reduce_sum() / 16.0) as isize).min(MARGIN as isize);
        let sides = height
            .shifted(start, -by)
            .at_least(height.shifted(start, by));
        let is_peak =
            height.block(start).reaches(rival.at_least(sides * 10.0)) * trust.block(start);
        for lane in ones((is_peak - 0.9).bits()) {
            corners.extend(search.corner_at(start + lane));
        }
    }
    corners
}

#[inline(always)]
fn rounded(blur: f32) -> usize {
    (2.2 * blur + 1.6) as usize
}

struct CornerSearch<'a, S: Simd> {
    guide: &'a Guide<S>,
    edge: &'a Edge<S>,
    measured: Track<S>,
    weight: Series<S>,
    window: Window<S>,
}

impl<S: Simd> CornerSearch<'_, S> {
    #[inline(always)]
    fn corner_at(&mut self, apex: usize) -> Option<Corner> {
        let (guide, blur) = (self.guide, self.edge.blur[apex]);
        let rounded = rounded(blur);
        let sides = [self.side(apex, rounded, -1)?, self.side(apex, rounded, 1)?];
        let mut tip = guide.point(&self.edge.track.offset, apex);
        let mut cosine = 1.0;
        for _ in 0..3 {
            let [(a, m), (b, n)] = [sides[0].0.locate(tip), sides[1].0.locate(tip)];
            let sine = m[0] * n[1] - m[1] * n[0];
            cosine = m[0] * n[0] + m[1] * n[1];
            tip = [
                tip[0] - (a * n[1] - b * m[1]) / sine,
                tip[1] - (b * m[0] - a * n[0]) / sine,
            ];
        }
        let corner = Corner {
            apex,
            rounded,
            tip,
            sides: sides.map(|(circle, length)| (circle.before_blur(blur), length)),
        };
        (TURNS.contains(&cosine) && self.is_sharp(&corner, cosine)).then_some(corner)
    }

    /// The longest line or arc that leads away from the bend, forwards or backwards.
    #[inline(always)]
    fn side(&mut self, apex: usize, rounded: usize, way: isize) -> Option<(Circle, usize)> {
        let (guide, mut best) = (self.guide, None);
        for length in SIDES {
            let Some(span) = span(guide, apex, rounded, length, way) else {
                break;
            };
            self.window
                .take(guide, &self.measured.offset, &self.weight, span);
            let Some(circle) = Circle::through(guide.simd, &self.window) else {
                break;
            };
            let (circle, freedom) = (circle.or_line(3.0), length as f32 - 2.0);
            let is_gentle =
                circle.curvature().abs() * (rounded + length) as f32 <= 0.03 * length as f32 + 0.3;
            if self.window.misfit(guide.simd, &circle) > freedom + 3.5 * (2.0 * freedom).sqrt()
                || !is_gentle
            {
                break;
            }
            best = Some((circle, length));
        }
        best
    }

    /// Whether the bend cuts no more off the corner than blur would.
    #[inline(always)]
    fn is_sharp(&self, corner: &Corner, cosine: f64) -> bool {
        let (guide, measured) = (self.guide, &self.measured);
        let (blur, mut area, mut variance) = (f64::from(self.edge.blur[corner.apex]), 0.0, 0.0);
        let [first, last] = corner.feet(guide, &measured.offset);
        let feet = corner.foot_stations(guide);
        let error = f64::from(measured.error[feet[0]].min(measured.error[feet[1]]));
        for step in 1..2 * corner.rounded {
            let station = guide.wrapped(feet[0] + step);
            let point = guide.point(&measured.offset, station);
            let gaps =
                [first, last].map(|foot| squared_distance_to_segment(point, foot, corner.tip));
            let (side, spacing) = (
                usize::from(gaps[1] < gaps[0]),
                f64::from(guide.spacing[station]),
            );
            let inwards = corner.sides[side].0.locate([last, first][side]).0.signum();
            area += corner.sides[side].0.locate(point).0 * inwards * spacing;
            variance += (error * spacing).powi(2);
        }
        let tangent = ((1.0 - cosine) / (1.0 + cosine)).sqrt();
        // The rows have their own greys, so they see less of the cut the sharper the corner is.
        let most_cut = blur * blur * (1.25 * tangent).min(0.45 + 0.25 * tangent);
        let error = variance.sqrt();
        let overhang = distance(
            corner.tip,
            guide.point(&self.edge.track.offset, corner.apex),
        );
        // In noise, any bend looks like a corner between short enough sides.
        let shortest = corner.sides[0].1.min(corner.sides[1].1);
        shortest as f64 >= (4.0 + 20.0 * error / blur.sqrt().max(1.0)).max(4.0 * blur)
            && area < most_cut + 0.05 + 1.25 * error
            && overhang < (1.3 * blur + 0.3) * tangent + 0.1 + error
    }
}

/// The stations of a side, in rising order, if the guide has room for it.
#[inline(always)]
fn span<S: Simd>(
    guide: &Guide<S>,
    apex: usize,
    rounded: usize,
    length: usize,
    way: isize,
) -> Option<Range<usize>> {
    let (count, reach) = (guide.count(), rounded + length);
    let has_room = match (guide.closed, way > 0) {
        (true, _) => 2 * reach <= count,
        (false, true) => apex + reach <= count,
        (false, false) => apex + 1 >= reach,
    };
    let start = has_room.then(|| match way > 0 {
        true => guide.wrapped(apex + rounded),
        false => guide.wrapped(apex + 1 + count - reach),
    })?;
    Some(start..start + length)
}

impl Corner {
    /// Where the sides leave the rounded stretch.
    fn foot_stations<S: Simd>(&self, guide: &Guide<S>) -> [usize; 2] {
        let stations = [
            self.apex + guide.count() - self.rounded,
            self.apex + self.rounded,
        ];
        stations.map(|station| guide.wrapped(station))
    }

    /// The points of the sides there.
    fn feet<S: Simd>(&self, guide: &Guide<S>, offset: &Series<S>) -> [Point; 2] {
        let stations = self.foot_stations(guide);
        [0, 1].map(|side| {
            let point = guide.point(offset, stations[side]);
            let (gap, normal) = self.sides[side].0.locate(point);
            [point[0] - gap * normal[0], point[1] - gap * normal[1]]
        })
    }

    /// Puts the track on the sides: wholly next to the corner, and less and less further on.
    #[simd]
    pub fn straighten<S: Simd>(
        &self,
        guide: &Guide<S>,
        track: &mut Track<S>,
        trust: &mut Series<S>,
    ) {
        for ((circle, length), way) in self.sides.into_iter().zip([-1, 1]) {
            let span = span(guide, self.apex, self.rounded, length, way).unwrap_or_default();
            for ((start, _), done) in blocks_of(guide, span).zip((0..).step_by(16)) {
                let gaps = circle.gap(guide, &track.offset, start);
                let errors = circle.variance(circle.frame.point(guide, &track.offset, start));
                for lane in 0..(length - done).min(16) {
                    let rank = if way > 0 {
                        done + lane
                    } else {
                        length - 1 - done - lane
                    };
                    let share = (2.0 - 2.5 * rank as f32 / length as f32).clamp(0.0, 1.0);
                    let station = guide.wrapped(start + lane);
                    trust[station] = trust[station].max(share);
                    track.offset[station] += share * gaps[lane];
                    track.error[station] += share * (errors[lane].sqrt() - track.error[station]);
                }
            }
        }
        // What the rows made of the rounded stretch no longer matters.
        let [first, last] = self.foot_stations(guide);
        let error = 1.5 * track.error[first].max(track.error[last]);
        for station in (first + 1..first + 2 * self.rounded).map(|station| guide.wrapped(station)) {
            (track.error[station], trust[station]) = (error, 1.0);
        }
        track.offset.extend(guide.ends());
    }

    /// Lays the points of the rounded stretch along the sides, with the nearest one at the tip.
    pub fn sharpen<S: Simd>(
        &self,
        pixels: &Pixels,
        guide: &Guide<S>,
        track: &Track<S>,
        piece: &mut Piece,
    ) {
        if !pixels.surrounds(self.tip) {
            return;
        }
        let (places, reach) = (&guide.places, self.rounded as f64);
        let laps: &[f64] = if guide.closed {
            &[-1.0, 0.0, 1.0]
        } else {
            &[0.0]
        };
        let mut near = Vec::new();
        for apex in laps
            .iter()
            .map(|lap| self.apex as f64 + lap * guide.count() as f64)
        {
            let first = places.partition_point(|&place| place <= apex - reach);
            let within = (first..places.len()).take_while(|&point| places[point] < apex + reach);
            near.extend(within.map(|point| (point, places[point] - apex)));
        }
        let nearest = near
            .iter()
            .map(|&(_, place)| place)
            .min_by(|a, b| a.abs().total_cmp(&b.abs()));
        let at_tip = nearest
            .filter(|place| place.abs() < reach / 2.0)
            .unwrap_or(0.0);
        let feet = self.feet(guide, &track.offset);
        for (point, place) in near {
            let foot = reach.copysign(place - at_tip);
            let moved = between(
                self.tip,
                feet[usize::from(foot > 0.0)],
                (place - at_tip) / (foot - at_tip),
            );
            if pixels.surrounds(moved) {
                piece.points[point] = moved;
            }
        }
        if piece.closed {
            piece.points[places.len() - 1] = piece.points[0];
        }
    }
}
