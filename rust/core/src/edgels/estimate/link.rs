//! The valid arcs of Definition 1, from each edgel to the nearest two that continue it.

use fearless_simd::u32x8;

use crate::edgels::graph::Arc;
use crate::edgels::neighbours::{Each, EdgelIndex, GROUP, Seen, Which};
use crate::edgels::{EdgelFit, SCALE_CHANGE, WIDTH};
use crate::image::Raster;
use crate::runtime::simd::*;
use crate::{Cancel, Result};

/// cos Θ for Θ = 60°, with room for rounding. It bounds the chord's angle to both tangents too.
const LEAST_COSINE: f32 = 0.502;
/// The greatest ratio of contrasts between neighbours on a contour.
const CONTRAST_RATIO: f32 = 3.0;
/// The cosine of the widest angle between the colours of neighbours.
const LEAST_LIKENESS: f32 = 0.3;
/// An edgel this near to an arc that would skip it is no stray.
const IN_LINE: f32 = 0.3;
/// The low bits of a cost, which hold its edgel's place among the groups searched.
const PLACE: u32 = 0xFFFF;

/// L_A, which grows with the spacing of the edgels.
fn longest_arc(fit: &EdgelFit) -> f32 {
    1.0 + 3.0 * fit.bin
}

pub fn link(grid: &EdgelIndex, raster: &Raster, finest: f32, cancel: &Cancel) -> Result<Vec<Arc>> {
    grid.in_tasks(cancel, |task, arcs| {
        let mut searched = Vec::new();
        vectorised!(simd => {
            for index in grid.of_bin(task, |bin| bin >= finest) {
                // An arc is found from its coarser end, whose reach is the longer.
                let (here, fit) = (index as u32, &grid.fits[index]);
                let is_clear = |&other: &u32| raster.has_data_along(fit.at, grid.fits[other as usize].at);
                let ahead = nearest(simd, grid, fit, 1.0, &mut searched);
                for next in ahead.into_iter().flatten().filter(is_clear) {
                    arcs.push([here, next]);
                }
                if fit.bin > finest {
                    let behind = nearest(simd, grid, fit, -1.0, &mut searched);
                    let behind = behind.into_iter().flatten().filter(is_clear);
                    let finer = behind.filter(|&other| grid.fits[other as usize].bin < fit.bin);
                    arcs.extend(finer.map(|previous| [previous, here]));
                }
            }
        })
    })
}

/// The nearest edgel, no coarser than `fit`, that makes a valid arc with it: ahead if `direction`
/// is 1, behind if -1. The second nearest too, if that would let a path skip a stray.
#[inline(always)]
fn nearest<S: Simd>(
    simd: S,
    grid: &EdgelIndex,
    fit: &EdgelFit,
    direction: f32,
    searched: &mut Vec<usize>,
) -> [Option<u32>; 2] {
    let longest = longest_arc(fit);
    // The box around the sector in which the other edgel can lie.
    let (mut centre, mut reach) = (fit.at, [0.0; 2]);
    for axis in 0..2 {
        let (main, other) = (direction * fit.tangent[axis], fit.tangent[1 - axis].abs());
        let extent =
            |main: f32| longest * (0.5 * main + 0.87 * other + 0.5 * main.max(0.0)).clamp(0.0, 1.0);
        centre[axis] += f64::from(0.5 * (extent(main) - extent(-main)));
        reach[axis] = 0.5 * (extent(main) + extent(-main));
    }
    let none = u32x8::splat(simd, u32::MAX);
    let (mut least, mut second) = (none, none);
    let mut places = u32x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]);
    searched.clear();
    for first in grid.near(centre, reach).take(PLACE as usize / GROUP) {
        let seen = grid.seen_from(simd, fit, first);
        let (ahead, aside) = (seen.ahead * seen.ahead, seen.aside * seen.aside);
        let is_near = (ahead + aside).simd_le(longest * longest) & seen.bin.simd_le(fit.bin);
        let is_arc = is_near & are_valid(fit, &seen, direction, LEAST_COSINE);
        // Sideways steps count for more.
        let cost: Each<S> = ahead + aside * 5.0;
        let key = is_arc.select((cost.to_bits() & !PLACE) | places, none);
        (least, second) = (least.min(key), second.min(least.max(key)));
        places += GROUP as u32;
        searched.push(first);
    }
    let best = least.reduce_min();
    let next_best = least.simd_eq(best).select(second, least).reduce_min();
    let edgel = |key: u32| {
        let place = (key & PLACE) as usize;
        (key != u32::MAX).then(|| (searched[place / GROUP] + place % GROUP) as u32)
    };
    let best = edgel(best);
    let skips = |&far: &u32| {
        best.is_some_and(|near| {
            !are_in_line([fit, &grid.fits[near as usize], &grid.fits[far as usize]])
        })
    };
    [best, edgel(next_best).filter(skips)]
}

/// Whether three edgels follow one another so closely that no path would skip the second.
#[inline(always)]
fn are_in_line([first, second, third]: [&EdgelFit; 3]) -> bool {
    let ([a, b], [c, d]) = (first.frame(second.at), first.frame(third.at));
    ((a * d - b * c).abs() < IN_LINE * c.abs())
        & (c.abs() - a.abs() > 0.5)
        & (second.alignment(third) > 0.9)
        & (second.bin >= third.bin)
}

/// Definition 1 but for the length. The chord too must be within Θ of both tangents.
#[inline(always)]
pub fn are_valid<S: Simd>(
    fit: &EdgelFit,
    seen: &Seen<S>,
    direction: f32,
    least_cosine: f32,
) -> Which<S> {
    let progress = (seen.ahead * direction).min(seen.behind * direction);
    let (square, length) = (
        progress * progress,
        seen.ahead * seen.ahead + seen.aside * seen.aside,
    );
    // Condition 11: the other's segment τ lies wholly ahead of this one's, and conversely.
    let sway = (seen.cosine * seen.cosine - 1.0) * -(WIDTH * WIDTH) as f32 + 0.01;
    let (variance, ratio) = (
        fit.scale_variance(),
        (2.0 * SCALE_CHANGE as f32 - 0.01).exp2(),
    );
    seen.cosine.simd_ge(least_cosine)
        & progress.simd_gt(0.0)
        & square.simd_ge(length * (least_cosine * least_cosine))
        & square.simd_gt(sway)
        & seen.scale_variance.simd_le(variance * ratio)
        & seen.scale_variance.simd_ge(variance * ratio.recip())
        & are_alike(fit, seen)
}

/// The greys, or the colours, of a regular contour vary slowly (section 3.1).
#[inline(always)]
pub fn are_alike<S: Simd>(fit: &EdgelFit, seen: &Seen<S>) -> Which<S> {
    seen.contrast.simd_le(fit.contrast * CONTRAST_RATIO)
        & seen.contrast.simd_ge(fit.contrast * CONTRAST_RATIO.recip())
        & seen.likeness.simd_ge(LEAST_LIKENESS)
}
