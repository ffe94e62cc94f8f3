//! An image reduced to what decides the course of its level lines.
//!
//! The image is the bilinear interpolation of its pixels, and a *cell* is the square between four
//! of them. A value is above level `k` when it is strictly greater, that is when its *rank*, the
//! number of levels below it, exceeds `k`. In a saddle cell the two high corners are joined when
//! the saddle point is above the level. So ranks alone decide every line's topology, exactly.

use rayon::prelude::*;

use super::gradient::{ABSENT, Gradient, cells_in};
use super::levels::{LevelChoice, Levels};
use crate::Result;
use crate::image::{Grey, Histogram, Samples};

/// Splits a pixel's index into its column and row, by a multiplication.
#[derive(Debug, Clone, Copy)]
pub struct Coordinates {
    width: usize,
    reciprocal: u64,
}

impl Coordinates {
    /// Exact for every 32-bit index, given a width of at least 2.
    pub fn new(width: usize) -> Self {
        let reciprocal = (u64::MAX / width as u64).wrapping_add(1);
        Self { width, reciprocal }
    }

    #[inline(always)]
    pub fn of(self, pixel: usize) -> [u32; 2] {
        let y = ((u128::from(self.reciprocal) * pixel as u128) >> 64) as usize;
        [(pixel - y * self.width) as u32, y as u32]
    }
}

pub struct Topography<'a> {
    pub grey: &'a Grey,
    pub histogram: Histogram,
    pub levels: Levels,
    /// For each pixel.
    pub ranks: Vec<u16>,
    /// For each saddle cell, at the index of its top left pixel; 0 for other cells.
    pub saddle_ranks: Vec<u16>,
    pub gradient: Gradient,
    pub coordinates: Coordinates,
}

impl<'a> Topography<'a> {
    pub fn new(grey: &'a Grey, levels: &LevelChoice) -> Result<Self> {
        Self::with_gradient(grey, levels, Gradient::at_centres)
    }

    pub fn with_gradient(
        grey: &'a Grey,
        levels: &LevelChoice,
        gradient: fn(&Grey, f64) -> Gradient,
    ) -> Result<Self> {
        let histogram = Histogram::of(grey);
        let levels = Levels::new(grey, &histogram, levels)?;
        let ((ranks, saddle_ranks), gradient) = rayon::join(
            || {
                let ranks = pixel_ranks(grey, &levels);
                let saddle_ranks = saddle_ranks(grey, &levels, &ranks);
                (ranks, saddle_ranks)
            },
            || gradient(grey, histogram.robust_range()),
        );
        Ok(Self {
            grey,
            histogram,
            levels,
            ranks,
            saddle_ranks,
            gradient,
            coordinates: Coordinates::new(grey.width),
        })
    }

    /// A cheap lower bound on the number of lines: those around single pixels of some rows.
    pub fn fewest_lines(&self) -> u64 {
        let (width, ranks, keys) = (self.grey.width, &self.ranks, &self.gradient.keys);
        let around = |pixel: usize| {
            let cells = [0, 1, width, width + 1].map(|back| keys[pixel - back]);
            let above_neighbours = [
                pixel - width - 1,
                pixel - width,
                pixel - width + 1,
                pixel - 1,
            ];
            let neighbours = above_neighbours.map(|p| ranks[p].max(ranks[2 * pixel - p]));
            let peak = ranks[pixel].saturating_sub(neighbours.into_iter().fold(0, u16::max));
            u64::from(peak) * u64::from(!cells.contains(&ABSENT))
        };
        let rows = (1..self.grey.height.saturating_sub(1)).step_by(32);
        rows.flat_map(|y| y * width + 1..(y + 1) * width - 1)
            .map(around)
            .sum::<u64>()
            .max(1)
    }

    /// How many times the lines cross the rows and columns between valid pixels.
    pub fn crossings(&self) -> u64 {
        let (grey, ranks) = (self.grey, &self.ranks);
        let in_row = |y: usize| {
            let pixels = y * grey.width..(y + 1) * grey.width;
            let across = pixels.clone().skip(1).map(|p| (p, p - 1));
            let up = pixels.filter(|_| y > 0).map(|p| (p, p - grey.width));
            let sides = across
                .chain(up)
                .filter(|&(p, q)| grey.is_valid(p) && grey.is_valid(q));
            sides
                .map(|(p, q)| u64::from(ranks[p].abs_diff(ranks[q])))
                .sum::<u64>()
        };
        (0..grey.height).into_par_iter().map(in_row).sum()
    }
}

fn pixel_ranks(grey: &Grey, levels: &Levels) -> Vec<u16> {
    let Samples::U16(values) = grey.samples() else {
        let pixels = (0..grey.pixels()).into_par_iter();
        return pixels.map(|pixel| levels.rank(grey.at(pixel))).collect();
    };
    let whole_values = 0..=grey.range[1] as u16;
    let table: Vec<u16> = whole_values
        .map(|value| levels.rank(value.into()))
        .collect();
    let table = table.as_slice();
    let ranks = values
        .par_iter()
        .map(move |&value| table[usize::from(value)]);
    ranks.collect()
}

fn saddle_ranks(grey: &Grey, levels: &Levels, ranks: &[u16]) -> Vec<u16> {
    let width = grey.width;
    let mut saddles = vec![0; grey.pixels()];
    let rows = saddles
        .par_chunks_mut(width)
        .take(grey.height - 1)
        .enumerate();
    rows.for_each_init(Vec::new, |columns, (y, row)| {
        flag_saddles(&ranks[y * width..][..2 * width], row);
        columns_where(row, |&flag| flag != 0, columns);
        for &x in columns.iter() {
            let cell = y * width + x as usize;
            let corners = [0, 1, width, width + 1].map(|corner| grey.at(cell + corner));
            row[x as usize] = levels.rank(saddle_value(corners));
        }
    });
    saddles
}

/// Flags the cells in which some level parts one diagonal from the other.
#[multiversion::multiversion(targets = "simd")]
fn flag_saddles(two_rows: &[u16], flags: &mut [u16]) {
    for (flag, [a, b, c, d]) in flags.iter_mut().zip(cells_in(two_rows)) {
        *flag = u16::from((a.min(d) > b.max(c)) | (b.min(c) > a.max(d)));
    }
}

/// (ad − bc) / (a + d − b − c), measured from the lowest corner.
///
/// On a grid only the division rounds, so a saddle that ties with a level does so exactly. The
/// expression is the same for all flips of the cell.
#[inline]
pub fn saddle_value([a, b, c, d]: [f64; 4]) -> f64 {
    let ([high, other_high], lows) = if a > b {
        ([a, d], [b, c])
    } else {
        ([b, c], [a, d])
    };
    let lowest = lows[0].min(lows[1]);
    let (p, q, r) = (
        high - lowest,
        other_high - lowest,
        (lows[0] - lows[1]).abs(),
    );
    let saddle = lowest + p * q / (p + q - r);
    saddle.max(lows[0].max(lows[1])).min(high.min(other_high))
}

/// Lists the places where `test` holds, without a branch that photographs would make unpredictable.
#[inline]
fn columns_where<T>(row: &[T], test: impl Fn(&T) -> bool, columns: &mut Vec<u32>) {
    columns.resize(row.len(), 0);
    let mut count = 0;
    for (x, item) in row.iter().enumerate() {
        columns[count] = x as u32;
        count += usize::from(test(item));
    }
    columns.truncate(count);
}
