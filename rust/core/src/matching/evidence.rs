//! The a-contrario test of a map.
//!
//! Under the null, the target's edges have nothing to do with the source. A point of the source then
//! lands within δ of an edge that agrees with it with a chance p = 2δρ, where ρ is the density of such
//! edges. If a share f of a piece does so, f/p has a mean of 1 however its points depend on each
//! other, and e = f²/p has no more. Pieces are taken for independent, so for any λ the product
//!
//! E = ∏ (1 − λ + λ e)
//!
//! has a mean of at most 1, and exceeds t with a chance of at most 1/t. The number of false alarms is
//! N/E, where N counts the maps that differ by 2δ, and the choices of δ, λ, octave and least grade.
//!
//! The pieces of real scenes are not quite independent: unrelated things share corners, parallels and
//! arcs. Such a likeness covers a part of the source, so E is also divided by a price on what is unseen.

use std::f64::consts::{LN_10, TAU};

use rayon::prelude::*;

use super::edges::{Edgel, Edges, GRADES, Polarity};
use super::fit::Constraint;
use super::model::Model;
use super::motion::{Map, Motion, Vector};
use crate::runtime::quantile::quantile;

/// The values of δ, in pixels of the octave.
const TOLERANCES: [f64; 5] = [0.0625, 0.125, 0.25, 0.5, 1.0];
/// The values of λ: about the share of the pieces that is expected to be seen.
const STAKES: [f64; 3] = [0.9, 0.5, 0.1];
/// How far a point's edgel may be, in pixels of the octave: δ across the edge, and half a step along it.
pub const REACH: f64 = 1.25;
/// The least ρ. In a bare image an edge is rare, but one that has come this far may well go on.
const LEAST_DENSITY: f64 = 0.006;
/// The price of seeing a share s of the source is this many nats, times (1 − s)⁴: 5 at 60%, and 48 at 30%.
/// `benchmarks/matching.py` measures the margin that it leaves on either side.
const PRICE_OF_UNSEEN: f64 = 200.0;
/// The share of the pairs that may be given up for a higher grade.
const FAINTEST: f64 = 0.05;
/// A map is promising if E falls short of the price of what is in view by fewer nats than this.
const PROMISE: f64 = 5.0;
/// An allowance for the octaves that a map is tested at.
const OCTAVES: f64 = 4.0;
/// A map may shrink one direction this many times more than another. Beyond, it folds curves together.
const STEEPEST_TILT: f64 = 8.0;
/// A piece that is mapped to fewer pixels of the octave counts for no more than its share of them.
const SHORTEST_PIECE: f64 = 4.0;
/// The density beside a piece is read at one edgel in so many.
const DENSITY_STEP: usize = 8;

/// What the source's curves are compared with.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub edges: &'a Edges<'a>,
    pub polarity: Polarity,
    /// The edgels that a surer match has explained. Empty if there are none.
    pub claimed: &'a [bool],
}

/// What becomes of an edgel of the source.
#[derive(Clone, Copy)]
pub enum Landing {
    OutOfView,
    Alone,
    /// With an edgel of this grade.
    Paired(Constraint, usize),
}

impl Landing {
    pub fn constraint(&self) -> Option<Constraint> {
        match *self {
            Self::Paired(constraint, _) => Some(constraint),
            _ => None,
        }
    }

    pub fn is_within(&self, distance: f64) -> bool {
        matches!(self, Self::Paired(constraint, _) if constraint.gap.abs() <= distance)
    }
}

pub fn count_within(landings: &[Landing], distance: f64) -> usize {
    landings
        .iter()
        .filter(|landing| landing.is_within(distance))
        .count()
}

fn count_in_view(landings: &[Landing]) -> usize {
    landings
        .iter()
        .filter(|landing| !matches!(landing, Landing::OutOfView))
        .count()
}

