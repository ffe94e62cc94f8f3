//! The map between two views.
//!
//! Codes are made from the coarsest octave down, and guesses are tried after each, since most pairs of
//! views align long before the finest.

use rayon::prelude::*;

use super::chains::linked;
use super::codes::Codes;
use super::consensus::guesses;
use super::edges::Polarity;
use super::model::Model;
use super::motion::Motion;
use super::octaves::{Octaves, Pyramid};
use super::register::{Match, Pose, Registration, Settled, Source};
use crate::image::Image;
use crate::runtime::lazy::Lazy;
use crate::{Cancel, Result, ensure};

/// The first and the last octave that guesses are tried at are the finest at which the smaller image
/// has at most so many pixels.
const STAGES: [usize; 2] = [50_000, 400_000];
/// The most distinctive pairs that guesses are made from.
const PAIRS: usize = 500;
/// The guesses are grown in batches that end here, until one gives a match.
const BATCHES: [usize; 3] = [6, 24, 96];

struct View<'a> {
    octaves: &'a Octaves<'a>,
    models: Vec<Lazy<Model>>,
}

impl Source for View<'_> {
    fn count(&self) -> usize {
        self.models.len()
    }

    fn model(&self, octave: usize) -> Result<&Model> {
        self.models[octave].get_or_make(|| {
            let edges = self.octaves.edges(octave)?;
            Ok(Model::new(&linked(edges), edges.bin))
        })
    }
}

/// The map from `a` to `b`, if its number of false alarms is at most `eps`.
pub fn align(a: Image, b: Image, motion: Motion, eps: f64, cancel: &Cancel) -> Result<Option<Match>> {
    ensure!(eps > 0.0, "eps must be positive, not {eps}");
    let pyramids = [Pyramid::of(a)?, Pyramid::of(b)?];
    let octaves = pyramids.each_ref().map(|pyramid| Octaves::new(pyramid, cancel));
    let models = (0..octaves[0].count()).map(|_| Lazy::default()).collect();
    let source = View { octaves: &octaves[0], models };
    let registration = Registration::new(&source, &octaves[1], motion, Polarity::Same);

    let pixels = a.raster.pixels().min(b.raster.pixels());
    let [first, last] = STAGES.map(|most| (0..).find(|octave| pixels >> (2 * octave) <= most).unwrap_or(0));
    let (mut codes, mut coded) = (<[Codes; 2]>::default(), usize::MAX);
    for finest in (last..=first).rev() {
        codes.par_iter_mut().zip(&octaves).try_for_each(|(codes, octaves)| {
            (finest..coded.min(octaves.count())).rev().try_for_each(|octave| codes.add(octaves, octave))
        })?;
        coded = finest;
        if let Some(best) = best_match(&registration, &codes, eps.log10())? {
            return registration.described(&best).map(Some);
        }
    }
    Ok(None)
}

fn best_match(registration: &Registration, [a, b]: &[Codes; 2], limit: f64) -> Result<Option<Settled>> {
    let cancel = registration.octaves.cancel;
    let mut pairs = a.paired_with(b, cancel)?;
    pairs.truncate(PAIRS);
    let guesses = guesses(&pairs, registration.motion, cancel)?;
    let mut start = 0;
    for end in BATCHES.map(|end| end.min(guesses.len())) {
        let mut poses: Vec<(f64, Pose)> = Vec::new();
        for &guess in &guesses[start..end] {
            if let Some(pose) = registration.grown(guess)? {
                let verdict = registration.verdict(pose)?;
                if super::tune!("LOG", 0.0) > 0.0 { eprintln!("grown {start} {} {} {verdict:?}", pose.octave, pose.scale); }
                poses.push((verdict.log10_nfa, pose));
            }
        }
        poses.sort_by(|a, b| a.0.total_cmp(&b.0));
        for &(_, pose) in poses.iter().take(2) {
            if let Some(settled) = registration.settled(pose, limit)? {
                return Ok(Some(settled));
            }
        }
        start = end;
    }
    Ok(None)
}
