//! From a guess to a match, by iterated closest points.
//!
//! Each round pairs the source's edgels with the target's, weighs the pairs by Tukey's biweight, and
//! takes one step of the [`Fit`]. A guess that is good near one place is first grown: it is fitted on
//! a disc, which is widened for as long as the curves go on agreeing. It is then settled, from a
//! coarse octave down to the one that gives the most evidence. Blur and noise decide which.

use std::f64::consts::SQRT_2;

use super::edges::{Edgel, Polarity};
use super::evidence::{Landing, REACH, Target, Verdict, count_within, verdict};
use super::fit::{Constraint, Covariance, Fit};
use super::model::{Model, suited, thinned};
use super::motion::{Disc, Map, Motion};
use super::octaves::Octaves;
use crate::Result;
use crate::curves::Curves;
use crate::geometry::Point;
use crate::runtime::quantile::quantile;

/// How far edgels are paired in each round on a guess, in pixels of the octave.
const CLOSING_IN: [f64; 4] = [4.0, 3.0, 2.0, 1.5];
/// The most edgels that a guess is fitted on.
const GUESS_EDGELS: usize = 400;
/// The factor by which a disc is widened.
const GROWTH: f64 = 1.7;
/// The octave of a growing disc gives it at least this radius, in its pixels, if the guess allows.
const GROWING_RADIUS: f64 = 48.0;
/// A guess is given up once a smaller share of the edgels in view is paired. Chance pairs a fifth.
const LEAST_PAIRED: f64 = 0.33;
/// The most rounds at each octave while settling.
const ROUNDS: usize = 10;
/// They end at a step of this share of the typical residual.
const SETTLED: f64 = 0.03;
/// Where the biweight ends, in medians of the residuals' sizes: 4.7 deviations of a Gaussian.
const CUT_OFF: f64 = 7.0;
/// The least such median, in pixels of the octave. Interpolation alone leaves about this much.
const LEAST_RESIDUAL: f64 = 0.005;
/// A finer octave with less evidence is still preferred if its standard error is this share or less.
const CLEARLY: f64 = 0.7;
/// A pair weighs no more than those within so many edgels of it.
const GUARD: usize = 1;

#[derive(Debug, Clone)]
pub struct Match {
    /// From the source to the target, row by row. Its last entry is 1.
    pub matrix: [[f64; 3]; 3],
    /// Of the matrix's entries, in that order.
    pub covariance: [[f64; 9]; 9],
    pub log10_nfa: f64,
    /// The share of the source's curves that the target shows.
    pub seen: f64,
    /// Those stretches, in the target.
    pub curves: Curves,
}

/// A map that is about right on a disc of the source.
#[derive(Debug, Clone, Copy)]
pub struct Guess {
    pub map: Map,
    pub disc: Disc,
    /// The side of the source's pixels at which its errors are a pixel or two.
    pub grain: f64,
    /// The number of places whose codes agree with it.
    pub support: usize,
}

/// A map with the target's octave that it was last fitted at.
#[derive(Debug, Clone, Copy)]
pub struct Pose {
    pub map: Map,
    pub octave: usize,
    /// The map's factor on lengths, where it was fitted.
    pub scale: f64,
}

#[derive(Debug, Clone)]
pub struct Settled {
    pub pose: Pose,
    pub verdict: Verdict,
    /// The standard error of a typical point.
    pub error: f64,
    pub covariance: Covariance,
}

impl Settled {
    pub fn surer(self, other: Self) -> Self {
        if other.verdict.log10_nfa < self.verdict.log10_nfa {
            other
        } else {
            self
        }
    }
}

/// The source's model at each of its octaves.
pub trait Source: Sync {
    fn count(&self) -> usize;
    fn model(&self, octave: usize) -> Result<&Model>;
}

pub struct Registration<'a> {
    pub source: &'a dyn Source,
    pub octaves: &'a Octaves<'a>,
    pub motion: Motion,
    pub polarity: Polarity,
    /// For each octave, as [`Target::claimed`].
    pub claimed: Vec<Vec<bool>>,
}

impl<'a> Registration<'a> {
    pub fn new(
        source: &'a dyn Source,
        octaves: &'a Octaves<'a>,
        motion: Motion,
        polarity: Polarity,
    ) -> Self {
        let claimed = vec![Vec::new(); octaves.count()];
        Self {
            source,
            octaves,
            motion,
            polarity,
            claimed,
        }
    }

