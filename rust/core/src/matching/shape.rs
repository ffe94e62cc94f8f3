//! A template, and the search for all its instances.
//!
//! Parts of a shape fit parts of its other instances, and a symmetric one fits itself. So each edgel
//! of the image supports one match alone: the surest claims those along its curves, and the others are
//! tested again without them. The search is then repeated on what is left, until it finds no more.

use std::f64::consts::PI;
use std::ops::RangeInclusive;

use nalgebra::Matrix2;
use rayon::prelude::*;

use super::chains::{Chain, along, linked};
use super::codes::Codes;
use super::consensus::guesses;
use super::edges::{Edgel, Polarity};
use super::evidence::{REACH, Target, claim, count_within};
use super::model::{Model, thinned};
use super::motion::{Motion, rotation};
use super::octaves::{Octaves, Pyramid};
use super::register::{Match, Pose, Registration, Settled, Source, closed_in};
use super::sweep::{CELLS, PROBES, Sweep};
use super::twins::Twins;
use crate::curves::Polylines;
use crate::geometry::length;
use crate::image::{Image, MAX_SCALES};
use crate::{Cancel, Result, ensure};

/// The greatest length of a template's polylines, and the greatest coordinate, in pixels.
const LONGEST: f64 = 1e7;
/// A coarser model needs so many edgels.
const FEWEST_EDGELS: usize = 24;
/// The least side of a sweep's cells, in pixels of the image.
const LEAST_CELL: f64 = 2.0;
/// A sweep reads the coarsest octave that has this many pixels along a cell.
const CELL_PIXELS: f64 = 3.0;
/// The least radius at which a shape is swept when its scale is free, in pixels.
const LEAST_RADIUS: f64 = 10.0;
/// The scales that share one sweep's cells. Their ratio moves the rim by about a cell.
const SCALES_A_SWEEP: usize = 4;
const SCALE_STEP: f64 = 1.1;
/// The tilts that are swept for an affine motion, and in how many directions each.
const TILTS: [(f64, usize); 2] = [(1.28, 6), (1.64, 10)];
/// A smaller shape is not swept at any tilt, which would cost most there. In pixels.
const LEAST_TILTED_RADIUS: f64 = 24.0;
/// How far a guess's probes are paired in each round, in cells.
const CLOSING_IN: [f64; 3] = [1.3, 0.9, 0.6];
/// A guess with a smaller share of the shape seen is given up.
const LEAST_SEEN: f64 = 0.3;
/// Guesses are settled in rounds, from those with this share of the shape seen, so that most of those
/// that only resemble an instance lose their edgels before they cost anything.
const ROUNDS: [f64; 3] = [0.72, 0.47, LEAST_SEEN];
/// A round accepts a match only if it is seen this much more, so that its rivals are in the round too.
const ROUND_MARGIN: f64 = 0.1;
/// The most distinctive pairs of codes that guesses are made from, and the most guesses grown.
const PAIRS: usize = 500;
const GUESSES: usize = 24;
/// The most pixels in an octave that codes are made of.
const CODED_PIXELS: usize = 1_000_000;

pub struct Shape {
    /// Finest first.
    models: Vec<Model>,
    /// None are made of polylines.
    codes: Option<Codes>,
    twins: Twins,
}

impl Source for Shape {
    fn count(&self) -> usize {
        self.models.len()
    }

    fn model(&self, octave: usize) -> Result<&Model> {
        Ok(&self.models[octave])
    }
}

