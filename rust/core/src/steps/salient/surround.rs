//! The colour and texture of an image around any point, as moments in square cells.

use super::pairs::Colour;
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

/// Black is the mean of this share of the spreads' pixels, the darkest.
const DARKEST: f64 = 0.01;
/// In units of contrast: the light that is added to black before Weber's law applies, for lightness and
/// for hue; and the luminance at which that law changes nothing.
const VEILS: [f32; 2] = [60.0, 40.0];
const MIDDLE_GREY: f32 = 100.0;

pub struct Surround {
    pub near: Tiles,
    pub far: Tiles,
    /// The unit of contrast.
    pub unit: f32,
    /// Three ratios that are high where nothing stands out. The variance within the survey's spreads over
    /// that between them is high in a page or a crowd. The deviation of its usual patch over that of its
    /// busiest is high in heavy noise. That of the busiest spread over the latter is high out of focus.
    pub dullness: [f32; 3],
    /// ln of the least difference that means anything, in that unit.
    ln_step: f32,
    /// The weighted planes' values where there is no light. Unrelated channels have none.
    black: Option<Colour>,
}

impl Surround {
    /// `patches` and `spreads` are the survey's, as the planes have them.
    pub fn new(
        pixels: &WeightedPlanes,
        [patches, spreads]: [&[Vec<f32>]; 2],
        cancel: &Cancel,
    ) -> Result<Self> {
        let shape = pixels.shape().map(|side| side.div_ceil(CELL));
        let sum_row = |y: usize, row: &mut [Tile]| vectorised!(sum_cells(pixels, y, row));
        let near = Tiles::from_rows(shape, CELL, cancel, sum_row)?;
        let far = near.filtered(&[1.0, 1.0, 2.0, 2.0, 1.0, 1.0], 2, cancel)?;
        let ((mut wide, evenness), (mut fine, _)) =
            (deviations(pixels, spreads), deviations(pixels, patches));
        let (busiest, sharpest) = (quantile(&mut wide, BUSIEST), quantile(&mut fine, BUSIEST));
        let unit = ((UNIT * busiest) as f32).max(0.02 * pixels.step);
        let dullness = [
            evenness,
            quantile(&mut fine, 0.5) / sharpest,
            busiest / sharpest,
        ];
        Ok(Self {
            near,
            far,
            unit,
            dullness: dullness.map(|ratio| ratio as f32),
            ln_step: (pixels.step / unit).ln(),
            black: (pixels.textured == 1).then(|| black(pixels, spreads)),
        })
    }

    /// The lightness and the two parts of the hue of these [`means`], in units of contrast. A shadow
    /// changes the first by the same amount on any surface, and leaves the others alone.
    #[inline(always)]
    pub fn perceived<S: Simd>(&self, means: &[Lanes<S>; LANES]) -> [Lanes<S>; 3] {
        let (mut colour, black) = ([zeros(means[0].simd); 3], self.black.unwrap_or_default());
        for plane in 0..PLANES {
            colour[plane % 3] += means[VALUES + plane];
        }
        for (part, black) in colour.iter_mut().zip(black) {
            *part = (*part - black) * self.unit.recip();
        }
        if self.black.is_none() {
            return colour;
        }
        let light = colour[0].at_least(0.0);
        let per_light = (MIDDLE_GREY + VEILS[1]) / (light + VEILS[1]);
        let lightness = (light + VEILS[0]).ln() * (MIDDLE_GREY + VEILS[0]);
        [lightness, colour[1] * per_light, colour[2] * per_light]
    }

    /// From the mean of [`LN_ENERGY`], that in units of contrast. Below half of one, all is smooth alike.
    #[inline(always)]
    pub fn texture<S: Simd>(&self, ln_energy: Lanes<S>) -> Lanes<S> {
        (ln_energy + self.ln_step).at_least(-std::f32::consts::LN_2)
    }
}

/// From the sums around each of sixteen points, each of their means. [`COUNT`] stays as it is.
#[inline(always)]
pub fn means<S: Simd>(sums: &[Lanes<S>; LANES]) -> [Lanes<S>; LANES] {
    let mut means = transposed(sums);
    let share = 1.0 / means[COUNT];
    for mean in &mut means[COUNT + 1..] {
        *mean *= share;
    }
    means
}

/// The deviation within each of the survey's squares of sixteen pixels; and their mean variance, over
/// the variance of their means.
fn deviations(pixels: &WeightedPlanes, squares: &[Vec<f32>]) -> (Vec<f64>, f64) {
    let (mut variances, mut between) = (vec![0.0; squares[0].len() / LANES], 0.0);
    for (squares, gain) in squares.iter().zip(&pixels.gains) {
        let (mut sum, mut sum_of_squares) = (0.0, 0.0);
        for (within, square) in variances.iter_mut().zip(squares.chunks(LANES)) {
            let [mean, variance] = vectorised!(moments(square, *gain));
            (sum, sum_of_squares) = (sum + mean, sum_of_squares + mean * mean);
            *within += variance;
        }
        between += sum_of_squares - sum * sum / variances.len() as f64;
    }
    let ratio = variances.iter().sum::<f64>() / between;
    (variances.into_iter().map(f64::sqrt).collect(), ratio)
}

fn black(pixels: &WeightedPlanes, spreads: &[Vec<f32>]) -> Colour {
    let some = || (0..spreads[0].len()).step_by(SPREAD * SPREAD - 1);
    let mut luminances: Vec<f64> = some().map(|place| spreads[0][place].into()).collect();
    luminances.retain(|luminance| !luminance.is_nan());
    let limit = quantile(&mut luminances, DARKEST) as f32;
    let (mut sum, mut count) = ([0.0; 3], 0f32);
    for place in some().filter(|&place| spreads[0][place] <= limit) {
        let colour = pixels.folded(|plane| spreads[plane][place]);
        (sum, count) = ([0, 1, 2].map(|part| sum[part] + colour[part]), count + 1.0);
    }
    sum.map(|sum| sum / count.max(1.0))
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
        let columns = transposed(&sums);
        for (cell, &[a, b, c, d]) in cells.iter_mut().zip(columns.as_chunks::<CELL>().0) {
            ((a + b) + (c + d)).store_array(&mut cell.0);
        }
    }
}

/// The mean and the variance of `gain` times those of sixteen values that are not NaN.
#[simd]
fn moments<S: Simd>(simd: S, values: &[f32], gain: f32) -> [f64; 2] {
    let values = load(simd, values) * gain;
    let known = values.reaches(f32::MIN);
    let count = known.reduce_sum().max(1.0);
    let mean = known.pick(values, 0.0).reduce_sum() / count;
    let deviations = known.pick(values - mean, 0.0);
    [
        mean.into(),
        ((deviations * deviations).reduce_sum() / count).into(),
    ]
}