    pub fn at(&self, pose: Pose) -> Result<(&'a Model, Target<'_>)> {
        self.at_scale(pose.octave, pose.scale)
    }

    /// The target at an octave, and the model whose pixels are nearest to those in size once scaled.
    pub fn at_scale(&self, octave: usize, scale: f64) -> Result<(&'a Model, Target<'_>)> {
        let edges = self.octaves.edges(octave)?;
        let model = self
            .source
            .model(suited(self.source.count(), edges.bin / scale))?;
        let (polarity, claimed) = (self.polarity, &self.claimed[octave]);
        Ok((
            model,
            Target {
                edges,
                polarity,
                claimed,
            },
        ))
    }

    /// The map on the widest disc that agrees, or None if the first two do not.
    pub fn grown(&self, guess: Guess) -> Result<Option<Pose>> {
        let Guess {
            mut map,
            mut disc,
            grain,
            ..
        } = guess;
        let (mut grown, mut overlap) = (None, f64::INFINITY);
        for round in 0.. {
            let Some(scale) = map.near(disc.centre).map(|local| local.scale()) else {
                break;
            };
            let side = grain.max(disc.radius.min(overlap) / GROWING_RADIUS);
            let octave = self.octaves.with_pixels_of((side * scale).max(scale));
            let (model, target) = self.at(Pose { map, octave, scale })?;
            let inside = model.edgels.iter().filter(|edgel| disc.contains(edgel.at));
            let mut inside: Vec<Edgel> = inside.copied().collect();
            let is_whole = inside.len() == model.edgels.len();
            inside.retain(|edgel| {
                map.near(edgel.at)
                    .is_some_and(|local| target.edges.sees(local.at))
            });
            // Where the views share less than the disc, that is what the next octave must resolve.
            overlap = GROWTH * SQRT_2 * Disc::spread_of(inside.iter().map(|edgel| edgel.at)).radius;
            let motion = if round == 0 && !is_whole {
                self.motion.min(Motion::Affine)
            } else {
                self.motion
            };
            let target = Target {
                polarity: Polarity::Same,
                ..target
            };
            let edgels = thinned(&inside, GUESS_EDGELS);
            let Some(fitted) = closed_in(&edgels, target, map, motion, &CLOSING_IN, 0.0) else {
                break;
            };
            let landings = target.landings(&edgels, fitted, REACH);
            if (count_within(&landings, target.edges.bin) as f64)
                < LEAST_PAIRED * edgels.len() as f64
            {
                break;
            }
            map = fitted;
            grown = (round > 0 || is_whole).then_some(Pose { map, octave, scale });
            if is_whole {
                break;
            }
            disc.radius *= GROWTH;
        }
        Ok(grown)
    }

    pub fn verdict(&self, pose: Pose) -> Result<Verdict> {
        let (model, target) = self.at(pose)?;
        let landings = target.landings(&model.edgels, pose.map, REACH);
        Ok(verdict(model, target, pose.map, self.motion, &landings))
    }

    /// The most precise fit whose number of false alarms is at most `10^limit`.
    pub fn settled(&self, mut pose: Pose, limit: f64) -> Result<Option<Settled>> {
        let mut best: Option<Settled> = None;
        for octave in (0..=pose.octave).rev() {
            let Some(next) = self.fitted(Pose { octave, ..pose })? else {
                break;
            };
            let is_meaningful = next.verdict.log10_nfa <= limit;
            let is_worse = |best: &Settled| {
                let is_more_precise = is_meaningful && next.error < CLEARLY * best.error;
                next.verdict.log10_nfa > best.verdict.log10_nfa && !is_more_precise
            };
            if best.as_ref().is_some_and(is_worse) {
                break;
            }
            pose = next.pose;
            best = is_meaningful.then_some(next);
        }
        Ok(best)
    }

