//! How far a closed curve is from being convex.
//!
//! Inside the convex hull, the distance to the hull's outline is concave, so it has no saddle. If
//! the curve stays within δ of that outline, the distance to the curve differs from it by at most
//! δ, and so no neck is more than δ below its peaks. Most objects are passed on that alone.

use crate::geometry::predicates::side;
use crate::geometry::{Point, distance};

/// An upper bound on δ for a simple closed curve: how far any point is from the hull's side that
/// spans it.
pub fn concavity(curve: &[Point]) -> f64 {
    let count = curve.len() - 1;
    let mut corners = hull(&curve[..count]);
    corners.sort_unstable();
    corners.push(corners[0] + count);
    let at = |index: usize| curve[index % count];
    let depths = corners.windows(2).flat_map(|ends| {
        let lid = [at(ends[0]), at(ends[1])];
        (ends[0] + 1..ends[1]).map(move |p| side(lid, at(p)).abs() / distance(lid[0], lid[1]))
    });
    depths.fold(0.0, f64::max)
}

/// The indices of the hull's corners, by Andrew's monotone chain. Some come twice.
fn hull(points: &[Point]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..points.len()).collect();
    order.sort_by(|&a, &b| {
        points[a]
            .partial_cmp(&points[b])
            .expect("the points are finite")
    });
    let half = |sign: f64| {
        let mut chain: Vec<usize> = Vec::new();
        for &next in &order {
            while let [.., a, b] = chain[..]
                && sign * side([points[a], points[b]], points[next]) <= 0.0
            {
                chain.pop();
            }
            chain.push(next);
        }
        chain
    };
    [half(1.0), half(-1.0)].concat()
}
