//! The noise of one plane at one scale, in tiles of 8 × 8 cells.
//!
//! **Level.** It is the geometric mean of a filter's energy, which a few edges hardly raise, over
//! 3 × 3 tiles. Each tile takes the greatest within two tiles, so that a place beside a quieter
//! region is still judged by its own noise.
//!
//! **Plateaus.** In a Gaussian field, value and gradient are independent. Among print or crowded
//! cells, the darkest or the brightest places are far quieter than the rest, and show the true noise.
//! An edge whose slope leads to such a plateau is judged against it.
//!
//! **Hidden noise.** Flat and clipped cells are given the level of the others, up to the [`Floors`].
//!
//! **Correlation and anisotropy** are read over 11 × 11 tiles: the first from how much steeper than
//! bent the plane is, and the second from the mean of the gradient's doubled angle.
//!
//! The constants were set so that the chains of `benchmarks/false_alarms.py` keep the bound, while
//! print and crowded cells keep their contours.

use rayon::prelude::*;

use super::floors::Floors;
use super::level::{LENGTHS, Level};
use super::responses::Responses;
use super::scores::{Levels, Scores};
use crate::image::plane::Plane;
use crate::image::tiles::{Tile, Tiles};
use crate::runtime::simd::*;
use crate::{Cancel, Result};

/// Of a tile, in cells.
const SIDE: usize = 8;
/// The rows of a tile that are read: among single pixels, which cost most, and once binned. Both parities
/// count alike, for noise whose pixels come in pairs.
const ROWS: [&[usize]; 2] = [&[1, 4], &[0, 2, 5, 7]];
/// The weights of the windows, along each axis, and how many tiles away a greater level counts.
const NEAR: [f32; 3] = [1.0; 3];
const AROUND: [f32; 5] = [0.5, 1.0, 1.0, 1.0, 0.5];
const WIDE: [f32; 11] = [0.5, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 0.5];
const SPREAD: usize = 2;

/// The root of the geometric mean of the energy around an edge, over its height.
const PER_HEIGHT: f32 = 0.25;
/// A cell is flat if its gradient is below this share of the floor.
const FLAT: f32 = 0.25;
/// Flat or clipped cells hide noise once between these shares of the cells around them are not flat.
const BUSY: [f32; 2] = [0.2, 0.35];

/// In nats of energy: the furthest that flat cells count below the others; what a plateau must be
/// quieter by, as it rests on fewer cells; and the furthest that the bar's level is below the step's.
const DEEPEST: f32 = 6.0;
const PLATEAU_MARGIN: f32 = 0.7;
const BAR_BELOW_STEP: f32 = 2.5;

/// The floor of the bar's energy over the step's, as a block's corner is more bent than steep.
const BAR_FLOOR: f32 = 3.0;
/// Halving lowers the energy of white noise by ln 4, and that of smoother noise by less. This allows
/// for the error of the finer level.
const MOST_FALL: f32 = 1.7;
/// The mean of ln(Hessian's energy/gradient's energy) in white noise.
const WHITE_BEND: f32 = 1.63;
const MOST_ANISOTROPY: f32 = 0.7;

/// A plane, with its noise.
pub struct View<'a> {
    pub plane: &'a Plane,
    pub map: &'a NoiseMap,
}

pub struct NoiseMap {
    columns: usize,
    levels: Vec<Level>,
}

impl NoiseMap {
    pub const TILE: usize = SIDE;