impl Target<'_> {
    /// Pairs each edgel with the nearest that agrees, within so many pixels of the octave.
    pub fn landings(&self, edgels: &[Edgel], map: Map, reach: f64) -> Vec<Landing> {
        /// The fewest edgels worth handing to a thread.
        const TASK: usize = 2048;
        let land = |edgel: &Edgel| {
            let local = map.near(edgel.at).filter(|local| {
                self.edges.sees(local.at)
                    && local.distortion() < STEEPEST_TILT + STEEPEST_TILT.recip()
            });
            let Some(local) = local else {
                return Landing::OutOfView;
            };
            let normal = local.turned(edgel.normal).0;
            let nearest = self.edges.nearest(local.at, normal, reach, self.polarity);
            let Some(found) = nearest.filter(|&found| self.claimed.get(found) != Some(&true))
            else {
                return Landing::Alone;
            };
            // The chord between two points of an arc is square to the mean of their normals.
            let other = &self.edges.all[found];
            let mean = (normal + other.normal * other.normal.dot(&normal).signum()).normalize();
            let weight = edgel.precision_with(other);
            Landing::Paired(
                Constraint::new(edgel.at, &local, other.at, mean, weight),
                other.grade(),
            )
        };
        match edgels.len() > TASK {
            true => edgels.par_iter().with_min_len(TASK / 2).map(land).collect(),
            false => edgels.iter().map(land).collect(),
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Verdict {
    pub log10_nfa: f64,
    /// Whether a closer fit or a finer octave may make it meaningful.
    pub is_promising: bool,
    /// The share of the source's edgels within a pixel of the octave from an edge.
    pub seen: f64,
}

/// `landings` are those of the model's edgels, within [`REACH`].
pub fn verdict(
    model: &Model,
    target: Target,
    map: Map,
    motion: Motion,
    landings: &[Landing],
) -> Verdict {
    let bin = target.edges.bin;
    let (count, in_view) = (landings.len().max(1), count_in_view(landings).max(1));
    let seen = count_within(landings, bin) as f64 / count as f64;
    let (grade, landings) = &graded(landings);
    let terms = model.pieces.par_iter().with_min_len(256).map(|piece| {
        terms(
            &model.edgels[piece.clone()],
            &landings[piece.clone()],
            model.bin,
            target,
            map,
            *grade,
        )
    });
    let terms: Vec<_> = terms.collect();
    let scale = map
        .near(model.spread.centre)
        .map_or(1.0, |local| local.scale());
    let (extent, mut least) = (target.edges.extent(), f64::INFINITY);
    let mut is_promising = false;
    let rim = TAU * (model.spread.radius * scale).clamp(bin, extent.norm().max(bin));
    for (t, tolerance) in TOLERANCES.into_iter().enumerate() {
        let width = 2.0 * tolerance * bin;
        let choices = (TOLERANCES.len() * STAKES.len() * GRADES) as f64 * OCTAVES;
        let ln_tests = (choices * (extent.product() / (width * width)).max(1.0)).ln()
            + (motion.freedoms() - 2) as f64 * (rim / width).ln();
        let near = count_within(landings, tolerance * bin) as f64;
        let price = |of: usize| price(near / of as f64, !target.claimed.is_empty());
        for s in 0..STAKES.len() {
            let ln_evidence: f64 = terms.iter().map(|term| term[t][s]).sum();
            is_promising |= ln_evidence + PROMISE > price(in_view);
            least = least.min(ln_tests + price(count) - ln_evidence);
        }
    }
    Verdict {
        log10_nfa: least / LN_10,
        is_promising,
        seen,
    }
}

/// Of seeing only this share. Instances hide each other, so once one has been found, half as much
/// again as is seen may be hidden for free. An image without the shape gets this far with a chance of ε.
fn price(share: f64, has_instance: bool) -> f64 {
    let excused = if has_instance { share / 2.0 } else { 0.0 };
    PRICE_OF_UNSEEN * (1.0 - share / (1.0 - excused)).max(0.0).powi(4)
}

/// The highest grade that nearly all the pairs have, and the landings without those below it. Strong
/// edges are rarer than faint ones, so a clear shape stands out from the texture around it.
fn graded(landings: &[Landing]) -> (usize, Vec<Landing>) {
    let grade_of = |landing: &Landing| match *landing {
        Landing::Paired(_, grade) => Some(grade),
        _ => None,
    };
    let mut grades: Vec<f64> = landings
        .iter()
        .filter_map(grade_of)
        .map(|grade| grade as f64)
        .collect();
    let least = quantile(&mut grades, FAINTEST) as usize;
    let kept = |landing: &Landing| match grade_of(landing) {
        Some(grade) if grade < least => Landing::Alone,
        _ => *landing,
    };
    (least, landings.iter().map(kept).collect())
}

/// A piece's ln(1 − λ + λ e), for each δ and λ.
fn terms(
    edgels: &[Edgel],
    landings: &[Landing],
    spacing: f64,
    target: Target,
    map: Map,
    grade: usize,
) -> [[f64; STAKES.len()]; TOLERANCES.len()] {
    let (edges, count) = (target.edges, edgels.len() as f64);
    let in_view = count_in_view(landings);
    let reads = edgels.len().div_ceil(DENSITY_STEP);
    let is_paired = landings.iter().any(|landing| landing.is_within(edges.bin));
    let (mut density, mut length) = (0.0, 0.0);
    for read in 0..if is_paired { reads } else { 0 } {
        let edgel = &edgels[(2 * read + 1) * edgels.len() / (2 * reads)];
        let Some(local) = map.near(edgel.at) else {
            return Default::default();
        };
        let (normal, stretch) = local.turned(edgel.normal);
        let everywhere = edges
            .density(normal, target.polarity, grade)
            .max(LEAST_DENSITY);
        let beside = edges.density_beside(local.at, normal, target.polarity, grade);
        density += (everywhere + beside) / reads as f64;
        length += stretch * spacing * count / reads as f64;
    }
    // A power of at most 1 keeps the mean of a factor at most 1.
    let power = in_view as f64 / count
        * if is_paired {
            (length / edges.bin / SHORTEST_PIECE).min(1.0)
        } else {
            1.0
        };
    TOLERANCES.map(|tolerance| {
        let near = count_within(landings, tolerance * edges.bin);
        let e = if near == 0 {
            0.0
        } else {
            (near as f64 / in_view as f64).powi(2) / (2.0 * tolerance * density)
        };
        STAKES.map(|stake| power * (1.0 - stake + stake * e).ln())
    })
}

/// Marks the edgels that lie along a model's curves under a map.
pub fn claim(model: &Model, edges: &Edges, map: Map, claimed: &mut Vec<bool>) {
    claimed.resize(edges.all.len(), false);
    for edgel in &model.edgels {
        let Some(local) = map.near(edgel.at) else {
            continue;
        };
        let (normal, stretch) = local.turned(edgel.normal);
        let [along, across] = [(stretch * model.bin).max(edges.bin), REACH * edges.bin];
        for (number, other) in edges.agreeing(local.at, normal, along + across, Polarity::Either) {
            let away: Vector = other.at - local.at;
            claimed[number] |=
                away.dot(&normal).abs() <= across && away.perp(&normal).abs() <= along;
        }
    }
}
