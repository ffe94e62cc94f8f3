//! From the caller's pixels to stored values.

use rayon::prelude::*;

use super::{Grey, Values};
use crate::image::Raster;
use crate::image::lattice::Lattice;
use crate::{Result, ensure};

/// Pixels converted in one go: small enough to stay in cache.
const CHUNK: usize = 4096;
/// Pixels from which the grid is first guessed.
const SAMPLE_SIZE: usize = 1024;
/// Stored values are clipped here, so that their products stay finite.
const LARGEST: f64 = 1e100;

impl Grey {
    pub fn luminance(raster: &Raster) -> Result<Self> {
        Self::mixed(raster, &raster.luminance_weights())
    }

    /// The mean of the channels under `weights`, which have a positive sum.
    pub fn mixed(raster: &Raster, weights: &[f64]) -> Result<Self> {
        let source = Source { raster, weights };
        let range = source.range()?;
        let mut sample = source.sample(range);
        let mut grey = loop {
            let Some(grid) = Lattice::through(&sample) else {
                break source.off_grid(&sample, range);
            };
            // Each value that the sample missed at least halves the step, so this ends soon.
            match source.on_grid(grid, range) {
                Ok(grey) => break grey,
                Err(missed) => sample.insert(sample.partition_point(|&v| v < missed), missed),
            }
        };
        let total: f64 = weights.iter().sum();
        grey.origin /= total;
        grey.unit /= total;
        Ok(grey)
    }
}

/// The weighted sum of a raster's channels, read a chunk at a time.
struct Source<'a> {
    raster: &'a Raster<'a>,
    weights: &'a [f64],
}