    /// `finer` is the map of the same plane before it was halved.
    pub fn new(
        plane: &Plane,
        floors: &Floors,
        finer: Option<&Self>,
        cancel: &Cancel,
    ) -> Result<Self> {
        let shape = [plane.width, plane.height].map(|side| side.div_ceil(SIDE).max(1));
        let reader = Reader { plane, floors };
        let first = Tiles::from_rows(shape, SIDE, cancel, |y, row| {
            vectorised!(simd => reader.sum_first(simd, y, row));
        })?;
        let (around, wide) = (
            first.filtered(&AROUND, 1, cancel)?,
            first.filtered(&WIDE, 1, cancel)?,
        );
        let second = Tiles::from_rows(shape, SIDE, cancel, |y, row| {
            vectorised!(simd => reader.sum_second(simd, y, &around.tiles[y * shape[0]..], row));
        })?;
        drop((first, around));
        let (mut near, plateaus) = (
            second.filtered(&NEAR, 1, cancel)?,
            second.filtered(&AROUND, 1, cancel)?,
        );
        for Tile([count, step, bar, ..]) in &mut near.tiles {
            // A window with hardly any data has no level.
            [*step, *bar] = [*step, *bar].map(|sum| {
                if *count >= 4.0 {
                    sum / *count
                } else {
                    f32::MIN
                }
            });
        }
        let greatest = near.dilated(SPREAD, cancel)?;
        let level = |tile: usize| {
            let inherited = finer.map_or(f32::MIN, |finer| {
                finer.lasting(tile % shape[0], tile / shape[0])
            });
            let sums = [&near, &greatest, &plateaus, &wide].map(|tiles| &tiles.tiles[tile].0);
            vectorised!(level(sums, inherited - MOST_FALL))
        };
        let tiles = (0..shape[0] * shape[1]).into_par_iter().with_min_len(1024);
        Ok(Self {
            columns: shape[0],
            levels: tiles.map(level).collect(),
        })
    }

    /// The root of the geometric mean of the gradient's energy over the whole plane.
    pub fn usual(&self) -> f64 {
        let known = || {
            self.levels
                .iter()
                .map(|level| f64::from(level.own))
                .filter(|&ln| ln > -1e30)
        };
        (0.5 * known().sum::<f64>() / known().count().max(1) as f64).exp()
    }

    /// The mean over the four tiles that make one at the next scale.
    fn lasting(&self, x: usize, y: usize) -> f32 {
        let corners = [[0, 0], [1, 0], [0, 1], [1, 1]];
        let part = |[dx, dy]: [usize; 2]| {
            0.25 * self.at([(2 * x + dx) * SIDE, (2 * y + dy) * SIDE]).lasting
        };
        corners.into_iter().map(part).sum()
    }

    /// Of the cell whose top left pixel is this one, or of the nearest.
    #[inline(always)]
    pub fn at(&self, [x, y]: [usize; 2]) -> &Level {
        let column = (x / SIDE).min(self.columns - 1);
        let tile = y / SIDE * self.columns + column;
        (self.levels.get(tile))
            .unwrap_or_else(|| &self.levels[self.levels.len() - self.columns + column])
    }

    /// Of the tiles that one row of the plane passes through.
    #[inline(always)]
    pub fn row(&self, y: usize) -> &[Level] {
        &self.levels[y / SIDE * self.columns..][..self.columns]
    }

    /// For stretches of curve with these unit normals, in the cells of the plane with these top left
    /// pixels. Where too few pixels have data, all the scores are 0.
    #[inline(always)]
    pub fn scores<S: Simd>(
        &self,
        plane: &Plane,
        cells: &[[u32; 2]; LANES],
        normal: [Lanes<S>; 2],
    ) -> Scores<S> {
        let simd = normal[0].simd;
        let (mut places, mut levels) = ([0; LANES], [&self.levels[0]; LANES]);
        for lane in 0..LANES {
            let [x, y] = [cells[lane][0] as usize, cells[lane][1] as usize];
            (places[lane], levels[lane]) = (plane.index(x, y), self.at([x, y]));
        }
        Levels::of(simd, levels).scores(&Responses::at(simd, plane, &places), normal)
    }

    /// Of sixteen cells in a row, from a multiple of sixteen.
    #[inline(always)]
    pub fn along_row<S: Simd>(&self, simd: S, [x, y]: [usize; 2]) -> Levels<S> {
        let pair = [self.at([x, y]), self.at([x + SIDE, y])];
        Levels::of(simd, std::array::from_fn(|lane| pair[lane / SIDE]))
    }
}

