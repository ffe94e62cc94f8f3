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
const LEAST_Z: f32 = 4.0;
/// The least second difference of the gradient, in deviations of a pixel's noise. A flatter peak
/// is a ramp, whose fit would be purged.
const LEAST_BEND: f32 = 0.5;
/// Pixels tested in one go: the bits of a `u32`.
const RUN: usize = 32;
/// The variance of the gradient's kernel across the edge.
const KERNEL_VARIANCE: f32 = 1.0;

#[derive(Debug, Clone, Copy)]
pub struct Peak {
    /// In the plane's values.
    pub index: usize,
    pub gradient: [f32; 2],
    /// The gradient's size one pixel before, here, and one after, along the gradient's main axis.
    magnitude: [f32; 3],
}

impl Peak {
    /// From the parabola through the peak: its offset and its variance less the kernel's, both
    /// along the main axis.
    #[inline(always)]
    pub fn shape(&self) -> [f32; 2] {
        let [before, here, after] = self.magnitude;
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
    magnitude: Vec<f32>,
    peaks: Vec<Peak>,
}

impl PeakFinder {
    /// The peaks in some rows of a plane whose noise has this `deviation`.
    pub fn find(&mut self, plane: &Plane, rows: Range<usize>, deviation: f32) -> &[Peak] {
        find(self, plane, rows, GAIN * deviation);
        &self.peaks
    }
}

#[multiversion::multiversion(targets = "simd")]
fn find(finder: &mut PeakFinder, plane: &Plane, rows: Range<usize>, unit: f32) {
    let (least_magnitude, least_bend) = (LEAST_Z * NOISE_GAIN * unit, LEAST_BEND * unit);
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
        smooth(
            &finder.smoothed,
            1,
            &mut sized(gradient, size + RUN)[..size],
        );
    }
    let [gx, gy] = &finder.gradient;
    let magnitude = sized(&mut finder.magnitude, size + RUN);
    for ((magnitude, gx), gy) in magnitude.iter_mut().zip(gx).zip(gy) {
        *magnitude = (gx * gx + gy * gy).sqrt();
    }

    finder.peaks.clear();
    let end = size - stride;
    for start in (stride..end).step_by(RUN) {
        let (above, below) = (
            &magnitude[start - stride..][..RUN],
            &magnitude[start + stride..][..RUN],
        );
        let (left, right) = (
            &magnitude[start - 1..][..RUN],
            &magnitude[start + 1..][..RUN],
        );
        let (here, gx, gy) = (
            &magnitude[start..][..RUN],
            &gx[start..][..RUN],
            &gy[start..][..RUN],
        );
        let mut hits = 0u32;
        for k in 0..RUN {
            let is_peak = |before: f32, after: f32| {
                (here[k] > before)
                    & (here[k] >= after)
                    & (2.0 * here[k] - before - after > least_bend)
            };
            let is_steep = gx[k].abs() >= gy[k].abs();
            let peaks =
                (is_steep & is_peak(left[k], right[k])) | (!is_steep & is_peak(above[k], below[k]));
            hits |= u32::from(peaks & (here[k] > least_magnitude)) << k;
        }
        hits &= u32::MAX >> (start + RUN).saturating_sub(end);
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
                    magnitude: [
                        magnitude[start + k - step],
                        here[k],
                        magnitude[start + k + step],
                    ],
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
