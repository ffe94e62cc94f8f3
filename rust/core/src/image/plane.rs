//! One channel in `f32`, binned to some scale, with NaN for no data and in a frame around it.

use rayon::prelude::*;

use super::pyramid::bin_rows;
use crate::geometry::Point;
use crate::runtime::simd::*;

/// The fewest pixels worth handing to a thread.
const TASK_PIXELS: usize = 1 << 15;

#[derive(Clone)]
pub struct Plane {
    pub height: usize,
    pub width: usize,
    /// Each value is the mean of `bin` × `bin` pixels of the image.
    pub bin: usize,
    pub values: Vec<f32>,
}

impl Plane {
    /// The width of the frame.
    pub const MARGIN: usize = 4;

    /// `fill` writes the row that it is given the number of, and is lent scratch space.
    pub(crate) fn from_rows<T: Default>(
        [height, width]: [usize; 2],
        bin: usize,
        fill: impl Fn(usize, &mut T, &mut [f32]) + Sync,
    ) -> Self {
        let stride = width + 2 * Self::MARGIN;
        let mut values = vec![0.0; stride * (height + 2 * Self::MARGIN)];
        let rows = values.par_chunks_mut(stride).enumerate();
        let rows = rows.with_min_len(TASK_PIXELS / stride + 1);
        rows.for_each_init(T::default, |scratch, (y, row)| {
            row.fill(f32::NAN);
            if (Self::MARGIN..Self::MARGIN + height).contains(&y) {
                fill(y - Self::MARGIN, scratch, &mut row[Self::MARGIN..][..width]);
            }
        });
        Self {
            height,
            width,
            bin,
            values,
        }
    }

    pub(crate) fn binned(&self, factor: usize) -> Self {
        let shape = [self.height / factor, self.width / factor];
        Self::from_rows(
            shape,
            self.bin * factor,
            |y, rows: &mut Vec<&[f32]>, means| {
                rows.clear();
                rows.extend((y * factor..(y + 1) * factor).map(|source| self.row(source)));
                vectorised!(bin_rows(rows, means));
            },
        )
    }

    /// The halved plane, filtered by [1, 3, 3, 1] ⊗ [1, 3, 3, 1] where that has data and else as `binned`.
    pub fn halved_smoothly(&self, binned: &Self) -> Self {
        Self::from_rows(
            [binned.height, binned.width],
            binned.bin,
            |y, sums: &mut Vec<f32>, row| {
                let start = |row: usize| self.index(0, 2 * y + row) - self.stride() - 1;
                let [a, b, c, d] =
                    [0, 1, 2, 3].map(|row| &self.values[start(row)..][..self.width + 2]);
                sums.clear();
                sums.extend((0..a.len()).map(|x| (a[x] + d[x]) + 3.0 * (b[x] + c[x])));
                let pairs = sums.as_chunks::<2>().0;
                for ((to, &mean), ([a, b], [c, d])) in row
                    .iter_mut()
                    .zip(binned.row(y))
                    .zip(pairs.iter().zip(&pairs[1..]))
                {
                    let smooth = ((a + d) + 3.0 * (b + c)) / 64.0;
                    *to = if smooth.is_nan() { mean } else { smooth };
                }
            },
        )
    }

    #[inline]
    pub fn stride(&self) -> usize {
        self.width + 2 * Self::MARGIN
    }

    /// Where a pixel is in `values`.
    #[inline]
    pub fn index(&self, x: usize, y: usize) -> usize {
        (y + Self::MARGIN) * self.stride() + x + Self::MARGIN
    }

    /// The inverse of [`Self::index`]. It may lie in the frame.
    #[inline]
    pub fn pixel(&self, index: usize) -> [isize; 2] {
        [index % self.stride(), index / self.stride()]
            .map(|place| place as isize - Self::MARGIN as isize)
    }

    /// The top left pixel of the cell that holds a point of the image, or of the nearest cell.
    #[inline(always)]
    pub fn cell(&self, point: Point) -> [u32; 2] {
        let scale = (self.bin as f64).recip();
        let along =
            |place: f64, side: usize| (((place + 0.5) * scale - 0.5) as u32).min(side as u32 - 2);
        [along(point[0], self.width), along(point[1], self.height)]
    }

    #[inline]
    pub fn row(&self, y: usize) -> &[f32] {
        &self.values[self.index(0, y)..][..self.width]
    }
}
