//! Edgels that lie on the same stretch of edge as others.
//!
//! A clear edge is found at every scale, and a graph of them all has many times the arcs for the
//! same paths. So before linking, [`keep_best_scales`] leaves each stretch to the scale that places
//! it best. Afterwards, [`repeated`] finds the stretches of one path that still repeat another: at a
//! second scale, or the other way round.

use fearless_simd::u32x8;
use rayon::prelude::*;

use super::graph::Path;
use crate::edgels::neighbours::{EdgelIndex, GROUP, Seen, Which};
use crate::runtime::simd::*;
use crate::{Cancel, Result};

/// The cosines of the widest angles between two edgels of one edge, and between two paths along it.
const SAME_EDGE: f32 = 0.7;
const SAME_PATH: f32 = 0.8;
/// The two sides of a thin line run opposite ways and rise to like colours. One edge read both
/// ways round rises to opposite colours.
const SAME_COLOUR: f32 = 0.5;
/// The most edgels in a row that can be beside another path and not repeat it.
const TOUCH: usize = 2;
const UNRANKED: u32 = u32::MAX;

/// Each edgel meets the finer ones beside it, and either it or they are withdrawn. `bins` rise.
pub fn keep_best_scales(grid: &mut EdgelIndex, bins: &[usize], cancel: &Cancel) -> Result<()> {
    for &bin in &bins[1..] {
        let losers = grid.in_tasks(cancel, |task, losers| {
            vectorised!(simd => {
                for index in grid.of_bin(task, |other| other == bin as f32) {
                    compare_scales(simd, grid, index, losers);
                }
            })
        })?;
        losers
            .into_iter()
            .for_each(|index| grid.withdraw(index as usize));
    }
    Ok(())
}

/// Adds to `losers` either an edgel or its finer rivals, whichever are the less precise over the
/// stretch. A gap among the rivals counts as no precision at all.
#[inline(always)]
fn compare_scales<S: Simd>(simd: S, grid: &EdgelIndex, index: usize, losers: &mut Vec<u32>) {
    let coarse = &grid.fits[index];
    let reach = [0.6 * coarse.spacing(), coarse.spread.max(0.6 * coarse.bin)];
    let (before, mut length, mut precision) = (losers.len(), 0.0, 0.0);
    for first in grid.near(coarse.at, coarse.reach(reach)) {
        let seen = grid.seen_from(simd, coarse, first);
        let is_rival = seen.bin.simd_lt(coarse.bin) & seen.cosine.simd_ge(SAME_EDGE);
        for rival in beside(&seen, first, reach, is_rival) {
            let fine = &grid.fits[rival];
            losers.push(rival as u32);
            length += fine.spacing();
            precision += fine.spacing() / fine.squared_error();
        }
    }
    if precision * coarse.squared_error() >= coarse.spacing().max(length) {
        losers.truncate(before);
        losers.push(index as u32);
    }
}

/// For each edgel, whether it lies on one of `paths` and beside an earlier one.
pub fn repeated(grid: &EdgelIndex, paths: &[&Path]) -> Vec<bool> {
    let mut ranks = vec![UNRANKED; grid.fits.len() + GROUP];
    for (path, rank) in paths.iter().zip(0..) {
        for &vertex in &path.vertices {
            ranks[vertex as usize] = rank;
        }
    }
    let found = paths
        .par_iter()
        .with_max_len(16)
        .fold(Vec::new, |mut found, path| {
            vectorised!(simd => for &vertex in &path.vertices {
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
    let reach = [0.75 * fit.spacing(), (0.5 * fit.spread).max(1.0)];
    for first in grid.near(fit.at, fit.reach(reach)) {
        let seen = grid.seen_from(simd, fit, first);
        let theirs = u32x8::from_slice(simd, &ranks[first..][..GROUP]);
        let is_reversed = seen.cosine.simd_lt(-SAME_PATH) & seen.likeness.simd_lt(SAME_COLOUR);
        let is_other = theirs.simd_ne(UNRANKED) & theirs.simd_ne(ranks[index]);
        let is_parallel = seen.cosine.simd_gt(SAME_PATH) | is_reversed;
        let others = beside(&seen, first, reach, is_other & is_parallel);
        found.extend(others.map(|other| {
            if ranks[other] > ranks[index] {
                other
            } else {
                index
            }
        }));
    }
}

/// The edgels of a group that are `wanted`, and within `reach` along and across the one that sees it.
#[inline(always)]
fn beside<S: Simd>(
    seen: &Seen<S>,
    first: usize,
    reach: [f32; 2],
    wanted: Which<S>,
) -> impl Iterator<Item = usize> {
    let is_near = seen.ahead.abs().simd_le(reach[0]) & seen.aside.abs().simd_le(reach[1]);
    ones((is_near & wanted).to_bitmask()).map(move |lane| first + lane)
}
