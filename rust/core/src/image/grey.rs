//! The luminance of an image, exact and free of its dtype and unit.

use rayon::prelude::*;

use super::lattice::Lattice;
use super::pyramid::bin_rows;
use super::raster::{Raster, Samples};
use super::values::{CHUNK, Source, Values, binary_unit};
use crate::Result;
use crate::runtime::parallel::filled;
use crate::runtime::simd::*;

/// Stored values are clipped here, so that their products stay finite.
const LARGEST: f64 = 1e100;

#[derive(Debug, Clone)]
enum Stored {
    Narrow(Vec<u16>),
    Wide(Vec<f64>),
}

/// `count` values, as `u16` if `is_narrow`. `read` writes each chunk of so many, and is lent scratch
/// space; `store` then maps them.
fn stored(
    is_narrow: bool,
    sizes: [usize; 2],
    read: &Read,
    store: impl Fn(f64) -> f64 + Sync,
) -> Stored {
    // `as u16` saturates, which keeps it from being vectorised. Adding 2⁵² leaves the same bits.
    let narrow = |value: f64| (store(value) + (1u64 << 52) as f64).to_bits() as u16;
    match is_narrow {
        true => Stored::Narrow(fill(sizes, read, narrow)),
        false => Stored::Wide(fill(sizes, read, &store)),
    }
}

type Read<'a> = dyn Fn(usize, &mut Vec<f64>, &mut [f64]) + Sync + 'a;

fn fill<T: Copy + Default + Send>(
    [count, chunk]: [usize; 2],
    read: &Read,
    store: impl Fn(f64) -> T + Sync,
) -> Vec<T> {
    let mut stored = filled(T::default(), count);
    let chunks = stored.par_chunks_mut(chunk).enumerate();
    let chunks = chunks.with_min_len((1 << 15) / chunk + 1);
    chunks.for_each_init(
        <[Vec<f64>; 2]>::default,
        |[scratch, values], (index, to)| {
            values.resize(to.len(), 0.0);
            read(index, scratch, values);
            vectorised!(convert(values, to, &store));
        },
    );
    stored
}

#[simd]
fn convert<S: Simd, T>(_: S, from: &[f64], to: &mut [T], store: &impl Fn(f64) -> T) {
    for (to, &value) in to.iter_mut().zip(from) {
        *to = store(value);
    }
}

/// Stored values `v` that stand for `origin + v·unit` in the caller's image.
///
/// Values on an evenly spaced lattice are stored as whole numbers from 0, so `u` and `u / 255` give
/// the same `Grey`. Others are only scaled by a power of two. No-data pixels hold the least value.
#[derive(Debug, Clone)]
pub struct Grey {
    pub height: usize,
    pub width: usize,
    /// False where a pixel has no data; `None` when all have.
    pub valid: Option<Vec<bool>>,
    pub origin: f64,
    pub unit: f64,
    /// Whether the stored values are whole numbers of the image's quantisation step.
    pub on_lattice: bool,
    /// How far rounding may have moved the caller's values off the lattice, in steps.
    rounding: f64,
    /// The least and greatest stored value.
    pub range: [f64; 2],
    values: Stored,
}

impl Grey {
    pub fn luminance(raster: &Raster) -> Result<Self> {
        let source = Source::luminance(raster);
        let values = Values::of(&source)?;
        let [low, high] = values.range();
        let scale = values.lattice.unwrap_or_else(|| Lattice {
            origin: 0.0,
            step: binary_unit(&source.sample(), [low, high]),
            tolerance: 0.0,
        });
        let store = |value: f64| match values.lattice {
            Some(lattice) => lattice.index(value),
            None => (value / scale.step).clamp(-LARGEST, LARGEST),
        };
        let (range, total) = ([low, high].map(store), source.weights.iter().sum::<f64>());
        let read =
            |chunk: usize, _: &mut Vec<f64>, to: &mut [f64]| source.read(chunk * CHUNK, low, to);
        let is_narrow = values.lattice.is_some() && range[1] <= f64::from(u16::MAX);
        let valid = raster.valid.filter(|valid| valid.contains(&false));
        Ok(Self {
            height: raster.height,
            width: raster.width,
            valid: valid.map(<[bool]>::to_vec),
            origin: scale.origin / total,
            unit: scale.step / total,
            on_lattice: values.lattice.is_some(),
            rounding: scale.tolerance / scale.step + 4.0 * f64::EPSILON * range[1],
            range,
            values: stored(is_narrow, [raster.pixels(), CHUNK], &read, store),
        })
    }

