//! Samples of an image that are the same whether it is read whole or in parts.
//!
//! The places to sample are ranked once for the whole frame, and a sample holds the first so many
//! that have data. A part keeps its own first so many, so those of the whole are among the parts'.
//! This is a bottom-k sketch.

use super::raster::Raster;
use crate::with_samples;

/// Where most pixels have no data, up to so many sites are tried for each one wanted.
const TRIES: usize = 64;

/// The pixels of a `[width, height]` frame in the order of the R₂ sequence, which spreads evenly
/// and resonates with no pattern. Its steps are 1/ρ and 1/ρ² for the plastic number ρ.
pub fn sites(frame: [usize; 2]) -> impl Iterator<Item = [usize; 2]> {
    const STEPS: [u32; 2] = [0xC13F_A9A9, 0x91E1_0DA5];
    let along = move |k: u32, axis: usize| {
        ((u64::from(k.wrapping_mul(STEPS[axis])) * frame[axis] as u64) >> 32) as usize
    };
    (0..).map(move |k| [along(k, 0), along(k, 1)])
}

/// A raster that has its first pixel at `origin` in a `[width, height]` frame.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub raster: &'a Raster<'a>,
    pub origin: [usize; 2],
    pub frame: [usize; 2],
}

impl Part<'_> {
    /// The raster's index of a pixel of the frame, if it is in the part.
    #[inline(always)]
    pub fn index(&self, [x, y]: [usize; 2]) -> Option<usize> {
        let (x, y) = (
            x.wrapping_sub(self.origin[0]),
            y.wrapping_sub(self.origin[1]),
        );
        (x < self.raster.width && y < self.raster.height).then(|| y * self.raster.width + x)
    }
}

/// Rows of numbers, each with a rank, of which the lowest `size` are kept.
#[derive(Debug, Clone)]
pub struct Sketch {
    size: usize,
    ranks: Vec<u64>,
    /// One row after another.
    pub values: Vec<f64>,
}

impl Sketch {
    /// The first `size` of some ranked rows, which come in order.
    pub fn of_first<const N: usize>(
        size: usize,
        ranked: impl Iterator<Item = (u64, [f64; N])>,
    ) -> Self {
        let (ranks, rows): (_, Vec<_>) = ranked.take(size).unzip();
        Self {
            size,
            ranks,
            values: rows.into_flattened(),
        }
    }

    /// For each site that has data, the pixels at the offsets that `stencil` gives for its rank,
    /// with channels interleaved. Those beyond the frame or without data are NaN. A site whose
    /// stencil leaves the part is left to another, so parts must overlap by a stencil's width.
    pub fn of_stencils<const N: usize>(
        part: Part,
        size: usize,
        stencil: impl Fn(usize) -> [[isize; 2]; N],
    ) -> Self {
        let (raster, pixels) = (part.raster, part.frame[0] * part.frame[1]);
        // A small image is read about once over.
        let (size, channels) = (size.min(pixels / N + 64), raster.channels);
        let mut sketch = Self::of_first::<N>(size, std::iter::empty());
        sketch.values.reserve(size * N * channels);
        let tried = sites(part.frame).enumerate().take(TRIES * size);
        'sites: for (rank, [x, y]) in tried {
            if !part.index([x, y]).is_some_and(|site| raster.has_data(site)) {
                continue;
            }
            let mut indices = [None; N];
            for (index, [dx, dy]) in indices.iter_mut().zip(stencil(rank)) {
                let pixel = [x.wrapping_add_signed(dx), y.wrapping_add_signed(dy)];
                match part.index(pixel) {
                    None if pixel[0] < part.frame[0] && pixel[1] < part.frame[1] => continue 'sites,
                    found => *index = found.filter(|&found| raster.has_data(found)),
                }
            }
            with_samples!(raster.samples, all => read(all, channels, &indices, &mut sketch.values));
            sketch.ranks.push(rank as u64);
            if sketch.ranks.len() == size {
                break;
            }
        }
        sketch
    }

    pub fn merged(&self, other: &Self) -> Self {
        let mut rows: Vec<(u64, &[f64])> = self.rows().chain(other.rows()).collect();
        rows.sort_by_key(|row| row.0);
        rows.dedup_by_key(|row| row.0);
        rows.truncate(self.size);
        Self {
            size: self.size,
            ranks: rows.iter().map(|row| row.0).collect(),
            values: rows.iter().flat_map(|row| row.1).copied().collect(),
        }
    }

    pub fn rows(&self) -> impl Iterator<Item = (u64, &[f64])> {
        let width = self.values.len().checked_div(self.ranks.len()).unwrap_or(1);
        self.ranks.iter().copied().zip(self.values.chunks(width))
    }
}

#[inline(always)]
fn read<T: Copy + Into<f64>>(all: &[T], channels: usize, at: &[Option<usize>], to: &mut Vec<f64>) {
    let start = to.len();
    to.resize(start + at.len() * channels, f64::NAN);
    for channel in 0..channels {
        for (place, index) in at.iter().enumerate() {
            if let Some(index) = index {
                to[start + place * channels + channel] = all[index * channels + channel].into();
            }
        }
    }
}
