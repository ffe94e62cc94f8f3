//! Outlines: the closed level lines that are steeper, all along, than the noise beside them.
//!
//! Each plane is searched at each octave, finest first:
//!
//! 1. `merit`: what a pixel of line earns in each cell, against the noise there.
//! 2. `claims`: an edge that an outline already follows earns nothing more.
//! 3. `seeds` and `trace`: the level line through each steepest pair of pixels, for as long as it earns.
//! 4. `contest`: of the lines on one slope, those that follow it best.
//!
//! A line's evidence is all that it earns, and NFA = tests·exp(−evidence), with a test for each
//! pair of neighbouring pixels in each plane at each octave. Nothing needs the image's
//! tree of lines or a list of levels. Of far pixels, only the usual value along the `frame` is read.

mod claims;
mod contest;
mod frame;
mod line;
mod merit;
mod seeds;
mod trace;

use self::frame::ground;
use self::line::Outline;
use self::merit::Cells;
use self::trace::Tracer;
use crate::curves::Curves;
use crate::curves::nesting::enclosing;
use crate::image::Image;
use crate::image::noise::Null;
use crate::image::spikes::SpikeHeights;
use crate::{Cancel, Result, ensure};

const BINS: [usize; 5] = [1, 2, 4, 8, 16];
/// In square pixels. A smaller loop goes round two or three pixels, which spikes can make.
const LEAST_AREA: f64 = 3.0;

/// The outlines whose NFA is below `eps`, and whether the border or no-data cuts each. Those that it
/// cuts are left out unless `close` is set.
pub fn outlines(
    image: Image,
    eps: f64,
    null: Null,
    close: bool,
    cancel: &Cancel,
) -> Result<(Curves, Vec<bool>)> {
    ensure!(eps > 0.0, "eps must be positive, not {eps}");
    let spikes: Vec<SpikeHeights> = image.planes(1)?.iter().map(SpikeHeights::of).collect();
    let ln_tests = ((2 * BINS.len() * spikes.len()) as f64 * image.raster.pixels() as f64).ln();
    let image = image.despiked()?;
    let (palette, least) = (image.palette()?, (ln_tests - eps.ln()).max(0.0) as f32);
    let mut found: Vec<Outline> = Vec::new();
    for bin in BINS {
        for (index, view) in image.noise(bin, cancel)?.iter().enumerate() {
            let smooth = match bin {
                1 => None,
                _ => Some(image.planes(bin / 2)?[index].halved_smoothly(view.plane)),
            };
            let plane = smooth.as_ref().unwrap_or(view.plane);
            ensure!(
                plane.values.len() < 1 << 31,
                "the image is too large for outlines; crop it"
            );
            let mut cells = Cells::new(
                plane,
                view,
                &spikes[index],
                null,
                !palette.is_exact(),
                cancel,
            )?;
            claims::claim(&mut cells, plane, index, &found);
            let ground = ground(plane);
            let tracer = || Tracer::new(plane, &cells, ground, least);
            let mut winners = contest::winners(plane, seeds::lines(tracer(), cancel)?, cancel)?;
            for inset in seeds::FURTHER_INSETS {
                if seeds::part_at_corners(tracer(), &mut winners, inset, cancel)? {
                    winners = contest::winners(plane, winners, cancel)?;
                }
            }
            let planes = image.planes(bin)?;
            let new: Vec<Outline> = winners
                .iter()
                .map(|line| Outline::of(line, plane, index, planes, image, palette))
                .collect();
            claims::drop_fragments(&mut found, &new, plane, index);
            found.extend(new);
        }
    }
    found.retain(|outline| outline.area > LEAST_AREA && (close || !outline.is_cut));
    found.iter_mut().for_each(Outline::orient);
    let nfa =
        |outline: &Outline| (ln_tests - f64::from(outline.evidence)) / std::f64::consts::LN_10;
    let mut curves = Curves {
        log10_nfa: Some(found.iter().map(nfa).collect()),
        level: Some(found.iter().map(|outline| outline.level).collect()),
        ..Curves::of(found.iter().map(|outline| (&outline.points[..], true)))
    };
    curves.parent = Some(enclosing(curves.polylines(), cancel)?);
    Ok((curves, found.iter().map(|outline| outline.is_cut).collect()))
}
