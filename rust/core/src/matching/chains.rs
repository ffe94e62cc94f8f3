//! Curves as chains of edgels, about a pixel apart: linked in an image, or read off polylines.

use rayon::prelude::*;

use super::edges::{Edgel, Edges};
use super::motion::{Vector, across};
use crate::curves::Polylines;
use crate::geometry::{arc_lengths, resample};
use crate::runtime::quantile::quantile;

pub type Chain = Vec<Edgel>;

/// The longest link, in pixels of the octave. A diagonal step is √2.
const LONGEST_LINK: f64 = 2.0;
/// The cosine of the greatest turn at a link.
const SHARPEST_TURN: f64 = 0.5;
/// A shorter chain is a speck.
const FEWEST_EDGELS: usize = 6;
/// A chain is kept if its mean strength is this share of that of the image's strong edges. Weaker
/// ones are seldom in both views, and would only dilute the share that is seen.
const LEAST_STRENGTH: f64 = 0.2;
/// The quantile of the edgels' strengths, weighted by themselves, that stands for a strong edge.
const STRONG: f64 = 0.75;
/// A polyline's normal is that of the chord to so many points on each side, which is about the
/// smoothing of an image's gradient.
const CHORD: usize = 2;

/// Links each edgel to the nearest one ahead, unless a nearer one has taken that.
pub fn linked(edges: &Edges) -> Vec<Chain> {
    let (all, reach) = (&edges.all, LONGEST_LINK * edges.bin);
    let ahead = |edgel: &Edgel| {
        let mut best = (reach * reach, None);
        edges
            .around(edgel.at, [reach; 2])
            .for_each(|(number, other)| {
                let (step, normal) = (other.at - edgel.at, other.normal + edgel.normal);
                let is_ahead = step.perp(&normal) > step.dot(&normal).abs();
                let goes_on = other.normal.dot(&edgel.normal) > SHARPEST_TURN;
                if is_ahead & goes_on & (step.norm_squared() < best.0) {
                    best = (step.norm_squared(), Some(number));
                }
            });
        best
    };
    let links: Vec<(f64, Option<usize>)> = all.par_iter().with_min_len(1024).map(ahead).collect();
    let mut before: Vec<Option<usize>> = vec![None; all.len()];
    for (from, &(square, to)) in links.iter().enumerate() {
        if let Some(to) = to.filter(|&to| before[to].is_none_or(|rival| square < links[rival].0)) {
            before[to] = Some(from);
        }
    }
    // Open chains are followed from their starts. Only loops are left after that.
    let starts = (0..all.len()).filter(|&edgel| before[edgel].is_none());
    let (mut chains, mut is_taken) = (Vec::new(), vec![false; all.len()]);
    let mut chain = Chain::new();
    for start in starts.chain(0..all.len()) {
        let mut next = Some(start);
        while let Some(edgel) = next.filter(|&edgel| !is_taken[edgel]) {
            is_taken[edgel] = true;
            chain.push(all[edgel]);
            next = links[edgel].1.filter(|&to| before[to] == Some(edgel));
        }
        if chain.len() >= FEWEST_EDGELS {
            chains.push(chain.clone());
        }
        chain.clear();
    }
    strong(chains)
}

fn strong(mut chains: Vec<Chain>) -> Vec<Chain> {
    let total = |chain: &Chain| {
        chain
            .iter()
            .map(|edgel| f64::from(edgel.strength))
            .sum::<f64>()
    };
    let mean = |chain: &Chain| total(chain) / chain.len() as f64;
    // Each chain has a vote for each share of the whole strength, so many faint ones have few.
    let unit = chains.iter().map(total).sum::<f64>() / 1024.0;
    let (mut votes, mut sum) = (Vec::new(), 0.0);
    for chain in &chains {
        sum += total(chain);
        votes.resize((sum / unit) as usize, mean(chain));
    }
    let least = LEAST_STRENGTH * quantile(&mut votes, STRONG);
    chains.retain(|chain| mean(chain) >= least);
    chains
}

/// The polylines, at even steps of about a pixel.
pub fn along(lines: Polylines) -> Vec<Chain> {
    let chain = |line: usize| {
        let (points, mut places) = (lines.curve(line), Vec::new());
        let parts = arc_lengths(points, &mut places).round() as usize;
        if parts < FEWEST_EDGELS {
            return None;
        }
        let even: Vec<Vector> = resample(points, &mut places, parts)
            .map(Vector::from)
            .collect();
        let is_closed = lines.is_closed(line);
        let edgel = |k: usize| {
            let [before, after] = match is_closed {
                true => [(k + parts - CHORD) % parts, (k + CHORD) % parts],
                false => [k.saturating_sub(CHORD), (k + CHORD).min(parts)],
            };
            let tangent = (even[after] - even[before]).try_normalize(1e-9)?;
            Some(Edgel::new(even[k], across(tangent), f32::INFINITY, 0.0))
        };
        Some(
            (0..parts + usize::from(!is_closed))
                .filter_map(edgel)
                .collect(),
        )
    };
    (0..lines.len()).filter_map(chain).collect()
}
