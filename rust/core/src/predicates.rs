//! Exact tests on points and closed segments: touching counts as meeting.

use crate::geometry::Point;

/// Positive, zero or negative as `point` is left of, on, or right of the line from `a` to `b`.
#[inline]
pub fn side([a, b]: [Point; 2], point: Point) -> f64 {
    let coord = |[x, y]: Point| robust::Coord { x, y };
    robust::orient2d(coord(a), coord(b), coord(point))
}

#[inline(always)]
pub fn segments_meet(first: [Point; 2], second: [Point; 2]) -> bool {
    !(is_surely_aside(first, second) || is_surely_aside(second, first) || are_apart(first, second))
}

/// A quick test that a segment lies to one side of a line, which fails when rounding leaves doubt.
#[inline(always)]
fn is_surely_aside([a, b]: [Point; 2], [p, q]: [Point; 2]) -> bool {
    let (dx, dy) = (b[0] - a[0], b[1] - a[1]);
    let (left, right) = (
        [dx * (p[1] - a[1]), dx * (q[1] - a[1])],
        [dy * (p[0] - a[0]), dy * (q[0] - a[0])],
    );
    let doubt = 1e-14 * (left[0].abs() + left[1].abs());
    let (p, q) = (left[0] - right[0], left[1] - right[1]);
    ((p > doubt) & (q > doubt)) | ((p < -doubt) & (q < -doubt))
}

#[inline(never)]
fn are_apart(first: [Point; 2], second: [Point; 2]) -> bool {
    let is_aside = |line, [p, q]: [Point; 2]| {
        let (p, q) = (side(line, p), side(line, q));
        (p > 0.0 && q > 0.0) || (p < 0.0 && q < 0.0)
    };
    // Only collinear segments need the comparison of their extents.
    let overlap_on = |axis: usize| {
        let [a, b, c, d] = [first[0], first[1], second[0], second[1]].map(|point| point[axis]);
        a.min(b) <= c.max(d) && c.min(d) <= a.max(b)
    };
    is_aside(first, second) || is_aside(second, first) || !overlap_on(0) || !overlap_on(1)
}

/// Whether `point` is inside or on a simple polygon, convex or not.
pub fn polygon_contains(corners: &[Point], point: Point) -> bool {
    let mut inside = false;
    for (index, &a) in corners.iter().enumerate() {
        let b = corners[(index + 1) % corners.len()];
        if segments_meet([a, b], [point; 2]) {
            return true;
        }
        if (a[1] > point[1]) != (b[1] > point[1]) {
            inside ^= (side([a, b], point) > 0.0) == (b[1] > a[1]);
        }
    }
    inside
}
