//! The region that lies around each cell, found softly and within a bounded reach.
//!
//! Each cell has an *appearance*: its lightness, its hue and the energy of its texture. Two filters
//! then spread over the cells, in steps that double (à trous), and both stop at changes of appearance.
//!
//! - A *walk* crosses from a cell to the next with the weight exp(−difference/σ). Its total weight
//!   measures the area of the region, and its mean displacement, the *drift*, points to the region's
//!   middle. The two sides of a closed boundary drift apart. Those of an edge that soon ends or has
//!   gaps do not, as the walk leaks round it. So closure counts, though no region is ever drawn.
//! - A bilateral filter evens out the appearance within a region, and keeps the steps between regions.

use super::surround::{COUNT, LN_ENERGY, Surround, means};
use crate::image::tiles::{Tile, Tiles};
use crate::runtime::simd::*;
use crate::{Cancel, Result};

/// What the lanes of a cell hold, beside [`COUNT`], which is 1 if it has data: the drift along x and y
/// in cells, ln of the area, and the filtered appearance.
pub const DRIFT: usize = 1;
pub const LN_AREA: usize = 3;
pub const EVENED: usize = 4;
pub const PARTS: usize = 4;

/// The steps of the walk and of the bilateral filter, in cells. The walk reaches 60 pixels.
const WALK_STEPS: [usize; 4] = [1, 2, 4, 8];
const FILTER_STEPS: [usize; 3] = [1, 2, 4];
/// For each of the two, in units of contrast: σ, and what a nat of the texture's energy counts as. They
/// give the best F on BSDS500's training images, and a factor of 1.5 either way costs about 0.001.
const WALK_SCALES: [f32; 2] = [90.0, 25.0];
const FILTER_SCALES: [f32; 2] = [50.0, 10.0];
/// A lesser weight is zero, lest products of many become subnormal, which is slow.
const LEAST_WEIGHT: f32 = 1e-6;

/// The layout of one value for each cell: row by row, in a frame that no step crosses.
#[derive(Clone, Copy)]
struct Grid {
    stride: usize,
    /// Where the first cell is, and how many values there are from it on to the end of the last row.
    first: usize,
    span: usize,
}

impl Grid {
    const FRAME: usize = WALK_STEPS[WALK_STEPS.len() - 1];

    fn new([columns, rows]: [usize; 2]) -> Self {
        let stride = columns + Self::FRAME;
        Self {
            stride,
            first: Self::FRAME * stride,
            span: (rows * stride).next_multiple_of(LANES),
        }
    }

    fn zeros<const N: usize>(self) -> [Vec<f32>; N] {
        std::array::from_fn(|_| vec![0.0; self.span + 2 * self.first])
    }

    /// The starts of the runs of sixteen values that cover the cells.
    #[inline(always)]
    fn runs(self) -> impl Iterator<Item = usize> {
        (self.first..self.first + self.span).step_by(LANES)
    }

    /// From a cell to the next along an axis.
    #[inline(always)]
    fn step(self, axis: usize) -> usize {
        [1, self.stride][axis]
    }
}

/// The parts of each cell's appearance, and then 1 where it has data.
type Appearance = [Vec<f32>; PARTS + 1];

pub fn regions(surround: &Surround, cancel: &Cancel) -> Result<Tiles> {
    let (near, grid) = (&surround.near, Grid::new(surround.near.shape));
    let appearance = &vectorised!(appearance(surround, grid));
    let walks = || {
        let weights = &vectorised!(crossing_weights(appearance, grid));
        // Either order of the axes alone would favour one of them.
        let walk = |axes| vectorised!(walk(weights, axes, grid));
        rayon::join(|| walk([0, 1]), || walk([1, 0]))
    };
    let ((one, other), evened) = rayon::join(walks, || vectorised!(evened(appearance, grid)));
    Tiles::from_rows(near.shape, near.side, cancel, |y, row| {
        for (Tile(lanes), at) in row.iter_mut().zip(grid.first + y * grid.stride..) {
            let (has_data, area) = (appearance[PARTS][at], one[2][at] + other[2][at]);
            lanes[COUNT] = has_data;
            for axis in 0..2 {
                lanes[DRIFT + axis] = (one[axis][at] + other[axis][at]) / area;
            }
            lanes[LN_AREA] = has_data * one[3][at].midpoint(other[3][at]);
            for part in 0..PARTS {
                lanes[EVENED + part] = evened[part][at];
            }
        }
    })
}

#[simd]
fn appearance<S: Simd>(simd: S, surround: &Surround, grid: Grid) -> Appearance {
    let mut parts = grid.zeros();
    for (y, row) in surround
        .near
        .tiles
        .chunks(surround.near.shape[0])
        .enumerate()
    {
        for (cells, at) in row
            .chunks(LANES)
            .zip((grid.first + y * grid.stride..).step_by(LANES))
        {
            let mut sums = [zeros(simd); LANES];
            for (sum, cell) in sums.iter_mut().zip(cells) {
                *sum = load(simd, &cell.0);
            }
            let means = means(&sums);
            let has_data = means[COUNT].reaches(0.5);
            let [lightness, red, yellow] = surround.perceived(&means);
            let texture = surround.texture(means[LN_ENERGY]);
            for (part, value) in parts
                .iter_mut()
                .zip([lightness, red, yellow, texture, has_data])
            {
                part[at..at + LANES].copy_from_slice(has_data.pick(value, 0.0).as_array());
            }
        }
    }
    parts
}

