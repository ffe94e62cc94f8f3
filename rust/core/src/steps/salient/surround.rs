//! The colour and texture of an image around any point, as moments in square cells.

use super::pixels::WeightedPlanes;
use crate::image::SPREAD;
use crate::image::tiles::{Tile, Tiles};
use crate::runtime::quantile::quantile;
use crate::runtime::simd::*;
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
pub const CELL: usize = 4;
/// The unit of contrast is this share of the deviation in the survey's busiest spreads. On a
/// photograph that is about one grey level in 255.
const UNIT: f64 = 1.0 / 87.0;
const BUSIEST: f64 = 0.99;

pub struct Surround {
    pub near: Tiles,
    pub far: Tiles,
    /// The unit of contrast.
    pub unit: f32,
}

impl Surround {
    /// `spreads` are the survey's, as the planes have them.
    pub fn new(pixels: &WeightedPlanes, spreads: &[Vec<f32>], cancel: &Cancel) -> Result<Self> {
        let shape = pixels.shape().map(|side| side.div_ceil(CELL));
        let sum_row = |y: usize, row: &mut [Tile]| vectorised!(sum_cells(pixels, y, row));
        let near = Tiles::from_rows(shape, CELL, cancel, sum_row)?;
        let far = near.filtered(&[1.0, 1.0, 2.0, 2.0, 1.0, 1.0], 2, cancel)?;
        let mut deviations = vec![0.0; spreads[0].len() / (SPREAD * SPREAD)];
        for (spreads, gain) in spreads.iter().zip(&pixels.gains) {
            for (sum, spread) in deviations.iter_mut().zip(spreads.chunks(SPREAD * SPREAD)) {
                *sum += f64::from(gain * gain * vectorised!(variance(spread)));
            }
        }
        deviations.iter_mut().for_each(|sum| *sum = sum.sqrt());
        let unit = ((UNIT * quantile(&mut deviations, BUSIEST)) as f32).max(0.02 * pixels.step);
        Ok(Self { near, far, unit })
    }
}

/// Sums one row of near cells, sixteen columns of pixels at a time.
#[simd]
fn sum_cells<S: Simd>(simd: S, pixels: &WeightedPlanes, cell_row: usize, cells: &mut [Tile]) {
    let (planes, gains, textured) = (pixels.planes, &pixels.gains, pixels.textured);
    let (width, stride) = (planes[0].width, planes[0].stride());
    let rows = cell_row * CELL..planes[0].height.min((cell_row + 1) * CELL);
    for (start, cells) in (0..width)
        .step_by(LANES)
        .zip(cells.chunks_mut(LANES / CELL))
    {
        let inside = first_lanes(simd, width - start);
        let mut sums = [zeros(simd); LANES];
        for y in rows.clone() {
            let first = planes[0].index(start, y);
            let has_data = inside * load(simd, &planes[0].values[first..]).reaches(f32::MIN);
            let [mut square, mut cosine, mut sine] = [zeros(simd); 3];
            for (index, (plane, &gain)) in planes.iter().zip(gains).enumerate() {
                let load = |at: usize| load(simd, &plane.values[at..]);
                let value = has_data.pick(load(first) * gain, 0.0);
                sums[VALUES + index % PLANES] += value;
                sums[SQUARES + index % PLANES] += value * value;
                if index < textured {
                    let gx = (load(first + 1) - load(first - 1)) * (0.5 * gain);
                    let gy = (load(first + stride) - load(first - stride)) * (0.5 * gain);
                    let gx = (has_data * gx.reaches(f32::MIN)).pick(gx, 0.0);
                    let gy = (has_data * gy.reaches(f32::MIN)).pick(gy, 0.0);
                    square += gx * gx + gy * gy;
                    cosine += gx * gx - gy * gy;
                    sine += gx * gy * 2.0;
                }
            }
            let size = square.sqrt();
            let share = 1.0 / size.at_least(1e-30);
            sums[COUNT] += has_data;
            sums[ENERGY] += size;
            sums[GRAIN] += cosine * share;
            sums[GRAIN + 1] += sine * share;
            sums[LN_ENERGY] += has_data * (size * pixels.step.recip() + 0.5).ln();
        }
        for (index, cell) in cells.iter_mut().enumerate() {
            for (sum, columns) in cell.0.iter_mut().zip(&sums) {
                let [a, b, c, d] = columns.as_array().as_chunks().0[index];
                *sum = (a + b) + (c + d);
            }
        }
    }
}

/// Of those of sixteen values that are not NaN.
#[simd]
fn variance<S: Simd>(simd: S, values: &[f32]) -> f32 {
    let values = load(simd, values);
    let known = values.reaches(f32::MIN);
    let count = known.reduce_sum();
    let deviations = known.pick(values - known.pick(values, 0.0).reduce_sum() / count, 0.0);
    (deviations * deviations).reduce_sum() / count
}
