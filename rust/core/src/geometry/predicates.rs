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
    any_meet([first], [second])
}

/// Whether some `first[k]` meets `second[k]`. A test without branches, which the compiler can
/// vectorise, settles all but the cases that rounding leaves in doubt.
#[inline(always)]
pub fn any_meet<const N: usize>(first: [[Point; 2]; N], second: [[Point; 2]; N]) -> bool {
    let (mut all_apart, mut any_crosses) = (true, false);
    for k in 0..N {
        let ([aside, astride], [beside, across]) =
            (sides(first[k], second[k]), sides(second[k], first[k]));
        all_apart &= aside | beside;
        any_crosses |= astride & across;
    }
    !all_apart && (any_crosses || (0..N).any(|k| !are_apart(first[k], second[k])))
}

/// Whether a segment surely lies to one side of a line, and whether it surely has an end on each.
#[inline(always)]
fn sides([a, b]: [Point; 2], [p, q]: [Point; 2]) -> [bool; 2] {
    let (dx, dy) = (b[0] - a[0], b[1] - a[1]);
    let left = [dx * (p[1] - a[1]), dx * (q[1] - a[1])];
    let right = [dy * (p[0] - a[0]), dy * (q[0] - a[0])];
    let (p, q) = (left[0] - right[0], left[1] - right[1]);
    let is_sure = (p.abs() > 1e-14 * left[0].abs()) & (q.abs() > 1e-14 * left[1].abs());
    [is_sure & (p * q > 0.0), is_sure & (p * q < 0.0)]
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
