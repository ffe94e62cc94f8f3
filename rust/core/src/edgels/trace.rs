//! From a path of edgels to a curve, with sharp corners and no long steps.

use super::graph::Path;
use super::join::end_ahead;
use super::smooth::{Smoother, Vertex};
use super::{EdgelFit, Estimate};
use crate::geometry::{Point, between, squared_distance};

/// The cosine of the turn from one edgel to the next that makes a corner.
const CORNER_COSINE: f32 = 0.6;
/// Longer steps between the edgels of a coarse scale are divided.
const LONGEST_STEP: f64 = 2.0;

/// The vertices of a path's curve, all within the image.
pub fn trace(estimate: &Estimate, path: &Path, smoother: &mut Smoother) -> Vec<Vertex> {
    let (fits, corner) = (&estimate.grid.fits, estimate.corner);
    let smoothed = smoother.smoothed(fits, path);
    let mut vertices: Vec<Vertex> = Vec::with_capacity(smoothed.len() * 3 / 2);
    let beyond = |index: usize, direction: f32| {
        let (end, fit) = (smoothed[index], &fits[path.vertices[index] as usize]);
        let own_end = || {
            let at = estimate
                .completes
                .then(|| end_ahead(estimate, end.at, fit, direction))?;
            (0..2)
                .all(|axis| (0.0..=corner[axis]).contains(&at[axis]))
                .then_some(at)
        };
        (!path.closed).then_some(())?;
        let at = border_ahead(end.at, fit, direction, corner).or_else(own_end)?;
        estimate
            .raster
            .has_data_along(fit.at, at)
            .then_some(Vertex { at, ..end })
    };
    match beyond(0, -1.0) {
        Some(start) => {
            vertices.push(start);
            extend_to(&mut vertices, smoothed[0]);
        }
        None => vertices.push(smoothed[0]),
    }
    let mut rise = 0.0;
    for ([from, to], &next) in path.arcs().zip(smoothed[1..].iter().chain(smoothed)) {
        let (from, to) = (&fits[from as usize], &fits[to as usize]);
        if let Some(at) = tip(from, to) {
            let bend = 0.0;
            extend_to(&mut vertices, Vertex { at, bend, ..next });
        }
        extend_to(&mut vertices, next);
        rise += to.rise;
    }
    if let Some(end) = beyond(smoothed.len() - 1, 1.0) {
        extend_to(&mut vertices, end);
    }
    for vertex in &mut vertices {
        vertex.at = [0, 1].map(|axis| vertex.at[axis].clamp(0.0, corner[axis]));
    }
    // Only a path along an edge of colour can have its brighter side on the wrong hand.
    if rise < 0.0 {
        vertices.reverse();
    }
    vertices
}

/// Where a path that ends at `end` would leave the image, if that is near: ahead of its edgel if
/// `direction` is 1, behind it if -1.
fn border_ahead(end: Point, fit: &EdgelFit, direction: f32, corner: Point) -> Option<Point> {
    let heading = fit.tangent.map(|part| f64::from(direction * part));
    let border = [0, 1].map(|axis| corner[axis] * f64::from(heading[axis] > 0.0));
    let travel = [0, 1].map(|axis| (border[axis] - end[axis]) / heading[axis]);
    let axis = usize::from(travel[1].abs() < travel[0].abs() || travel[0].is_nan());
    let mut at = [0, 1].map(|k| (end[k] + travel[axis] * heading[k]).clamp(0.0, corner[k]));
    at[axis] = border[axis];
    (1e-9..2.5 * f64::from(fit.bin))
        .contains(&travel[axis])
        .then_some(at)
}

/// Adds a vertex, after as many on the arc that leads to it as keep the steps short.
fn extend_to(vertices: &mut Vec<Vertex>, next: Vertex) {
    let last = vertices[vertices.len() - 1];
    let square = squared_distance(last.at, next.at);
    if square >= LONGEST_STEP * LONGEST_STEP {
        let length = square.sqrt();
        let parts = (length / LONGEST_STEP) as u32 + 1;
        let [dx, dy] = [0, 1].map(|axis| next.at[axis] - last.at[axis]);
        let turns_one_way = last.bend * next.bend > 0.0;
        let bend = last.bend.midpoint(next.bend) * f32::from(turns_one_way);
        // The arc's sagitta is at most a quarter of a pixel.
        let bulge = (f64::from(bend) * length).clamp(-length.recip(), length.recip());
        vertices.extend((1..parts).map(|part| {
            let t = f64::from(part) / f64::from(parts);
            let ([x, y], out) = (between(last.at, next.at, t), bulge * t * (1.0 - t));
            Vertex {
                at: [x + out * dy, y - out * dx],
                blur: last.blur + t as f32 * (next.blur - last.blur),
                contrast: last.contrast + t as f32 * (next.contrast - last.contrast),
                bend,
            }
        }));
    }
    vertices.push(next);
}

/// Where the tangents of two edgels meet, if there is a corner between them.
fn tip(from: &EdgelFit, to: &EdgelFit) -> Option<Point> {
    if from.alignment(to) >= CORNER_COSINE {
        return None;
    }
    let sine = from.tangent[0] * to.tangent[1] - from.tangent[1] * to.tangent[0];
    let (ahead, behind) = (to.frame(from.at)[1] / sine, from.frame(to.at)[1] / sine);
    let is_near = |travel: f32| (0.1..3.0 * from.bin.max(to.bin)).contains(&travel);
    let is_corner = is_near(ahead) && is_near(behind);
    is_corner.then(|| [0, 1].map(|axis| from.at[axis] + f64::from(ahead * from.tangent[axis])))
}