    /// The fit at a pose's own octave, meaningful or not.
    pub fn fitted(&self, mut pose: Pose) -> Result<Option<Settled>> {
        let (model, target) = self.at(pose)?;
        let (bin, mut offset) = (target.edges.bin, 0.0);
        let (mut constraints, mut ends) = (Vec::new(), Vec::new());
        for round in 0.. {
            self.octaves.cancel.check()?;
            let reach = if round == 0 { 2.0 } else { REACH };
            let landings = target.landings(&model.edgels, pose.map, reach);
            let (weights, typical) = weights(&landings, offset, bin);
            constraints.clear();
            ends.clear();
            ends.push(0);
            for piece in &model.pieces {
                let weighed = |k: usize| Some(landings[k].constraint()?.weighing(weights[k]));
                constraints.extend(
                    piece
                        .clone()
                        .filter(|&k| weights[k] > 0.0)
                        .filter_map(weighed),
                );
                ends.push(constraints.len());
            }
            let Some(fit) = Fit::new(&constraints, self.motion, true) else {
                break;
            };
            if round == ROUNDS || (round > 0 && fit.size < SETTLED * typical) {
                let pieces = ends.windows(2).map(|ends| &constraints[ends[0]..ends[1]]);
                let (error, covariance) = fit.errors(pose.map, pieces);
                let verdict = verdict(model, target, pose.map, self.motion, &landings);
                return Ok(Some(Settled {
                    pose,
                    verdict,
                    error,
                    covariance,
                }));
            }
            (pose.map, offset) = (fit.applied_to(pose.map), fit.offset());
        }
        Ok(None)
    }

    pub fn described(&self, settled: &Settled) -> Result<Match> {
        let (Settled { pose, verdict, .. }, Map(matrix)) = (settled, settled.pose.map);
        let (model, target) = self.at(*pose)?;
        let landings = target.landings(&model.edgels, pose.map, REACH);
        let is_seen = |k: usize| landings[k].is_within(target.edges.bin);
        let seen = (0..landings.len()).filter(|&k| is_seen(k));
        let seen: Vec<usize> = seen.collect();
        let is_next = |&a: &usize, &b: &usize| {
            b == a + 1 && (model.edgels[b].at - model.edgels[a].at).norm() <= 2.0 * model.bin
        };
        let mapped = |&k: &usize| Some(pose.map.near(model.edgels[k].at)?.at.into());
        let runs = seen.chunk_by(is_next).filter(|run| run.len() > 1);
        let runs: Vec<Vec<Point>> = runs
            .map(|run| run.iter().filter_map(mapped).collect())
            .collect();
        Ok(Match {
            matrix: (matrix / matrix.m33).transpose().into(),
            covariance: settled.covariance.into(),
            log10_nfa: verdict.log10_nfa,
            seen: verdict.seen,
            curves: Curves::of(runs.iter().map(|run| (&run[..], false))),
        })
    }
}

/// One round for each of the reaches, which are in pixels of the octave. None if a round pairs less
/// than `least_share` of the edgels.
pub fn closed_in(
    edgels: &[Edgel],
    target: Target,
    mut map: Map,
    motion: Motion,
    reaches: &[f64],
    least_share: f64,
) -> Option<Map> {
    for &reach in reaches {
        let landings = target.landings(edgels, map, reach);
        let weighed =
            |each: Constraint| each.weighing(biweight(each.gap / (reach * target.edges.bin)));
        let constraints: Vec<Constraint> = landings
            .iter()
            .filter_map(Landing::constraint)
            .map(weighed)
            .collect();
        if (constraints.len() as f64) < least_share * edgels.len() as f64 {
            return None;
        }
        map = Fit::new(&constraints, motion, false)?.applied_to(map);
    }
    Some(map)
}

/// The weight of each landing, and the median residual of a pair of the best precision.
fn weights(landings: &[Landing], offset: f64, bin: f64) -> (Vec<f64>, f64) {
    let size = |landing: &Landing| {
        landing
            .constraint()
            .map(|each| (each.gap - offset).abs() * each.weight.sqrt())
    };
    let sizes: Vec<Option<f64>> = landings.iter().map(size).collect();
    let typical = quantile(
        &mut sizes.iter().flatten().copied().collect::<Vec<_>>(),
        0.5,
    )
    .max(LEAST_RESIDUAL * bin);
    let own: Vec<f64> = sizes
        .iter()
        .map(|size| size.map_or(0.0, |size| biweight(size / (CUT_OFF * typical))))
        .collect();
    // Where an edge ends or meets another, the gradient is bent for a few pixels before it shows.
    let least_near = |k: usize| {
        own[k.saturating_sub(GUARD)..own.len().min(k + GUARD + 1)]
            .iter()
            .fold(1.0, |least: f64, &w| least.min(w))
    };
    ((0..own.len()).map(least_near).collect(), typical)
}

#[inline]
fn biweight(x: f64) -> f64 {
    (1.0 - x * x).max(0.0).powi(2)
}
