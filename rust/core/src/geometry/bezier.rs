//! A polyline as few lines and cubic Béziers.
//!
//! From the end of each piece, the longest line and the longest cubic that stay within the
//! tolerance are found by doubling and bisection. The cubic, which takes the numbers of three lines
//! but leaves no facets, is chosen if it goes further than two lines do. It is fitted by least
//! squares, in turn with moving each point's parameter to its foot on the curve (Schneider,
//! Graphics Gems, 1990). The cost is O(n log n).

use crate::geometry::{Point, arc_lengths, between, distance};
use crate::geometry::{squared_distance, squared_distance_to_segment};

/// Rounds of fitting and of moving the parameters.
const ROUNDS: usize = 8;
/// With fewer points, a cubic's controls are not overdetermined.
const FEWEST_POINTS: usize = 5;
/// A segment is checked at every unit of its length, up to this many places.
const MOST_CHECKS: f64 = 32.0;

/// What follows the end of the piece before.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Piece {
    Line(Point),
    /// Two control points, and the end.
    Cubic([Point; 3]),
}

/// Pieces that start at the first point, end at the last, and pass within `tolerance` of all.
pub fn fitted(polyline: &[Point], tolerance: f64) -> Vec<Piece> {
    let points = densified(polyline);
    let mut arc = Vec::new();
    arc_lengths(&points, &mut arc);
    let (mut pieces, mut start) = (Vec::new(), 0);
    while start + 1 < points.len() {
        let (rest, arc) = (&points[start..], &arc[start..]);
        let cubic = |count| cubic_through(&rest[..count], &arc[..count], tolerance);
        let first = longest_line(rest, tolerance);
        let second = longest_line(&rest[first - 1..], tolerance);
        let (count, piece) = longest((first + second).max(FEWEST_POINTS), rest.len(), cubic)
            .unwrap_or((first, Piece::Line(rest[first - 1])));
        pieces.push(piece);
        start += count - 1;
    }
    pieces
}

fn densified(polyline: &[Point]) -> Vec<Point> {
    let mut points = vec![polyline[0]];
    for ends in polyline.windows(2).filter(|ends| ends[0] != ends[1]) {
        let parts = distance(ends[0], ends[1]).round().min(MOST_CHECKS);
        let inner =
            (1..parts as u32).map(|part| between(ends[0], ends[1], f64::from(part) / parts));
        points.extend(inner.chain([ends[1]]));
    }
    points
}

/// A count from `fewest` to `most` that `fit` accepts while it refuses the next, and its piece.
fn longest(
    fewest: usize,
    most: usize,
    fit: impl Fn(usize) -> Option<Piece>,
) -> Option<(usize, Piece)> {
    let mut best = (fewest, (fewest <= most).then(|| fit(fewest))??);
    let mut refused = most + 1;
    while best.0 + 1 < refused {
        let count = (2 * best.0).min(best.0.midpoint(refused));
        match fit(count) {
            Some(piece) => best = (count, piece),
            None => refused = count,
        }
    }
    Some(best)
}

/// How many of the points one line can stand for.
fn longest_line(points: &[Point], tolerance: f64) -> usize {
    let line = |count| line_through(&points[..count], tolerance);
    longest(2, points.len(), line).map_or(2, |(count, _)| count)
}

/// A chord lies wholly to one side of a bend, so it is held to half the tolerance on average.
fn line_through(points: &[Point], tolerance: f64) -> Option<Piece> {
    let (start, end) = (points[0], points[points.len() - 1]);
    let errors = points
        .iter()
        .map(|&p| squared_distance_to_segment(p, start, end));
    let (worst, sum) = errors.fold((0.0_f64, 0.0), |(worst, sum), e| (worst.max(e), sum + e));
    (worst.max(4.0 * sum / points.len() as f64) <= tolerance * tolerance)
        .then_some(Piece::Line(end))
}

fn cubic_through(points: &[Point], arc: &[f64], tolerance: f64) -> Option<Piece> {
    let (start, end) = (points[0], points[points.len() - 1]);
    let length = arc[arc.len() - 1] - arc[0];
    let mut times: Vec<f64> = arc.iter().map(|along| (along - arc[0]) / length).collect();
    let mut best = None;
    let mut least = tolerance * tolerance;
    for _ in 0..ROUNDS {
        let [first, second] = controls(points, &times);
        let (cubic, mut worst) = ([start, first, second, end], 0.0_f64);
        for (time, &point) in times.iter_mut().zip(points) {
            *time = nearer(&cubic, *time, point);
            worst = worst.max(squared_distance(evaluated(&cubic, *time).0, point));
        }
        for (times, ends) in times.windows(2).zip(points.windows(2)) {
            let midway = evaluated(&cubic, times[0].midpoint(times[1])).0;
            worst = worst.max(squared_distance_to_segment(midway, ends[0], ends[1]));
        }
        // Handles longer than the curve make loops that no point would notice.
        if worst <= least && distance(start, first) <= length && distance(end, second) <= length {
            (best, least) = (Some(Piece::Cubic([first, second, end])), worst);
        }
    }
    best
}

/// The control points that bring the cubic at these times nearest to the points.
fn controls(points: &[Point], times: &[f64]) -> [Point; 2] {
    let (start, end) = (points[0], points[points.len() - 1]);
    let (mut aa, mut ab, mut bb, mut along_a, mut along_b) = (0.0, 0.0, 0.0, [0.0; 2], [0.0; 2]);
    for (point, &t) in points.iter().zip(times) {
        let s = 1.0 - t;
        let (a, b) = (3.0 * s * s * t, 3.0 * s * t * t);
        (aa, ab, bb) = (aa + a * a, ab + a * b, bb + b * b);
        for axis in 0..2 {
            let left = point[axis] - s * s * s * start[axis] - t * t * t * end[axis];
            along_a[axis] += a * left;
            along_b[axis] += b * left;
        }
    }
    let determinant = aa * bb - ab * ab;
    [
        [0, 1].map(|axis| (bb * along_a[axis] - ab * along_b[axis]) / determinant),
        [0, 1].map(|axis| (aa * along_b[axis] - ab * along_a[axis]) / determinant),
    ]
}

/// The point at a time and the velocity there, by de Casteljau's construction.
fn evaluated(cubic: &[Point; 4], time: f64) -> (Point, Point) {
    let [a, b, c] = [0, 1, 2].map(|i| between(cubic[i], cubic[i + 1], time));
    let (from, to) = (between(a, b, time), between(b, c, time));
    let velocity = [0, 1].map(|axis| 3.0 * (to[axis] - from[axis]));
    (between(from, to, time), velocity)
}

/// One Gauss–Newton step towards the time at which the cubic passes nearest to a point.
fn nearer(cubic: &[Point; 4], time: f64, point: Point) -> f64 {
    let (at, [dx, dy]) = evaluated(cubic, time);
    let along = (point[0] - at[0]) * dx + (point[1] - at[1]) * dy;
    (time + along / (dx * dx + dy * dy).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0)
}
