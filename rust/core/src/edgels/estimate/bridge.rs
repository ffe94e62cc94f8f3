//! Long arcs that carry a soft edge past a sharp one.
//!
//! A sharp edge spoils every wide window that it crosses, so a soft edge has no edgels for several
//! blurs around the crossing, and bent ones next to that gap. The paper lets L_A grow with the
//! scale. Here it does so only at a gap, since elsewhere a long arc would cut the corners of a curve.

use super::link::are_valid;
use crate::edgels::EdgelFit;
use crate::edgels::graph::Arc;
use crate::edgels::neighbours::EdgelIndex;
use crate::geometry::between;
use crate::image::Raster;
use crate::runtime::simd::*;
use crate::{Cancel, Result};

/// The least blur of a soft edge, in pixels.
const SOFT: f32 = 2.0;
/// The most blur of a sharp edge, as a share of a soft one's, and its fewest edgels under a bridge.
const SHARP: f32 = 0.45;
const FEWEST_SHARP: usize = 6;
/// L_A at a gap, and how far before it the edgels may be bent, in blurs.
const LONGEST: f32 = 14.0;
const SPOILT: f32 = 4.0;
/// The cosine of the widest angle between a bridge and its edgels.
const LEAST_COSINE: f32 = 0.97;

/// Adds, for each soft edgel that leads to no other, the best arc across the gap ahead of it. The
/// arcs of the bent edgels that it passes go, lest they lead the soft edge into the sharp one.
pub fn add_bridges(
    grid: &EdgelIndex,
    raster: &Raster,
    arcs: &mut Vec<Arc>,
    cancel: &Cancel,
) -> Result<()> {
    let is_soft = |&end: &u32| grid.fits[end as usize].spread >= SOFT;
    // Whether a soft arc leads to each edgel, and from it.
    let mut links = vec![[false; 2]; grid.fits.len()];
    for &[from, to] in arcs.iter().filter(|arc| arc.iter().all(is_soft)) {
        (links[from as usize][1], links[to as usize][0]) = (true, true);
    }
    let mut bridges = grid.in_tasks(cancel, |task, found| {
        let all = grid.of_bin(task, |bin| bin > 0.0).into_iter();
        for end in all.filter(|&index| links[index] == [true, false]) {
            found.extend(vectorised!(simd => bridge(simd, grid, raster, &links, end)));
        }
    })?;
    let ends = |arc: &Arc| arc.map(|end| &grid.fits[end as usize]);
    bridges.sort_by_key(|arc| (cost(ends(arc)).to_bits(), *arc));
    bridges.dedup();

    let (mut is_bent, mut is_pier) = (vec![false; links.len()], vec![false; links.len()]);
    bridges.retain(|arc| {
        let bent = bent_under(grid, ends(arc));
        let is_free =
            !arc.iter().any(|&end| is_bent[end as usize]) && !bent.iter().any(|&b| is_pier[b]);
        if is_free {
            bent.iter().for_each(|&edgel| is_bent[edgel] = true);
            arc.iter().for_each(|&end| is_pier[end as usize] = true);
        }
        is_free
    });
    arcs.retain(|arc| !arc.iter().any(|&end| is_bent[end as usize]));
    arcs.extend(bridges);
    arcs.sort_unstable();
    arcs.dedup();
    Ok(())
}

/// The soft edgels between the ends of a bridge, if a sharp edge runs under it too.
fn bent_under(grid: &EdgelIndex, [from, to]: [&EdgelFit; 2]) -> Vec<usize> {
    let (length, spread) = (from.frame(to.at)[0], from.spread.min(to.spread));
    let under = grid
        .all_near(between(from.at, to.at, 0.5), length)
        .filter(|&index| {
            let [ahead, aside] = from.frame(grid.fits[index].at);
            ahead > 0.1 && to.frame(grid.fits[index].at)[0] < -0.1 && aside.abs() < 2.0 * spread
        });
    let (sharp, mut soft): (Vec<usize>, Vec<usize>) =
        under.partition(|&index| grid.fits[index].spread < SHARP * spread);
    soft.retain(|&index| sharp.len() >= FEWEST_SHARP && from.alignment(&grid.fits[index]) > 0.5);
    soft
}

#[inline(always)]
fn bridge<S: Simd>(
    simd: S,
    grid: &EdgelIndex,
    raster: &Raster,
    links: &[[bool; 2]],
    end: usize,
) -> Option<Arc> {
    let (fits, last) = (&grid.fits, &grid.fits[end]);
    let lies = |index: usize, from: f32, to: f32| {
        let (fit, [ahead, aside]) = (&fits[index], last.frame(fits[index].at));
        links[index] != [false; 2]
            && last.alignment(fit) > 0.7
            && (0.5..2.0).contains(&(fit.spread / last.spread))
            && (from..=to).contains(&(ahead / last.spread))
            && aside.abs() <= last.spread + 0.5 * ahead.abs()
    };
    let before = grid.all_near(last.at, SPOILT * last.spread);
    let mut best = (f32::INFINITY, None);
    for from in before.filter(|&index| lies(index, -SPOILT, 0.0)) {
        let first = &fits[from];
        for group in grid.near(last.at, [LONGEST * last.spread; 2]) {
            let valid = are_valid(
                first,
                &grid.seen_from(simd, first, group),
                1.0,
                LEAST_COSINE,
            );
            for to in ones(valid.to_bitmask()).map(|lane| group + lane) {
                let cost = cost([first, &fits[to]]);
                if cost < best.0
                    && lies(to, 0.1, LONGEST)
                    && raster.has_data_along(first.at, fits[to].at)
                {
                    best = (cost, Some([from as u32, to as u32]));
                }
            }
        }
    }
    best.1
}

/// A bridge should be short, and rest on edgels that the sharp edge has not spoilt.
fn cost([from, to]: [&EdgelFit; 2]) -> f32 {
    from.frame(to.at)[0] / from.likelihood.min(to.likelihood)
}
