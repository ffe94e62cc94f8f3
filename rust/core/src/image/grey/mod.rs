//! One channel of an image, freed from its dtype and unit.

mod reading;

use rayon::prelude::*;

use super::Samples;

#[derive(Debug, Clone)]
enum Values {
    Narrow(Vec<u16>),
    Wide(Vec<f64>),
}

/// Stored values `v` that stand for `origin + v·unit` in the caller's image.
///
/// Values on an evenly spaced grid are stored as whole numbers from 0, so `u` and `u / 255` give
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
    pub on_grid: bool,
    /// How far rounding may have moved the caller's values off the grid, in steps.
    rounding: f64,
    /// The least and greatest stored value.
    pub range: [f64; 2],
    values: Values,
}

impl Grey {
    /// Half the size, by the unrounded mean of each 2 × 2 block, which keeps white noise white.
    /// A last odd row or column is dropped, and a block with a no-data pixel has no data.
    pub fn halved(&self) -> Self {
        let (height, width) = (self.height / 2, self.width / 2);
        let range = self.range.map(|value| 4.0 * value);
        let values = match &self.values {
            Values::Narrow(v) if range[1] <= f64::from(u16::MAX) => {
                Values::Narrow(self.blocks(v, |[a, b, c, d]| a + b + c + d))
            }
            Values::Narrow(v) => Values::Wide(self.blocks(v, |b| b.map(f64::from).iter().sum())),
            Values::Wide(v) => Values::Wide(self.blocks(v, |[a, b, c, d]| (a + d) + (b + c))),
        };
        let all_valid = |valid: &Vec<bool>| self.blocks(valid, |block| block == [true; 4]);
        Self {
            height,
            width,
            valid: self.valid.as_ref().map(all_valid),
            unit: self.unit / 4.0,
            range,
            values,
            ..*self
        }
    }

    fn blocks<T: Copy + Sync, U: Clone + Default + Send>(
        &self,
        plane: &[T],
        merge: impl Fn([T; 4]) -> U + Sync,
    ) -> Vec<U> {
        let mut merged = vec![U::default(); (self.height / 2) * (self.width / 2)];
        let rows = merged.par_chunks_mut((self.width / 2).max(1));
        let row_pairs = plane.par_chunks((2 * self.width).max(1));
        rows.zip(row_pairs).for_each(|(row, pair)| {
            let (upper, lower) = pair.split_at(self.width);
            let blocks = upper.as_chunks().0.iter().zip(lower.as_chunks().0);
            for (out, (&[a, b], &[c, d])) in row.iter_mut().zip(blocks) {
                *out = merge([a, b, c, d]);
            }
        });
        merged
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
            Values::Narrow(values) => values[pixel].into(),
            Values::Wide(values) => values[pixel],
        }
    }

    /// All the stored values, for loops that are generic over their type.
    pub fn samples(&self) -> Samples<'_> {
        match &self.values {
            Values::Narrow(values) => Samples::U16(values),
            Values::Wide(values) => Samples::F64(values),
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
        let ties = self.on_grid && (stored - nearest).abs() <= self.rounding;
        if ties { nearest } else { stored }
    }
}
