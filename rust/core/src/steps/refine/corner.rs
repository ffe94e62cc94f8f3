//! The corners between a curve's lines and arcs.
//!
//! Blur s cuts an area of about s²·tan(θ/2) off a corner that turns by θ, and leaves its sides in
//! place from 2s on. A bend that cuts off more is really round, and stays so.

use std::ops::Range;

use super::measure::{Edge, Guide, Pixels};
use super::place::Piece;
use crate::edge_model::bend::{rounded, shrinkage};
use crate::geometry::arc::Arc;
use crate::geometry::stretches::{Splitter, Stretch};
use crate::geometry::{Point, between, distance, squared_distance};
use crate::runtime::simd::*;

/// The cosines of the greatest and the least turn: 140° and 25°.
const TURNS: Range<f64> = -0.77..0.91;
/// The most that a side may itself turn over the length that blur rounds, in radians.
const GENTLE: f64 = 0.15;

pub struct Corner {
    /// The station nearest to the tip.
    apex: usize,
    /// How many stations each way are rounded by blur.
    rounded: usize,
    tip: Point,
    /// Where the sides leave the rounded stretch.
    feet: [Point; 2],
}

impl Corner {
    /// Shortens the sides to what blur has left in place, and drops the stretches between them.
    pub fn all(splitter: &Splitter, stretches: &mut Vec<Stretch>, blur: &[f32]) -> Vec<Self> {
        let count = splitter.points.len();
        let reach = |stretch: &Stretch| {
            rounded(blur[(stretch.span.start + stretch.span.len() / 2) % count].into())
        };
        let is_side = |&k: &usize| {
            let (stretch, reach) = (&stretches[k], reach(&stretches[k]));
            stretch.span.len() as f64 > 2.0 * reach
                && stretch.arc.curvature().abs() * reach < GENTLE
        };
        let sides: Vec<usize> = (0..stretches.len()).filter(is_side).collect();
        let pairs = sides.iter().zip(sides.iter().cycle().skip(1));
        let mut corners = Vec::new();
        for (&first, &second) in pairs.filter(|(first, second)| splitter.closed || first < second) {
            let sides = [&stretches[first], &stretches[second]];
            let Some((corner, [before, after])) = Self::between(splitter, sides, blur) else {
                continue;
            };
            corners.push(corner);
            // A drop has one side, which meets itself.
            stretches[first] = match first == second {
                true => splitter.fitted(
                    after.span.start
                        ..after.span.start + (before.span.end + count - after.span.start) % count,
                ),
                false => {
                    stretches[second] = after;
                    before
                }
            };
            let inner = (first + 1..first + stretches.len()).map(|k| k % stretches.len());
            for k in inner.take_while(|&k| k != second).collect::<Vec<_>>() {
                stretches[k].span = 0..0;
            }
        }
        stretches.retain(|stretch| !stretch.span.is_empty());
        corners
    }

