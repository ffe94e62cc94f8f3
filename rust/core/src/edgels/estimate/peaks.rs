//! Where to fit: the pixels at which the gradient peaks across the edge.
//!
//! The gradient of each cell of 2 × 2 pixels is smoothed by [1, 3, 3, 1] ⊗ [1, 3, 3, 1], which is
//! close to a Gaussian derivative of deviation 1. A cell that lacks a pixel counts as flat, so the
//! border and the rim of a mask neither make an edge nor turn one.

use std::ops::Range;

use super::plane::{MARGIN, Plane};

/// The gradient on a ramp of unit slope.
const GAIN: f32 = 128.0;
/// The deviation of a component of the gradient on unit white noise, over [`GAIN`].
const NOISE_GAIN: f32 = 0.2067;
/// The least gradient, in deviations of its noise.
const LEAST_Z: f32 = 3.0;
/// The variance of the gradient's kernel across the edge.
const KERNEL_VARIANCE: f32 = 1.0;

#[derive(Debug, Clone, Copy)]
pub struct Peak {
    /// In the plane's values.
    pub index: usize,
    pub gradient: [f32; 2],
    /// The squared gradient one pixel before, here, and one after, along the gradient's main axis.
    energy: [f32; 3],
}

impl Peak {
    /// From the parabola through the peak: its offset and its variance less the kernel's, both
    /// along the main axis.
    #[inline(always)]
    pub fn shape(&self) -> [f32; 2] {
        let [before, here, after] = self.energy.map(f32::sqrt);
        let bend = (2.0 * here - before - after).max(1e-6 * here);
        [
            0.5 * (after - before) / bend,
            here / bend - 0.5 - KERNEL_VARIANCE,
        ]
    }
}

/// Buffers for one band of rows, laid out like the plane.
#[derive(Default)]
pub struct PeakFinder {
    cells: [Vec<f32>; 2],
    smoothed: Vec<f32>,
    gradient: [Vec<f32>; 2],
    energy: Vec<f32>,
    peaks: Vec<Peak>,
}

impl PeakFinder {
    /// The peaks in some rows of a plane whose noise has this `deviation`.
    pub fn find(&mut self, plane: &Plane, rows: Range<usize>, deviation: f32) -> &[Peak] {
        find(
            self,
            plane,
            rows,
            (LEAST_Z * NOISE_GAIN * GAIN * deviation).powi(2),
        );
        &self.peaks
    }
}

#[multiversion::multiversion(targets = "simd")]
fn find(finder: &mut PeakFinder, plane: &Plane, rows: Range<usize>, least_energy: f32) {
    let stride = plane.stride();
    // The gradient is needed one row beyond the band, and reads two pixels further.
    let first = plane.index(0, rows.start) - MARGIN - stride;
    let size = (rows.len() + 2) * stride;
    let cells = size + 3 * stride + 3;
    let pixels = &plane.values[first - 2 * stride - 2..];
    let [a, b, c, d] = [0, 1, stride, stride + 1].map(|shift| &pixels[shift..][..cells]);
    let [dx, dy] = finder.cells.each_mut().map(|buffer| sized(buffer, cells));
    for k in 0..cells {
        let (falling, rising) = (d[k] - a[k], b[k] - c[k]);
        let is_whole = !(falling + rising).is_nan();
        dx[k] = if is_whole { falling + rising } else { 0.0 };
        dy[k] = if is_whole { falling - rising } else { 0.0 };
    }
    for (cells, gradient) in finder.cells.iter().zip(&mut finder.gradient) {
        smooth(cells, stride, sized(&mut finder.smoothed, size + 3));
        smooth(&finder.smoothed, 1, sized(gradient, size));
    }
    let [gx, gy] = finder.gradient.each_ref().map(|gradient| &gradient[..size]);
    let energy = sized(&mut finder.energy, size + 64);
    for k in 0..size {
        energy[k] = gx[k] * gx[k] + gy[k] * gy[k];
    }

    finder.peaks.clear();
    let end = size - stride;
    for start in (stride..end).step_by(32) {
        let count = 32.min(end - start);
        let around = [start - stride, start - 1, start, start + 1, start + stride];
        let [above, left, here, right, below] = around.map(|from| &energy[from..][..count]);
        let (gx, gy) = (&gx[start..][..count], &gy[start..][..count]);
        let mut hits = 0u32;
        for k in 0..count {
            let is_steep = gx[k].abs() >= gy[k].abs();
            let before = if is_steep { left[k] } else { above[k] };
            let after = if is_steep { right[k] } else { below[k] };
            hits |=
                u32::from((here[k] > least_energy) & (here[k] > before) & (here[k] >= after)) << k;
        }
        while hits != 0 {
            let k = hits.trailing_zeros() as usize;
            hits &= hits - 1;
            let step = if gx[k].abs() >= gy[k].abs() {
                1
            } else {
                stride
            };
            if !plane.values[first + start + k].is_nan() {
                finder.peaks.push(Peak {
                    index: first + start + k,
                    gradient: [gx[k], gy[k]],
                    energy: [energy[start + k - step], here[k], energy[start + k + step]],
                });
            }
        }
    }
}

#[inline(always)]
fn sized(buffer: &mut Vec<f32>, size: usize) -> &mut [f32] {
    buffer.resize(size, 0.0);
    &mut buffer[..size]
}

/// Filters by [1, 3, 3, 1] with taps `step` apart.
#[inline(always)]
fn smooth(from: &[f32], step: usize, to: &mut [f32]) {
    let [a, b, c, d] = [0, 1, 2, 3].map(|tap| &from[tap * step..][..to.len()]);
    for (k, to) in to.iter_mut().enumerate() {
        *to = (a[k] + d[k]) + 3.0 * (b[k] + c[k]);
    }
}
