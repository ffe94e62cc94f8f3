//! Particles: one closed curve for each roughly convex object of the image's main kind.
//!
//! 1. `stain` mixes the planes into one, and `seeds` finds its blobs of every size.
//! 2. `kind`: the strongest blobs vote on the objects' polarity, radius and contrast.
//! 3. `search`: from each seed of that kind, the best closed `path` is a `star`. It becomes a
//!    `candidate` with a `score`, and `choose` takes those that do not overlap.
//! 4. `settle` moves each star to the object's own level, and `part` cuts those that still meet.
//! 5. `evidence` tests each against the noise. Nothing before it depends on ε.
//!
//! Only the stain and the kind come from the image as a whole. The rest reads the pixels near an object.
//! The constants that are not fitted were chosen on the half of each set that `tools/fit_particles.py` fits to.

pub(crate) mod blur;
mod candidate;
mod choose;
mod evidence;
mod field;
mod kind;
mod part;
mod path;
mod score;
mod search;
mod seeds;
mod settle;
mod stain;
mod star;

use self::candidate::Candidate;
use self::kind::{LEAST_RADIUS, main_kind};
pub use self::score::{Fitted, TERMS};
use self::search::Search;
use self::settle::Outline;
use crate::curves::Curves;
use crate::geometry::signed_area;
use crate::image::Image;
use crate::image::noise::Null;
use crate::image::spikes::SpikeHeights;
use crate::{Cancel, Result, ensure};

/// In pixels: a narrower image holds no object, and along a longer one `f32` is too coarse.
const SIDES: [usize; 2] = [4, 1 << 20];
/// In squares of the least radius: what must be left of an outline once it is cut.
const LEAST_AREA: f64 = 3.5;

#[derive(Debug, Clone, Copy)]
pub struct Settings {
    pub eps: f64,
    pub null: Null,
    /// In pixels. It is found in the image if not given, as is the polarity.
    pub diameter: Option<f64>,
    pub is_bright: Option<bool>,
    pub fitted: Fitted,
}

/// The particles whose NFA is below `eps`, and whether the border or no-data cuts each.
pub fn particles(
    image: Image,
    settings: &Settings,
    cancel: &Cancel,
) -> Result<(Curves, Vec<bool>)> {
    let least_radius = settings.diameter.map_or(LEAST_RADIUS, |diameter| {
        LEAST_RADIUS.min(diameter as f32 / 4.0)
    });
    let (mut outlines, mut log10_nfa, mut is_dark) = (Vec::new(), Vec::new(), false);
    if let Some(mut search) = search(image, settings, cancel)? {
        let planes = image.planes(1)?;
        let large = |mut objects: Vec<Candidate>| {
            objects.retain(|object| object.ellipse.radius() > least_radius);
            objects
        };
        let mut objects = large(search.objects()?);
        outlines = search.outlines(&objects, &planes[0]);
        search.peel(&outlines)?;
        let dimmer = large(search.objects()?);
        outlines.extend(search.outlines(&dimmer, &planes[0]));
        objects.extend(dimmer);
        is_dark = search.is_dark();
        drop(search);
        part::part(
            &mut outlines,
            [image.raster.height, image.raster.width],
            cancel,
        )?;
        let spikes: Vec<SpikeHeights> = planes.iter().map(SpikeHeights::of).collect();
        log10_nfa =
            evidence::log10_nfa(&objects, image.despiked()?, &spikes, settings.null, cancel)?;
    }
    let least_area = LEAST_AREA * f64::from(least_radius).powi(2);
    let is_kept = |(outline, nfa): &(Outline, f64)| {
        *nfa < settings.eps.log10() && signed_area(&outline.points) > least_area
    };
    let (mut outlines, log10_nfa): (Vec<Outline>, Vec<f64>) =
        outlines.into_iter().zip(log10_nfa).filter(is_kept).unzip();
    if is_dark {
        outlines
            .iter_mut()
            .for_each(|outline| outline.points.reverse());
    }
    let curves = Curves {
        log10_nfa: Some(log10_nfa),
        parent: Some(vec![-1; outlines.len()]),
        ..curves_of(&outlines)
    };
    Ok((
        curves,
        outlines.iter().map(|outline| outline.is_cut).collect(),
    ))
}

/// Every candidate's outline, as if it were alone, and the terms of its score: what the weights are fitted to.
pub fn examples(
    image: Image,
    settings: &Settings,
    cancel: &Cancel,
) -> Result<(Curves, Vec<[f32; TERMS]>)> {
    let (mut outlines, mut terms) = (Vec::new(), Vec::new());
    if let Some(mut search) = search(image, settings, cancel)? {
        let pixels = &image.planes(1)?[0];
        let mut add = |search: &Search| {
            outlines.extend(search.outlines(&search.candidates, pixels));
            terms.extend(
                search
                    .candidates
                    .iter()
                    .map(|candidate| search.terms(candidate)),
            );
        };
        add(&search);
        search.peel(&search.outlines(&search.objects()?, pixels))?;
        add(&search);
    }
    Ok((curves_of(&outlines), terms))
}

/// None if nothing in the image looks like an object.
fn search<'a>(
    image: Image,
    settings: &'a Settings,
    cancel: &'a Cancel,
) -> Result<Option<Search<'a>>> {
    let Settings { eps, diameter, .. } = *settings;
    ensure!(eps > 0.0, "eps must be positive, not {eps}");
    let (height, width) = (image.raster.height, image.raster.width);
    if let Some(diameter) = diameter {
        ensure!(diameter > 0.0, "diameter must be positive, not {diameter}");
    }
    ensure!(
        height.max(width) <= SIDES[1] && image.planes(1)?[0].values.len() < 1 << 31,
        "the image is too large for particles; crop it"
    );
    if height.min(width) < SIDES[0] {
        return Ok(None);
    }
    let radius = diameter.map(|diameter| diameter as f32 / 2.0);
    let Some((space, kind)) = main_kind(image.despiked()?, radius, settings.is_bright, cancel)?
    else {
        return Ok(None);
    };
    let mut search = Search::new(space, kind, &settings.fitted, cancel)?;
    search.measure_kind(radius.is_some())?;
    Ok(Some(search))
}

fn curves_of(outlines: &[Outline]) -> Curves {
    Curves::of(outlines.iter().map(|outline| (&outline.points[..], true)))
}
