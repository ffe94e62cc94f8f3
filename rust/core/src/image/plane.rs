//! One channel in `f32`, binned to some scale, with NaN for no data and in a frame around it.

use rayon::prelude::*;

use super::{Grey, Raster};
use crate::with_samples;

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
    /// The width of the frame.
    pub const MARGIN: usize = 4;

    /// The stored values of `grey`, less `offset`.
    pub fn new(grey: &Grey, offset: f64) -> Self {
        Self::from_rows(grey.height, grey.width, 1, |y, row| {
            let span = y * grey.width..(y + 1) * grey.width;
            with_samples!(grey.samples(), all => convert(&all[span.clone()], offset, row));
            if let Some(valid) = &grey.valid {
                hide(&valid[span], row);
            }
        })
    }

    /// One of a raster's one or three channels, whose samples are `all`, less a whole `offset`.
    pub(super) fn of_whole<T: Copy + Into<f32> + Sync>(
        raster: &Raster,
        all: &[T],
        channel: usize,
        offset: f32,
    ) -> Self {
        Self::from_rows(raster.height, raster.width, 1, |y, row| {
            let span = y * raster.width..(y + 1) * raster.width;
            let samples = &all[span.start * raster.channels + channel..];
            match raster.channels {
                1 => convert_whole::<T, 1>(samples, offset, row),
                _ => convert_whole::<T, 3>(samples, offset, row),
            }
            if let Some(valid) = raster.valid {
                hide(&valid[span], row);
            }
        })
    }

    /// The means of blocks of `factor` × `factor` values. A block needs data in over half of them.
    pub fn binned(&self, factor: usize) -> Self {
        let (height, width) = (self.height / factor, self.width / factor);
        Self::from_rows(height, width, self.bin * factor, |y, row| {
            if factor == 2 {
                return halve([self.row(2 * y), self.row(2 * y + 1)], row);
            }
            for (x, mean) in row.iter_mut().enumerate() {
                let rows = (y * factor..(y + 1) * factor).map(|source| self.row(source));
                let block = rows.flat_map(|row| &row[x * factor..][..factor]);
                *mean = mean_of_data(block.copied(), factor * factor);
            }
        })
    }

    fn from_rows(
        height: usize,
        width: usize,
        bin: usize,
        fill: impl Fn(usize, &mut [f32]) + Sync,
    ) -> Self {
        let stride = width + 2 * Self::MARGIN;
        let mut values = vec![0.0; stride * (height + 2 * Self::MARGIN)];
        let rows = values.par_chunks_mut(stride).enumerate();
        let rows = rows.with_min_len(TASK_PIXELS / stride + 1);
        rows.for_each(|(y, row)| {
            row.fill(f32::NAN);
            if (Self::MARGIN..Self::MARGIN + height).contains(&y) {
                fill(y - Self::MARGIN, &mut row[Self::MARGIN..][..width]);
            }
        });
        Self {
            height,
            width,
            bin,
            values,
        }
    }

    #[inline]
    pub fn stride(&self) -> usize {
        self.width + 2 * Self::MARGIN
    }

    /// Where a pixel is in `values`.
    #[inline]
    pub fn index(&self, x: usize, y: usize) -> usize {
        (y + Self::MARGIN) * self.stride() + x + Self::MARGIN
    }

    #[inline]
    pub fn row(&self, y: usize) -> &[f32] {
        &self.values[self.index(0, y)..][..self.width]
    }
}

#[multiversion::multiversion(targets = "simd")]
fn convert<T: Copy + Into<f64>>(samples: &[T], offset: f64, row: &mut [f32]) {
    for (value, &sample) in row.iter_mut().zip(samples) {
        *value = (sample.into() - offset).clamp(-LARGEST, LARGEST) as f32;
    }
}

/// Converts every `N`th sample.
#[multiversion::multiversion(targets = "simd")]
fn convert_whole<T: Copy + Into<f32>, const N: usize>(samples: &[T], offset: f32, row: &mut [f32]) {
    for (value, pixel) in row.iter_mut().zip(samples.as_chunks::<N>().0) {
        *value = pixel[0].into() - offset;
    }
    // Fewer than `N` samples may follow the image's last.
    let last = row.len() - 1;
    row[last] = samples[last * N].into() - offset;
}

#[multiversion::multiversion(targets = "simd")]
fn hide(valid: &[bool], row: &mut [f32]) {
    for (value, &valid) in row.iter_mut().zip(valid) {
        *value = if valid { *value } else { f32::NAN };
    }
}

#[multiversion::multiversion(targets = "simd")]
fn halve(rows: [&[f32]; 2], means: &mut [f32]) {
    let blocks = rows[0].as_chunks().0.iter().zip(rows[1].as_chunks().0);
    for (mean, (&[a, b], &[c, d])) in means.iter_mut().zip(blocks) {
        *mean = mean_of_data([a, b, c, d].into_iter(), 4);
    }
}

#[inline(always)]
fn mean_of_data(block: impl Iterator<Item = f32>, size: usize) -> f32 {
    let (mut sum, mut count) = (0.0, 0.0);
    for value in block {
        sum += if value.is_nan() { 0.0 } else { value };
        count += if value.is_nan() { 0.0 } else { 1.0 };
    }
    if 2.0 * count > size as f32 {
        sum / count
    } else {
        f32::NAN
    }
}
