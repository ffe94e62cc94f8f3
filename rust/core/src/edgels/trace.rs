//! From a path of edgels to a curve: each edgel is pooled with its neighbours on the path.
//!
//! A parabola is fitted to the edgels nearby, as far as the path turns little, and the edgel moves
//! onto it. Blur and a straight window both pull an edge of curvature κ towards its centre, by
//! κ/2 times their variance along the edge; the parabola gives κ, so that is undone too.

use super::Fit;
use super::graph::Path;
use crate::geometry::{Point, between, distance};

/// The most neighbours pooled on each side.
const NEIGHBOURS: usize = 9;
/// The cosine of the turn at which pooling stops, so that corners stay where they are.
const LEAST_COSINE: f32 = 0.85;
/// How far an edgel may move, in its own standard errors.
const GREATEST_MOVE: f32 = 2.5;
/// Longer steps between the edgels of a coarse scale are divided.
const LONGEST_STEP: f64 = 2.0;

#[derive(Debug, Clone, Copy)]
pub struct Vertex {
    pub at: Point,
    pub blur: f32,
    pub contrast: f32,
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
        let mut next = pooled(&line, index);
        next.at = [0, 1].map(|axis| next.at[axis].clamp(0.0, corner[axis]));
        if let Some(&last) = vertices.last() {
            let parts = (distance(last.at, next.at) / LONGEST_STEP) as u32 + 1;
            vertices.extend((1..parts).map(|part| {
                let t = part as f32 / parts as f32;
                Vertex {
                    at: between(last.at, next.at, t.into()),
                    blur: last.blur + t * (next.blur - last.blur),
                    contrast: last.contrast + t * (next.contrast - last.contrast),
                }
            }));
        }
        vertices.push(next);
    }
    vertices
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

    // The sums of w·vᵏ and of w·u·vᵏ, where v is along the tangent and u across it.
    let (mut powers, mut moments) = ([0.0f32; 5], [0.0f32; 3]);
    let (mut blur_variance, mut contrast) = (0.0, 0.0);
    let taper = ((before.max(after) + 1) as f32).recip();
    for (rank, other) in line[index - before..=index + after].iter().enumerate() {
        let [v, u] = centre.frame(other.fit.at);
        let w = other.weight * (1.0 - ((rank as f32 - before as f32) * taper).powi(2));
        let terms = [w, w * v, w * v * v, w * v * v * v, w * v * v * v * v];
        (0..5).for_each(|k| powers[k] += terms[k]);
        (0..3).for_each(|k| moments[k] += terms[k] * u);
        blur_variance += w * other.blur_variance;
        contrast += w * other.fit.contrast;
    }
    let blur_variance = (blur_variance / powers[0]).max(0.0);

    let mut shift = 0.0;
    let [offset, half_curvature] = parabola(powers, moments);
    if before + after >= 4 && offset.is_finite() && half_curvature.is_finite() {
        let limit = GREATEST_MOVE * centre.squared_error().sqrt();
        let window_variance = 0.75 * centre.spacing().powi(2) - 1.0 / 12.0;
        let pull = half_curvature * (blur_variance + window_variance);
        let pull = if before.min(after) >= 3 { pull } else { 0.0 };
        shift = offset.max(-limit).min(limit) - pull.clamp(-0.5, 0.5);
    }
    let [tx, ty] = centre.tangent;
    Vertex {
        at: [
            centre.at[0] - f64::from(shift * ty),
            centre.at[1] + f64::from(shift * tx),
        ],
        blur: blur_variance.sqrt(),
        contrast: contrast / powers[0],
    }
}

/// The a and c of the least-squares parabola u = a + b·v + c·v².
fn parabola(powers: [f32; 5], moments: [f32; 3]) -> [f32; 2] {
    let mean = |sum: f32| f64::from(sum) / f64::from(powers[0]);
    let ([_, v, v2, v3, v4], [u, uv, uv2]) = (powers.map(mean), moments.map(mean));
    let (linear, mixed, square) = (v2 - v * v, v3 - v * v2, v4 - v2 * v2);
    let (on_linear, on_square) = (uv - u * v, uv2 - u * v2);
    let c = (on_square * linear - on_linear * mixed) / (square * linear - mixed * mixed);
    let b = (on_linear - c * mixed) / linear;
    [(u - b * v - c * v2) as f32, c as f32]
}
