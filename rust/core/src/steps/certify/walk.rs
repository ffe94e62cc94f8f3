//! From a curve to the moves of a chain that follows it. The proof asks nothing of this.
//!
//! Each move goes to the corner nearest to where the curve leaves the square of half-side s about
//! the last one. So the chain stays within half a cell of the curve at the end of every move, but
//! for the last, which may overshoot by s/2.

use std::borrow::Cow;

use super::cells::{CellPlane, Site};
use crate::geometry::{Bounds, Point, between};

/// The stretches of a curve that lie in `frame`, so that a far point costs no time.
pub fn stretches_within(curve: &[Point], frame: Bounds) -> Vec<Cow<'_, [Point]>> {
    if frame.contains(&Bounds::of(curve)) {
        return vec![curve.into()];
    }
    let mut stretches: Vec<Vec<Point>> = Vec::new();
    for [from, to] in curve
        .windows(2)
        .filter_map(|ends| clipped(ends[0], ends[1], frame))
    {
        match stretches.last_mut() {
            Some(stretch) if stretch.last() == Some(&from) => stretch.push(to),
            _ => stretches.push(vec![from, to]),
        }
    }
    stretches.into_iter().map(Cow::from).collect()
}

/// The part of a segment in `frame`: each end that is beyond a side slides onto it.
fn clipped(from: Point, to: Point, frame: Bounds) -> Option<[Point; 2]> {
    let mut ends = [from, to];
    for (axis, end) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
        let (own, other) = (ends[end], ends[1 - end]);
        let side = own[axis].clamp(frame.min[axis], frame.max[axis]);
        if side != own[axis] {
            let share = (side - other[axis]) / (own[axis] - other[axis]);
            if !(0.0..=1.0).contains(&share) {
                return None;
            }
            ends[end] = between(other, own, share);
            ends[end][axis] = side;
        }
    }
    // Ends near the limit of `f64` overflow, or round to anywhere.
    let is_inside =
        |end: &Point| (0..2).all(|k| (frame.min[k] - 1.0..=frame.max[k] + 1.0).contains(&end[k]));
    ends.iter().all(is_inside).then_some(ends)
}

/// Yields the corner that each move starts from, and its vector.
pub struct LatticeWalk<'a> {
    plane: &'a CellPlane<'a>,
    step: f64,
    /// Where the curve has been followed to, in the plane's units; and its points after that.
    at: Point,
    ahead: &'a [Point],
    /// None after the last move.
    corner: Option<Point>,
}

impl<'a> LatticeWalk<'a> {
    /// Starts at the curve's first point, or half a step along it.
    pub fn new(plane: &'a CellPlane, curve: &'a [Point], step: i64, is_late: bool) -> Self {
        let mut walk = Self {
            plane,
            step: step as f64,
            at: plane.place(curve[0]),
            ahead: &curve[1..],
            corner: None,
        };
        if is_late {
            walk.leave_square(walk.at, walk.step / 2.0);
        }
        walk.corner = Some(walk.at.map(f64::round));
        walk
    }

    /// Follows the curve to the side of a square. Returns false if it ends inside.
    fn leave_square(&mut self, centre: Point, reach: f64) -> bool {
        while let [next, others @ ..] = self.ahead {
            let (from, to) = (self.at, self.plane.place(*next));
            let crossed = (0..2).filter(|&k| (to[k] - centre[k]).abs() > reach);
            let side = |k: usize| centre[k] + reach.copysign(to[k] - centre[k]);
            let shares = crossed.map(|k| (side(k) - from[k]) / (to[k] - from[k]));
            if let Some(share) = shares.reduce(f64::min) {
                self.at = between(from, to, share);
                return true;
            }
            (self.at, self.ahead) = (to, others);
        }
        false
    }
}

impl Iterator for LatticeWalk<'_> {
    type Item = (Site, Site);

    fn next(&mut self) -> Option<Self::Item> {
        let corner = self.corner.take()?;
        let goes_on = self.leave_square(corner, self.step);
        let gone = [0, 1].map(|k| self.at[k] - corner[k]);
        let share = gone[0].abs().max(gone[1].abs()) / self.step;
        if share < 0.5 {
            return None;
        }
        let vector = gone.map(|along| (along / share).round());
        self.corner = goes_on.then_some([0, 1].map(|k| corner[k] + vector[k]));
        Some((corner.map(|c| c as i64), vector.map(|c| c as i64)))
    }
}
