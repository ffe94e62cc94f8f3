//! An image reduced to what decides the course of its level lines.
//!
//! The image is the bilinear interpolation of its pixels, and a *cell* is the square between four
//! of them. A value is above level `k` when it is strictly greater, that is when its *rank*, the
//! number of levels below it, exceeds `k`. In a saddle cell the two high corners are joined when
//! the saddle point is above the level. So ranks alone decide every line's topology, exactly.

use rayon::prelude::*;

use super::levels::{LevelChoice, Levels};
use crate::image::cell_gradient::{CellGradient, Norm, cells_in};
use crate::image::{Grey, Histogram, Image, Samples};
use crate::runtime::parallel::filled;
use crate::runtime::simd::*;
use crate::{Result, with_samples};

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
    pub histogram: &'a Histogram,
    pub levels: Levels,
    /// For each pixel.
    pub ranks: Vec<u16>,
    /// For each saddle cell, at the index of its top left pixel; 0 for other cells.
    pub saddle_ranks: Vec<u16>,
    pub gradient: &'a CellGradient,
    pub coordinates: Coordinates,
}

impl<'a> Topography<'a> {
    pub fn new(image: Image<'a>, levels: &LevelChoice) -> Result<Self> {
        let (grey, histogram) = (image.grey(0)?, image.histogram()?);
        let levels = Levels::new(grey, histogram, levels)?;
        let ([ranks, saddle_ranks], gradient) = rayon::join(
            || ranks(grey, &levels),
            || image.cell_gradient(0, Norm::AtCentre),
        );
        Ok(Self {
            grey,
            histogram,
            levels,
            ranks,
            saddle_ranks,
            gradient: gradient?,
            coordinates: Coordinates::new(grey.width),
        })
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

/// The ranks of the pixels and of the saddles.
fn ranks(grey: &Grey, levels: &Levels) -> [Vec<u16>; 2] {
    let Samples::U16(values) = grey.samples() else {
        let pixels = (0..grey.pixels()).into_par_iter();
        let ranks: Vec<u16> = pixels.map(|pixel| levels.rank(grey.at(pixel))).collect();
        let saddles = saddle_ranks(grey, &ranks, |value| levels.rank(value));
        return [ranks, saddles];
    };
    let whole_values = 0..=grey.range[1] as u16;
    let table: Vec<u16> = whole_values.map(|v| levels.rank(v.into())).collect();
    let table = table.as_slice();
    let pixels = values.par_iter().with_min_len(1 << 14);
    let ranks: Vec<u16> = pixels.map(move |&v| table[usize::from(v)]).collect();
    let saddles = saddle_ranks(grey, &ranks, |value| {
        // There is seldom more than one level between two whole values.
        let is_below = |rank: u16| {
            levels
                .stored
                .get(usize::from(rank))
                .is_some_and(|&l| l < value)
        };
        let whole = table[value as u32 as usize];
        let rank = whole + u16::from(is_below(whole));
        if is_below(rank) {
            levels.rank(value)
        } else {
            rank
        }
    });
    [ranks, saddles]
}

fn saddle_ranks(grey: &Grey, ranks: &[u16], rank: impl Fn(f64) -> u16 + Sync) -> Vec<u16> {
    let width = grey.width;
    let mut saddles = filled(0, grey.pixels());
    let rows = saddles
        .par_chunks_mut(width)
        .take(grey.height - 1)
        .enumerate();
    rows.with_min_len(16)
        .for_each_init(Vec::new, |columns, (y, row)| {
            vectorised!(flag_saddles(&ranks[y * width..][..2 * width], row));
            vectorised!(columns_where(row, columns));
            with_samples!(grey.samples(), values => for &x in columns.iter() {
                let cell = &values[y * width + x as usize..][..width + 2];
                let corners = [cell[0], cell[1], cell[width], cell[width + 1]];
                row[x as usize] = rank(saddle_value(corners.map(f64::from)));
            });
        });
    saddles
}

/// Flags the cells in which some level parts one diagonal from the other.
#[simd]
fn flag_saddles<S: Simd>(simd: S, two_rows: &[u16], flags: &mut [u16]) {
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

/// Lists the places that are flagged, with few of the branches that photographs make unpredictable.
#[simd]
fn columns_where<S: Simd>(simd: S, flags: &[u16], columns: &mut Vec<u32>) {
    columns.clear();
    for (word, flags) in flags.chunks(64).enumerate() {
        let bits = flags
            .iter()
            .enumerate()
            .fold(0, |bits, (x, &flag)| bits | u64::from(flag) << x);
        columns.extend(ones(bits).map(|x| (64 * word + x) as u32));
    }
}
