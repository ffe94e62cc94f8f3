//! The cells that witnesses are made of: block sums of one channel of `image[::s, ::s]`.
//!
//! The proof needs every cell to be the same fixed function of its own pixels. The prepared planes
//! are not that: their origin and unit are estimated, and a block may stand on some of its pixels.
//! So cells are read from the caller's samples, and only where a tile asks for them.
//!
//! Only the order of cells matters, so a sum stands for a mean, and a channel may have any positive
//! factor. Weights are whole numbers times a power of two: cells of 8 and 16-bit images are exact,
//! and their ties stay ties.

use crate::geometry::Point;
use crate::image::Raster;
use crate::with_samples;

/// A cell, the corner at its top left, or the difference of two; as `[x, y]`.
pub type Site = [i64; 2];

/// A cell adds up at most 16 pixels, with weights that total at most 1,000 for each. With this
/// factor, no finite samples overflow.
const HEADROOM: f64 = 1.0 / 16384.0;

/// One channel: a weighted sum of consecutive samples of a pixel.
pub struct Mixture {
    /// Its place among the image's channels.
    pub number: usize,
    /// Its part of the weight of all witnesses.
    pub share: f64,
    first: usize,
    weights: Vec<f64>,
}

impl Mixture {
    /// Luminance, R − G and B − (R + G)/2 for three samples a pixel; otherwise each on its own.
    pub fn all(samples: usize) -> Vec<Self> {
        let new = |number, share, first, weights: &[f64]| Self {
            number,
            share,
            first,
            weights: weights.iter().map(|weight| weight * HEADROOM).collect(),
        };
        match samples {
            3 => vec![
                new(0, 0.5, 0, &Raster::luminance_weights(3)),
                new(1, 0.25, 0, &[1.0, -1.0]),
                new(2, 0.25, 0, &[-1.0, -1.0, 2.0]),
            ],
            _ => (0..samples)
                .map(|each| new(each, 1.0 / samples as f64, each, &[1.0]))
                .collect(),
        }
    }
}

/// One channel of every `spacing`-th pixel, in blocks of `bin` × `bin`.
#[derive(Clone, Copy)]
pub struct CellPlane<'a> {
    pub channel: &'a Mixture,
    /// W and H, which count the cells that the border cuts.
    pub size: Site,
    /// The same without those.
    whole: [usize; 2],
    raster: Raster<'a>,
    spacing: usize,
    bin: usize,
}

impl<'a> CellPlane<'a> {
    pub fn new(raster: Raster<'a>, channel: &'a Mixture, spacing: usize, bin: usize) -> Self {
        let pixels = [raster.width, raster.height].map(|side| side.div_ceil(spacing));
        Self {
            channel,
            size: pixels.map(|side| side.div_ceil(bin) as i64),
            whole: pixels.map(|side| side / bin),
            raster,
            spacing,
            bin,
        }
    }

    /// A point of the image in the units of this plane, where the corners of cells are whole.
    #[inline]
    pub fn place(&self, point: Point) -> Point {
        let (pitch, origin) = ((self.spacing * self.bin) as f64, 0.5 * self.spacing as f64);
        point.map(|coordinate| (coordinate + origin) / pitch)
    }

    /// Writes the values of those cells at `offsets` from `at` that are present and that `take`
    /// grants, and returns how many. `take` gets a number below W·H, which is the cell's own.
    #[inline]
    pub fn read(
        &self,
        at: Site,
        offsets: &[Site],
        take: impl FnMut(usize) -> bool,
        values: &mut [f64],
    ) -> usize {
        let cells = offsets.iter().map(|[dx, dy]| [at[0] + dx, at[1] + dy]);
        let (first, stride) = (self.channel.first, self.raster.channels);
        with_samples!(self.raster.samples, all => match self.channel.weights[..] {
            [a] => self.gather(cells, take, values, |p| mixed([a], &all[p * stride + first..])),
            [a, b] => self.gather(cells, take, values, |p| mixed([a, b], &all[3 * p..])),
            [a, b, c] => self.gather(cells, take, values, |p| mixed([a, b, c], &all[3 * p..])),
            _ => unreachable!("only colour is mixed"),
        })
    }

    #[inline(always)]
    fn gather(
        self,
        cells: impl Iterator<Item = Site>,
        take: impl FnMut(usize) -> bool,
        values: &mut [f64],
        value: impl Fn(usize) -> f64,
    ) -> usize {
        match self.bin {
            1 => self.gather_blocks::<1>(cells, take, values, value),
            2 => self.gather_blocks::<2>(cells, take, values, value),
            4 => self.gather_blocks::<4>(cells, take, values, value),
            _ => unreachable!("no kind of witness has another bin"),
        }
    }

    /// Compiled for each bin and each way to read a pixel, as this loop is most of the time.
    #[inline(never)]
    fn gather_blocks<const BIN: usize>(
        self,
        cells: impl Iterator<Item = Site>,
        mut take: impl FnMut(usize) -> bool,
        values: &mut [f64],
        value: impl Fn(usize) -> f64,
    ) -> usize {
        let ([width, height], spacing) = (self.whole, self.spacing);
        let (down, mut count) = (self.raster.width * spacing, 0);
        for cell in cells {
            // A negative coordinate wraps round, and is outside too.
            let [x, y] = [cell[0] as usize, cell[1] as usize];
            if x >= width || y >= height {
                continue;
            }
            let is_free = take(y * width + x);
            // One pixel is cheaper to read than a branch is to mispredict.
            if BIN > 1 && !is_free {
                continue;
            }
            let corner = (y * down + x * spacing) * BIN;
            let pixel = |row: usize, column: usize| corner + row * down + column * spacing;
            let row_sum = |row| {
                (0..BIN)
                    .map(|column| value(pixel(row, column)))
                    .sum::<f64>()
            };
            let is_present = (self.raster.valid)
                .is_none_or(|valid| (0..BIN * BIN).all(|k| valid[pixel(k / BIN, k % BIN)]));
            values[count] = (0..BIN).map(row_sum).sum();
            count += usize::from(is_free & is_present);
        }
        count
    }
}

#[inline(always)]
fn mixed<T: Copy + Into<f64>, const N: usize>(weights: [f64; N], samples: &[T]) -> f64 {
    (weights.iter().zip(&samples[..N]))
        .map(|(weight, &sample)| weight * sample.into())
        .sum()
}