/// From the sums of [`Reader::sum_second`] nearby, their greatest and their sums around, and those of
/// [`Reader::sum_first`] over the wide window.
#[simd]
fn level<S: Simd>(
    simd: S,
    [near, greatest, around, wide]: [&[f32; LANES]; 4],
    least: f32,
) -> Level {
    let [
        _,
        _,
        _,
        dark,
        dark_step,
        dark_value,
        bright,
        bright_step,
        bright_value,
        ..,
    ] = *around;
    let [count, _, _, _, steep, smoothness, cosine, sine, ..] = *wide;
    let step = greatest[1].max(least);
    let on_plateau = |sum: f32, weight: f32| {
        if weight > 1e-30 {
            sum / weight + PLATEAU_MARGIN
        } else {
            step
        }
    };
    let mut logs = zeros(simd);
    (logs[0], logs[1], logs[2]) = (
        step,
        on_plateau(dark_step, dark),
        on_plateau(bright_step, bright),
    );
    logs[3] = greatest[2].max(step - BAR_BELOW_STEP);
    logs[4] = smoothness / (steep + 0.05 * count + 1e-9);
    logs[5] = near[1].max(least);
    let inverse_roots = (logs * -0.5).exp();
    let most = count
        .max((cosine * cosine + sine * sine).sqrt() / MOST_ANISOTROPY)
        .max(1e-9);
    Level {
        per_step: [inverse_roots[0], inverse_roots[1], inverse_roots[2]],
        per_bar: inverse_roots[3],
        plateaus: [dark_value / dark, bright_value / bright],
        per_length: (inverse_roots[4] / LENGTHS[0]).clamp(LENGTHS[1].recip(), LENGTHS[0].recip()),
        anisotropy: [cosine / most, sine / most],

        per_own: inverse_roots[5],
        own: near[1],
        lasting: near[1].max(step - 0.5),
    }
}

/// Sums over the tiles of a plane, two tiles at a time.
struct Reader<'a> {
    plane: &'a Plane,
    floors: &'a Floors,
}

/// Sixteen cells in a row. All but `responses` are 0 where a cell is beyond the plane or unknown.
struct Reading<S: Simd> {
    responses: Responses<S>,
    counts: Lanes<S>,
    is_clipped: Lanes<S>,
    is_flat: Lanes<S>,
    /// ln of the gradient's energy, or of its floor.
    step: Lanes<S>,
}

fn energy(height: f32) -> f32 {
    (PER_HEIGHT * height).powi(2).max(1e-30)
}

