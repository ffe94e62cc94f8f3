//! Joining paths across corners and junctions, which the paper's regular contours stop short of.
//!
//! Each loose end gets one arc: to a loose end that faces it, at any angle, or else to a path that
//! it runs into at a shallow one. The paths and these arcs make a small graph, whose cycles and
//! heaviest paths are found anew.

use rayon::prelude::*;

use super::graph::{Arc, Path};
use super::{Estimate, Fit};

/// What running into a path costs more than meeting an end, in pixels.
const JUNCTION_COST: f32 = 3.0;
/// The cosine of the widest turn at a junction.
const LEAST_COSINE: f32 = 0.5;
/// The fewest edgels of a loop that a path makes with itself.
const SHORTEST_LOOP: u32 = 6;

/// Where an edgel is on the paths.
#[derive(Clone, Copy, Default)]
struct Place {
    /// Counts from 1 along one path after another; 0 for an edgel on none.
    rank: u32,
    /// Whether it is the first, and the last, of an open path.
    is_end: [bool; 2],
}

/// The arcs of `paths`, which share no edgel, and the arcs that join them.
pub fn joined_arcs(estimate: &Estimate, paths: &[Path]) -> Vec<Arc> {
    let mut places = vec![Place::default(); estimate.fits().len()];
    let (mut arcs, mut rank) = (Vec::new(), 0);
    for path in paths {
        arcs.extend(path.arcs());
        for (index, &vertex) in path.vertices.iter().enumerate() {
            rank += 1;
            let is_end = [0, path.vertices.len() - 1].map(|end| index == end && !path.closed);
            places[vertex as usize] = Place { rank, is_end };
        }
        rank += SHORTEST_LOOP;
    }
    let joins = paths
        .par_iter()
        .filter(|path| !path.closed)
        .flat_map_iter(|path| {
            let (first, last) = (path.vertices[0], path.vertices[path.vertices.len() - 1]);
            let before = best_join(estimate, &places, first, false).map(|from| [from, first]);
            let after = best_join(estimate, &places, last, true).map(|to| [last, to]);
            before.into_iter().chain(after)
        });
    arcs.par_extend(joins);
    arcs
}

/// The edgel that best continues a path beyond its last edgel, or before its first.
fn best_join(estimate: &Estimate, places: &[Place], end: u32, is_last: bool) -> Option<u32> {
    let (fits, here) = (estimate.fits(), places[end as usize]);
    let fit = &fits[end as usize];
    let reach = 2.5 + 2.0 * fit.bin;
    let costs = estimate.near(fit.at, reach).filter_map(|other| {
        let there = places[other];
        if there.rank == 0 || there.rank.abs_diff(here.rank) < SHORTEST_LOOP {
            return None;
        }
        let (from, to) = if is_last {
            (fit, &fits[other])
        } else {
            (&fits[other], fit)
        };
        Some((
            join_cost(from, to, there.is_end[usize::from(!is_last)], reach)?,
            other as u32,
        ))
    });
    costs
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, other)| other)
}

fn join_cost(from: &Fit, to: &Fit, ends_meet: bool, reach: f32) -> Option<f32> {
    let ([ahead, aside], behind) = (from.frame(to.at), -to.frame(from.at)[0]);
    let (length, cosine) = ((ahead * ahead + aside * aside).sqrt(), from.alignment(to));
    let cost = length + (1.0 - cosine);
    if length > reach || !from.has_like_contrast(to) {
        None
    } else if ends_meet && ahead + behind > -0.5 {
        Some(cost)
    } else {
        let is_shallow = cosine >= LEAST_COSINE && ahead.min(behind) >= LEAST_COSINE * length;
        is_shallow.then_some(cost + JUNCTION_COST)
    }
}
