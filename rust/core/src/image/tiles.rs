//! Sixteen sums over each square tile of an image, which can be smoothed and read at any point.
//!
//! Sums simply add, so no-data needs no rule: one of them counts the pixels that went in.

use rayon::prelude::*;

use super::sample::Bilinear;
use crate::geometry::Point;
use crate::runtime::parallel::filled;
use crate::runtime::simd::*;
use crate::{Cancel, Result};

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Tile(pub [f32; LANES]);

pub struct Tiles {
    /// The numbers of columns and rows.
    pub shape: [usize; 2],
    /// In pixels.
    pub side: usize,
    pub tiles: Vec<Tile>,
}

impl Tiles {
    pub fn from_rows(
        shape: [usize; 2],
        side: usize,
        cancel: &Cancel,
        fill: impl Fn(usize, &mut [Tile]) + Sync,
    ) -> Result<Self> {
        let mut tiles = filled(Tile::default(), shape[0] * shape[1]);
        let rows = tiles.par_chunks_mut(shape[0]).enumerate();
        rows.with_min_len(512 / shape[0] + 1)
            .try_for_each(|(y, row)| {
                fill(y, row);
                cancel.check()
            })?;
        Ok(Self { shape, side, tiles })
    }

    /// Convolved with `taps` along both axes, for tiles `stride` times as wide.
    pub fn filtered(&self, taps: &[f32], stride: usize, cancel: &Cancel) -> Result<Self> {
        let shape = self.shape.map(|count| count.div_ceil(stride));
        Self::from_rows(shape, stride * self.side, cancel, |y, row| {
            vectorised!(simd => self.filter_row(simd, taps, stride, y, row));
        })
    }

    #[simd]
    fn filter_row<S: Simd>(
        &self,
        simd: S,
        taps: &[f32],
        stride: usize,
        y: usize,
        row: &mut [Tile],
    ) {
        let ([columns, rows], before) = (self.shape, (taps.len() - stride) / 2);
        let mut down = vec![zeros(simd); row.len() * stride + 2 * before];
        for (&tap, source) in taps.iter().zip(stride * y..) {
            if (before..rows + before).contains(&source) {
                let tiles = &self.tiles[(source - before) * columns..][..columns];
                for (sum, tile) in down[before..].iter_mut().zip(tiles) {
                    *sum += load(simd, &tile.0) * tap;
                }
            }
        }
        for (x, tile) in row.iter_mut().enumerate() {
            let mut sum = zeros(simd);
            for (&tap, &column) in taps.iter().zip(&down[stride * x..]) {
                sum += column * tap;
            }
            sum.store_array(&mut tile.0);
        }
    }

    /// The greatest of each sum within `reach` tiles along both axes.
    pub fn dilated(&self, reach: usize, cancel: &Cancel) -> Result<Self> {
        Self::from_rows(self.shape, self.side, cancel, |y, row| {
            vectorised!(simd => self.dilate_row(simd, reach, y, row));
        })
    }

    #[simd]
    fn dilate_row<S: Simd>(&self, simd: S, reach: usize, y: usize, row: &mut [Tile]) {
        let [columns, rows] = self.shape;
        let mut down = vec![splat(simd, f32::MIN); columns + 2 * reach];
        for source in y.saturating_sub(reach)..rows.min(y + reach + 1) {
            for (most, tile) in down[reach..]
                .iter_mut()
                .zip(&self.tiles[source * columns..][..columns])
            {
                *most = load(simd, &tile.0).at_least(*most);
            }
        }
        for (tile, near) in row.iter_mut().zip(down.windows(2 * reach + 1)) {
            let mut most = near[0];
            for &column in near {
                most = column.at_least(most);
            }
            most.store_array(&mut tile.0);
        }
    }

    /// The sums around a point, or around the nearest point of the image.
    #[inline(always)]
    pub fn at<S: Simd>(&self, simd: S, [x, y]: Point) -> Lanes<S> {
        let scale = (self.side as f64).recip();
        let cell = Bilinear::new(
            [(x + 0.5) * scale - 0.5, (y + 0.5) * scale - 0.5],
            self.shape,
        );
        let tiles = &self.tiles[cell.at[1] * self.shape[0] + cell.at[0]..];
        cell.mix(
            #[inline(always)]
            |x, y| load(simd, &tiles[y * self.shape[0] + x].0),
        )
    }
}
