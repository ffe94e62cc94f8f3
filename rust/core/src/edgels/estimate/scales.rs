//! One scale for each stretch of contour: the one that places it best.
//!
//! A clear edge is found at every scale, and a graph of them all has many times the arcs for the
//! same paths. So each edgel meets the finer ones on its own stretch of edge, and either it or they
//! are dropped.

use rayon::prelude::*;

use super::grid::Grid;
use crate::{Cancel, Result};

/// The cosine of the widest angle between two edgels of the same edge.
const SAME_DIRECTION: f32 = 0.7;

/// `bins` rise from the finest.
pub fn keep_best_scales(grid: &mut Grid, bins: &[usize], cancel: &Cancel) -> Result<()> {
    let mut dropped = vec![false; grid.fits.len()];
    for &bin in &bins[1..] {
        cancel.check()?;
        let coarse = (0..grid.fits.len()).into_par_iter().with_min_len(1024);
        let coarse = coarse.filter(|&index| grid.fits[index].bin == bin as f32);
        let losers = coarse.fold(Vec::new, |mut losers, index| {
            contest(grid, &dropped, index, &mut losers);
            losers
        });
        for index in losers.collect::<Vec<_>>().into_iter().flatten() {
            dropped[index as usize] = true;
        }
    }
    grid.retain(|index| !dropped[index]);
    Ok(())
}

/// Adds to `losers` either an edgel or its finer rivals, whichever are the less precise over the
/// stretch. A gap among the rivals counts as no precision at all.
fn contest(grid: &Grid, dropped: &[bool], index: usize, losers: &mut Vec<u32>) {
    let coarse = &grid.fits[index];
    let (along, across) = (0.6 * coarse.spacing(), coarse.spread.max(0.6 * coarse.bin));
    let [tx, ty] = coarse.tangent.map(f32::abs);
    let reach = [along * tx + across * ty, along * ty + across * tx];
    let (before, mut length, mut precision) = (losers.len(), 0.0, 0.0);
    for rival in grid.near(coarse.at, reach).flatten() {
        let fine = &grid.fits[rival];
        let [ahead, aside] = coarse.frame(fine.at);
        let is_rival = (fine.bin < coarse.bin)
            & !dropped[rival]
            & (ahead.abs() <= along)
            & (aside.abs() <= across)
            & (coarse.alignment(fine) >= SAME_DIRECTION);
        if is_rival {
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
