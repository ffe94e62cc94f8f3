//! Whether closed curves touch or cross, decided exactly.

use crate::geometry::Point;
use crate::geometry::predicates::{segments_meet, side};
use crate::geometry::{Bounds, BoxTree};

/// Whether any of the rings meets itself or another. Standing still on a point does not count.
pub fn touch(rings: &[&[Point]]) -> bool {
    // Each segment, and the index of the one that follows it around its ring.
    let (mut segments, mut next) = (Vec::new(), Vec::new());
    for ring in in_strips(rings) {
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
    let tree = BoxTree::new(segments.iter().map(|ends| Bounds::of(ends)).collect());
    tree.any_pair(|i, j| {
        let ([a, b], [c, d]) = (segments[i], segments[j]);
        if next[i] == j || next[j] == i {
            let along = (b[0] - a[0]) * (d[0] - c[0]) + (b[1] - a[1]) * (d[1] - c[1]);
            return along < 0.0 && side([a, b], c) == 0.0 && side([a, b], d) == 0.0;
        }
        segments_meet([a, b], [c, d])
    })
}

/// The rings strip by strip, so that neighbours in the order are neighbours in the plane.
fn in_strips<'a>(rings: &[&'a [Point]]) -> Vec<&'a [Point]> {
    let mut rings = rings.to_vec();
    rings.sort_by(|a, b| a[0][1].total_cmp(&b[0][1]));
    let strip = rings.len().isqrt().max(1);
    for strip in rings.chunks_mut(strip) {
        strip.sort_by(|a, b| a[0][0].total_cmp(&b[0][0]));
    }
    rings
}
