//! The range of a channel's values, and the lattice that they lie on, if any.

use rayon::prelude::*;

use super::lattice::Lattice;
use super::raster::{Raster, Samples};
use super::sites::sites;
use crate::runtime::simd::*;
use crate::{Result, ensure, with_samples};

/// Pixels converted in one go: few enough to stay in cache.
pub const CHUNK: usize = 2048;
/// Pixels from which the lattice is first guessed.
const FIRST_GUESS: usize = 256;

/// A weighted sum of consecutive channels of a raster, read as `f64`.
pub struct Source<'a> {
    pub raster: &'a Raster<'a>,
    first: usize,
    /// Whole numbers, so that whole samples give whole sums.
    pub weights: Vec<f64>,
}

impl<'a> Source<'a> {
    pub fn channel(raster: &'a Raster, first: usize) -> Self {
        let weights = vec![1.0];
        Self {
            raster,
            first,
            weights,
        }
    }

    pub fn luminance(raster: &'a Raster) -> Self {
        let weights = Raster::luminance_weights(raster.channels);
        Self {
            raster,
            first: 0,
            weights,
        }
    }

    /// Writes the values from pixel `start` on, with `no_data` in place of those that have none.
    pub fn read(&self, start: usize, no_data: f64, values: &mut [f64]) {
        let (stride, mix) = (self.raster.channels, (self.first, &self.weights[..]));
        with_samples!(self.raster.samples, all => vectorised!(add_up(&all[start * stride..], stride, mix, values)));
        if let Some(valid) = self.raster.valid {
            vectorised!(hide(&valid[start..], no_data, values));
        }
    }

    /// What `look` makes of each [`CHUNK`] of the values.
    fn chunks<T: Send>(
        &self,
        no_data: f64,
        look: impl Fn(&[f64]) -> T + Sync + Send,
    ) -> impl IndexedParallelIterator<Item = T> {
        let pixels = self.raster.pixels();
        let starts = (0..pixels).into_par_iter().step_by(CHUNK).with_min_len(16);
        starts.map_init(
            || vec![0.0; CHUNK],
            move |buffer, start| {
                let values = &mut buffer[..CHUNK.min(pixels - start)];
                self.read(start, no_data, values);
                look(values)
            },
        )
    }

    /// Some of the values, sorted and distinct. There is one if any pixel has data.
    pub fn sample(&self) -> Vec<f64> {
        let raster = self.raster;
        let spread = sites([raster.width, raster.height]).map(|[x, y]| y * raster.width + x);
        let first = (0..raster.pixels()).find(|&pixel| raster.has_data(pixel));
        let pixels = spread.take(FIRST_GUESS).filter(|&p| raster.has_data(p));
        let value = |pixel: usize| {
            let terms = self.weights.iter().zip(self.first..);
            terms
                .map(|(weight, channel)| weight * raster.value(pixel, channel))
                .sum()
        };
        sorted_set(pixels.chain(first).map(value).collect())
    }
}

#[derive(Debug, Clone)]
pub struct Values {
    /// Sorted and distinct, with the least and the greatest. There are none if no pixel has data.
    witnesses: Vec<f64>,
    /// The coarsest that holds the witnesses, which holds all the other values too.
    pub lattice: Option<Lattice>,
}

impl Values {
    pub fn of(source: &Source) -> Result<Self> {
        let mut witnesses = source.sample();
        let Some(&some) = witnesses.first() else {
            return Ok(Self::witnessed(witnesses));
        };
        let ranges = source.chunks(some, |values| vectorised!(extremes(values)));
        witnesses.extend(vectorised!(extremes(
            &ranges.flatten_iter().collect::<Vec<_>>()
        )));
        ensure!(
            witnesses.iter().all(|value| value.is_finite()),
            "the image has values too large to add up; mask them, or rescale the image"
        );
        let are_whole = matches!(source.raster.samples, Samples::U8(_) | Samples::U16(_));
        // Each value that is off the lattice at least halves its step, so this ends soon.
        loop {
            let found = Self::witnessed(witnesses);
            let unproved = found
                .lattice
                .filter(|lattice| !are_whole || lattice.step != 1.0);
            let missed = unproved.and_then(|lattice| {
                let off = source.chunks(some, |values| vectorised!(first_off(lattice, values)));
                off.find_map_first(|missed| missed)
            });
            match missed {
                Some(missed) => witnesses = [found.witnesses, vec![missed]].concat(),
                None => return Ok(found),
            }
        }
    }

