//! Outlines: the closed level lines that are steeper, all along, than the noise beside them.
//!
//! Each plane is searched at each octave, finest first:
//!
//! 1. `merit`: what a pixel of line earns in each cell, against the noise there.
//! 2. `claims`: an edge that an outline already follows earns nothing more.
//! 3. `seeds` and `trace`: the level line through each steepest pair of pixels, for as long as it earns.
//! 4. `contest`: of the lines on one slope, those that follow it best.
//! 5. `corners`: objects that meet at a corner are parted.
//!
//! A line's evidence is all that it earns, and NFA = tests·exp(−evidence), with a test for each
//! pair of neighbouring pixels in each plane at each octave. Nothing needs the image's
//! tree of lines or a list of levels. Of far pixels, only the usual value along the `frame` is read.

mod claims;
mod contest;
mod corners;
mod frame;
mod line;
mod merit;
mod seeds;
mod trace;

use std::borrow::Cow;

use rayon::prelude::*;

use self::frame::ground;
use self::line::Outline;
use self::merit::Cells;
use self::trace::Tracer;
use crate::curves::Curves;
use crate::curves::nesting::enclosing;
use crate::image::noise::{Null, View};
use crate::image::spikes::SpikeHeights;
use crate::image::{Image, Plane};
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
    let search = Search::new(image, eps, null, cancel)?;
    // Lines are traced one after another, so meanwhile the other threads prepare the coarser octaves.
    let (finest, mut found) = (search.layers(BINS[0])?, Vec::new());
    let (searched, coarser) = rayon::join(
        || search.add_outlines(finest, &mut found),
        || {
            BINS[1..]
                .iter()
                .map(|&bin| search.layers(bin))
                .collect::<Result<Vec<_>>>()
        },
    );
    searched?;
    for layers in coarser? {
        search.add_outlines(layers, &mut found)?;
    }
    search.curves(found, close)
}

/// The whole outlines that the finest octave alone finds against the image's own noise.
pub fn finest_outlines(image: Image, eps: f64, cancel: &Cancel) -> Result<Curves> {
    let (search, mut found) = (Search::new(image, eps, Null::Local, cancel)?, Vec::new());
    search.add_outlines(search.layers(BINS[0])?, &mut found)?;
    Ok(search.curves(found, false)?.0)
}

struct Search<'a> {
    image: Image<'a>,
    /// One for each plane.
    spikes: Vec<SpikeHeights>,
    null: Null,
    ln_tests: f64,
    /// The evidence that a line must exceed.
    least: f32,
    cancel: &'a Cancel,
}

/// One plane at one octave, as lines are traced on it.
struct Layer<'a> {
    plane: Cow<'a, Plane>,
    cells: Cells,
}

impl<'a> Search<'a> {
    fn new(image: Image<'a>, eps: f64, null: Null, cancel: &'a Cancel) -> Result<Self> {
        let planes = image.planes(1)?;
        ensure!(
            planes[0].values.len() < 1 << 31,
            "the image is too large for outlines; crop it"
        );
        let ln_tests = ((2 * BINS.len() * planes.len()) as f64 * image.raster.pixels() as f64).ln();
        let (spikes, despiked) = rayon::join(
            || planes.iter().map(SpikeHeights::of).collect(),
            || image.despiked(),
        );
        Ok(Self {
            image: despiked?,
            spikes,
            null,
            ln_tests,
            least: (ln_tests - eps.ln()).max(0.0) as f32,
            cancel,
        })
    }

    /// Also returns which are cut.
    fn curves(&self, mut found: Vec<Outline>, close: bool) -> Result<(Curves, Vec<bool>)> {
        found.retain(|outline| outline.area > LEAST_AREA && (close || !outline.is_cut));
        found.iter_mut().for_each(Outline::orient);
        let nfa = |outline: &Outline| {
            (self.ln_tests - f64::from(outline.evidence)) / std::f64::consts::LN_10
        };
        let mut curves = Curves {
            log10_nfa: Some(found.iter().map(nfa).collect()),
            level: Some(found.iter().map(|outline| outline.level).collect()),
            ..Curves::of(found.iter().map(|outline| (&outline.points[..], true)))
        };
        curves.parent = Some(enclosing(curves.polylines(), self.cancel)?);
        Ok((curves, found.iter().map(|outline| outline.is_cut).collect()))
    }

    fn layers(&self, bin: usize) -> Result<Vec<Layer<'a>>> {
        let is_exact = self.image.palette()?.is_exact() && bin == 1;
        let layer = |(index, view): (usize, &View<'a>)| {
            let plane = match bin {
                1 => Cow::Borrowed(view.plane),
                _ => Cow::Owned(self.image.planes(bin / 2)?[index].halved_smoothly(view.plane)),
            };
            let cells = Cells::new(
                &plane,
                view,
                &self.spikes[index],
                self.null,
                is_exact,
                self.cancel,
            )?;
            Ok(Layer { plane, cells })
        };
        self.image
            .noise(bin, self.cancel)?
            .par_iter()
            .enumerate()
            .map(layer)
            .collect()
    }

    fn add_outlines(&self, layers: Vec<Layer>, found: &mut Vec<Outline>) -> Result<()> {
        let (cancel, palette) = (self.cancel, self.image.palette()?);
        for (index, Layer { plane, mut cells }) in layers.into_iter().enumerate() {
            claims::claim(&mut cells, &plane, index, found);
            let ground = ground(&plane);
            let tracer = || Tracer::new(&plane, &cells, ground, self.least);
            let mut winners = contest::winners(&plane, seeds::lines(tracer(), cancel)?, cancel)?;
            for inset in corners::INSETS {
                if !winners.is_empty() && corners::part(tracer(), &mut winners, inset, cancel)? {
                    winners = contest::winners(&plane, winners, cancel)?;
                }
            }
            let planes = self.image.planes(plane.bin)?;
            let outline = |line| Outline::of(line, &plane, index, planes, self.image, palette);
            let new: Vec<Outline> = winners.par_iter().with_min_len(16).map(outline).collect();
            claims::drop_fragments(found, &new, &plane, index);
            found.extend(new);
        }
        Ok(())
    }
}