    /// The next level of the pyramid. It stores four times each mean, which on a lattice is whole;
    /// that of a block with a no-data pixel is rounded to be so.
    pub(super) fn halved(&self) -> Self {
        let (height, width) = (self.height / 2, self.width / 2);
        let range = self.range.map(|value| 4.0 * value);
        let fine = Raster::unchecked(
            [self.height, self.width, 1],
            self.samples(),
            self.valid.as_deref(),
        );
        let read = |y: usize, rows: &mut Vec<f64>, means: &mut [f64]| {
            rows.resize(2 * self.width, 0.0);
            Source::channel(&fine, 0).read(2 * y * self.width, f64::NAN, rows);
            vectorised!(bin_rows(&[&rows[..self.width], &rows[self.width..]], means));
        };
        let store = |mean: f64| match self.on_lattice {
            true => (4.0 * mean).round_ties_even().max(range[0]),
            false => (4.0 * mean).max(range[0]),
        };
        let has_data = |y: usize| {
            let mut means = vec![0.0; width];
            read(y, &mut Vec::new(), &mut means);
            means.into_iter().map(|mean| !mean.is_nan())
        };
        let rows = || (0..height).into_par_iter().flat_map_iter(has_data);
        let is_narrow = self.on_lattice && range[1] <= f64::from(u16::MAX);
        Self {
            height,
            width,
            valid: self.valid.as_ref().map(|_| rows().collect()),
            unit: self.unit / 4.0,
            range,
            values: stored(is_narrow, [height * width, width.max(1)], &read, store),
            ..*self
        }
    }

    /// The image of the number of pixels that are darker than each.
    pub(super) fn ranked(&self) -> Self {
        let values = (0..self.pixels())
            .into_par_iter()
            .map(|pixel| self.at(pixel));
        let mut sorted: Vec<f64> = values.clone().collect();
        sorted.par_sort_unstable_by(f64::total_cmp);
        let rank = |value: f64| sorted.partition_point(|&other| other < value) as f64;
        Self {
            valid: self.valid.clone(),
            origin: 0.0,
            unit: 1.0,
            on_lattice: true,
            range: self.range.map(rank),
            values: Stored::Wide(values.map(rank).collect()),
            ..*self
        }
    }

    /// Every value in the caller's unit.
    pub fn to_values(&self) -> Vec<f64> {
        let pixels = (0..self.pixels()).into_par_iter().with_min_len(1 << 15);
        pixels.map(|pixel| self.to_caller(self.at(pixel))).collect()
    }

    pub fn pixels(&self) -> usize {
        self.height * self.width
    }

    /// The stored value of the pixel at `y·width + x`.
    #[inline]
    pub fn at(&self, pixel: usize) -> f64 {
        match &self.values {
            Stored::Narrow(values) => values[pixel].into(),
            Stored::Wide(values) => values[pixel],
        }
    }

    /// All the stored values, for loops that are generic over their type.
    pub fn samples(&self) -> Samples<'_> {
        match &self.values {
            Stored::Narrow(values) => Samples::U16(values),
            Stored::Wide(values) => Samples::F64(values),
        }
    }

    #[inline]
    pub fn is_valid(&self, pixel: usize) -> bool {
        self.valid.as_ref().is_none_or(|valid| valid[pixel])
    }

    /// A stored value in the caller's unit.
    pub fn to_caller(&self, stored: f64) -> f64 {
        self.origin + stored * self.unit
    }

    /// A value in the caller's unit as a stored one. Within rounding of a whole or half step it
    /// lands on that exactly, so that it ties with the same pixels and saddles in any unit.
    pub fn to_stored(&self, value: f64) -> f64 {
        let stored = (value - self.origin) / self.unit;
        let nearest = (2.0 * stored).round() / 2.0;
        let ties = self.on_lattice && (stored - nearest).abs() <= self.rounding;
        if ties { nearest } else { stored }
    }
}