impl Source<'_> {
    /// Calls `read` on the values of a chunk, with `no_data` in place of those that have none.
    fn with_chunk<T>(&self, chunk: usize, no_data: f64, read: impl FnOnce(&[f64]) -> T) -> T {
        let start = chunk * CHUNK;
        let mut buffer = [0.0; CHUNK];
        let values = &mut buffer[..CHUNK.min(self.raster.pixels() - start)];
        self.raster.mix(self.weights, start, values);
        if let Some(valid) = self.raster.valid {
            for (value, &valid) in values.iter_mut().zip(&valid[start..]) {
                *value = if valid { *value } else { no_data };
            }
        }
        read(values)
    }

    fn value(&self, pixel: usize) -> Option<f64> {
        let mut value = [0.0];
        self.raster.mix(self.weights, pixel, &mut value);
        let is_valid = self.raster.valid.is_none_or(|valid| valid[pixel]);
        is_valid.then_some(value[0])
    }

    fn range(&self) -> Result<[f64; 2]> {
        let pixels = self.raster.pixels();
        let first_valid = match self.raster.valid {
            Some(valid) => valid.iter().position(|&valid| valid),
            None => Some(0),
        };
        let Some(first) = first_valid.and_then(|pixel| self.value(pixel)) else {
            return Ok([0.0; 2]);
        };
        let [low, high] = (0..pixels.div_ceil(CHUNK))
            .into_par_iter()
            .with_min_len(8)
            .map(|chunk| self.with_chunk(chunk, first, extremes))
            .reduce(|| [first; 2], |a, b| extremes(&[a[0], a[1], b[0], b[1]]));
        ensure!(
            low.is_finite() && high.is_finite(),
            "the image has values too large to add up; mask them, or rescale the image"
        );
        Ok([low, high])
    }

    /// Some of the values, sorted and distinct, with the least and the greatest.
    fn sample(&self, range: [f64; 2]) -> Vec<f64> {
        let pixels = self.raster.pixels();
        let spread = (0..pixels).step_by((pixels / SAMPLE_SIZE) | 1);
        let mut sample: Vec<f64> = spread.filter_map(|p| self.value(p)).chain(range).collect();
        sample.sort_unstable_by(f64::total_cmp);
        sample.dedup();
        sample
    }

    /// The image in steps of `grid`, or else its first value that is not on the grid.
    fn on_grid(&self, grid: Lattice, range: [f64; 2]) -> std::result::Result<Grey, f64> {
        let steps = grid.index(range[1]);
        let values = if steps <= f64::from(u16::MAX) {
            Values::Narrow(self.convert(range[0], |from, to| snap(grid, from, to, low_bits))?)
        } else {
            Values::Wide(self.convert(range[0], |from, to| snap(grid, from, to, |n| n))?)
        };
        Ok(Grey {
            origin: grid.origin,
            on_grid: true,
            rounding: grid.tolerance / grid.step + 4.0 * f64::EPSILON * steps,
            ..self.grey(values, grid.step, [0.0, steps])
        })
    }

    fn off_grid(&self, sample: &[f64], range: [f64; 2]) -> Grey {
        let quartile = |k: usize| sample[k * (sample.len() - 1) / 4].abs();
        let typical = quartile(1).max(quartile(3)).clamp(1e-300, 1e300);
        let unit = 2f64.powi(typical.log2() as i32);
        let store = |value: f64| (value / unit).clamp(-LARGEST, LARGEST);
        let Ok(values) = self.convert(range[0], |from, to| {
            to.iter_mut().zip(from).for_each(|(to, &v)| *to = store(v));
            None::<std::convert::Infallible>
        });
        self.grey(Values::Wide(values), unit, range.map(store))
    }

    /// Converts every chunk, or returns the first failure.
    fn convert<T: Clone + Default + Send, E: Send>(
        &self,
        no_data: f64,
        convert: impl Fn(&[f64], &mut [T]) -> Option<E> + Sync,
    ) -> std::result::Result<Vec<T>, E> {
        let mut values = crate::runtime::parallel::filled(T::default(), self.raster.pixels());
        let chunks = values.par_chunks_mut(CHUNK).enumerate().with_min_len(8);
        let failure = chunks
            .find_map_first(|(chunk, to)| self.with_chunk(chunk, no_data, |v| convert(v, to)));
        failure.map_or(Ok(values), Err)
    }

    fn grey(&self, values: Values, unit: f64, range: [f64; 2]) -> Grey {
        let valid = self.raster.valid.filter(|valid| valid.contains(&false));
        Grey {
            height: self.raster.height,
            width: self.raster.width,
            valid: valid.map(<[bool]>::to_vec),
            origin: 0.0,
            unit,
            on_grid: false,
            rounding: 0.0,
            range,
            values,
        }
    }
}

/// The least and greatest value, one of which is NaN if any value is.
#[multiversion::multiversion(targets = "simd")]
fn extremes(values: &[f64]) -> [f64; 2] {
    // Comparing as integers, in the order of `total_cmp`, lets the loop use vector instructions.
    let flip = |bits: i64| bits ^ (((bits >> 63) as u64) >> 1) as i64;
    let keys = values.iter().map(|value| flip(value.to_bits() as i64));
    let (low, high) = keys.fold((i64::MAX, i64::MIN), |(l, h), k| (l.min(k), h.max(k)));
    [low, high].map(|key| f64::from_bits(flip(key) as u64))
}

/// Writes each value's index on the grid, and returns the first value that is off it.
#[multiversion::multiversion(targets = "simd")]
fn snap<T, F: Fn(f64) -> T>(grid: Lattice, from: &[f64], to: &mut [T], store: F) -> Option<f64> {
    let mut all_held = true;
    for (to, &value) in to.iter_mut().zip(from) {
        *to = store(grid.index(value));
        all_held &= grid.holds(value);
    }
    if all_held {
        return None;
    }
    from.iter().copied().find(|&value| !grid.holds(value))
}

/// `whole as u16` without the saturation, which keeps that cast from being vectorised.
#[inline]
fn low_bits(whole: f64) -> u16 {
    (whole + (1u64 << 52) as f64).to_bits() as u16
}