impl Reader<'_> {
    #[inline(always)]
    fn read<S: Simd>(&self, simd: S, x: usize, y: usize) -> Reading<S> {
        let responses = Responses::along_row(simd, self.plane, self.plane.index(x, y));
        let counts =
            responses.is_known * first_lanes(simd, (self.plane.width - 1).saturating_sub(x));
        let ([least, greatest], [low, high]) = (responses.extremes, self.floors.clipped);
        let is_clipped = counts * greatest.reaches(high).max(splat(simd, low).reaches(least));
        let (step, floor) = (responses.energies()[0], energy(self.floors.everywhere));

        Reading {
            counts,
            is_clipped,

            is_flat: (counts - is_clipped) * splat(simd, FLAT * FLAT * floor).reaches(step),
            step: counts * step.at_least(floor).ln(),
            responses,
        }
    }

    fn rows(&self, tile_row: usize) -> impl Iterator<Item = usize> {
        let rows = ROWS[usize::from(self.plane.bin > 1)]
            .iter()
            .map(move |row| SIDE * tile_row + row);
        rows.filter(|&y| y + 1 < self.plane.height && self.plane.width > 1)
    }

    /// The numbers of cells and of those that show their noise, ln energy over the latter, the
    /// values; the cells above the floor, their smoothness; and the gradient's doubled direction.
    #[simd]
    fn sum_first<S: Simd>(&self, simd: S, tile_row: usize, tiles: &mut [Tile]) {
        let floor = energy(self.floors.everywhere);
        for (pair, x) in tiles.chunks_mut(2).zip((0..).step_by(LANES)) {
            let mut sums = [zeros(simd); 8];
            for y in self.rows(tile_row) {
                let cells = self.read(simd, x, y);
                let ([gx, gy], [step, bar]) =
                    (cells.responses.gradient, cells.responses.energies());
                let shows = cells.counts - cells.is_clipped - cells.is_flat;
                let (is_steep, share) = (
                    cells.counts * step.reaches(floor),
                    cells.counts / (step + floor),
                );
                sums[0] += cells.counts;
                sums[1] += shows;
                sums[2] += shows * cells.step;
                sums[3] += cells.counts * cells.responses.mean;
                sums[4] += is_steep;
                sums[5] += is_steep * (cells.step - (bar + 0.1 * floor).ln() + WHITE_BEND);
                sums[6] += (gx * gx - gy * gy) * share;
                sums[7] += gx * gy * 2.0 * share;
            }
            store_halves(&sums, pair);
        }
    }

    /// The number of cells, and ln of the two energies with hidden noise put back; then for the dark
    /// and the bright plateau, a weight, and that times ln energy and times the value.
    #[simd]
    fn sum_second<S: Simd>(&self, simd: S, tile_row: usize, around: &[Tile], tiles: &mut [Tile]) {
        let bar_floor = BAR_FLOOR * energy(self.floors.everywhere);
        let when_flat = splat(simd, energy(self.floors.when_flat)).ln();
        let most_hidden = splat(simd, energy(self.floors.most_hidden)).ln();
        for ((pair, around), x) in tiles
            .chunks_mut(2)
            .zip(around.chunks(2))
            .zip((0..).step_by(LANES))
        {
            let mut known = [zeros(simd); 5];
            for (sum, lanes) in known.iter_mut().enumerate() {
                *lanes =
                    first_lanes(simd, SIDE).pick(around[0].0[sum], around[pair.len() - 1].0[sum]);
            }
            let [count, shown, shown_step, values, steep] = known;
            let (others, mean) = (
                shown.pick(shown_step / shown, when_flat),
                values / count.at_least(0.1),
            );
            let (hidden, deepest) = (others.at_most(most_hidden), others - DEEPEST);
            let if_flat = if_hiding(shown / count, [when_flat, hidden]).at_least(deepest);
            let if_clipped = if_hiding(steep / count, [when_flat, hidden]).at_least(deepest);
            let mut sums = [zeros(simd); 9];
            for y in self.rows(tile_row) {
                let cells = self.read(simd, x, y);
                let step = cells
                    .is_clipped
                    .pick(if_clipped, cells.is_flat.pick(if_flat, cells.step));
                let (step, value) = (step.at_least(cells.step), cells.responses.mean);
                let bar = cells.responses.energies()[1].at_least(bar_floor).ln();
                sums[0] += cells.counts;
                sums[1] += step;
                sums[2] += cells.counts * bar + (step - cells.step);

                // A floor has no error to allow for.
                let is_floor = (cells.is_flat + cells.is_clipped) * when_flat.reaches(step);
                let step = step - is_floor * PLATEAU_MARGIN;
                let offset = ((value - mean) * cells.counts).within(1e9);
                for (first, part) in [(3, offset.at_most(0.0)), (6, offset.at_least(0.0))] {
                    sums[first] += part * part;
                    sums[first + 1] += part * part * step;
                    sums[first + 2] += part * part * value;
                }
            }
            store_halves(&sums, pair);
        }
    }
}

/// The first level where few of the cells around are `busy`, and the second where many are.
#[inline(always)]
fn if_hiding<S: Simd>(busy: Lanes<S>, [calm, hidden]: [Lanes<S>; 2]) -> Lanes<S> {
    let share = ((busy - BUSY[0]) / (BUSY[1] - BUSY[0]))
        .at_least(0.0)
        .at_most(1.0);
    calm + share * (hidden - calm)
}

/// Adds up the first eight lanes of each sum for one tile, and the last eight for the next.
#[inline(always)]
fn store_halves<S: Simd>(sums: &[Lanes<S>], pair: &mut [Tile]) {
    for (index, sum) in sums.iter().enumerate() {
        let (first, second) = sum.split();
        for (tile, half) in pair.iter_mut().zip([first, second]) {
            tile.0[index] = half.reduce_sum();
        }
    }
}
