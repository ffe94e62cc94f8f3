//! Exact questions about closed curves: what they surround, and whether they touch.

use crate::boxes::{Bounds, BoxTree};
use crate::geometry::Point;
use crate::predicates::{segments_meet, side};

/// Some closed curves, end to end, indexed for quick searches.
pub struct Rings {
    /// The rings without repeated points, apart from the one that closes each.
    points: Vec<Point>,
    segments: Vec<Segment>,
    tree: BoxTree,
}

struct Segment {
    /// The index of its first point.
    start: usize,
    /// The index of the segment that follows it around its ring.
    next: usize,
    ring: usize,
}

impl Rings {
    pub fn new<'a>(rings: impl IntoIterator<Item = &'a [Point]>) -> Self {
        let (mut points, mut segments) = (Vec::new(), Vec::new());
        for (ring, given) in rings.into_iter().enumerate() {
            let (first_point, first) = (points.len(), segments.len());
            points.reserve(given.len());
            points.extend(given.chunk_by(|a, b| a == b).map(|run| run[0]));
            let count = points.len() - first_point - 1;
            segments.extend((0..count).map(|i| Segment {
                start: first_point + i,
                next: if i + 1 < count { first + i + 1 } else { first },
                ring,
            }));
        }
        let boxes = segments.iter().map(|s| Bounds::of(&points[s.start..][..2]));
        let tree = BoxTree::new(boxes.collect());
        Self {
            points,
            segments,
            tree,
        }
    }

    fn ends(&self, segment: usize) -> [Point; 2] {
        let start = self.segments[segment].start;
        [self.points[start], self.points[start + 1]]
    }

    /// Whether a ray from `point` crosses the rings other than `ignored` an odd number of times.
    /// `None` if the point is on one of them.
    pub fn surround(&self, point: Point, ignored: Option<usize>) -> Option<bool> {
        let ray = Bounds {
            min: point,
            max: [f64::INFINITY, point[1]],
        };
        let (mut is_inside, mut is_on) = (false, false);
        let cross = |segment: usize| {
            if ignored == Some(self.segments[segment].ring) {
                return;
            }
            let [a, b] = self.ends(segment);
            let side = side([a, b], point);
            is_on |= side == 0.0 && a[0].min(b[0]) <= point[0];
            let straddles = (a[1] > point[1]) != (b[1] > point[1]);
            is_inside ^= straddles && (side > 0.0) == (b[1] > a[1]);
        };
        self.tree.search(|bounds| bounds.meets(&ray), cross);
        (!is_on).then_some(is_inside)
    }

    /// Whether any ring touches or crosses itself or another.
    pub fn touch(&self) -> bool {
        self.tree.any_pair(|i, j| {
            let ([a, b], [c, d]) = (self.ends(i), self.ends(j));
            if self.segments[i].next == j || self.segments[j].next == i {
                let along = (b[0] - a[0]) * (d[0] - c[0]) + (b[1] - a[1]) * (d[1] - c[1]);
                return along < 0.0 && side([a, b], c) == 0.0 && side([a, b], d) == 0.0;
            }
            segments_meet([a, b], [c, d])
        })
    }
}