/// The squared distance between the appearances of two runs of cells.
#[inline(always)]
fn squared_distance<S: Simd>(
    here: &[Lanes<S>; PARTS],
    there: &[Lanes<S>; PARTS],
    per_nat: f32,
) -> Lanes<S> {
    let texture = (here[PARTS - 1] - there[PARTS - 1]) * per_nat;
    let mut sum = texture * texture;
    for part in 0..PARTS - 1 {
        sum += (here[part] - there[part]) * (here[part] - there[part]);
    }
    sum
}

#[inline(always)]
fn read<S: Simd, const N: usize>(simd: S, planes: &[Vec<f32>], at: usize) -> [Lanes<S>; N] {
    let mut values = [zeros(simd); N];
    for (value, plane) in values.iter_mut().zip(planes) {
        *value = load(simd, &plane[at..]);
    }
    values
}

#[inline(always)]
fn write<S: Simd, const N: usize>(planes: &mut [Vec<f32>], at: usize, values: [Lanes<S>; N]) {
    for (plane, value) in planes.iter_mut().zip(values) {
        value.store_slice(&mut plane[at..at + LANES]);
    }
}

/// The weight of the step from each cell to the next, along x and along y.
#[simd]
fn crossing_weights<S: Simd>(simd: S, cells: &Appearance, grid: Grid) -> [Vec<f32>; 2] {
    let ([sigma, per_nat], mut weights) = (WALK_SCALES, grid.zeros());
    for at in grid.runs() {
        let (here, mut both) = (read(simd, cells, at), [zeros(simd); 2]);
        for (axis, weight) in both.iter_mut().enumerate() {
            let next = at + grid.step(axis);
            let distance = squared_distance(&here, &read(simd, cells, next), per_nat).sqrt();
            let has_data = load(simd, &cells[PARTS][at..]) * load(simd, &cells[PARTS][next..]);
            *weight = (distance * -sigma.recip())
                .at_least(LEAST_WEIGHT.ln())
                .exp()
                * has_data;
        }
        write(&mut weights, at, both);
    }
    weights
}

/// Over all the walks from each cell, the sums of their weights times their displacements along x and
/// y, the sum of the weights, and ln of that.
#[simd]
fn walk<S: Simd>(simd: S, weights: &[Vec<f32>; 2], axes: [usize; 2], grid: Grid) -> [Vec<f32>; 4] {
    let (mut weights, mut sums, mut next) = (weights.clone(), grid.zeros(), grid.zeros());
    sums[2].fill(1.0);
    for cells in WALK_STEPS {
        for axis in axes {
            let (weights, step) = (&mut weights[axis], cells * grid.step(axis));
            for at in grid.runs() {
                let (back, on) = (
                    load(simd, &weights[at - step..]),
                    load(simd, &weights[at..]),
                );
                let before: [_; 3] = read(simd, &sums, at - step);
                let after: [_; 3] = read(simd, &sums, at + step);
                let mut here: [_; 3] = read(simd, &sums, at);
                for part in 0..3 {
                    here[part] += back * before[part] + on * after[part];
                }
                let shift = (on * after[2] - back * before[2]) * cells as f32;
                here[0] += shift * (1 - axis) as f32;
                here[1] += shift * axis as f32;
                write(&mut next, at, here);
            }
            std::mem::swap(&mut sums, &mut next);
            // A step twice as long crosses all that two of these do.
            for at in grid.runs() {
                let both = load(simd, &weights[at..]) * load(simd, &weights[at + step..]);
                (both * both.reaches(LEAST_WEIGHT)).store_slice(&mut weights[at..at + LANES]);
            }
        }
    }
    for at in grid.runs() {
        let ln_area = load(simd, &sums[2][at..]).ln();
        write(&mut sums[3..], at, [ln_area]);
    }
    sums
}

/// The appearance after the bilateral filter, whose weights are 1/(1 + distance²/σ²)².
#[simd]
fn evened<S: Simd>(simd: S, cells: &Appearance, grid: Grid) -> [Vec<f32>; PARTS] {
    let ([sigma, per_nat], has_data) = (FILTER_SCALES, &cells[PARTS]);
    let (mut evened, mut next): ([_; PARTS], _) = (
        std::array::from_fn(|part| cells[part].clone()),
        grid.zeros(),
    );
    for cells in FILTER_STEPS {
        // Both axes at once, so that neither is favoured.
        let [across, down] = [cells * grid.step(0), cells * grid.step(1)];
        for at in grid.runs() {
            let here = read(simd, &evened, at);
            let (mut sums, mut total) = (here, splat(simd, 1.0));
            for other in [at - across, at + across, at - down, at + down] {
                let there = read(simd, &evened, other);
                let root = squared_distance(&here, &there, per_nat) * sigma.powi(-2) + 1.0;
                let weight = load(simd, &has_data[other..]) / (root * root);
                for part in 0..PARTS {
                    sums[part] += weight * there[part];
                }
                total += weight;
            }
            let share = load(simd, &has_data[at..]) / total;
            for sum in &mut sums {
                *sum *= share;
            }
            write(&mut next, at, sums);
        }
        std::mem::swap(&mut evened, &mut next);
    }
    evened
}

/// How far apart two filtered appearances are, in units of contrast.
#[inline(always)]
pub fn evened_distance<S: Simd>(a: &[Lanes<S>; LANES], b: &[Lanes<S>; LANES]) -> Lanes<S> {
    let parts = |all: &[Lanes<S>; LANES]| all.as_chunks::<PARTS>().0[EVENED / PARTS];
    squared_distance(&parts(a), &parts(b), FILTER_SCALES[1]).sqrt()
}
