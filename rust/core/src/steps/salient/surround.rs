//! The colour and texture of an image around any point, as moments in square cells.

use rayon::prelude::*;

use super::bilinear::Corner;
use super::pixels::WeightedPlanes;
use crate::geometry::Point;
use crate::image::statistics::{quantile, sample};
use crate::runtime::simd::{LANES, Lanes};
use crate::{Cancel, Result};

/// What the lanes of a cell hold: sums over its pixels that have data. With m the size of the
/// gradient and θ its direction, they are of 1, m, m·cos 2θ, m·sin 2θ and ln m, then of each
/// plane's value, and of its square. Planes past [`PLANES`] share lanes.
pub const COUNT: usize = 0;
pub const ENERGY: usize = 1;
pub const GRAIN: usize = 2;
pub const LN_ENERGY: usize = 4;
pub const VALUES: usize = 5;
pub const SQUARES: usize = VALUES + PLANES;
pub const PLANES: usize = 5;

/// The side of a near cell in pixels. A far cell is twice as wide, and is blurred.
const CELL: usize = 4;
/// The unit of contrast is this share of the deviation in the image's busiest far cells. On a
/// photograph that is about one grey level in 255.
const UNIT: f64 = 1.0 / 80.0;
const BUSIEST: f64 = 0.99;

pub struct Surround {
    pub near: Cells,
    pub far: Cells,
    /// The unit of contrast.
    pub unit: f32,
}

impl Surround {
    pub fn new(pixels: &WeightedPlanes, cancel: &Cancel) -> Result<Self> {
        let shape = pixels.shape().map(|side| side.div_ceil(CELL));
        let near = Cells::from_rows(shape, CELL, cancel, |y, row| sum_cells(pixels, y, row))?;
        let far = near.halved(cancel)?;
        let mut deviations = sample(far.cells.len(), |cell| {
            let mean = far.cells[cell] / far.cells[cell].0[COUNT];
            let variance = |plane: usize| mean.0[SQUARES + plane] - mean.0[VALUES + plane].powi(2);
            let variance: f32 = (0..PLANES).map(variance).sum();
            (!variance.is_nan()).then(|| f64::from(variance.max(0.0)).sqrt())
        });
        let unit = ((UNIT * quantile(&mut deviations, BUSIEST)) as f32).max(0.02 * pixels.step);
        Ok(Self { near, far, unit })
    }
}

/// Sums one row of near cells, sixteen columns of pixels at a time.
#[multiversion::multiversion(targets = "simd")]
fn sum_cells(pixels: &WeightedPlanes, cell_row: usize, cells: &mut [Lanes]) {
    let (planes, gains, textured, step) =
        (&pixels.planes, &pixels.gains, pixels.textured, pixels.step);
    let (width, stride) = (planes[0].width, planes[0].stride());
    let rows = cell_row * CELL..planes[0].height.min((cell_row + 1) * CELL);
    for (start, cells) in (0..width)
        .step_by(LANES)
        .zip(cells.chunks_mut(LANES / CELL))
    {
        let inside = Lanes::from((width - start) as f32 - 0.5).at_least(Lanes::INDICES);
        let mut sums = [Lanes::default(); LANES];
        for y in rows.clone() {
            let first = planes[0].index(start, y);
            let has_data = inside * Lanes::load(&planes[0].values[first..]).at_least(f32::MIN);
            let [mut square, mut cosine, mut sine] = [Lanes::default(); 3];
            for (index, (plane, &gain)) in planes.iter().zip(gains).enumerate() {
                let load = |at: usize| Lanes::load(&plane.values[at..]);
                let value = has_data.pick(load(first) * gain, 0.0);
                sums[VALUES + index % PLANES] += value;
                sums[SQUARES + index % PLANES] += value * value;
                if index < textured {
                    let slope = |apart: usize| {
                        let slope = (load(first + apart) - load(first - apart)) * (0.5 * gain);
                        (has_data * slope.at_least(f32::MIN)).pick(slope, 0.0)
                    };
                    let (gx, gy) = (slope(1), slope(stride));
                    square += gx * gx + gy * gy;
                    cosine += gx * gx - gy * gy;
                    sine += gx * gy * 2.0;
                }
            }
            let size = square.sqrt();
            let share = Lanes::from(1.0) / size.max(1e-30);
            sums[COUNT] += has_data;
            sums[ENERGY] += size;
            sums[GRAIN] += cosine * share;
            sums[GRAIN + 1] += sine * share;
            sums[LN_ENERGY] += has_data * (size * step.recip() + 0.5).ln();
        }
        for (index, cell) in cells.iter_mut().enumerate() {
            *cell = Lanes::from_fn(|moment| {
                let [a, b, c, d] = sums[moment].0.as_chunks().0[index];
                (a + b) + (c + d)
            });
        }
    }
}

/// Moments on a grid.
pub struct Cells {
    /// The numbers of columns and rows.
    shape: [usize; 2],
    side: usize,
    cells: Vec<Lanes>,
}

impl Cells {
    fn from_rows(
        shape: [usize; 2],
        side: usize,
        cancel: &Cancel,
        fill: impl Fn(usize, &mut [Lanes]) + Sync,
    ) -> Result<Self> {
        let mut cells = crate::runtime::parallel::filled(Lanes::default(), shape[0] * shape[1]);
        let rows = cells.par_chunks_mut(shape[0]).enumerate();
        rows.with_min_len(512 / shape[0] + 1)
            .try_for_each(|(y, row)| {
                fill(y, row);
                cancel.check()
            })?;
        Ok(Self { shape, side, cells })
    }

    fn halved(&self, cancel: &Cancel) -> Result<Self> {
        let shape = self.shape.map(|count| count.div_ceil(2));
        Self::from_rows(shape, 2 * self.side, cancel, |y, row| halve(self, y, row))
    }

    /// The sums around a point, or around the nearest point of the image.
    #[inline(always)]
    pub fn at(&self, point: Point) -> Lanes {
        let scale = (self.side as f64).recip();
        let in_cells = [
            (point[0] + 0.5) * scale - 0.5,
            (point[1] + 0.5) * scale - 0.5,
        ];
        let corner = Corner::new(in_cells, self.shape);
        let first = corner.at[1] * self.shape[0] + corner.at[0];
        corner.mix(|x, y| self.cells[first + y * self.shape[0] + x])
    }
}

/// Sums blocks of 2 × 2 cells, blurred by [1, 2, 1] ⊗ [1, 2, 1].
#[multiversion::multiversion(targets = "simd")]
fn halve(from: &Cells, y: usize, row: &mut [Lanes]) {
    let [columns, rows] = from.shape;
    let pair = |x: usize| {
        let mut sum = Lanes::default();
        for source in (2 * y).saturating_sub(2)..rows.min(2 * y + 4) {
            let weight = if source / 2 == y { 2.0 } else { 1.0 };
            for column in (2 * x).min(columns)..columns.min(2 * x + 2) {
                sum += from.cells[source * columns + column] * weight;
            }
        }
        sum
    };
    let (mut before, mut here) = (Lanes::default(), Lanes::default());
    for x in 0..=row.len() {
        let after = pair(x);
        if let Some(cell) = row.get_mut(x.wrapping_sub(1)) {
            *cell = (before + after) + here * 2.0;
        }
        (before, here) = (here, after);
    }
}
