//! The convex hull, by Andrew's monotone chain, and its widths, by rotating calipers.

use crate::geometry::predicates::side;
use crate::geometry::{Point, distance};

/// The hull's corners, with positive area and the first repeated last. `points` must not be empty.
pub fn convex_hull(points: &[Point]) -> Vec<Point> {
    // Adding zero turns −0 into 0, which `total_cmp` would tell apart.
    let mut sorted: Vec<Point> = points.iter().map(|p| p.map(|c| c + 0.0)).collect();
    sorted.sort_by(|a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));
    let mut hull = vec![sorted[0]];
    for _ in 0..2 {
        let fixed = hull.len();
        for &point in &sorted[1..] {
            while hull.len() > fixed
                && side([hull[hull.len() - 2], hull[hull.len() - 1]], point) <= 0.0
            {
                hull.pop();
            }
            hull.push(point);
        }
        sorted.reverse();
    }
    hull
}

/// The least and the greatest distance between two parallel lines that hold a hull.
pub fn calipers(hull: &[Point]) -> [f64; 2] {
    let corners = hull.len() - 1;
    if corners < 3 {
        return [0.0, distance(hull[0], hull[corners / 2])];
    }
    let corner = |index: usize| hull[index % corners];
    let step = |from: usize, to: usize| [0, 1].map(|axis| corner(to)[axis] - corner(from)[axis]);
    let cross = |a: Point, b: Point| a[0] * b[1] - a[1] * b[0];
    let dot = |a: Point, b: Point| a[0] * b[0] + a[1] * b[1];
    let (mut least, mut greatest, mut ahead, mut far) = (f64::INFINITY, 0.0_f64, 1, 1);
    for near in 0..corners {
        let edge = step(near, near + 1);
        // The farthest corner is where the hull has made half a turn. The search starts after a
        // quarter, or rounding could stop it on an edge that is nearly in line with this one.
        ahead = ahead.max(near + 1);
        while ahead + 1 < near + corners && dot(edge, step(ahead, ahead + 1)) > 0.0 {
            ahead += 1;
        }
        far = far.max(near + 1);
        loop {
            let ends = [near, near + 1].map(|end| distance(corner(end), corner(far)));
            greatest = greatest.max(ends[0]).max(ends[1]);
            let goes_on = far < ahead || cross(edge, step(far, far + 1)) > 0.0;
            if !goes_on || far + 1 == near + corners {
                break;
            }
            far += 1;
        }
        least = least.min(cross(edge, step(near, far)).abs() / distance([0.0; 2], edge));
    }
    [least, greatest]
}
