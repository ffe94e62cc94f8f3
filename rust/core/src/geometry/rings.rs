//! Whether closed curves touch or cross, decided exactly.

use crate::geometry::box_pairs::overlapping_pairs;
use crate::geometry::predicates::{segments_meet, side};
use crate::geometry::{Bounds, Point};
use crate::{Cancel, Result};

/// Whether any of the rings meets itself or another. Standing still on a point does not count.
pub fn touch(rings: &[&[Point]], cancel: &Cancel) -> Result<bool> {
    // Each segment, and the index of the one that follows it around its ring.
    let (mut segments, mut next) = (Vec::new(), Vec::new());
    for ring in rings {
        let first = segments.len();
        segments.reserve(ring.len());
        segments.extend(
            ring.windows(2)
                .filter(|ends| ends[0] != ends[1])
                .map(|ends| [ends[0], ends[1]]),
        );
        next.extend(first + 1..segments.len());
        next.resize(segments.len(), first);
    }

    let meet = |i: usize, j: usize| {
        let ([a, b], [c, d]) = (segments[i], segments[j]);
        if next[i] == j || next[j] == i {
            let along = (b[0] - a[0]) * (d[0] - c[0]) + (b[1] - a[1]) * (d[1] - c[1]);
            return along < 0.0 && side([a, b], c) == 0.0 && side([a, b], d) == 0.0;
        }
        segments_meet([a, b], [c, d])
    };
    let (bounds, test) = (
        |i: usize| Bounds::of(&segments[i]),
        |&i: &_, &j: &_| meet(i, j).then_some(()),
    );
    Ok(!overlapping_pairs(segments.len(), cancel, bounds, |i| i, test)?.is_empty())
}
