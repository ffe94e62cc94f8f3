//! Single pixels that stand apart from all their neighbours: hot pixels, impulses, heavy tails.
//!
//! A pixel's *excess* is how far it lies outside the range of its eight neighbours. It is a spike if
//! that is more than the range itself. The range may then leave out one corner, since two spikes that
//! meet there are no line.

use rayon::prelude::*;

use super::plane::Plane;
use crate::runtime::quantile::quantile;
use crate::runtime::simd::*;

/// The side of a tile in pixels, and how many tiles each way make up a window.
const SIDE: usize = 8;
const REACH: usize = 2;
/// The share of a window's tiles that hold an excess as great as the window's height. That is one
/// pixel in 125: rarer spikes seldom meet, so taking them out is enough.
const COMMON: f32 = 0.4;
/// The share of the pixels in a tail that is clipped: enough to make its spikes common.
const TAIL: f64 = 0.02;

/// Each spike gives way to the middle of its neighbours' range.
/// Where values span decades, two spikes side by side can outweigh all else, so given a `sample` of
/// such values, their tails are clipped too.
pub fn despiked(plane: &Plane, sample: Option<&[f32]>) -> Plane {
    let bounds = sample.map(|sample| {
        let mut known: Vec<f64> = sample
            .iter()
            .filter(|value| !value.is_nan())
            .map(|&value| value.into())
            .collect();
        [TAIL, 1.0 - TAIL].map(|share| quantile(&mut known, share) as f32)
    });
    Plane::from_rows(
        [plane.height, plane.width],
        1,
        |y, buffer: &mut Vec<f32>, row| {
            buffer.resize(plane.width.next_multiple_of(LANES), 0.0);
            vectorised!(despike_row(plane, y, buffer));
            row.copy_from_slice(&buffer[..plane.width]);
            if let Some([low, high]) = bounds.filter(|[low, high]| low < high) {
                row.iter_mut()
                    .for_each(|value| *value = value.clamp(low, high));
            }
        },
    )
}

#[simd]
fn despike_row<S: Simd>(simd: S, plane: &Plane, y: usize, row: &mut [f32]) {
    for (to, first) in row
        .as_chunks_mut()
        .0
        .iter_mut()
        .zip((plane.index(0, y)..).step_by(LANES))
    {
        let ([low, high], excess) = among_neighbours::<S, true>(simd, plane, first);
        let is_spike = (excess - (high - low)).simd_gt(0.0) & high.simd_ge(low);
        is_spike
            .select((low + high) * 0.5, load(simd, &plane.values[first..]))
            .store_array(to);
    }
}

/// The range of the neighbours of sixteen pixels, and their excess. The range may leave out the highest
/// and the lowest of the four corners.
#[inline(always)]
fn among_neighbours<S: Simd, const BUT_A_CORNER: bool>(
    simd: S,
    plane: &Plane,
    first: usize,
) -> ([Lanes<S>; 2], Lanes<S>) {
    let (none, stride) = (splat(simd, 1e30), plane.stride());
    let (mut low, mut high, mut lowest, mut highest) = (none, -none, none, -none);
    for (apart, is_corner) in [
        (1, false),
        (stride, false),
        (stride - 1, true),
        (stride + 1, true),
    ] {
        for neighbour in [first - apart, first + apart] {
            let value = load(simd, &plane.values[neighbour..]);
            let (mut lower, mut higher) = (value.at_most(none), value.at_least(-none));
            if BUT_A_CORNER && is_corner {
                (lower, lowest) = (lower.at_least(lowest), lower.at_most(lowest));
                (higher, highest) = (higher.at_most(highest), higher.at_least(highest));
            }
            (low, high) = (lower.at_most(low), higher.at_least(high));
        }
    }
    let own = load(simd, &plane.values[first..]);
    let excess = (own - high).at_least(low - own).at_least(0.0);
    ([low, high], high.reaches(low) * excess)
}

/// The excess that is common around each place. Means and medians of the gradient miss it.
pub struct SpikeHeights {
    shape: [usize; 2],
    heights: Vec<f32>,
}

impl SpikeHeights {
    pub fn of(plane: &Plane) -> Self {
        let [columns, rows] = [plane.width, plane.height].map(|side| side.div_ceil(SIDE));
        let mut greatest = vec![0.0; columns * rows];
        let tile_rows = greatest.par_chunks_mut(columns).enumerate().with_min_len(8);
        tile_rows.for_each(|(y, row)| vectorised!(greatest_excess(plane, y, row)));
        let around = |place: usize, count: usize| {
            let start = place
                .saturating_sub(REACH)
                .min(count.saturating_sub(2 * REACH + 1));
            start..count.min(start + 2 * REACH + 1)
        };
        let height = |window: &mut Vec<u32>, tile: usize| {
            window.clear();
            for y in around(tile / columns, rows) {
                let row = &greatest[y * columns..][around(tile % columns, columns)];
                window.extend(row.iter().map(|excess| excess.to_bits()));
            }
            let rank = ((1.0 - COMMON) * window.len() as f32) as usize;
            f32::from_bits(*window.select_nth_unstable(rank).1)
        };
        let tiles = (0..columns * rows).into_par_iter().with_min_len(512);
        Self {
            shape: [columns, rows],
            heights: tiles.map_init(Vec::new, height).collect(),
        }
    }

    /// At a pixel, or at the nearest.
    #[inline(always)]
    pub fn at(&self, [x, y]: [usize; 2]) -> f32 {
        let [columns, rows] = self.shape;
        self.heights[(y / SIDE).min(rows - 1) * columns + (x / SIDE).min(columns - 1)]
    }
}

#[simd]
fn greatest_excess<S: Simd>(simd: S, plane: &Plane, tile_row: usize, tiles: &mut [f32]) {
    for (pair, x) in tiles.chunks_mut(2).zip((0..).step_by(LANES)) {
        let mut most = zeros(simd);
        for y in SIDE * tile_row..plane.height.min(SIDE * (tile_row + 1)) {
            most = among_neighbours::<S, false>(simd, plane, plane.index(x, y))
                .1
                .at_least(most);
        }
        let (first, second) = (most * first_lanes(simd, plane.width - x)).split();
        for (tile, half) in pair.iter_mut().zip([first, second]) {
            *tile = half.reduce_max();
        }
    }
}
