//! The norm of the gradient in each cell of 2 × 2 pixels, as a key that sorts like it. It is that of
//! equations 6 and 7 in the level-line paper.
//!
//! With corners `a b` over `c d`, 2·|Du|² = (a − d)² + (b − c)². Keys are exact for 8-bit values
//! and for small images. Otherwise they keep 11 significant bits of that sum, which merges
//! gradients within 0.05% of each other and can only raise a tail probability.
//!
//! That is the gradient at the cell's centre, which is zero where two shapes touch at a corner.
//! Its root mean square over the cell is not, and adds (a + d − b − c)²/3 to the sum.

use std::sync::LazyLock;

use rayon::prelude::*;

use super::grey::Grey;
use super::raster::Samples;
use crate::runtime::parallel::{filled, shares};
use crate::runtime::simd::*;
use crate::with_samples;

/// The key of a cell with a no-data corner, and of the last column, which starts no cell.
pub const ABSENT: u16 = 0;
/// The key of a cell whose gradient is zero.
pub const FLAT: u16 = 1;
/// Up to this many pixels, gradients are ranked by sorting them.
const SMALL_IMAGE: usize = 4096;
const DROPPED_BITS: u32 = 42;

/// The key for each pair of absolute diagonal differences of 8-bit values.
static BYTE_KEYS: LazyLock<Box<[u16; 1 << 16]>> = LazyLock::new(|| {
    let sum = |pair: usize| (pair >> 8).pow(2) + (pair & 255).pow(2);
    let mut keys = vec![0; sum(0xffff) + 1];
    (0..1 << 16).for_each(|pair| keys[sum(pair)] = 1);
    (1..keys.len()).for_each(|sum| keys[sum] += keys[sum - 1]);
    Box::new(std::array::from_fn(|pair| keys[sum(pair)]))
});

/// Where in a cell the gradient is taken.
#[derive(Debug, Clone, Copy)]
pub enum Norm {
    AtCentre,
    /// As its root mean square.
    OverCell,
}

#[derive(Debug, Clone)]
pub struct CellGradient {
    pub width: usize,
    /// For each cell, at the index of its top left pixel.
    pub keys: Vec<u16>,
    /// One more than the greatest key.
    pub key_count: usize,
}

impl CellGradient {
    /// `range` is the image's robust range of stored values.
    pub fn new(grey: &Grey, range: f64, norm: Norm) -> Self {
        let is_bytes = grey.range[1] < 256.0 && matches!(grey.samples(), Samples::U16(_));
        match norm {
            Norm::AtCentre if is_bytes => Self::by(&KeyRule::Bytes, grey, doubled_square),
            Norm::AtCentre => Self::of(grey, range, doubled_square),
            // Three times the sum, which is whole on a lattice.
            Norm::OverCell => Self::of(grey, range, |[a, b, c, d]: [f64; 4]| {
                3.0 * doubled_square([a, b, c, d]) + ((a + d) - (b + c)).powi(2)
            }),
        }
    }

    fn of(grey: &Grey, range: f64, norm: impl SumOfSquares) -> Self {
        Self::by(&KeyRule::for_image(grey, range, norm), grey, norm)
    }

    fn by(rule: &KeyRule, grey: &Grey, norm: impl SumOfSquares) -> Self {
        let width = grey.width.max(1);
        let mut keys = filled(ABSENT, grey.pixels().saturating_sub(width));
        let rows = keys.par_chunks_mut(width).enumerate();
        let greatest = rows.map(|(y, row)| {
            let pixels = y * width..(y + 2) * width;
            rule.write(grey.samples(), pixels.clone(), norm, &mut row[..width - 1]);
            if let Some(valid) = &grey.valid {
                for (key, [a, b, c, d]) in row.iter_mut().zip(cells_in(&valid[pixels])) {
                    *key = if a & b & c & d { *key } else { ABSENT };
                }
            }
            row.iter().fold(FLAT, |greatest, &key| greatest.max(key))
        });
        let key_count = usize::from(greatest.max().unwrap_or(FLAT)) + 1;
        Self {
            width,
            keys,
            key_count,
        }
    }

    pub fn rows(&self) -> usize {
        self.keys.len() / self.width
    }

    pub fn row(&self, y: usize) -> &[u16] {
        &self.keys[y * self.width..][..self.width]
    }

    /// A row's keys, with [`ABSENT`] for flat cells that touch a cell that is not flat.
    ///
    /// With no flat cell counted, a clean shape on a flat background is never unusual. With all
    /// counted, noise whose pixels come in pairs looks like a flat image full of edges.
    pub fn counted_row(&self, y: usize, counted: &mut Vec<u16>) {
        let [above, below] = [y.saturating_sub(1), (y + 1).min(self.rows() - 1)];
        counted.resize(self.width, ABSENT);
        vectorised!(drop_lone_flats(
            [above, y, below].map(|y| self.row(y)),
            counted
        ));
    }

    /// How many counted cells have each key.
    pub fn histogram(&self) -> Vec<u32> {
        let count = |rows: std::ops::Range<usize>| {
            let (mut counts, mut row) = (vec![0; self.key_count], Vec::new());
            for y in rows {
                self.counted_row(y, &mut row);
                row.iter().for_each(|&key| counts[usize::from(key)] += 1);
            }
            counts[usize::from(ABSENT)] = 0;
            counts
        };
        let merged = shares(self.rows()).map(count).reduce_with(|mut a, b| {
            a.iter_mut().zip(b).for_each(|(a, b)| *a += b);
            a
        });
        merged.unwrap_or_else(|| vec![0; self.key_count])
    }
}

