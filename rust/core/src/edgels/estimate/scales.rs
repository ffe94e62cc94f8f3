//! One scale for each stretch of contour: the one that places it best.
//!
//! A clear edge is found at every scale, and a graph of them all has many times the arcs for the
//! same paths. So each edgel meets the finer ones on its own stretch of edge, and either it or they
//! are withdrawn.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use crate::edgels::neighbours::EdgelIndex;
use crate::runtime::simd::{LANES, ones};
use crate::{Cancel, Result};

/// The cosine of the widest angle between two edgels of the same edge.
const SAME_DIRECTION: f32 = 0.7;

/// `bins` rise from the finest.
pub fn keep_best_scales(grid: &mut EdgelIndex, bins: &[usize], cancel: &Cancel) -> Result<()> {
    for &bin in &bins[1..] {
        let losers = grid.in_tasks(cancel, |blocks, losers| {
            dispatch!(Level::new(), simd => for block in blocks {
                for index in grid.of_bin(block, |other| other == bin as f32) {
                    contest(simd, grid, index, losers);
                }
            })
        })?;
        for index in losers {
            grid.withdraw(index as usize);
        }
    }
    Ok(())
}

/// Adds to `losers` either an edgel or its finer rivals, whichever are the less precise over the
/// stretch. A gap among the rivals counts as no precision at all.
#[inline(always)]
fn contest<S: Simd>(simd: S, grid: &EdgelIndex, index: usize, losers: &mut Vec<u32>) {
    let coarse = &grid.fits[index];
    let (along, across) = (0.6 * coarse.spacing(), coarse.spread.max(0.6 * coarse.bin));
    let (before, mut length, mut precision) = (losers.len(), 0.0, 0.0);
    for block in grid.near(coarse.at, coarse.reach(along, across)) {
        let seen = grid.seen_from(simd, coarse, block);
        let rivals = seen.bin.simd_lt(coarse.bin)
            & seen.ahead.abs().simd_le(along)
            & seen.aside.abs().simd_le(across)
            & seen.cosine.simd_ge(SAME_DIRECTION);
        for rival in ones(rivals.to_bitmask()).map(|lane| block * LANES + lane) {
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
