//! Straight segments: the contours' lines, joined across gaps where they lie on one line.

use rayon::prelude::*;

use super::edges::{Edges, LONGEST_STEP, Piece, Placed, REACH};
use super::fit::{Fit, Found};
use super::models::{Line, Model};
use super::surest_first;
use crate::Result;
use crate::geometry::arc::Scatter;
use crate::geometry::stretches::Prices;
use crate::geometry::{Point, difference, distance, dot, moved};
use crate::image::noise::Null;
use crate::steps::EdgeSample;

/// In pixels.
const SHORTEST: f64 = 8.0;
/// An arc that turns by less than these, in radians, is taken for lines: any number that a lens has bent,
/// or two that meet.
const NEARLY_STRAIGHT: [f64; 2] = [0.45, 1.8];
/// Blur rounds off about this much of each end, in pixels.
const ROUNDED: f64 = 1.0;
/// The longest gap that is bridged, in pixels; and as a share of the shorter line, within one segment
/// and within a row of segments.
const LONGEST_GAP: f64 = 64.0;
const IN_SEGMENT: f64 = 0.35;
const IN_ROW: f64 = 3.0;
/// Lines may overlap by this much where they are joined, or leave such a gap however short they are.
const SLACK: f64 = 3.0;
/// How far the ends of two lines may be from the one that joins them, in pixels.
const ASIDE: f64 = 0.8;
/// In decades: what a segment pays to rest on its row, since one false row holds several.
const ROW_PRICE: f64 = 0.5;
/// The most that it gains by that, lest noise pass for being in line with a real edge.
const MOST_HELP: f64 = 3.0;
/// The standard error of where a segment ends, along itself, in pixels.
const END_ERROR: f64 = 1.0;

/// Pieces, or shorter chains, that lie on one line.
struct Chain {
    /// Their indices, in order along it.
    members: Vec<usize>,
    scatter: Scatter,
    ends: [Point; 2],
}

impl Chain {
    fn line(&self) -> Line {
        Line::of(&self.scatter).heading(difference(self.ends[1], self.ends[0]))
    }

    fn length(&self) -> f64 {
        distance(self.ends[0], self.ends[1])
    }

    /// The gap to another chain, if that goes on where this one ends.
    fn gap_to(&self, next: &Self, share: f64) -> Option<f64> {
        let line = Line::of(&self.scatter.merged(&next.scatter))
            .heading(difference(self.ends[1], self.ends[0]));
        let gap = line.along(next.ends[0]) - line.along(self.ends[1]);
        let mut ends = [self, next].into_iter().flat_map(|chain| chain.ends);
        let longest = (share * self.length().min(next.length())).clamp(SLACK, LONGEST_GAP);
        ((-SLACK..=longest).contains(&gap) && ends.all(|end| line.locate(end).gap.abs() < ASIDE))
            .then_some(gap)
    }
}

