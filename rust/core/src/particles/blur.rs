//! Gaussian smoothing and halving of planes, as means over the pixels that have data.

use crate::image::Plane;
use crate::runtime::simd::*;

/// A smoothed pixel has data if this share of its weight had. So small gaps are bridged.
const KNOWN_SHARE: f32 = 0.5;

pub fn halved(plane: &Plane) -> Plane {
    let shape = [plane.height / 2, plane.width / 2];
    Plane::from_rows(shape, 2 * plane.bin, |y, (): &mut (), means| {
        let [above, below] = [0, 1].map(|row| plane.row(2 * y + row).as_chunks::<2>().0);
        for (mean, (&[a, b], &[c, d])) in means.iter_mut().zip(above.iter().zip(below)) {
            *mean = 0.25 * ((a + b) + (c + d));
            if mean.is_nan() {
                let known = [a, b, c, d].into_iter().filter(|value| !value.is_nan());
                *mean = known.clone().sum::<f32>() / known.count() as f32;
            }
        }
    })
}

pub fn smoothed(plane: &Plane, sigma: f32) -> Plane {
    let gaussian = Gaussian::new(sigma);
    let shape = [plane.height, plane.width];
    Plane::from_rows(shape, plane.bin, |y, scratch: &mut Scratch, row| {
        vectorised!(simd => gaussian.row(simd, plane, y, scratch, row));
    })
}

/// The weights from the middle outward. Beyond the frame, the last row or column is repeated.
pub struct Gaussian(Vec<f32>);

#[derive(Default)]
pub struct Scratch {
    columns: Vec<f32>,
    weights: Vec<f32>,
}

impl Gaussian {
    pub fn new(sigma: f32) -> Self {
        let weight = |k: usize| (-0.5 * (k as f64 / f64::from(sigma)).powi(2)).exp();
        let weights: Vec<f64> = (0..=(2.8 * sigma).ceil() as usize).map(weight).collect();
        let total = 2.0 * weights.iter().sum::<f64>() - 1.0;
        Self(
            weights
                .iter()
                .map(|weight| (weight / total) as f32)
                .collect(),
        )
    }

    #[simd]
    pub fn row<S: Simd>(
        &self,
        _: S,
        plane: &Plane,
        y: usize,
        scratch: &mut Scratch,
        row: &mut [f32],
    ) {
        self.filter(plane, y, |value| value, &mut scratch.columns, row);
        if !row.iter().fold(false, |any, value| any | value.is_nan()) {
            return;
        }
        let Scratch { columns, weights } = scratch;
        weights.resize(row.len(), 0.0);
        self.filter(plane, y, |v| if v.is_nan() { 0.0 } else { v }, columns, row);
        self.filter(
            plane,
            y,
            |v| if v.is_nan() { 0.0 } else { 1.0 },
            columns,
            weights,
        );
        for ((value, &weight), own) in row.iter_mut().zip(&*weights).zip(plane.row(y)) {
            let is_known = weight > KNOWN_SHARE || !own.is_nan();
            *value = if is_known { *value / weight } else { f32::NAN };
        }
    }

    #[inline(always)]
    fn filter(
        &self,
        plane: &Plane,
        y: usize,
        read: impl Fn(f32) -> f32,
        columns: &mut Vec<f32>,
        row: &mut [f32],
    ) {
        let (reach, width) = (self.0.len() - 1, plane.width);
        columns.resize(width + 2 * reach, 0.0);
        let sums = &mut columns[reach..][..width];
        for (sum, &value) in sums.iter_mut().zip(plane.row(y)) {
            *sum = self.0[0] * read(value);
        }
        for (k, &weight) in self.0.iter().enumerate().skip(1) {
            let above = plane.row(y.saturating_sub(k));
            let below = plane.row((y + k).min(plane.height - 1));
            for (sum, (&a, &b)) in sums.iter_mut().zip(above.iter().zip(below)) {
                *sum += weight * (read(a) + read(b));
            }
        }
        let (first, last) = (sums[0], sums[width - 1]);
        columns[..reach].fill(first);
        columns[reach + width..].fill(last);
        for (sum, value) in row.iter_mut().zip(&columns[reach..]) {
            *sum = self.0[0] * value;
        }
        for (k, &weight) in self.0.iter().enumerate().skip(1) {
            let pairs = columns[reach - k..].iter().zip(&columns[reach + k..]);
            for (sum, (a, b)) in row.iter_mut().zip(pairs) {
                *sum += weight * (a + b);
            }
        }
    }
}