impl Shape {
    pub fn of_image(image: Image, cancel: &Cancel) -> Result<Self> {
        let pyramid = Pyramid::of(image)?;
        let octaves = Octaves::new(&pyramid, cancel);
        let finest = linked(octaves.edges(0)?);
        let models = models(&finest, |octave| {
            if octave >= octaves.count() {
                return Ok(finest
                    .clone()
                    .into_iter()
                    .map(|chain| sparser(&chain, octave))
                    .collect());
            }
            // Near the border and the mask's rim a coarse octave is blind, and the finest stands in.
            let edges = octaves.edges(octave)?;
            let is_blind = |edgel: &Edgel| !edges.sees(edgel.at);
            let runs = finest
                .iter()
                .flat_map(|chain| chain.chunk_by(|a, b| is_blind(a) == is_blind(b)));
            let blind = runs
                .filter(|run| is_blind(&run[0]))
                .map(|run| sparser(run, octave));
            Ok(linked(edges).into_iter().chain(blind).collect())
        })?;
        Ok(Self {
            twins: Twins::of(&models),
            models,
            codes: Some(codes_of(&octaves)?),
        })
    }

    pub fn of_curves(lines: Polylines) -> Result<Self> {
        let is_within = lines
            .points()
            .as_flattened()
            .iter()
            .all(|place| place.abs() <= LONGEST);
        ensure!(
            is_within && lines.measure(length).iter().sum::<f64>() <= LONGEST,
            "a template's curves must be in pixels: their length and coordinates can be at most {LONGEST}"
        );
        let finest = along(lines);
        let models = models(&finest, |octave| {
            Ok(finest.iter().map(|chain| sparser(chain, octave)).collect())
        })?;
        Ok(Self {
            twins: Twins::of(&models),
            models,
            codes: None,
        })
    }

    /// Every instance whose number of false alarms is at most `eps`, surest first. Unless the motion is
    /// rigid, it is looked for at these scales.
    pub fn find(
        &self,
        image: Image,
        motion: Motion,
        scales: RangeInclusive<f64>,
        eps: f64,
        cancel: &Cancel,
    ) -> Result<Vec<Match>> {
        ensure!(eps > 0.0, "eps must be positive, not {eps}");
        ensure!(
            *scales.start() > 0.0 && !scales.is_empty(),
            "the scales must be positive, the least first"
        );
        let pyramid = Pyramid::of(image)?;
        let octaves = Octaves::new(&pyramid, cancel);
        let mut search = Search {
            registration: Registration::new(self, &octaves, motion, Polarity::Either),
            scales: if motion == Motion::Rigid {
                1.0..=1.0
            } else {
                scales
            },
            twins: &self.twins,
            radius: self.models[0].radius(),
            limit: eps.log10(),
            found: Vec::new(),
        };
        let coded = match &self.codes {
            Some(codes) if motion > Motion::Rigid => search.by_codes(codes)?,
            _ => Vec::new(),
        };
        loop {
            let before = search.found.len();
            search.accept([coded.clone(), search.by_sweeps()?].concat())?;
            if search.found.len() == before {
                break;
            }
        }
        search
            .found
            .sort_by(|a, b| a.log10_nfa.total_cmp(&b.log10_nfa));
        Ok(search.found)
    }
}

fn sparser(chain: &[Edgel], octave: usize) -> Chain {
    chain.iter().step_by(1 << octave).copied().collect()
}

/// The finest model, and coarser ones for as long as they have enough edgels.
fn models(finest: &[Chain], coarser: impl Fn(usize) -> Result<Vec<Chain>>) -> Result<Vec<Model>> {
    let mut models = vec![Model::new(finest, 1.0)];
    ensure!(!models[0].edgels.is_empty(), "the template has no curves");
    for octave in 1..MAX_SCALES {
        let model = Model::new(&coarser(octave)?, f64::from(1 << octave));
        if model.edgels.len() < FEWEST_EDGELS {
            break;
        }
        models.push(model);
    }
    Ok(models)
}

fn codes_of(octaves: &Octaves) -> Result<Codes> {
    let (mut codes, planes) = (Codes::default(), &octaves.pyramid.planes);
    for octave in (0..planes.len()).rev() {
        if planes[octave].height * planes[octave].width <= CODED_PIXELS {
            codes.add(octaves, octave)?;
        }
    }
    Ok(codes)
}

