//! From a path of edgels to a curve: each edgel is pooled with its neighbours on the path.
//!
//! A circle is fitted to the edgels nearby, as far as the path turns little, and the edgel moves
//! onto it. Blur and a straight window both pull an edge of curvature κ towards its centre, by
//! κ/2 times their variance along the edge; the circle gives κ, so that is undone too.

use super::Fit;
use super::graph::Path;
use crate::geometry::{Point, between, distance};

/// The most neighbours pooled on each side.
const NEIGHBOURS: usize = 12;
/// The cosine of the turn at which pooling stops, so that corners stay where they are.
const LEAST_COSINE: f32 = 0.8;
/// The cosine of the turn from one edgel to the next that makes a corner.
const CORNER_COSINE: f32 = 0.6;
/// How far an edgel may move, in its own standard errors.
const GREATEST_MOVE: f32 = 2.5;
/// Longer steps between the edgels of a coarse scale are divided.
const LONGEST_STEP: f64 = 2.0;

#[derive(Debug, Clone, Copy)]
pub struct Vertex {
    pub at: Point,
    pub blur: f32,
    pub contrast: f32,
    /// κ/2, positive when the curve turns to its brighter side; 0 where it is not known.
    bend: f32,
}

/// The vertices of a path's curve, all within the rectangle from the origin to `corner`.
pub fn trace(fits: &[Fit], path: &Path, corner: Point) -> Vec<Vertex> {
    let count = path.vertices.len();
    // A closed path is unrolled, so that every edgel has neighbours on both sides.
    let overlap = if path.closed {
        NEIGHBOURS.min((count - 1) / 2)
    } else {
        0
    };
    let ends = (&path.vertices[count - overlap..], &path.vertices[..overlap]);
    let unrolled = ends.0.iter().chain(&path.vertices).chain(ends.1);
    let line: Vec<Weighted> = unrolled
        .map(|&v| Weighted::new(&fits[v as usize]))
        .collect();

    let mut vertices: Vec<Vertex> = Vec::with_capacity(count + count / 2);
    for index in (overlap..overlap + count).chain(path.closed.then_some(overlap)) {
        let next = pooled(&line, index);
        let previous = index.checked_sub(1).filter(|_| !vertices.is_empty());
        if let Some(at) = previous.and_then(|previous| tip(&line[previous].fit, &line[index].fit)) {
            extend_to(
                &mut vertices,
                Vertex {
                    at,
                    bend: 0.0,
                    ..next
                },
            );
        }
        extend_to(&mut vertices, next);
    }
    for vertex in &mut vertices {
        vertex.at = [0, 1].map(|axis| vertex.at[axis].clamp(0.0, corner[axis]));
    }
    vertices
}

/// Adds a vertex, after as many on the arc that leads to it as keep the steps short.
fn extend_to(vertices: &mut Vec<Vertex>, next: Vertex) {
    if let Some(&last) = vertices.last() {
        let length = distance(last.at, next.at);

        let parts = (length / LONGEST_STEP) as u32 + 1;
        let [dx, dy] = [0, 1].map(|axis| next.at[axis] - last.at[axis]);
        let bend = if last.bend * next.bend > 0.0 {
            last.bend.midpoint(next.bend)
        } else {
            0.0
        };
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
fn tip(from: &Fit, to: &Fit) -> Option<Point> {
    let sine = from.tangent[0] * to.tangent[1] - from.tangent[1] * to.tangent[0];
    let (ahead, behind) = (to.frame(from.at)[1] / sine, from.frame(to.at)[1] / sine);
    let is_near = |travel: f32| (0.1..3.0 * from.bin.max(to.bin)).contains(&travel);
    let is_corner = from.alignment(to) < CORNER_COSINE && is_near(ahead) && is_near(behind);
    is_corner.then(|| [0, 1].map(|axis| from.at[axis] + f64::from(ahead * from.tangent[axis])))
}

struct Weighted {
    fit: Fit,
    weight: f32,
    blur_variance: f32,
}

impl Weighted {
    fn new(fit: &Fit) -> Self {
        Self {
            fit: *fit,
            weight: fit.squared_error().recip(),
            blur_variance: fit.blur_variance(),
        }
    }
}

fn pooled(line: &[Weighted], index: usize) -> Vertex {
    let centre = &line[index].fit;
    let is_aligned = |other: &&Weighted| centre.alignment(&other.fit) >= LEAST_COSINE;
    let before = line[..index]
        .iter()
        .rev()
        .take(NEIGHBOURS)
        .take_while(is_aligned)
        .count();
    let after = line[index + 1..]
        .iter()
        .take(NEIGHBOURS)
        .take_while(is_aligned)
        .count();

    // The weighted sums of 1, v, q and u, and of the products that the circle needs, where v is along
    // the tangent, u across it, and q = v² + u².
    let (mut sums, mut with_v, mut with_q) = ([0.0f32; 4], [0.0f32; 4], [0.0f32; 4]);
    let (mut blur_variance, mut contrast) = (0.0, 0.0);
    let taper = ((before.max(after) + 1) as f32).recip();
    for (rank, other) in line[index - before..=index + after].iter().enumerate() {
        let [v, u] = centre.frame(other.fit.at);
        let w = other.weight * (1.0 - ((rank as f32 - before as f32) * taper).powi(2));
        let q = v * v + u * u;
        for (k, term) in [w, w * v, w * q, w * u].into_iter().enumerate() {
            sums[k] += term;
            with_v[k] += term * v;
            with_q[k] += term * q;
        }
        blur_variance += w * other.blur_variance;
        contrast += w * other.fit.contrast;
    }
    let blur_variance = (blur_variance / sums[0]).max(0.0);

    let (mut shift, mut bend) = (0.0, 0.0);
    let [offset, half_curvature] = circle([sums, with_v, with_q]);
    if before + after >= 4 && offset.is_finite() && half_curvature.is_finite() {
        let limit = GREATEST_MOVE * centre.squared_error().sqrt();
        let window_variance = 0.75 * centre.spacing().powi(2) - 1.0 / 12.0;
        bend = if before.min(after) >= 3 {
            half_curvature
        } else {
            0.0
        };
        let pull = bend * (blur_variance + window_variance);
        shift = offset.max(-limit).min(limit) - pull.clamp(-0.5, 0.5);
    }
    let [tx, ty] = centre.tangent;
    Vertex {
        at: [
            centre.at[0] - f64::from(shift * ty),
            centre.at[1] + f64::from(shift * tx),
        ],
        blur: blur_variance.sqrt(),
        contrast: contrast / sums[0],
        bend,
    }
}

/// The a and c of the least-squares circle u = a + b·v + c·q.
fn circle(sums: [[f32; 4]; 3]) -> [f32; 2] {
    let share = f64::from(sums[0][0]).recip();
    let [[_, v, q, u], [_, vv, vq, vu], [.., qq, qu]] =
        sums.map(|sums| sums.map(|sum| f64::from(sum) * share));
    let (vv, vq, qq, vu, qu) = (vv - v * v, vq - v * q, qq - q * q, vu - v * u, qu - q * u);
    let c = (qu * vv - vu * vq) / (qq * vv - vq * vq);
    let b = (vu - c * vq) / vv;
    [(u - b * v - c * q) as f32, c as f32]
}