    fn between(
        splitter: &Splitter,
        [first, second]: [&Stretch; 2],
        blur: &[f32],
    ) -> Option<(Self, [Stretch; 2])> {
        let (count, end) = (splitter.points.len(), first.span.end);
        let start = end + (second.span.start + 2 * count - end) % count;
        let blur = f64::from(blur[(end - 2) % count] + blur[(start + 1) % count]) / 2.0;
        let rounded = rounded(blur) as usize;

        if start - end > 3 * rounded + 2 {
            return None;
        }
        let at = |station: usize| splitter.point(station).at;
        let facing = |stretch: &Stretch| {
            let middle = count + stretch.span.start + stretch.span.len() / 2;
            let ([x, y], [next_x, next_y]) = (at(middle - 2), at(middle + 2));
            stretch.arc.facing(at(middle), [y - next_y, next_x - x])
        };
        let meeting = |sides: [&Stretch; 2]| {
            let sides = sides.map(facing);
            let (tip, cosine) = sides[0].meeting(&sides[1], at(end.midpoint(start)));
            TURNS.contains(&cosine).then_some((tip, cosine, sides))
        };
        let (tip, ..) = meeting([first, second])?;
        let away = |station: usize| squared_distance(at(station), tip);
        let apex = (end - first.span.len().min(2 * rounded)
            ..start + second.span.len().min(2 * rounded))
            .min_by(|&a, &b| away(a).total_cmp(&away(b)))?;
        let spans = [
            first.span.start..(apex + 1).checked_sub(rounded)?,
            apex + rounded..start + second.span.len(),
        ];
        if spans.iter().any(|span| span.len() < rounded + 1) {
            return None;
        }
        let sides = spans.map(|span| splitter.fitted(span));
        let (tip, cosine, arcs) = meeting([&sides[0], &sides[1]])?;

        // The area between the sides and the measured edge, with its variance.
        let feet = [
            arcs[0].foot(at(apex - rounded + count)),
            arcs[1].foot(at(apex + rounded)),
        ];
        let (inwards, step) = (
            arcs[0].gap(feet[1]).signum(),
            distance(feet[0], tip).max(distance(feet[1], tip)) / rounded as f64,
        );
        let depth = |point: Point| (inwards * arcs[0].gap(point)).min(inwards * arcs[1].gap(point));
        // Where no step fitted, the station is only a guess.
        let say = |station: usize| {
            if splitter.point(station).weight > 0.0 {
                1.0
            } else {
                0.3
            }
        };
        let depths =
            (apex + 1 - rounded..apex + rounded).map(|station| say(station) * depth(at(station)));
        let area = depths.sum::<f64>() * step.min(1.0);
        let variance = (sides[0].span.len() + sides[1].span.len()) as f64
            / (sides[0].weight + sides[1].weight);
        let (tangent, error) = (
            ((1.0 - cosine) / (1.0 + cosine)).sqrt(),
            (2.0 * rounded as f64 * variance).sqrt(),
        );
        // The rows have their own greys, so they see less of the cut the sharper the corner is.
        let most_cut = blur * blur * (1.8 * tangent).min(0.65 + 0.35 * tangent);
        let is_sharp = area < most_cut + 0.05 + 1.5 * error
            && distance(tip, at(apex)) < (1.3 * blur + 0.3) * tangent + 0.8 + error;

        let unblurred = arcs.map(|arc: Arc| {
            arc.widened(shrinkage(arc.curvature().abs() as f32, (blur * blur) as f32).into())
        });
        let (tip, feet) = (
            unblurred[0].meeting(&unblurred[1], tip).0,
            [0, 1].map(|k| unblurred[k].foot(feet[k])),
        );
        is_sharp.then_some((
            Self {
                apex: apex % count,
                rounded,
                tip,
                feet,
            },
            sides,
        ))
    }

    /// The stations that blur has rounded, with a foot at each end.
    pub fn stations<S: Simd>(&self, guide: &Guide<S>) -> impl Iterator<Item = usize> {
        let first = guide.wrapped(self.apex + guide.count() - self.rounded);
        (first..=first + 2 * self.rounded).map(|station| station % guide.count())
    }

    /// The rounded stretch is placed by its sides, so it has their error, extrapolated.
    pub fn lend_error<S: Simd>(&self, guide: &Guide<S>, edge: &mut Edge<S>) {
        let ends = [self.stations(guide).next(), self.stations(guide).last()];
        for series in [&mut edge.error, &mut edge.bias] {
            let error = ends
                .into_iter()
                .flatten()
                .map(|foot| series[foot])
                .fold(0.0, f32::max);
            self.stations(guide)
                .for_each(|station| series[station] = 1.2 * error);
        }
    }

    /// Lays the points of the rounded stretch along the sides, with the nearest one at the tip.
    pub fn sharpen<S: Simd>(&self, pixels: &Pixels, guide: &Guide<S>, piece: &mut Piece) {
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
        for (point, place) in near {
            let foot = reach.copysign(place - at_tip);
            let moved = between(
                self.tip,
                self.feet[usize::from(foot > 0.0)],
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
