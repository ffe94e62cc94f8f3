//! Stretches of one contour that repeat another: at a second scale, or the other way round.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u32x16};
use rayon::prelude::*;

use super::graph::Path;
use crate::edgels::neighbours::EdgelIndex;
use crate::runtime::simd::{LANES, ones};

/// The cosine of the widest angle at which one path repeats another.
const SAME_DIRECTION: f32 = 0.8;
/// The two sides of a thin line run opposite ways and rise to like colours. One edge read both
/// ways round rises to opposite colours.
const SAME_COLOUR: f32 = 0.5;
/// The most edgels in a row that can be beside another path and not repeat it.
const TOUCH: usize = 2;
const UNRANKED: u32 = u32::MAX;

/// For each edgel, whether it lies on one of `paths` and beside an earlier one.
pub fn repeated(grid: &EdgelIndex, paths: &[&Path]) -> Vec<bool> {
    let mut ranks = vec![UNRANKED; grid.blocks() * LANES];
    for (path, rank) in paths.iter().zip(0..) {
        for &vertex in &path.vertices {
            ranks[vertex as usize] = rank;
        }
    }
    let found = paths
        .par_iter()
        .with_max_len(16)
        .fold(Vec::new, |mut found, path| {
            dispatch!(Level::new(), simd => for &vertex in &path.vertices {
                list_repeats(simd, grid, &ranks, vertex as usize, &mut found);
            });
            found
        });
    let mut repeated = vec![false; grid.fits.len()];
    for vertex in found.collect::<Vec<_>>().into_iter().flatten() {
        repeated[vertex] = true;
    }
    // Paths that only touch stay whole.
    for path in paths {
        let (mut start, count) = (0, path.vertices.len());
        while start < count {
            let is_repeated = |&&vertex: &&u32| repeated[vertex as usize];
            let run = path.vertices[start..]
                .iter()
                .take_while(is_repeated)
                .count();
            if run <= TOUCH && (path.closed || (start > 0 && start + run < count)) {
                let touching = &path.vertices[start..start + run];
                touching
                    .iter()
                    .for_each(|&vertex| repeated[vertex as usize] = false);
            }
            start += run + 1;
        }
    }
    repeated
}

/// Of an edgel and each one beside it on another path, adds the one on the later path.
#[inline(always)]
fn list_repeats<S: Simd>(
    simd: S,
    grid: &EdgelIndex,
    ranks: &[u32],
    index: usize,
    found: &mut Vec<usize>,
) {
    let fit = &grid.fits[index];
    let (along, across) = (0.75 * fit.spacing(), (0.5 * fit.spread).max(1.0));
    for block in grid.near(fit.at, fit.reach(along, across)) {
        let seen = grid.seen_from(simd, fit, block);
        let theirs = u32x16::from_slice(simd, &ranks[block * LANES..][..LANES]);
        let is_reversed = seen.cosine.simd_lt(-SAME_DIRECTION) & seen.likeness.simd_lt(SAME_COLOUR);
        let beside = theirs.simd_ne(UNRANKED)
            & theirs.simd_ne(ranks[index])
            & seen.ahead.abs().simd_le(along)
            & seen.aside.abs().simd_le(across)
            & (seen.cosine.simd_gt(SAME_DIRECTION) | is_reversed);
        for other in ones(beside.to_bitmask()).map(|lane| block * LANES + lane) {
            found.push(if ranks[other] > ranks[index] {
                other
            } else {
                index
            });
        }
    }
}
