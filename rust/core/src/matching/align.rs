//! The map between two views.
//!
//! Codes are made from the coarsest octave down, and guesses are tried after each, since most pairs of
//! views align long before the finest. A repeated pattern also matches at a wrong period, so the
//! search only ends early on a match that many codes led to.

use rayon::prelude::*;

use super::chains::linked;
use super::codes::Codes;
use super::consensus::guesses;
use super::edges::{Edgel, Polarity};
use super::evidence::REACH;
use super::model::{Model, thinned};
use super::motion::Motion;
use super::octaves::{Octaves, Pyramid};
use super::register::{Guess, Match, Pose, Registration, Settled, Source};
use crate::image::Image;
use crate::runtime::lazy::Lazy;
use crate::runtime::quantile::quantile;
use crate::{Cancel, Result, ensure};

/// The first and the last octave that guesses are tried at are the finest at which the smaller image
/// has at most so many pixels.
const STAGES: [usize; 2] = [15_000, 400_000];
/// The most distinctive pairs that guesses are made from.
const PAIRS: usize = 500;
/// The most guesses grown at each stage, and the most of those that are settled.
const GROWN: usize = 48;
const SETTLED: usize = 3;
/// A match ends the search if the codes of so many places led to it. Unrelated images have up to half.
const DECISIVE: usize = 12;
/// The finest octave, which is the dearest, is fitted again only if the variances of the views' edges
/// differ by more than a zoom between octaves can make them. In square pixels.
const CLEAR_BLUR: f64 = 3.0;
/// The edgels that a quantile is taken over.
const SAMPLE: usize = 512;

struct View<'a> {
    octaves: &'a Octaves<'a>,
    models: Vec<Lazy<Model>>,
}

