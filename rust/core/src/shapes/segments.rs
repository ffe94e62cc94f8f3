//! Straight segments: the contours' lines, joined across gaps where they lie on one line.

use rayon::prelude::*;

use super::edges::{Edges, LONGEST_STEP, Piece, Placed, REACH};
use super::fit::{Fit, Found};
use super::models::{Line, Model};
use super::surest_first;
use crate::Result;
use crate::geometry::arc::Scatter;
use crate::geometry::stretches::Prices;
use crate::geometry::{Point, difference, dot, moved};
use crate::image::noise::Null;

/// In pixels.
const SHORTEST: f64 = 8.0;
/// An arc that turns by less than this, in radians, may be lines that a lens has bent.
const NEARLY_STRAIGHT: f64 = 0.45;
/// The longest gap that is bridged: in pixels, and as a share of the shorter of the two lines.
const LONGEST_GAP: f64 = 64.0;
const GAP_SHARE: f64 = 0.5;
/// Lines may overlap by this much where they are joined, or leave such a gap however short they are.
const SLACK: f64 = 3.0;
/// How far the ends of two lines may be from the one that joins them, in pixels.
const ASIDE: f64 = 0.8;
/// The standard error of where a segment ends, along itself, in pixels.
const END_ERROR: f64 = 1.0;

/// Pieces that lie on one line, in order along it.
struct Chain {
    pieces: Vec<Piece>,
    scatter: Scatter,
    ends: [Point; 2],
}

impl Chain {
    fn line(&self) -> Line {
        Line::of(&self.scatter).heading(difference(self.ends[1], self.ends[0]))
    }

    fn length(&self) -> f64 {
        crate::geometry::distance(self.ends[0], self.ends[1])
    }

    /// The gap to another chain, if that goes on where this one ends.
    fn gap_to(&self, next: &Self) -> Option<f64> {
        let line = Line::of(&self.scatter.merged(&next.scatter)).heading(difference(self.ends[1], self.ends[0]));
        let gap = line.along(next.ends[0]) - line.along(self.ends[1]);
        let mut ends = [self, next].into_iter().flat_map(|chain| chain.ends);
        let longest = (crate::kn!("GAP_SHARE", GAP_SHARE) * self.length().min(next.length())).clamp(crate::kn!("SLACK", SLACK), LONGEST_GAP);
        ((-SLACK..=longest).contains(&gap) && ends.all(|end| line.locate(end).gap.abs() < crate::kn!("ASIDE", ASIDE))).then_some(gap)
    }
}

pub fn segments(edges: &Edges, eps: f64, null: Null) -> Result<Vec<Found<4>>> {
    let straight = |piece: &Piece| match piece.arc.curvature().abs() * piece.length {
        0.0 => vec![piece.clone()],
        ..NEARLY_STRAIGHT => edges.split(piece.curve, piece.span.clone(), Prices { arc: f64::INFINITY, ..Prices::OF_TOLERANCE }),
        _ => Vec::new(),
    };
    let alone = |piece: Piece| {
        let (scatter, ends) = (edges.scatter(&piece), edges.ends(&piece));
        Chain { ends: ends.map(|end| piece.arc.foot(end)), pieces: vec![piece], scatter }
    };
    let mut chains = joined(edges.pieces.par_iter().flat_map_iter(straight).map(alone).collect(), edges.shape());
    chains.retain(|chain| !chain.pieces.is_empty() && chain.length() >= crate::kn!("SHORTEST", SHORTEST));

    let outlines: Vec<Vec<Point>> = chains.iter().map(|chain| chain.ends.to_vec()).collect();
    let own = |chain: &Chain| chain.pieces.iter().map(|piece| edges.log10_nfa(piece.curve)).fold(f64::MAX, f64::min);
    let log10_nfa = edges.tested(&outlines, chains.iter().map(own).collect(), null)?;
    let passed = chains.par_iter().zip(log10_nfa).filter(|&(_, nfa)| nfa < eps.log10());
    let found = passed.filter_map(|(chain, log10_nfa)| {
        let (line, mut samples) = (chain.line(), Vec::new());
        for piece in &chain.pieces {
            edges.measure(piece.curve, piece.span.clone(), &line, &mut samples);
        }
        let mut fit = Fit::new(line, &samples, REACH)?;
        let found = fit.segment(&samples, LONGEST_STEP, END_ERROR);
        // Blur rounds the ends, so their samples are not used, but they are still part of it.
        fit.is_used.fill(true);
        let Found { parameters, covariance, .. } = fit.segment(&samples, LONGEST_STEP, END_ERROR);
        Some(Found { parameters, covariance, log10_nfa, ..found })
    });
    surest_first(found.collect(), edges.cancel)
}

/// The shortest gaps are closed first. A chain that is joined to an earlier one is left empty.
fn joined(mut chains: Vec<Chain>, shape: [usize; 2]) -> Vec<Chain> {
    let starts: Placed<usize, 16> = Placed::new(shape, chains.iter().enumerate().map(|(k, chain)| (chain.ends[0], k)).collect());
    let directions: Vec<Point> = chains.iter().map(|chain| chain.line().direction()).collect();
    let offers = |(first, chain): (usize, &Chain)| {
        let (direction, half) = (directions[first], 0.5 * (crate::kn!("GAP_SHARE", GAP_SHARE) * chain.length()).clamp(crate::kn!("SLACK", SLACK), LONGEST_GAP));
        let near = starts.near(moved(chain.ends[1], direction, half), direction.map(|part| part.abs() * half + crate::kn!("SLACK", SLACK)));
        let ahead = near.map(|(_, &(_, next))| next).filter(|&next| next != first && dot(direction, directions[next]) > 0.97);
        ahead.filter_map(|next| Some((chain.gap_to(&chains[next])?, first, next))).collect::<Vec<_>>()
    };
    let mut offers: Vec<(f64, usize, usize)> = chains.par_iter().enumerate().flat_map_iter(offers).collect();
    offers.sort_by(|a, b| a.0.total_cmp(&b.0));
    // For a piece that ends a chain, the piece that starts it and holds it; and the other way round.
    let mut head: Vec<Option<usize>> = (0..chains.len()).map(Some).collect();
    let mut tail = head.clone();
    for (_, last, next) in offers {
        let (Some(first), Some(end)) = (head[last], tail[next]) else {
            continue;
        };
        if first == next || chains[first].gap_to(&chains[next]).is_none() {
            continue;
        }
        let (pieces, scatter) = (std::mem::take(&mut chains[next].pieces), chains[next].scatter);
        chains[first].pieces.extend(pieces);
        (chains[first].scatter, chains[first].ends[1]) = (chains[first].scatter.merged(&scatter), chains[next].ends[1]);
        (head[last], tail[next], head[end], tail[first]) = (None, None, Some(first), Some(end));
    }
    chains
}
