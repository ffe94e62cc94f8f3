//! One outline for each object, out of closed curves that may be parallel, merged or spurious.
//!
//! A curve must follow an [`edge`], not a ramp of lighting, and win the [`contest`] for it. It must
//! also stand out from the clutter around it if it is barely meaningful, as the peaks of a texture
//! are, or if it is faint beside the image's strongest curve or the object that it lies in.

mod contest;
mod edge;
mod overlap;
mod rim;

use rayon::prelude::*;

use self::edge::{RimStep, clutter, edge};
use self::rim::Rim;
use crate::curves::Polylines;
use crate::curves::nesting::enclosing;
use crate::image::statistics::{Levels, noise_deviation};
use crate::image::{Grey, Plane, Raster};
use crate::{Cancel, Result};

/// A curve is faint below these shares of the greatest contrast, and of its object's.
const FAINT: f64 = 0.25;
const FAINT_WITHIN: f64 = 0.75;
/// A curve is barely meaningful above this log₁₀ NFA.
const BARELY: f64 = -4.0;
/// The contrast that each kind needs, in times its clutter.
const NEEDED_IF_FAINT: f64 = 14.0;
const NEEDED_IF_BARELY: f64 = 6.0;
/// The clutter of white noise of unit deviation. The detector's own test has dealt with that.
const CLUTTER_OF_NOISE: f64 = 1.2;
/// An image with no more grey levels than this is a drawing, whose every step is meant.
const FEW_STEPS: f64 = 32.0;

struct Candidate {
    curve: usize,
    rim: Rim,
    edge: RimStep,
}

/// Whether each curve is the outline of an object.
pub fn objects(
    curves: Polylines,
    log10_nfa: &[f64],
    raster: &Raster,
    cancel: &Cancel,
) -> Result<Vec<bool>> {
    let mut is_kept = vec![false; curves.len()];
    if raster.height < 2 || raster.width < 2 {
        return Ok(is_kept);
    }
    let ground = Ground::of(raster)?;
    let candidates = (0..curves.len()).into_par_iter().filter_map(|curve| {
        (cancel.check().is_ok() && curves.is_closed(curve)).then_some(())?;
        let rim = Rim::new(curves.curve(curve))?;
        edge(&rim, &ground.plane).map(|edge| Candidate { curve, rim, edge })
    });
    let candidates: Vec<Candidate> = candidates.collect();
    let contrasts = candidates.iter().map(|candidate| candidate.edge.contrast);
    let faint = FAINT * contrasts.fold(0.0, f64::max);
    let is_real = |candidate: &Candidate| {
        let edge = candidate.edge;
        let is_banding = edge.contrast < 2.5 * ground.quantum && edge.is_on_slope;
        let is_barely = log10_nfa
            .get(candidate.curve)
            .is_some_and(|&nfa| nfa > BARELY);
        match (is_banding, edge.contrast <= faint, is_barely) {
            (true, _, _) => false,
            (_, true, _) => ground.sets_off(candidate, NEEDED_IF_FAINT),
            (_, _, true) => ground.sets_off(candidate, NEEDED_IF_BARELY),
            _ => true,
        }
    };
    let mut candidates: Vec<Candidate> = candidates.into_par_iter().filter(is_real).collect();
    candidates.sort_by(|a, b| a.rim.signed_area.abs().total_cmp(&b.rim.signed_area.abs()));

    let mut survives = contest::survivors(&candidates, &ground.plane, cancel)?.into_iter();
    candidates.retain(|_| survives.next() == Some(true));
    // Each candidate's object is itself if it is kept, and otherwise that of its parent.
    let mut object_contrasts = vec![0.0; candidates.len()];
    let parents = parents(curves, &candidates, cancel)?;
    for (own, candidate) in candidates.iter().enumerate().rev() {
        let around = usize::try_from(parents[own]).map_or(0.0, |parent| object_contrasts[parent]);
        let contrast = candidate.edge.contrast;
        let is_object =
            contrast > FAINT_WITHIN * around || ground.sets_off(candidate, NEEDED_IF_FAINT);
        is_kept[candidate.curve] = is_object;
        object_contrasts[own] = if is_object { contrast } else { around };
    }
    Ok(is_kept)
}

fn parents(curves: Polylines, candidates: &[Candidate], cancel: &Cancel) -> Result<Vec<i64>> {
    let (mut points, mut offsets) = (Vec::new(), vec![0]);
    for candidate in candidates {
        points.extend_from_slice(curves.curve(candidate.curve));
        offsets.push(points.len() as i64);
    }
    let closed = vec![true; candidates.len()];
    enclosing(Polylines::new(&points, &offsets, &closed)?, cancel)
}

/// The luminance, and what is too small to matter in it.
struct Ground {
    plane: Plane,
    noise: f64,
    /// A step that rounding alone could make, or 0 if there is none.
    quantum: f64,
}

impl Ground {
    fn of(raster: &Raster) -> Result<Self> {
        let grey = Grey::luminance(raster)?;
        let plane = Plane::new(&grey, Levels::of(&grey).median);
        // Colours are rounded a channel at a time.
        let mut weights = vec![0.0; raster.channels];
        weights[raster.channels / 2] = 1.0;
        let middle = (raster.channels > 1).then(|| Grey::mixed(raster, &weights));
        let middle = middle.transpose()?;
        let channel = middle.as_ref().unwrap_or(&grey);
        let is_rounded = channel.on_grid && channel.range[1] > FEW_STEPS;
        Ok(Self {
            noise: noise_deviation(&plane).into(),
            quantum: f64::from(is_rounded) * channel.unit / grey.unit,
            plane,
        })
    }

    fn sets_off(&self, Candidate { rim, edge, .. }: &Candidate, needed: f64) -> bool {
        let texture = clutter(rim, &self.plane, *edge) - CLUTTER_OF_NOISE * self.noise;
        edge.contrast > needed * (texture.max(0.0) + self.quantum / 2.0)
    }
}