/// The corners `[a, b, c, d]` of the cells between two rows.
#[inline(always)]
pub fn cells<T: Copy>(upper: &[T], lower: &[T]) -> impl Iterator<Item = [T; 4]> {
    let columns = upper.iter().zip(lower);
    let next_columns = upper[1..].iter().zip(&lower[1..]);
    columns
        .zip(next_columns)
        .map(|((&a, &c), (&b, &d))| [a, b, c, d])
}

/// The same, for two rows laid end to end.
#[inline(always)]
pub fn cells_in<T: Copy>(two_rows: &[T]) -> impl Iterator<Item = [T; 4]> {
    let (upper, lower) = two_rows.split_at(two_rows.len() / 2);
    cells(upper, lower)
}

/// 2·|Du|² in a cell.
#[inline(always)]
pub fn doubled_square([a, b, c, d]: [f64; 4]) -> f64 {
    (a - d) * (a - d) + (b - c) * (b - c)
}

/// A sum of squares of a cell's corners that grows with its gradient.
trait SumOfSquares: Fn([f64; 4]) -> f64 + Copy + Sync {
    #[inline(always)]
    fn along<T: Copy + Into<f64>>(self, two_rows: &[T]) -> impl Iterator<Item = f64> {
        cells_in(two_rows).map(move |[a, b, c, d]| self([a.into(), b.into(), c.into(), d.into()]))
    }
}

impl<F: Fn([f64; 4]) -> f64 + Copy + Sync> SumOfSquares for F {}

enum KeyRule {
    Bytes,
    /// The place among these sorted sums.
    Ranked(Vec<f64>),
    /// The leading bits of the sum times this factor.
    Rounded(f64),
}

impl KeyRule {
    fn for_image(grey: &Grey, range: f64, norm: impl SumOfSquares) -> Self {
        if grey.pixels() <= SMALL_IMAGE {
            let mut sums = vec![0.0];
            for start in (0..grey.pixels().saturating_sub(grey.width)).step_by(grey.width.max(1)) {
                with_samples!(grey.samples(), values => {
                    sums.extend(norm.along(&values[start..][..2 * grey.width]));
                });
            }
            sums.sort_unstable_by(f64::total_cmp);
            sums.dedup();
            Self::Ranked(sums)
        } else if grey.on_lattice {
            Self::Rounded(1.0)
        } else {
            // Keys span 64 octaves: from 2⁻²⁸ of the range to 16 times the range.
            Self::Rounded((2f64.powi(28) / range).powi(2).min(f64::MAX))
        }
    }

    fn write(
        &self,
        samples: Samples,
        two_rows: std::ops::Range<usize>,
        norm: impl SumOfSquares,
        keys: &mut [u16],
    ) {
        match (self, samples) {
            (Self::Bytes, Samples::U16(values)) => vectorised!(byte_keys(&values[two_rows], keys)),
            (Self::Bytes, _) => unreachable!("8-bit values are stored in 16 bits"),
            (Self::Ranked(sums), _) => with_samples!(samples, values => {
                for (key, sum) in keys.iter_mut().zip(norm.along(&values[two_rows])) {
                    *key = FLAT + sums.partition_point(|&other| other < sum) as u16;
                }
            }),
            (&Self::Rounded(factor), _) => {
                with_samples!(samples, values => vectorised!(rounded_keys(&values[two_rows], norm, factor, keys)));
            }
        }
    }
}

#[simd]
fn byte_keys<S: Simd>(simd: S, two_rows: &[u16], keys: &mut [u16]) {
    for (key, [a, b, c, d]) in keys.iter_mut().zip(cells_in(two_rows)) {
        *key = a.abs_diff(d) << 8 | b.abs_diff(c);
    }
    let table = &**BYTE_KEYS;
    keys.iter_mut()
        .for_each(|key| *key = table[usize::from(*key)]);
}

#[simd]
fn rounded_keys<S: Simd, T: Copy + Into<f64>, N: SumOfSquares>(
    simd: S,
    two_rows: &[T],
    norm: N,
    factor: f64,
    keys: &mut [u16],
) {
    let leading_bits = |value: f64| (value.to_bits() >> DROPPED_BITS) as i32;
    for (key, sum) in keys.iter_mut().zip(norm.along(two_rows)) {
        let above_one = (leading_bits(sum * factor) - leading_bits(1.0)).clamp(0, 0xfffc) as u16;
        *key = FLAT + u16::from(sum > 0.0) + above_one;
    }
}

#[simd]
fn drop_lone_flats<S: Simd>(simd: S, rows: [&[u16]; 3], counted: &mut [u16]) {
    let [above, row, below] = rows.map(|row| &row[..counted.len()]);
    let steepest = |x: usize| above[x].max(row[x]).max(below[x]);
    let keep = |key: u16, around: u16| {
        if key == FLAT && around > FLAT {
            ABSENT
        } else {
            key
        }
    };
    if row.len() > 1 {
        counted[0] = keep(row[0], steepest(0).max(steepest(1)));
    }
    for x in 1..row.len() - 1 {
        counted[x] = keep(
            row[x],
            steepest(x - 1).max(steepest(x)).max(steepest(x + 1)),
        );
    }
}
