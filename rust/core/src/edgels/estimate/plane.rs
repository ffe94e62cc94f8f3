//! The image as the fits read it: in `f32`, binned to one scale, with NaN for no data.

use rayon::prelude::*;

use crate::image::Grey;
use crate::with_samples;

/// The frame of NaN around a plane, wide enough for any window.
pub const MARGIN: usize = 4;
/// Values are clipped here, so that sums of their squares stay finite.
const LARGEST: f64 = 1e15;
/// The fewest pixels worth handing to a thread.
const TASK_PIXELS: usize = 1 << 15;

pub struct Plane {
    pub height: usize,
    pub width: usize,
    /// Each value is the mean of `bin` × `bin` pixels of the image, which keeps white noise white.
    pub bin: usize,
    pub values: Vec<f32>,
}

impl Plane {
    /// The stored values of `grey`, less `offset`.
    pub fn new(grey: &Grey, offset: f64) -> Self {
        Self::from_rows(grey.height, grey.width, 1, |y, row| {
            let span = y * grey.width..(y + 1) * grey.width;
            with_samples!(grey.samples(), all => convert(&all[span.clone()], offset, row));
            if let Some(valid) = &grey.valid {
                for (value, &valid) in row.iter_mut().zip(&valid[span]) {
                    *value = if valid { *value } else { f32::NAN };
                }
            }
        })
    }

    /// The means of blocks of `factor` × `factor` values. A block needs data in over half of them.
    pub fn binned(&self, factor: usize) -> Self {
        let (height, width) = (self.height / factor, self.width / factor);
        Self::from_rows(height, width, self.bin * factor, |y, row| {
            let mut columns = vec![[0.0f32; 2]; self.width];
            for source in y * factor..(y + 1) * factor {
                for ([sum, count], &value) in columns.iter_mut().zip(self.row(source)) {
                    *sum += if value.is_nan() { 0.0 } else { value };
                    *count += if value.is_nan() { 0.0 } else { 1.0 };
                }
            }
            let half = (factor * factor) as f32 / 2.0;
            for (mean, block) in row.iter_mut().zip(columns.chunks_exact(factor)) {
                let [sum, count] = block
                    .iter()
                    .fold([0.0; 2], |a, b| [a[0] + b[0], a[1] + b[1]]);
                *mean = if count > half { sum / count } else { f32::NAN };
            }
        })
    }

    fn from_rows(
        height: usize,
        width: usize,
        bin: usize,
        fill: impl Fn(usize, &mut [f32]) + Sync,
    ) -> Self {
        let stride = width + 2 * MARGIN;
        let mut values = vec![0.0; stride * (height + 2 * MARGIN)];
        let rows = values
            .par_chunks_mut(stride)
            .with_min_len(TASK_PIXELS / stride + 1);
        rows.enumerate().for_each(|(y, row)| {
            row.fill(f32::NAN);
            if (MARGIN..MARGIN + height).contains(&y) {
                fill(y - MARGIN, &mut row[MARGIN..MARGIN + width]);
            }
        });
        Self {
            height,
            width,
            bin,
            values,
        }
    }

    pub fn stride(&self) -> usize {
        self.width + 2 * MARGIN
    }

    /// Where a pixel is in `values`.
    pub fn index(&self, x: usize, y: usize) -> usize {
        (y + MARGIN) * self.stride() + x + MARGIN
    }

    fn row(&self, y: usize) -> &[f32] {
        &self.values[self.index(0, y)..][..self.width]
    }
}

#[multiversion::multiversion(targets = "simd")]
fn convert<T: Copy + Into<f64>>(samples: &[T], offset: f64, row: &mut [f32]) {
    for (value, &sample) in row.iter_mut().zip(samples) {
        *value = (sample.into() - offset).clamp(-LARGEST, LARGEST) as f32;
    }
}
