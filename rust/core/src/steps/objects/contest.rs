//! Which of the curves along one edge outline it.
//!
//! From the smallest up, each curve meets the smaller ones that run along it. Either it or they
//! outline that edge, whichever gathers more of ∮ (step − τ), with τ half the larger curve's mean
//! step. So two objects that touch are parted if the neck between them is deeper than about half their
//! contrast.

use rayon::prelude::*;

use super::edge::{Candidate, half_width};
use super::overlap::overlaps;
use super::rim::flux;
use crate::image::Plane;
use crate::runtime::simd::vectorised;
use crate::{Cancel, Result};

/// The share of a curve that must run along a larger one to contest it, and to lose to it.
const CONTESTS: f64 = 1.0 / 3.0;
const DUPLICATES: f64 = 0.5;
/// The share of a curve's flux that smaller ones must lend it, and gather, to beat it. What it
/// gathers itself is a half; the margin keeps an object from losing to its own relief.
const BORROWS: f64 = 0.7;
const HOLDS: f64 = 0.55;
/// Flux is divided by this power of the distance between points: in doubt, the finer curve wins.
const COARSENESS: f64 = 0.125;

/// Whether each candidate survives. They come from the smallest to the largest.
pub fn survivors(candidates: &[Candidate], plane: &Plane, cancel: &Cancel) -> Result<Vec<bool>> {
    let length = |candidate: usize| candidates[candidate].rim.length;
    let mut rivals = overlaps(candidates, [plane.height, plane.width], cancel)?;
    for rivals in &mut rivals {
        rivals.retain_mut(|(other, shared)| {
            *shared = (*shared / length(*other)).min(1.0);
            *shared >= CONTESTS
        });
    }
    let fluxes = fluxes(candidates, &rivals, plane);

    let mut survives = vec![true; candidates.len()];
    for (own, mut rivals) in rivals.into_iter().enumerate() {
        rivals.retain(|&(rival, _)| survives[rival]);
        let octaves = rivals.iter().map(|rival| candidates[rival.0].edge.octave);
        let sharpest = octaves.fold(candidates[own].edge.octave, usize::min);
        let flux = |candidate: usize| fluxes[candidate].get(sharpest).copied().unwrap_or(0.0);
        let threshold = flux(own) / length(own) / 2.0;
        let (mut borrowed, mut gathered) = (0.0, 0.0);
        for &(rival, share) in &rivals {
            borrowed += share * flux(rival);
            gathered += flux(rival) - threshold * length(rival);
        }
        // A curve with an edge mostly of its own stands, however bright a speck that it passes.
        let is_beaten = borrowed > BORROWS * flux(own) && gathered > HOLDS * flux(own);
        if is_beaten && !rivals.is_empty() {
            survives[own] = false;
        } else {
            let duplicates = rivals.iter().filter(|rival| rival.1 >= DUPLICATES);
            duplicates.for_each(|rival| survives[rival.0] = false);
        }
    }
    Ok(survives)
}

/// A contest is decided at the sharpest edge in it, so a curve needs the octaves up to its own.
fn fluxes(candidates: &[Candidate], rivals: &[Vec<(usize, f64)>], plane: &Plane) -> Vec<Vec<f64>> {
    let mut is_contested: Vec<bool> = rivals.iter().map(|rivals| !rivals.is_empty()).collect();
    for &(rival, _) in rivals.iter().flatten() {
        is_contested[rival] = true;
    }
    let by_octave = |(Candidate { rim, edge, .. }, is_contested): (&Candidate, bool)| {
        let handicap = rim.resolution.powf(COARSENESS);
        let octaves = (0..=edge.octave).filter(|_| is_contested);
        let fluxes = octaves
            .map(|octave| vectorised!(flux(rim, plane, half_width(octave) / 2.0)) / handicap);
        fluxes.collect()
    };
    candidates
        .par_iter()
        .zip(is_contested)
        .map(by_octave)
        .collect()
}
