//! The smoothed gradient of a plane.
//!
//! The gradient of each cell of 2 × 2 pixels is smoothed by [1, 3, 3, 1] ⊗ [1, 3, 3, 1], which is
//! close to a Gaussian derivative of deviation 1. A cell that lacks a pixel counts as flat, so the
//! border and the rim of a mask neither make an edge nor turn one.
//!
//! It is made a band of rows at a time and used while in cache. Kept whole, it would treble the
//! memory of the planes.

use super::plane::Plane;
use crate::runtime::simd::*;

/// The variance of a component of the gradient on unit white noise.
pub const NOISE_VARIANCE: f32 = 0.0427;
/// The filters' response to a ramp of unit slope.
const GAIN: f32 = 128.0;

/// Buffers that one band after another can use.
#[derive(Default)]
pub struct GradientFilter {
    cells: [Vec<f32>; 2],
    smoothed: Vec<f32>,
}

impl GradientFilter {
    /// Writes `gain` times the x and y components for a span of the plane's `values`, which may
    /// reach one row beyond the image.
    #[simd]
    pub fn apply<S: Simd>(
        &mut self,
        _: S,
        plane: &Plane,
        span: std::ops::Range<usize>,
        gain: f32,
        gradient: &mut [Vec<f32>; 2],
    ) {
        let (stride, size) = (plane.stride(), span.len());
        let cells = size + 3 * stride + 3;
        let pixels = &plane.values[span.start - 2 * stride - 2..];
        let [a, b, c, d] = [0, 1, stride, stride + 1].map(|shift| &pixels[shift..][..cells]);
        let [dx, dy] = &mut self.cells;
        let (dx, dy) = (sized(dx, cells), sized(dy, cells));
        for k in 0..cells {
            let (falling, rising) = (d[k] - a[k], b[k] - c[k]);
            let is_whole = !(falling + rising).is_nan();
            dx[k] = if is_whole { falling + rising } else { 0.0 };
            dy[k] = if is_whole { falling - rising } else { 0.0 };
        }
        for (cells, component) in self.cells.iter().zip(gradient) {
            smooth(cells, stride, 1.0, sized(&mut self.smoothed, size + 3));
            smooth(&self.smoothed, 1, gain / GAIN, sized(component, size));
        }
    }
}

/// A buffer of this size, whatever it held.
#[inline(always)]
pub fn sized(buffer: &mut Vec<f32>, size: usize) -> &mut [f32] {
    buffer.resize(size, 0.0);
    &mut buffer[..size]
}

/// Filters by `gain`·[1, 3, 3, 1] with taps `step` apart.
#[inline(always)]
fn smooth(from: &[f32], step: usize, gain: f32, to: &mut [f32]) {
    let [a, b, c, d] = [0, 1, 2, 3].map(|tap| &from[tap * step..][..to.len()]);
    for (k, to) in to.iter_mut().enumerate() {
        *to = gain * ((a[k] + d[k]) + 3.0 * (b[k] + c[k]));
    }
}