impl<'a> View<'a> {
    fn new(octaves: &'a Octaves<'a>) -> Self {
        let models = (0..octaves.count()).map(|_| Lazy::default()).collect();
        Self { octaves, models }
    }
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
pub fn align(
    a: Image,
    b: Image,
    motion: Motion,
    eps: f64,
    cancel: &Cancel,
) -> Result<Option<Match>> {
    ensure!(eps > 0.0, "eps must be positive, not {eps}");
    let pyramids = [Pyramid::of(a)?, Pyramid::of(b)?];
    let octaves = pyramids
        .each_ref()
        .map(|pyramid| Octaves::new(pyramid, cancel));
    let source = View::new(&octaves[0]);
    let registration = Registration::new(&source, &octaves[1], motion, Polarity::Same);

    let pixels = a.raster.pixels().min(b.raster.pixels());
    let [first, last] = STAGES.map(|most| {
        (0..)
            .find(|octave| pixels >> (2 * octave) <= most)
            .unwrap_or(0)
    });
    let (mut codes, mut coded) = (<[Codes; 2]>::default(), usize::MAX);
    let (mut best, limit) = (None, eps.log10());
    for finest in (last..=first).rev() {
        codes
            .par_iter_mut()
            .zip(&octaves)
            .try_for_each(|(codes, octaves)| {
                (finest..coded.min(octaves.count()))
                    .rev()
                    .try_for_each(|octave| codes.add(octaves, octave))
            })?;
        coded = finest;
        let mut pairs = codes[0].paired_with(&codes[1], cancel)?;
        pairs.truncate(PAIRS);
        if improve(
            &mut best,
            &registration,
            &guesses(&pairs, motion, cancel)?,
            limit,
        )? {
            break;
        }
    }
    let Some(best) = best else { return Ok(None) };
    let refitted = with_equal_blurs(&pyramids, &registration, &best)?;
    registration.described(&refitted.unwrap_or(best)).map(Some)
}

/// Blur moves the edges of corners and of narrow things, so it biases a fit unless both views have
/// it. So the sharper view is blurred to suit the other, and the map is fitted
/// again. The test stays that of the views as they came.
fn with_equal_blurs(
    pyramids: &[Pyramid; 2],
    registration: &Registration,
    best: &Settled,
) -> Result<Option<Settled>> {
    let (pose, cancel) = (best.pose, registration.octaves.cancel);
    let (model, target) = registration.at(pose)?;
    let widening = |edgel: &Edgel| {
        let local = pose.map.near(edgel.at)?;
        let (normal, stretch) = local.turned(edgel.normal);
        let other =
            target.edges.all[target
                .edges
                .nearest(local.at, normal, REACH, target.polarity)?];
        Some(
            f64::from(other.variance)
                - f64::from(edgel.variance) * (local.area() / stretch).powi(2),
        )
    };
    let mut widenings: Vec<f64> = thinned(&model.edgels, SAMPLE)
        .iter()
        .filter_map(widening)
        .collect();
    let excess = quantile(&mut widenings, 0.5);
    if pose.octave == 0 && excess.abs() < CLEAR_BLUR {
        return Ok(None);
    }
    // On such soft edges noise makes the finest octave's look narrow, and its errors small.
    if pose.octave == 0 && registration.octaves.count() > 1 {
        let coarser = registration.fitted(Pose { octave: 1, ..pose })?;
        if let Some(coarser) = coarser.filter(|coarser| coarser.verdict.log10_nfa < 0.0) {
            let verdict = best.clone().surer(coarser.clone()).verdict;
            return with_equal_blurs(pyramids, registration, &Settled { verdict, ..coarser });
        }
    }
    let pyramids = [
        pyramids[0].blurred(
            model.bin.log2() as usize,
            excess / (pose.scale * pose.scale),
        ),
        pyramids[1].blurred(pose.octave, -excess),
    ];
    let [source, target] = pyramids
        .each_ref()
        .map(|pyramid| Octaves::new(pyramid, cancel));
    let refitted = Registration::new(
        &View::new(&source),
        &target,
        registration.motion,
        Polarity::Same,
    )
    .fitted(pose)?;
    let closer = refitted.filter(|refitted| refitted.error < best.error);
    Ok(closer.map(|closer| Settled {
        verdict: best.verdict,
        ..closer
    }))
}

/// Replaces `best` by a surer match from these guesses, if any. Returns whether the search may end.
fn improve(
    best: &mut Option<Settled>,
    registration: &Registration,
    guesses: &[Guess],
    limit: f64,
) -> Result<bool> {
    // Beside a guess with much support, those with little are not worth growing.
    let least = guesses.first().map_or(0, |first| first.support / 4);
    let mut grown = Vec::new();
    for guess in guesses
        .iter()
        .take(GROWN)
        .filter(|guess| guess.support >= least)
    {
        if let Some(pose) = registration.grown(*guess)? {
            let verdict = registration.verdict(pose)?;
            grown.extend(
                verdict
                    .is_promising
                    .then_some((verdict.log10_nfa, pose, guess.support)),
            );
        }
    }
    grown.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut tried: Vec<Pose> = best.iter().map(|best| best.pose).collect();
    let room = tried.len() + SETTLED;
    for &(_, pose, _) in &grown {
        if tried.len() < room
            && !tried
                .iter()
                .any(|&other| is_same(registration, pose, other))
        {
            tried.push(pose);
            let rivals = [best.take(), registration.settled(pose, limit)?]
                .into_iter()
                .flatten();
            *best = rivals.reduce(Settled::surer);
        }
    }
    let Some(best) = best else { return Ok(false) };
    Ok(grown
        .iter()
        .any(|&(_, pose, support)| support >= DECISIVE && is_same(registration, pose, best.pose)))
}

/// Whether a coarse pose takes most of the source that it sees to within a pixel of where another does.
fn is_same(registration: &Registration, coarse: Pose, other: Pose) -> bool {
    registration.at(coarse).is_ok_and(|(model, target)| {
        let gap = |edgel: &Edgel| {
            let at = coarse
                .map
                .near(edgel.at)
                .filter(|local| target.edges.sees(local.at))?
                .at;
            Some(
                other
                    .map
                    .near(edgel.at)
                    .map_or(f64::INFINITY, |local| (local.at - at).norm()),
            )
        };
        let mut gaps: Vec<f64> = thinned(&model.edgels, SAMPLE)
            .iter()
            .filter_map(gap)
            .collect();
        quantile(&mut gaps, 0.9) < target.edges.bin
    })
}
