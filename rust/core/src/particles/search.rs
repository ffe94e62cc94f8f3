//! The search for the objects of one kind, in one smoothed plane.
//!
//! A dim object beside a bright one has no seed of its own, and its edge there runs the wrong way. So
//! the objects that were found are *peeled* off, as if they were no-data, and the search is run again.

use std::borrow::Cow;

use rayon::prelude::*;

use super::blur::smoothed;
use super::candidate::{Candidate, candidates};
use super::choose::{Bid, choose};
use super::field::Field;
use super::kind::Poll;
use super::path::{TASK, stars};
use super::score::{Fitted, Kind, TERMS, chance, terms};
use super::seeds::{ScaleSpace, Size};
use super::settle::{Outline, settled};
use super::star::Ellipse;
use crate::geometry::fill::{Span, spans};
use crate::geometry::{Point, between, distance};
use crate::image::Plane;
use crate::runtime::simd::*;
use crate::{Cancel, Result};

/// The image is halved until the kind's radius is at most so many pixels.
const GREATEST_RADIUS: f32 = 16.0;
/// The deviation of the smoothing: in radii of the kind, and at least in pixels of the plane.
const SMOOTHING: [f32; 2] = [0.07, 0.7];
/// The sizes of the seeds that are followed, in radii of the kind; and their least response, in its contrast.
const SEED_SIZES: [f32; 2] = [0.3, 1.6];
const FAINTEST_SEED: f32 = 0.015;
/// The price of bending a path.
const STIFFNESS: f32 = 0.35;
/// How much the first guess at the kind counts, while the kind is measured again.
const TRUST: f32 = 0.75;
/// In pixels of the plane: how much of its surroundings is peeled off with an object.
const PEEL: f64 = 1.5;

pub struct Search<'a> {
    pub candidates: Vec<Candidate>,
    kind: Kind,
    plane: Plane,
    fitted: &'a Fitted,
    is_peeled: bool,
    cancel: &'a Cancel,
}

impl<'a> Search<'a> {
    pub fn new(
        space: ScaleSpace,
        kind: Kind,
        fitted: &'a Fitted,
        cancel: &'a Cancel,
    ) -> Result<Self> {
        let octave = space.octave_for(kind.radius, GREATEST_RADIUS);
        let ScaleSpace { octaves, sizes } = space;
        let sigma = (SMOOTHING[0] * kind.radius / octaves[octave].bin as f32)
            .min(SMOOTHING[0] * GREATEST_RADIUS);
        let plane = smoothed(&octaves[octave], sigma.max(SMOOTHING[1]));
        drop(octaves);
        let mut search = Self {
            candidates: Vec::new(),
            kind,
            plane,
            fitted,
            is_peeled: false,
            cancel,
        };
        search.follow(sizes)?;
        Ok(search)
    }

    /// The first guess came from the strongest blobs alone. This one comes from all the objects.
    pub fn measure_kind(&mut self, is_radius_given: bool) -> Result<()> {
        let voter = |(object, bid): (&Candidate, Bid)| {
            let weight = object.contrast.sqrt() * object.ellipse.radius().powf(1.5);
            (*object, chance(bid.score) * weight * object.traits.seen)
        };
        let voters = self.winners(TRUST)?.into_iter().map(voter).collect();
        if let Some(kind) = Poll::new(self.kind.sign, voters).kind() {
            let radius = if is_radius_given {
                self.kind.radius
            } else {
                kind.radius
            };
            self.kind = Kind {
                radius,
                is_dyed: self.kind.is_dyed,
                ..kind
            };
        }
        Ok(())
    }

    pub fn is_dark(&self) -> bool {
        self.kind.sign < 0.0
    }

    pub fn terms(&self, candidate: &Candidate) -> [f32; TERMS] {
        terms(candidate, &self.kind, self.is_peeled)
    }

    /// The candidates that are taken for objects, best first.
    pub fn objects(&self) -> Result<Vec<Candidate>> {
        Ok(self
            .winners(1.0)?
            .into_iter()
            .map(|(object, _)| *object)
            .collect())
    }

    /// `pixels` is any plane of the image itself.
    pub fn outlines(&self, objects: &[Candidate], pixels: &Plane) -> Vec<Outline> {
        let outline =
            |object| vectorised!(settled(self.field(), object, self.kind.contrast, pixels));
        objects.par_iter().with_min_len(TASK).map(outline).collect()
    }

    /// Takes these out of the plane, and finds the candidates in what is left.
    pub fn peel(&mut self, found: &[Outline]) -> Result<()> {
        self.candidates = Vec::new();
        let (bin, shape) = (self.plane.bin as f64, [self.plane.height, self.plane.width]);
        let covered = |outline: &Outline| {
            let grown = |&point: &Point| {
                let share = 1.0 + PEEL * bin / distance(outline.centre, point).max(0.1);
                between(outline.centre, point, share).map(|along| (along + 0.5) / bin - 0.5)
            };
            spans(&outline.points.iter().map(grown).collect::<Vec<_>>(), shape)
        };
        let covered: Vec<Vec<Span>> = found.par_iter().map(covered).collect();
        // Seeds are sought with the objects level with their ground, so that a neighbour stands alone.
        for (outline, spans) in found.iter().zip(&covered) {
            fill(&mut self.plane, spans, self.kind.sign * outline.ground);
        }
        let sizes = ScaleSpace::new(Cow::Borrowed(&self.plane), self.cancel)?.sizes;
        covered
            .into_iter()
            .for_each(|spans| fill(&mut self.plane, &spans, f32::NAN));
        self.is_peeled = true;
        self.follow(sizes)
    }

    fn field(&self) -> Field<'_> {
        Field {
            plane: &self.plane,
            sign: self.kind.sign,
        }
    }

    fn follow(&mut self, sizes: Vec<Size>) -> Result<()> {
        let (field, kind, mut frames) = (self.field(), self.kind, Vec::new());
        let greatest = (SEED_SIZES[1] * kind.radius).max(sizes[0].radius);
        for size in sizes {
            if (SEED_SIZES[0] * kind.radius..=greatest).contains(&size.radius) {
                let seeds = size.seeds.iter().filter(|seed| {
                    kind.sign * seed.response > FAINTEST_SEED * kind.contrast
                        && field.has(seed.centre)
                });
                frames.extend(seeds.map(|seed| Ellipse::circle(seed.centre, size.radius)));
            }
        }
        let stars = stars(field, frames, STIFFNESS, self.cancel)?;
        self.candidates = candidates(field, &stars, self.cancel)?;
        Ok(())
    }

    fn winners(&self, trust: f32) -> Result<Vec<(&Candidate, Bid)>> {
        let least = self.fitted.least_chances[usize::from(self.kind.is_dyed)];
        let bid = |candidate: &Candidate| {
            let score = self.fitted.score(&self.terms(candidate), trust);
            Bid {
                ellipse: candidate.ellipse,
                gain: chance(score) - least,
                score,
            }
        };
        let bids: Vec<Bid> = self.candidates.iter().map(bid).collect();
        let chosen = choose(&bids, self.cancel)?.into_iter();
        Ok(chosen
            .map(|index| (&self.candidates[index], bids[index]))
            .collect())
    }
}

fn fill(plane: &mut Plane, spans: &[Span], value: f32) {
    for span in spans {
        let first = plane.index(0, span.row as usize);
        for pixel in &mut plane.values[first..][span.start as usize..span.end as usize] {
            *pixel = if pixel.is_nan() { f32::NAN } else { value };
        }
    }
}
