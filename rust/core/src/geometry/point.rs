//! Distances, lengths and areas.

/// `[x, y]` = `[column, row]`.
pub type Point = [f64; 2];

#[inline]
pub fn difference(a: Point, b: Point) -> Point {
    [a[0] - b[0], a[1] - b[1]]
}

#[inline]
pub fn dot(a: Point, b: Point) -> f64 {
    a[0] * b[0] + a[1] * b[1]
}

#[inline]
pub fn cross(a: Point, b: Point) -> f64 {
    a[0] * b[1] - a[1] * b[0]
}

/// `point` + `times`·`step`.
#[inline]
pub fn moved(point: Point, step: Point, times: f64) -> Point {
    [point[0] + times * step[0], point[1] + times * step[1]]
}

/// The vector of length 1 with the same direction, or zero.
#[inline]
pub fn unit(vector: Point) -> Point {
    let scale = dot(vector, vector).sqrt().max(1e-300).recip();
    vector.map(|part| part * scale)
}

#[inline]
pub fn squared_distance(a: Point, b: Point) -> f64 {
    let (dx, dy) = (b[0] - a[0], b[1] - a[1]);
    dx * dx + dy * dy
}

#[inline]
pub fn distance(a: Point, b: Point) -> f64 {
    squared_distance(a, b).sqrt()
}

/// The point a share `t` of the way from `a` to `b`.
#[inline]
pub fn between(a: Point, b: Point, t: f64) -> Point {
    [a[0] + t * (b[0] - a[0]), a[1] + t * (b[1] - a[1])]
}

#[inline]
pub fn squared_distance_to_segment(point: Point, a: Point, b: Point) -> f64 {
    let along = (point[0] - a[0]) * (b[0] - a[0]) + (point[1] - a[1]) * (b[1] - a[1]);
    let t = along / squared_distance(a, b).max(f64::MIN_POSITIVE);
    squared_distance(point, between(a, b, t.clamp(0.0, 1.0)))
}

pub fn length(polyline: &[Point]) -> f64 {
    polyline.windows(2).map(|s| distance(s[0], s[1])).sum()
}

/// Writes the length up to each point, and returns the whole length.
pub fn arc_lengths(polyline: &[Point], arc: &mut Vec<f64>) -> f64 {
    arc.clear();
    arc.extend(polyline.first().map(|_| 0.0));
    arc.extend(polyline.windows(2).map(|s| distance(s[0], s[1])));
    let mut length = 0.0;
    for step in arc {
        length += *step;
        *step = length;
    }
    length
}

/// The shoelace area of the polyline closed by its chord.
pub fn signed_area(polyline: &[Point]) -> f64 {
    // Measured from the first point, so that a distant origin costs no precision.
    let Some(&[x, y]) = polyline.first() else {
        return 0.0;
    };
    let cross = |s: &[Point]| (s[0][0] - x) * (s[1][1] - y) - (s[1][0] - x) * (s[0][1] - y);
    polyline.windows(2).map(cross).sum::<f64>() / 2.0
}