    fn witnessed(values: Vec<f64>) -> Self {
        let witnesses = sorted_set(values);
        let lattice = Lattice::through(&witnesses);
        Self { witnesses, lattice }
    }

    pub fn merged(&self, other: &Self) -> Self {
        Self::witnessed([&self.witnesses[..], &other.witnesses].concat())
    }

    /// The least and the greatest.
    pub fn range(&self) -> [f64; 2] {
        [self.witnesses.first(), self.witnesses.last()].map(|end| end.copied().unwrap_or(0.0))
    }
}

/// A power of two near the size of most values of an image. Dividing by it rounds nothing.
pub fn binary_unit(sample: &[f64], range: [f64; 2]) -> f64 {
    let distinct = sorted_set(sample.to_vec());
    // A sample of a flat ground says nothing of the objects on it.
    let [low, high] = match distinct.len() {
        ..8 => range,
        count => [1, 3].map(|quartile| distinct[quartile * (count - 1) / 4]),
    };
    2f64.powi(low.abs().max(high.abs()).clamp(1e-300, 1e300).log2() as i32)
}

pub fn sorted_set(mut values: Vec<f64>) -> Vec<f64> {
    values.sort_unstable_by(f64::total_cmp);
    values.dedup();
    values
}

/// The common layouts have loops of their own, whose strides the compiler knows.
#[simd]
fn add_up<S: Simd, T: Copy + Into<f64>>(
    _: S,
    samples: &[T],
    stride: usize,
    (first, weights): (usize, &[f64]),
    sums: &mut [f64],
) {
    let thirds = samples.as_chunks::<3>().0;
    match (stride, first, weights) {
        (1, ..) => fill(sums, samples.iter(), |&value| value.into()),
        (3, 0, &[red, green, blue]) => fill(sums, thirds.iter(), |&[r, g, b]| {
            red * r.into() + green * g.into() + blue * b.into()
        }),
        (3, 0, _) => fill(sums, thirds.iter(), |pixel| pixel[0].into()),
        (3, 1, _) => fill(sums, thirds.iter(), |pixel| pixel[1].into()),
        (3, 2, _) => fill(sums, thirds.iter(), |pixel| pixel[2].into()),
        _ => fill(sums, samples.chunks_exact(stride), |pixel| {
            let terms = pixel[first..].iter().zip(weights);
            terms.map(|(&value, weight)| weight * value.into()).sum()
        }),
    }
}

#[inline(always)]
fn fill<P>(sums: &mut [f64], pixels: impl Iterator<Item = P>, sum: impl Fn(P) -> f64) {
    for (to, pixel) in sums.iter_mut().zip(pixels) {
        *to = sum(pixel);
    }
}

#[simd]
fn hide<S: Simd>(_: S, valid: &[bool], no_data: f64, values: &mut [f64]) {
    for (value, &valid) in values.iter_mut().zip(valid) {
        *value = if valid { *value } else { no_data };
    }
}

/// The least and greatest value, one of which is NaN if any value is.
#[simd]
fn extremes<S: Simd>(_: S, values: &[f64]) -> [f64; 2] {
    // Comparing as integers, in the order of `total_cmp`, lets the loop use vector instructions.
    let flip = |bits: i64| bits ^ (((bits >> 63) as u64) >> 1) as i64;
    let (mut low, mut high) = (i64::MAX, i64::MIN);
    for value in values {
        let key = flip(value.to_bits() as i64);
        (low, high) = (low.min(key), high.max(key));
    }
    [low, high].map(|key| f64::from_bits(flip(key) as u64))
}

#[simd]
fn first_off<S: Simd>(_: S, lattice: Lattice, values: &[f64]) -> Option<f64> {
    let mut holds_all = true;
    for &value in values {
        holds_all &= lattice.holds(value);
    }
    (!holds_all).then(|| values.iter().copied().find(|&value| !lattice.holds(value)))?
}