struct Search<'a> {
    registration: Registration<'a>,
    scales: RangeInclusive<f64>,
    twins: &'a Twins,
    radius: f64,
    /// The logarithm of ε.
    limit: f64,
    found: Vec<Match>,
}

impl Search<'_> {
    fn by_codes(&self, own: &Codes) -> Result<Vec<Pose>> {
        let Registration {
            octaves, motion, ..
        } = self.registration;
        let mut pairs = own.paired_with(&codes_of(octaves)?, octaves.cancel)?;
        pairs.truncate(PAIRS);
        let guesses = guesses(&pairs, motion, octaves.cancel)?;
        let grown = guesses
            .iter()
            .take(GUESSES)
            .map(|&guess| self.registration.grown(guess));
        grown.filter_map(Result::transpose).collect()
    }

    /// The scales to sweep: evenly spaced in their logarithm, from where the shape has enough pixels
    /// to where it dwarfs the image.
    fn swept_scales(&self) -> Vec<f64> {
        let plane = &self.registration.octaves.pyramid.planes[0];
        let (least, most) = (*self.scales.start(), *self.scales.end());
        let least = least.max((LEAST_RADIUS / self.radius).min(most).min(1.0));
        let most = most.min(2.0 * plane.width.max(plane.height) as f64 / self.radius);
        let steps = ((most / least).ln() / SCALE_STEP.ln()).ceil();
        let scale = |step: usize| least * (most / least).powf(step as f64 / steps.max(1.0));
        (0..if least <= most { steps as usize + 1 } else { 0 })
            .map(scale)
            .collect()
    }

    fn by_sweeps(&self) -> Result<Vec<Pose>> {
        let Registration {
            octaves, motion, ..
        } = self.registration;
        let mut tilts = vec![Matrix2::identity()];
        for (tilt, count) in TILTS.into_iter().filter(|_| motion >= Motion::Affine) {
            let stretch = Matrix2::new(tilt.sqrt(), 0.0, 0.0, tilt.sqrt().recip());
            tilts.extend((0..count).map(|k| stretch * rotation(PI * k as f64 / count as f64)));
        }
        let mut poses = Vec::new();
        for scales in self.swept_scales().chunks(SCALES_A_SWEEP) {
            let scale = scales[scales.len() / 2];
            let cell = (self.radius * scale / CELLS).max(LEAST_CELL);
            let octave = octaves.with_pixels_of(cell / CELL_PIXELS);
            let (model, target) = self.registration.at_scale(octave, scale)?;
            let is_tilted = self.radius * scale >= LEAST_TILTED_RADIUS.min(self.radius);
            let tilts = if is_tilted { &tilts[..] } else { &tilts[..1] };
            let stretches = scales
                .iter()
                .flat_map(|&scale| tilts.iter().map(move |tilt| tilt * scale));
            let probes = thinned(&model.edgels, PROBES);
            let sweep = Sweep {
                edges: target.edges,
                cell,
                probes: &probes,
                centre: model.spread.centre,
                radius: model.radius(),
                stretches: &stretches.collect::<Vec<_>>(),
            };
            let reaches = CLOSING_IN.map(|reach| (reach * cell / target.edges.bin).max(REACH));
            let guesses = sweep.guesses(target.claimed, octaves.cancel)?;
            // The two sides of a thin part are a cell apart at most, and only their signs tell them apart.
            let signed =
                [Polarity::Same, Polarity::Reversed].map(|polarity| Target { polarity, ..target });
            let tries = guesses
                .par_iter()
                .flat_map_iter(|&guess| signed.map(|target| (guess, target)));
            let fitted = tries.filter_map(|(guess, target)| {
                octaves.cancel.check().ok()?;
                let map = closed_in(&probes, target, guess, motion, &reaches, LEAST_SEEN / 2.0)?;
                Some(Pose {
                    map,
                    octave,
                    scale: map.near(model.spread.centre)?.scale(),
                })
            });
            poses.par_extend(fitted);
        }
        Ok(poses)
    }

    /// About the share of the shape that the free edgels show.
    fn seen(&self, pose: Pose) -> Result<f64> {
        let (model, target) = self.registration.at(pose)?;
        let landings = target.landings(&thinned(&model.edgels, PROBES), pose.map, REACH);
        Ok(count_within(&landings, target.edges.bin / 2.0) as f64 / landings.len() as f64)
    }

    /// The best fit of a pose or of its twins.
    fn settled(&self, pose: Pose) -> Result<Option<Settled>> {
        let registration = &self.registration;
        if !registration.verdict(pose)?.is_promising {
            return Ok(None);
        }
        let Some(mut best) = registration.settled(pose, self.limit)? else {
            return Ok(None);
        };
        let pose = best.pose;
        for map in self.twins.rivals(pose.map, registration.at(pose)?.1) {
            best = registration
                .settled(Pose { map, ..pose }, self.limit)?
                .into_iter()
                .fold(best, Settled::surer);
        }
        Ok(Some(best))
    }

    fn accept(&mut self, poses: Vec<Pose>) -> Result<()> {
        // Each pose has a bound on how much of it is seen, which claims can only lower.
        let mut waiting: Vec<(f64, Pose)> = poses.into_iter().map(|pose| (1.0, pose)).collect();
        let mut settled: Vec<Settled> = Vec::new();
        let before = self.found.len();
        for least in ROUNDS {
            // A half-hidden instance may have been outranked by likenesses of those just found. A new
            // sweep finds it, before one of its own likenesses can claim it.
            let is_last = least == LEAST_SEEN;
            if is_last && self.found.len() > before {
                break;
            }
            waiting
                .par_iter_mut()
                .filter(|(seen, _)| *seen >= least)
                .try_for_each(|(seen, pose)| self.seen(*pose).map(|share| *seen = share))?;
            let due: Vec<(f64, Pose)> =
                waiting.extract_if(.., |(seen, _)| *seen >= least).collect();
            let due = due.par_iter().map(|&(_, pose)| self.settled(pose));
            settled.extend(due.collect::<Result<Vec<_>>>()?.into_iter().flatten());
            settled =
                self.accept_surest(settled, if is_last { 0.0 } else { least + ROUND_MARGIN })?;
        }
        Ok(())
    }

    /// Accepts those that are seen well enough, surest first, and returns the others.
    fn accept_surest(&mut self, mut queue: Vec<Settled>, least_seen: f64) -> Result<Vec<Settled>> {
        queue.sort_by(|a, b| b.verdict.log10_nfa.total_cmp(&a.verdict.log10_nfa));
        let mut later = Vec::new();
        while let Some(mut next) = queue.pop() {
            if self.seen(next.pose)? < LEAST_SEEN / 2.0 {
                continue;
            }
            next.verdict = self.registration.verdict(next.pose)?;
            let nfa = next.verdict.log10_nfa;
            let centre = self.registration.source.model(0)?.spread.centre;
            let scale = next
                .pose
                .map
                .near(centre)
                .map_or(0.0, |local| local.scale());
            let is_in_range = (self.scales.start() / SCALE_STEP..=self.scales.end() * SCALE_STEP)
                .contains(&scale);
            if nfa > self.limit || !is_in_range {
                continue;
            }
            let place = queue.partition_point(|other| other.verdict.log10_nfa >= nfa);
            if place < queue.len() {
                queue.insert(place, next);
            } else if next.verdict.seen < least_seen {
                later.push(next);
            } else {
                self.found.push(self.registration.described(&next)?);
                for octave in 0..self.registration.octaves.count() {
                    let edges = self.registration.octaves.edges(octave)?;
                    let model = self.registration.at_scale(octave, scale)?.0;
                    claim(
                        model,
                        edges,
                        next.pose.map,
                        &mut self.registration.claimed[octave],
                    );
                }
            }
        }
        Ok(later)
    }
}
