//! Long arcs that carry a soft edge past a sharp one.
//!
//! A sharp edge spoils every wide window that it crosses, so a soft edge has no edgels for several
//! blurs around the crossing, and bent ones next to that gap. The paper lets L_A grow with the
//! scale. Here it does so only at a gap, since elsewhere a long arc would cut the corners of a curve.

use rayon::prelude::*;

use super::grid::Grid;
use super::link::{has_data, is_valid_arc};
use crate::edgels::Fit;
use crate::edgels::graph::Arc;
use crate::image::Grey;

/// The least blur of a soft edge, in pixels.
const SOFT: f32 = 2.0;
/// L_A at a gap, and how far before it the edgels may be bent, in blurs.
const LONGEST: f32 = 14.0;
const SPOILT: f32 = 4.0;
/// The cosine of the widest angle between a bridge and its edgels.
const LEAST_COSINE: f32 = 0.97;

/// For each soft edgel that leads to no other, the best arc across the gap ahead of it.
pub fn bridges(grid: &Grid, grey: &Grey, arcs: &[Arc]) -> Vec<Arc> {
    let fits = &grid.fits;
    let is_soft = |index: usize| fits[index].spread >= SOFT;
    let mut links = vec![[false; 2]; fits.len()];
    for &[from, to] in arcs
        .iter()
        .filter(|arc| arc.iter().all(|&end| is_soft(end as usize)))
    {
        (links[from as usize][1], links[to as usize][0]) = (true, true);
    }
    let ends = (0..fits.len())
        .into_par_iter()
        .filter(|&index| links[index] == [true, false]);
    let found = ends.filter_map(|end| {
        let last = &fits[end];
        let near = grid.near(last.at, [LONGEST * last.spread; 2]).flatten();
        let near: Vec<usize> = near
            .filter(|&index| links[index] != [false; 2] && is_alike(last, &fits[index]))
            .collect();
        let lies = |index: usize, from: f32, to: f32| {
            let [ahead, aside] = last.frame(fits[index].at);
            (from..=to).contains(&(ahead / last.spread))
                && aside.abs() <= last.spread + 0.5 * ahead.abs()
        };
        let before = near.iter().filter(|&&index| lies(index, -SPOILT, 0.0));
        let beyond: Vec<usize> = near
            .iter()
            .copied()
            .filter(|&i| lies(i, 0.1, LONGEST))
            .collect();
        let pairs = before.flat_map(|&from| beyond.iter().map(move |&to| [from, to]));
        let valid = pairs.filter(|&[from, to]| {
            is_valid_arc(&fits[from], &fits[to], LEAST_COSINE)
                && has_data(grey, fits[from].at, fits[to].at)
        });
        let costs =
            valid.map(|[from, to]| (cost(&fits[from], &fits[to]), [from as u32, to as u32]));
        costs.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, arc)| arc)
    });
    let mut found: Vec<Arc> = found.collect();
    found.sort_unstable();
    found.dedup();
    found
}

fn is_alike(fit: &Fit, other: &Fit) -> bool {
    fit.alignment(other) > 0.7 && (0.5..2.0).contains(&(other.spread / fit.spread))
}

/// A bridge should be short, and rest on edgels that the sharp edge has not spoilt.
fn cost(from: &Fit, to: &Fit) -> f32 {
    from.frame(to.at)[0] / from.likelihood.min(to.likelihood)
}
