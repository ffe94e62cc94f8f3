//! One outline for each object, out of closed curves that may be parallel, merged or spurious.
//!
//! A curve must follow an [`edge`], not a ramp of lighting, and win the [`contest`] for it. It must
//! also stand out from the clutter around it if it is barely meaningful, as the peaks of a texture
//! are, or if it is faint beside the image's strongest curve or the object that it lies in.

mod contest;
mod edge;
mod overlap;
mod rim;

use std::borrow::Cow;

use rayon::prelude::*;

use self::edge::{Candidate, clutter, edge};
use self::rim::Rim;
use crate::curves::nesting::enclosing;
use crate::curves::{Curves, Polylines};
use crate::image::{Image, Plane};
use crate::runtime::simd::vectorised;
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

/// Whether each curve is the outline of an object.
pub fn objects(
    curves: Polylines,
    log10_nfa: &[f64],
    image: Image,
    cancel: &Cancel,
) -> Result<Vec<bool>> {
    let mut is_kept = vec![false; curves.len()];
    if image.raster.height < 2 || image.raster.width < 2 {
        return Ok(is_kept);
    }
    let ground = Ground::of(image)?;
    let candidates = (0..curves.len()).into_par_iter().filter_map(|curve| {
        (cancel.check().is_ok() && curves.is_closed(curve)).then_some(())?;
        let rim = Rim::new(curves.curve(curve))?;
        vectorised!(edge(&rim, &ground.plane)).map(|edge| Candidate { curve, rim, edge })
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
    let left = Curves::of(candidates.iter().map(|c| (curves.curve(c.curve), true)));
    let parents = enclosing(left.polylines(), cancel)?;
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

/// The luminance, and what is too small to matter in it.
struct Ground<'a> {
    plane: Cow<'a, Plane>,
    noise: f64,
    /// A step that rounding alone could make, or 0 if there is none.
    quantum: f64,
}

impl<'a> Ground<'a> {
    fn of(image: Image<'a>) -> Result<Self> {
        let (planes, palette) = (image.planes(1)?, image.palette()?);
        let (mut plane, axes) = (Cow::Borrowed(&planes[0]), &palette.axes);
        if planes.len() > 1 && !palette.is_opponent {
            for (place, mean) in plane.to_mut().values.iter_mut().enumerate() {
                let parts = planes.iter().zip(axes);
                *mean = parts
                    .map(|(p, axis)| p.values[place] * axis.brightness)
                    .sum();
            }
        }
        let variances = axes
            .iter()
            .map(|axis| (axis.deviation * axis.brightness).powi(2));
        let steps = palette.encodings[planes.len() / 2].steps;
        Ok(Self {
            plane,
            noise: variances.sum::<f32>().sqrt().into(),
            quantum: f64::from(steps.is_some_and(|steps| steps > FEW_STEPS)),
        })
    }

    fn sets_off(&self, Candidate { rim, edge, .. }: &Candidate, needed: f64) -> bool {
        let texture = vectorised!(clutter(rim, &self.plane, *edge)) - CLUTTER_OF_NOISE * self.noise;
        edge.contrast > needed * (texture.max(0.0) + self.quantum / 2.0)
    }
}
