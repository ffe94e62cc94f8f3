//! Affine frames on pieces of level lines (Cao, Musé and Sur, section 4.2).
//!
//! An affine map keeps bitangents, centroids and second moments. A *pocket* is the region between a
//! bitangent and the piece of line under it. The map that takes the unit covariance to the pocket's is
//! known up to a turn, and the bitangent's direction fixes that. A closed line has a frame too, whose
//! turn is fixed by its farthest point once it has been made round.

use nalgebra::Matrix2;
use rayon::prelude::*;

use super::motion::{Vector, turning};
use crate::curves::Polylines;
use crate::geometry::{Point, arc_lengths, moments, resample, signed_area};

/// The step at which a line is read, in its image's pixels.
const STEP: f64 = 1.5;
/// The most steps in a piece. A longer one is found at a coarser octave, which keeps the cost linear.
const LONGEST: usize = 64;
/// The least deviation of a region across its longer axis, in pixels. A thinner one is made by noise.
const THINNEST: f64 = 1.0;
/// The least geometric mean of its two deviations.
const SMALLEST: f64 = 1.6;
/// The greatest ratio of them.
const MOST_ELONGATED: f64 = 6.0;
/// A closed line gets a second frame if it reaches this share as far in another direction.
const RIVAL_REACH: f64 = 0.85;

/// The affine map u ↦ `centre` + `axes`·u, under which a region has unit covariance.
#[derive(Debug, Clone, Copy)]
pub struct Frame {
    pub centre: Vector,
    pub axes: Matrix2<f64>,
    pub inverse: Matrix2<f64>,
    /// The geometric mean of the region's deviations.
    pub size: f64,
}

impl Frame {
    /// Of a region, with any turn.
    fn of(polygon: &[Point]) -> Option<Self> {
        let moments::Moments {
            centroid,
            covariance: [xx, xy, yy],
        } = moments::of_region(polygon);
        let (product, sum) = (xx * yy - xy * xy, xx + yy);
        let minor = (sum / 2.0 - (sum * sum / 4.0 - product).max(0.0).sqrt()).sqrt();
        let size = product.sqrt().sqrt();
        // An ellipse has an area of 4π·size². A much emptier region is a tangle, or folds over itself.
        let is_solid = signed_area(polygon).abs() > 5.0 * size * size;
        if !(minor >= THINNEST
            && size >= SMALLEST
            && size * size <= MOST_ELONGATED * minor * minor
            && is_solid)
        {
            return None;
        }
        let axes = Matrix2::new(xx, xy, xy, yy).cholesky()?.l();
        Some(Self {
            centre: centroid.into(),
            axes,
            inverse: axes.try_inverse()?,
            size,
        })
    }

    /// With its first axis along a direction of the image.
    fn facing(self, direction: Vector) -> Option<Self> {
        let turn = turning((self.inverse * direction).try_normalize(1e-9)?);
        Some(Self {
            axes: self.axes * turn,
            inverse: turn.transpose() * self.inverse,
            ..self
        })
    }

    /// From the pixels of an octave to those of the image.
    pub fn unbinned(self, bin: f64) -> Self {
        Self {
            centre: (self.centre.add_scalar(0.5) * bin).add_scalar(-0.5),
            axes: self.axes * bin,
            inverse: self.inverse / bin,
            size: self.size * bin,
        }
    }

    /// How far an affine map that takes this frame to itself is from doing nothing: the shift of
    /// the centre, and the change of the axes. Both are in the frame's units.
    pub fn distances(&self, centre: Vector, axes: Matrix2<f64>) -> [f64; 2] {
        let shift = self.inverse * (centre - self.centre);
        [
            shift.norm(),
            (self.inverse * axes - Matrix2::identity()).norm(),
        ]
    }
}

pub fn frames(lines: Polylines) -> Vec<Frame> {
    let of_line = |line: usize| of_line(lines.curve(line), lines.is_closed(line));
    (0..lines.len())
        .into_par_iter()
        .flat_map_iter(of_line)
        .collect()
}

/// How many codes these curves give.
pub fn count_frames(lines: Polylines) -> usize {
    frames(lines).len()
}

fn of_line(points: &[Point], is_closed: bool) -> Vec<Frame> {
    let mut places = Vec::new();
    let steps = (arc_lengths(points, &mut places) / STEP) as usize;
    if steps < 6 {
        return Vec::new();
    }
    let mut even: Vec<Point> = resample(points, &mut places, steps).collect();
    let mut frames = Vec::new();
    if is_closed {
        if steps <= 2 * LONGEST {
            frames.extend(of_loop(&even));
        }
        even.extend_from_within(1..=steps.min(LONGEST + 1));
    }
    let mut pocket = Vec::new();
    for start in 1..steps + usize::from(is_closed) {
        let piece = &even[start - 1..even.len().min(start + LONGEST.min(steps))];
        for end in bitangents(piece) {
            pocket.clear();
            pocket.extend_from_slice(&piece[1..=end]);
            let chord = Vector::from(piece[end]) - Vector::from(piece[1]);
            frames.extend(Frame::of(&pocket).and_then(|frame| frame.facing(chord)));
        }
    }
    frames
}

/// The points at which a line that touches a piece at its second point touches it again, with all
/// between on one side.
fn bitangents(piece: &[Point]) -> impl Iterator<Item = usize> {
    let to = |k: usize| Vector::from(piece[k]) - Vector::from(piece[1]);
    let (incoming, mut outermost) = (-to(0), to(2));
    let side = incoming.perp(&outermost).signum();
    let is_inside = move |line: Vector, point: Vector| side * line.perp(&point) >= 0.0;
    // Once the piece crosses its own tangent, no chord to it touches at the start.
    let ends = (3..piece.len() - 1).take_while(move |&k| is_inside(incoming, to(k)));
    ends.filter(move |&k| {
        let is_outermost = !is_inside(outermost, to(k));
        if is_outermost {
            outermost = to(k);
        }
        is_outermost && is_inside(outermost, to(k + 1))
    })
}

fn of_loop(ring: &[Point]) -> Vec<Frame> {
    let Some(frame) = Frame::of(ring) else {
        return Vec::new();
    };
    let round = || {
        ring.iter()
            .map(|&point| frame.inverse * (Vector::from(point) - frame.centre))
    };
    let by_reach = |a: &Vector, b: &Vector| a.norm_squared().total_cmp(&b.norm_squared());
    let farthest = round().max_by(by_reach).unwrap_or_default();
    let others =
        round().filter(|point| point.dot(&farthest) < 0.5 * point.norm() * farthest.norm());
    let rival = others
        .max_by(by_reach)
        .filter(|rival| rival.norm() > RIVAL_REACH * farthest.norm());
    let directions = [Some(farthest), rival].into_iter().flatten();
    directions
        .filter_map(|direction| frame.facing(frame.axes * direction))
        .collect()
}
