//! One outline for each object, out of closed curves that may be parallel, merged or spurious.
//!
//! A curve must follow an edge, not a ramp of lighting; and if it is faint beside the image's
//! strongest, it must stand out from its surroundings. Then, from the smallest up, each curve meets
//! the smaller ones that run along it. Either it or they outline that edge, whichever gathers more
//! of ∮ (step − τ), with τ half the larger curve's mean step. So two objects that touch are parted
//! if the neck between them is deeper than half their contrast.

mod overlap;
mod rim;

use rayon::prelude::*;

use self::rim::{Edge, Rim, half_width};
use crate::curves::Polylines;
use crate::image::{Grey, Raster};
use crate::{Cancel, Result};

/// A curve is faint below this share of the greatest contrast.
const FAINT: f64 = 1.0 / 6.0;
/// A faint curve is texture unless its contrast is so many times its clutter.
const STANDS_OUT: f64 = 16.0;
/// An image with no more grey levels than this is a drawing, whose every step is meant.
const FEW_STEPS: f64 = 32.0;
/// The share of a curve that must run along a larger one to contest it, and to lose to it.
const CONTESTS: f64 = 1.0 / 3.0;
const DUPLICATES: f64 = 0.5;
/// Flux is divided by this power of the distance between points: in doubt, the finer curve wins.
const COARSENESS: f64 = 0.125;

struct Candidate {
    curve: usize,
    rim: Rim,
    edge: Edge,
}

/// Whether each curve is the outline of an object.
pub fn objects(curves: Polylines, raster: &Raster, cancel: &Cancel) -> Result<Vec<bool>> {
    let mut is_kept = vec![false; curves.len()];
    if raster.height < 2 || raster.width < 2 {
        return Ok(is_kept);
    }
    let grey = Grey::luminance(raster)?;
    let closed = (0..curves.len())
        .into_par_iter()
        .filter(|&curve| curves.is_closed(curve));
    let candidates = closed.filter_map(|curve| {
        cancel.check().ok()?;
        let rim = Rim::new(curves.curve(curve))?;
        rim.edge(&grey).map(|edge| Candidate { curve, rim, edge })
    });
    let mut candidates: Vec<Candidate> = candidates.collect();

    let quantum = quantum(raster, &grey)?;
    let strongest = candidates
        .iter()
        .map(|c| c.edge.contrast)
        .fold(0.0, f64::max);
    candidates.retain(|Candidate { edge, .. }| {
        let is_banding = edge.contrast < 2.5 * quantum && edge.is_on_slope;
        let stands_out = edge.contrast > STANDS_OUT * (edge.clutter + quantum / 2.0);
        !is_banding && (stands_out || edge.contrast > FAINT * strongest)
    });
    candidates.sort_by(|a, b| a.rim.signed_area.abs().total_cmp(&b.rim.signed_area.abs()));

    let overlaps = overlap::overlaps(&candidates, [grey.height, grey.width], cancel)?;
    for (candidate, survives) in candidates
        .iter()
        .zip(survivors(&candidates, &overlaps, &grey))
    {
        is_kept[candidate.curve] = survives;
    }
    cancel.check().map(|()| is_kept)
}

/// The stored value of a step that rounding alone could make, or 0 if there is none.
fn quantum(raster: &Raster, grey: &Grey) -> Result<f64> {
    let mut weights = vec![0.0; raster.channels];
    weights[raster.channels / 2] = 1.0;
    let mixed = (raster.channels > 1)
        .then(|| Grey::mixed(raster, &weights))
        .transpose()?;
    let channel = mixed.as_ref().unwrap_or(grey);
    let is_rounded = channel.on_grid && channel.range[1] > FEW_STEPS;
    Ok(if is_rounded {
        channel.unit / grey.unit
    } else {
        0.0
    })
}

fn survivors(candidates: &[Candidate], overlaps: &[Vec<(usize, f64)>], grey: &Grey) -> Vec<bool> {
    // A contest is decided at the sharpest edge in it, so a curve needs the octaves up to its own.
    let mut is_contested = vec![false; candidates.len()];
    for (own, earlier) in overlaps.iter().enumerate() {
        earlier
            .iter()
            .for_each(|&(other, _)| (is_contested[own], is_contested[other]) = (true, true));
    }
    let fluxes = candidates.par_iter().zip(is_contested).map(
        |(Candidate { rim, edge, .. }, is_contested)| {
            let octaves = (0..=edge.octave).filter(|_| is_contested);
            let handicap = rim.resolution.powf(COARSENESS);
            octaves
                .map(|octave| rim.flux(grey, half_width(octave) / 2.0) / handicap)
                .collect()
        },
    );
    let fluxes: Vec<Vec<f64>> = fluxes.collect();

    let length = |candidate: usize| candidates[candidate].rim.length();
    let mut survives = vec![true; candidates.len()];
    for (own, earlier) in overlaps.iter().enumerate() {
        let rivals: Vec<(usize, f64)> = (earlier.iter())
            .map(|&(other, shared)| (other, (shared / length(other)).min(1.0)))
            .filter(|&(other, share)| survives[other] && share >= CONTESTS)
            .collect();
        let Some(sharpest) = rivals
            .iter()
            .map(|rival| candidates[rival.0].edge.octave)
            .min()
        else {
            continue;
        };
        let flux = |candidate: usize| fluxes[candidate][sharpest.min(candidates[own].edge.octave)];
        let toll = flux(own) / length(own) / 2.0;
        let borrowed: f64 = rivals
            .iter()
            .map(|&(rival, share)| share * flux(rival))
            .sum();
        let gathered: f64 = rivals
            .iter()
            .map(|&(rival, _)| flux(rival) - toll * length(rival))
            .sum();
        // A curve with an edge mostly of its own stands, however bright a speck that it passes.
        if borrowed.min(gathered) > flux(own) / 2.0 {
            survives[own] = false;
        } else {
            let duplicates = rivals.iter().filter(|rival| rival.1 >= DUPLICATES);
            duplicates.for_each(|rival| survives[rival.0] = false);
        }
    }
    survives
}