pub fn segments(edges: &Edges, eps: f64, null: Null) -> Result<Vec<Found<4>>> {
    let straight = |piece: &Piece| {
        if piece.arc.is_line() {
            return vec![piece.clone()];
        }
        let lines = edges.split(
            piece.curve,
            piece.span.clone(),
            Prices {
                has_arcs: false,
                ..Prices::OF_TOLERANCE
            },
        );
        let is_round = piece.arc.curvature().abs() * piece.length
            > NEARLY_STRAIGHT[usize::from(lines.len() <= 2)];
        if is_round { Vec::new() } else { lines }
    };
    let pieces: Vec<Piece> = edges.pieces.par_iter().flat_map_iter(straight).collect();
    let of_piece = |(k, piece): (usize, &Piece)| Chain {
        members: vec![k],
        scatter: edges.scatter(piece),
        ends: edges.ends(piece).map(|end| piece.arc.foot(end)),
    };
    let mut chains = joined(
        pieces.par_iter().enumerate().map(of_piece).collect(),
        IN_SEGMENT,
        edges.shape(),
    );
    chains.retain(|chain| chain.length() >= SHORTEST);
    // A short segment in clutter may be sure by the others that it is in a row with.
    let of_chain = |(k, chain): (usize, &Chain)| Chain {
        members: vec![k],
        ..*chain
    };
    let mut rows = joined(
        chains.iter().enumerate().map(of_chain).collect(),
        IN_ROW,
        edges.shape(),
    );
    rows.retain(|row| row.members.len() > 1);

    let surest = |chain: &Chain, of: &dyn Fn(usize) -> f64| {
        chain
            .members
            .iter()
            .copied()
            .map(of)
            .fold(f64::MAX, f64::min)
    };
    let own: Vec<f64> = chains
        .iter()
        .map(|chain| surest(chain, &|k| edges.log10_nfa(pieces[k].curve)))
        .collect();
    let all = own
        .iter()
        .copied()
        .chain(rows.iter().map(|row| surest(row, &|k| own[k])));
    let outlines: Vec<Vec<Point>> = chains
        .iter()
        .chain(&rows)
        .map(|chain| chain.ends.to_vec())
        .collect();
    let mut log10_nfa = edges.tested(&outlines, all.collect(), null)?;
    for (row, of_row) in rows.iter().zip(log10_nfa.split_off(chains.len())) {
        for &k in &row.members {
            let helped = (of_row + ROW_PRICE).max(log10_nfa[k] - MOST_HELP);
            log10_nfa[k] = log10_nfa[k].min(helped.max(own[k]));
        }
    }
    let passed = chains
        .par_iter()
        .zip(log10_nfa)
        .filter(|&(_, nfa)| nfa < eps.log10());
    let found = passed.filter_map(|(chain, log10_nfa)| {
        let (line, mut samples) = (chain.line(), Vec::new());
        for piece in chain.members.iter().map(|&k| &pieces[k]) {
            edges.measure(piece.curve, piece.span.clone(), &line, &mut samples);
        }
        let mut fit = Fit::new(line, &samples, REACH)?;
        let found = fit.segment(&samples, LONGEST_STEP, END_ERROR);
        fit.is_used.fill(true);
        let ends = [(0, -ROUNDED), (1, ROUNDED)].map(|(end, by)| {
            EdgeSample::unmeasured(edges.within(moved(chain.ends[end], line.direction(), by)))
        });
        let Found {
            parameters,
            covariance,
            ..
        } = fit.segment(&ends, LONGEST_STEP, END_ERROR);
        Some(Found {
            parameters,
            covariance,
            log10_nfa,
            ..found
        })
    });
    surest_first(found.collect(), edges.cancel)
}

/// The shortest gaps are closed first.
fn joined(mut chains: Vec<Chain>, share: f64, shape: [usize; 2]) -> Vec<Chain> {
    let starts: Placed<usize, 16> = Placed::new(
        shape,
        chains
            .iter()
            .enumerate()
            .map(|(k, chain)| (chain.ends[0], k))
            .collect(),
    );
    let directions: Vec<Point> = chains
        .iter()
        .map(|chain| chain.line().direction())
        .collect();
    let offers = |(first, chain): (usize, &Chain)| {
        let (direction, half) = (
            directions[first],
            0.5 * (share * chain.length()).clamp(SLACK, LONGEST_GAP),
        );
        let near = starts.near(
            moved(chain.ends[1], direction, half),
            direction.map(|part| part.abs() * half + SLACK),
        );
        let ahead = near
            .map(|(_, &(_, next))| next)
            .filter(|&next| next != first && dot(direction, directions[next]) > 0.97);
        ahead
            .filter_map(|next| Some((chain.gap_to(&chains[next], share)?, first, next)))
            .collect::<Vec<_>>()
    };
    let mut offers: Vec<(f64, usize, usize)> = chains
        .par_iter()
        .enumerate()
        .flat_map_iter(offers)
        .collect();
    offers.sort_by(|a, b| a.0.total_cmp(&b.0));
    // For a piece that ends a chain, the piece that starts it and holds it; and the other way round.
    let mut head: Vec<Option<usize>> = (0..chains.len()).map(Some).collect();
    let mut tail = head.clone();
    for (_, last, next) in offers {
        let (Some(first), Some(end)) = (head[last], tail[next]) else {
            continue;
        };
        if first == next || chains[first].gap_to(&chains[next], share).is_none() {
            continue;
        }
        let (members, scatter) = (
            std::mem::take(&mut chains[next].members),
            chains[next].scatter,
        );
        chains[first].members.extend(members);
        (chains[first].scatter, chains[first].ends[1]) =
            (chains[first].scatter.merged(&scatter), chains[next].ends[1]);
        (head[last], tail[next], head[end], tail[first]) = (None, None, Some(first), Some(end));
    }
    chains.retain(|chain| !chain.members.is_empty());
    chains
}
