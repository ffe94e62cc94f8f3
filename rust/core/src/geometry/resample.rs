//! Evenly spaced points along a polyline.

use super::point::{Point, between};

/// The `parts + 1` points that cut a polyline of positive length into equal parts, ends included.
/// `places` comes as the arc length at each of its points, and is left as that counted in parts.
pub fn resample(points: &[Point], places: &mut [f64], parts: usize) -> impl Iterator<Item = Point> {
    let last = points.len() - 1;
    let density = parts as f64 / places[last];
    // The last point before each cut, found without a branch that could be mispredicted.
    let mut before = vec![0u32; parts + 2];
    for (place, point) in places[..last].iter_mut().zip(0..) {
        *place *= density;
        before[(*place as u32 as usize).min(parts) + 1] = point;
    }
    places[last] *= density;
    let mut from = 0;
    (0..parts as u32 + 1).zip(before).map(move |(cut, point)| {
        from = from.max(point as usize);
        let share = (f64::from(cut) - places[from]) / (places[from + 1] - places[from] + 1e-12);
        between(points[from], points[from + 1], share)
    })
}
