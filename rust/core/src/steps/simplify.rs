//! Fewer points, by the method of Douglas and Peucker.
//!
//! A stretch is replaced by its chord if no point is further than the tolerance from that, and is
//! otherwise split at its furthest point.

use crate::curves::Polylines;
use crate::curves::pieces::Pieces;
use crate::geometry::{Point, squared_distance_to_segment};

/// Deeper than this, stretches are split in the middle: a zigzag would take quadratic time.
const MAX_DEPTH: usize = 48;

pub fn simplify(curves: Polylines, tolerance: f64) -> Pieces {
    Pieces::of(curves, |curve, pending: &mut Vec<[usize; 3]>, pieces| {
        let (points, closed) = (curves.curve(curve), curves.is_closed(curve));
        let last = points.len() - 1;
        let mut kept = vec![0];
        pending.extend((last > 0).then_some([0, last, 0]));
        while let Some([start, end, depth]) = pending.pop() {
            let (furthest, squared_gap) = furthest(&points[start..=end]);
            // A closed curve is split twice whatever its size, so that it keeps an area.
            if furthest == 0 || (squared_gap <= tolerance * tolerance && !(closed && depth < 2)) {
                kept.push(end);
            } else {
                let split = if depth < MAX_DEPTH {
                    start + furthest
                } else {
                    start.midpoint(end)
                };
                pending.extend([[split, end, depth + 1], [start, split, depth + 1]]);
            }
        }
        pieces.add(curves, curve, kept.into_iter(), closed);
    })
}

/// The point furthest from the chord, or 0 if all are on it; and the square of its distance.
fn furthest(stretch: &[Point]) -> (usize, f64) {
    let last = stretch.len() - 1;
    let gap = |p: usize| squared_distance_to_segment(stretch[p], stretch[0], stretch[last]);
    let further = |best: (usize, f64), p: (usize, f64)| if p.1 > best.1 { p } else { best };
    (1..last).map(|p| (p, gap(p))).fold((0, 0.0), further)
}
