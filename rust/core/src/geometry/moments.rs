//! The centre and spread of a region or of a line.

use crate::geometry::{Point, between, distance};

/// The axes of xx, xy and yy.
const PAIRS: [[usize; 2]; 3] = [[0, 0], [0, 1], [1, 1]];

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Moments {
    pub centroid: Point,
    /// The means of dx², dx·dy and dy² about the centroid.
    pub covariance: [f64; 3],
}

/// Of the area inside a closed curve, summed over the triangles from its first point.
pub fn of_region(polygon: &[Point]) -> Moments {
    weighted_mean(polygon, |a, b| {
        let sum = [a[0] + b[0], a[1] + b[1]];
        let product = |[i, j]: [usize; 2]| (a[i] * a[j] + b[i] * b[j] + sum[i] * sum[j]) / 12.0;
        let cross = a[0] * b[1] - b[0] * a[1];
        (cross, sum.map(|sum| sum / 3.0), PAIRS.map(product))
    })
}

/// Of a polyline, uniformly along its length.
pub fn of_line(polyline: &[Point]) -> Moments {
    weighted_mean(polyline, |a, b| {
        let middle = between(a, b, 0.5);
        let product =
            |[i, j]: [usize; 2]| middle[i] * middle[j] + (b[i] - a[i]) * (b[j] - a[j]) / 12.0;
        (distance(a, b), middle, PAIRS.map(product))
    })
}

/// `piece` gives a segment's weight and its means of x, y, x², xy and y². Points are measured
/// from the first, so that a distant origin costs no precision.
fn weighted_mean(
    points: &[Point],
    piece: impl Fn(Point, Point) -> (f64, Point, [f64; 3]),
) -> Moments {
    let origin = points[0];
    let local = |point: Point| [point[0] - origin[0], point[1] - origin[1]];
    let (mut total, mut sums) = (0.0, [0.0; 5]);
    for segment in points.windows(2) {
        let (weight, [x, y], [xx, xy, yy]) = piece(local(segment[0]), local(segment[1]));
        total += weight;
        sums = std::array::from_fn(|i| sums[i] + weight * [x, y, xx, xy, yy][i]);
    }
    let [x, y, xx, xy, yy] = sums.map(|sum| if total == 0.0 { 0.0 } else { sum / total });
    Moments {
        centroid: [origin[0] + x, origin[1] + y],
        covariance: [xx - x * x, xy - x * y, yy - y * y],
    }
}
