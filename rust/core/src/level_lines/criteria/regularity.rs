//! Regularity (Definition 4): how far a curve gets from a point within an arc length l₀ of it.
//!
//! R(x) = max(|x − C(−l₀)|, |x − C(l₀)|) / l₀, taken at the vertices. On an open curve, only those
//! at least l₀ from both ends count. The evidence is −log₁₀ of ℋ(min R)^(l / 2l₀), equation 17.

use rayon::prelude::*;

use crate::curves::{Polylines, split_at_offsets};
use crate::geometry::{self, Point};
use crate::{Result, ensure};

/// How many vertices are looked at for a bound.
const SAMPLES: usize = 3;

/// The law of R on the level lines of white noise.
#[derive(Debug, Clone)]
pub struct RegularityLaw {
    length: f64,
    /// −log₁₀ P(R ≥ r), for `r` in equal steps from 0 up to but without 1.
    neg_log_tails: Vec<f64>,
}

impl RegularityLaw {
    pub fn new(length: f64, neg_log_tails: Vec<f64>) -> Result<Self> {
        ensure!(
            length > 0.0
                && neg_log_tails.first().is_some_and(|&s| s >= 0.0)
                && neg_log_tails.is_sorted(),
            "a law of regularity needs a positive length and tail probabilities that fall"
        );
        Ok(Self {
            length,
            neg_log_tails,
        })
    }

    #[inline]
    fn applies_to(&self, curve_length: f64) -> bool {
        curve_length >= 2.0 * self.length
    }

    #[inline]
    pub(super) fn evidence(&self, curve_length: f64, regularity: f64) -> f64 {
        if !self.applies_to(curve_length) {
            return 0.0;
        }
        // Straight and diagonal stretches fall on the steps exactly, where rounding must not decide.
        let step = (regularity * self.neg_log_tails.len() as f64 + 1e-9) as usize;
        curve_length / (2.0 * self.length)
            * self.neg_log_tails[step.min(self.neg_log_tails.len() - 1)]
    }

    pub(super) fn evidence_of(&self, curve: &Measured) -> f64 {
        self.evidence_at(curve, curve.inner_vertices(self.length))
    }

    pub(super) fn evidence_bound(&self, curve: &Measured) -> f64 {
        let vertices = curve.inner_vertices(self.length);
        let stride = vertices.len() / SAMPLES + 1;
        self.evidence_at(curve, vertices.step_by(stride))
    }

    fn evidence_at(&self, curve: &Measured, vertices: impl Iterator<Item = usize>) -> f64 {
        let mut reach = Reach::new(curve, self.length);
        let least = vertices.fold(f64::INFINITY, |least, vertex| reach.at_most(vertex, least));
        if least.is_finite() {
            self.evidence(curve.length(), least.sqrt() / self.length)
        } else {
            0.0
        }
    }
}

/// A polyline with the arc length at each of its points.
pub(super) struct Measured<'a> {
    pub points: &'a [Point],
    pub arc: &'a [f64],
    pub is_closed: bool,
}

impl Measured<'_> {
    pub fn length(&self) -> f64 {
        self.arc.last().copied().unwrap_or(0.0)
    }

    fn inner_vertices(&self, reach: f64) -> std::ops::Range<usize> {
        if self.length() < 2.0 * reach {
            0..0
        } else if self.is_closed {
            0..self.points.len() - 1
        } else {
            let last = self.length() - reach;
            self.arc.partition_point(|&s| s < reach)..self.arc.partition_point(|&s| s <= last)
        }
    }

    /// The point at an arc length, which wraps around. The search starts from `segment`.
    #[inline(always)]
    fn point_at(&self, s: f64, segment: &mut usize) -> Point {
        let (arc, length) = (self.arc, self.length());
        let s = if s < 0.0 {
            s + length
        } else if s > length {
            s - length
        } else {
            s
        };
        // From one vertex to the next it moves by a few segments, counted without a branch.
        *segment = match arc.get(*segment..*segment + 5) {
            Some(near) if near[0] <= s && s < near[4] => {
                *segment
                    + near[1..4]
                        .iter()
                        .map(|&end| usize::from(end <= s))
                        .sum::<usize>()
            }
            _ => arc[1..arc.len() - 1].partition_point(|&end| end <= s),
        };
        let (start, end) = (arc[*segment], arc[*segment + 1]);
        let t = (s - start) / (end - start).max(f64::MIN_POSITIVE);
        geometry::between(self.points[*segment], self.points[*segment + 1], t)
    }
}

/// (l₀·R)² at vertices taken in order.
struct Reach<'a> {
    curve: &'a Measured<'a>,
    length: f64,
    segments: [usize; 2],
}

impl<'a> Reach<'a> {
    fn new(curve: &'a Measured, length: f64) -> Self {
        Self {
            curve,
            length,
            segments: [0; 2],
        }
    }

    /// The lesser of that and `ceiling`, which is often known from one direction alone.
    #[inline(always)]
    fn at_most(&mut self, vertex: usize, ceiling: f64) -> f64 {
        let (point, s) = (self.curve.points[vertex], self.curve.arc[vertex]);
        let ahead = self.curve.point_at(s + self.length, &mut self.segments[0]);
        let forward = geometry::squared_distance(point, ahead);
        if forward >= ceiling {
            return ceiling;
        }
        let behind = self.curve.point_at(s - self.length, &mut self.segments[1]);
        forward
            .max(geometry::squared_distance(point, behind))
            .min(ceiling)
    }
}

/// R at every point, or NaN where it is not defined or the point is a repeat of the first.
pub fn regularities(curves: Polylines, length: f64) -> Vec<f64> {
    let mut regularities = vec![f64::NAN; curves.points().len()];
    let parts = split_at_offsets(&mut regularities, curves.offsets()).into_par_iter();
    parts
        .enumerate()
        .for_each_init(Vec::new, |arc, (index, part)| {
            let points = curves.curve(index);
            geometry::arc_lengths(points, arc);
            let is_closed = curves.is_closed(index);
            let curve = Measured {
                points,
                arc,
                is_closed,
            };
            let mut reach = Reach::new(&curve, length);
            for vertex in curve.inner_vertices(length) {
                part[vertex] = (reach.at_most(vertex, f64::INFINITY).sqrt() / length).min(1.0);
            }
        });
    regularities
}
