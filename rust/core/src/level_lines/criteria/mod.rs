//! How unlikely a line is in noise.
//!
//! A criterion makes some *tests* of each line. Each test is a [`Term`], whose *evidence* is
//! −log₁₀ of a tail probability, and the criterion's formula combines them. Then
//!
//! log₁₀ NFA = log₁₀ (number of lines × number of tests) − evidence.
//!
//! A line is read at up to three depths, each dearer than the last: a *glance* at its census entry,
//! a *glimpse* of a few vertices, and in full, one term at a time. Each leaves an upper bound on
//! the evidence, and reading stops once that is exact or too low to matter.

mod candidates;
mod contrast;
mod formula;
mod probe;
mod regularity;
mod scales;
mod terms;

use rayon::prelude::*;

pub use self::candidates::{Candidates, Reading, Threshold};
pub use self::contrast::surprises;
use self::formula::Formula;
use self::probe::{Probe, Scratch};
pub use self::regularity::{RegularityLaw, regularities};
use self::scales::{CoarseScale, pixel_nearest_to};
use self::terms::Term;
pub use self::terms::{Criterion, MAX_SCALES};
use super::census::{Census, Sieve};
use super::gradient::Gradient;
use super::line::Line;
use super::nesting;
use super::topography::Topography;
use super::trace::{Step, Tracer};
use crate::parallel::PerThread;
use crate::{Result, ensure};

/// −log₁₀ of the share of cells whose gradient reaches a key.
pub trait Surprise: Sync {
    fn of(&self, scale: usize, published: bool, key: u16) -> f64;
}

/// Surprise against the whole image: by scale, by whether the rule is the published one, by key.
pub struct WholeImage(Vec<[Vec<f64>; 2]>);

impl WholeImage {
    /// Takes no account of a gradient that more than this share of the cells reach.
    pub fn among_steepest(mut self, share: f64) -> Self {
        let (least, surprises) = (-share.log10(), self.0.iter_mut().flatten().flatten());
        surprises.filter(|s| **s < least).for_each(|s| *s = 0.0);
        self
    }
}

impl Surprise for WholeImage {
    #[inline]
    fn of(&self, scale: usize, published: bool, key: u16) -> f64 {
        self.0[scale][usize::from(published)][usize::from(key)]
    }
}

/// A criterion prepared for one image.
pub struct Scorer<'a> {
    topography: &'a Topography<'a>,
    terms: Vec<Term<'a>>,
    formula: Formula,
    coarse: Vec<CoarseScale>,
    /// For each scale that a term reads, from the finest: how many counted cells have each key.
    histograms: Vec<Vec<u32>>,
    scratch: PerThread<Scratch>,
}

impl<'a> Scorer<'a> {
    pub fn new(topography: &'a Topography, criterion: &'a Criterion) -> Result<Self> {
        let mut terms = Vec::new();
        let formula = criterion.compile(&mut terms)?;
        let coarsest = terms.iter().filter_map(Term::scale).max();
        let coarse = CoarseScale::pyramid(topography, coarsest.unwrap_or(0));
        let finest = coarsest.map(|_| &topography.gradient);
        let gradients = finest
            .into_iter()
            .chain(coarse.iter().map(|scale| &scale.gradient));
        Ok(Self {
            topography,
            terms,
            formula,
            histograms: gradients.map(Gradient::histogram).collect(),
            coarse,
            scratch: PerThread::default(),
        })
    }

    pub fn terms(&self) -> usize {
        self.terms.len()
    }

    pub fn wants_published(&self) -> bool {
        self.terms.iter().any(Term::is_published)
    }

    /// The gradient and its histogram, at each scale that the criterion reads.
    pub fn gradients(&self) -> impl Iterator<Item = (&Gradient, &[u32])> {
        let coarse = self.coarse.iter().map(|scale| &scale.gradient);
        let gradients = [&self.topography.gradient].into_iter().chain(coarse);
        gradients.zip(self.histograms.iter().map(Vec::as_slice))
    }

    pub fn whole_image(&self) -> WholeImage {
        let table = |counts: &[u32], published: bool| match published && !self.wants_published() {
            true => Vec::new(),
            false => surprises(counts, published, |total, reaching| total / reaching),
        };
        let tables = self
            .histograms
            .par_iter()
            .map(|counts| [false, true].map(|p| table(counts, p)));
        WholeImage(tables.collect())
    }

    /// The evidence of a row of readings if it [`Self::is_settled`], or else an upper bound.
    #[inline]
    pub fn evidence(&self, row: &[Reading], surprise: &impl Surprise) -> f64 {
        self.formula
            .evidence(&|term| self.term_evidence(term, row[term], surprise))
    }

    pub fn evidences(&self, candidates: &Candidates, surprise: &impl Surprise) -> Vec<f64> {
        candidates
            .rows()
            .map(|row| self.evidence(row, surprise))
            .collect()
    }

    /// Whether the readings that are only bounds make no difference to the evidence.
    #[inline]
    pub fn is_settled(&self, row: &[Reading], surprise: &impl Surprise) -> bool {
        let known = |term: usize| match row[term].is_exact {
            true => self.term_evidence(term, row[term], surprise),
            false => 0.0,
        };
        row.iter().all(|reading| reading.is_exact)
            || self.formula.evidence(&known) >= self.evidence(row, surprise)
    }

    #[inline]
    fn term_evidence(&self, term: usize, reading: Reading, surprise: &impl Surprise) -> f64 {
        match self.terms[term] {
            Term::Contrast { scale, published } if reading.weight > 0.0 => {
                reading.weight * surprise.of(scale, published, reading.key)
            }
            _ => reading.weight,
        }
    }

    /// The lines that may be meaningful at a glance, and the threshold that they face.
    pub fn candidates(
        &self,
        tracer: &Tracer,
        surprise: &impl Surprise,
        eps: f64,
    ) -> Result<(Candidates, Threshold)> {
        let has_given = self.terms.iter().any(|term| matches!(term, Term::Given(_)));
        let margin = Threshold::new(self.formula.tests(), eps).floor();
        let test = |line: &Line, log10_total: f64| {
            let pixel = self.first_pixel(line);
            let evidence =
                |term| self.term_evidence(term, self.glance(term, line, pixel), surprise);
            self.formula.evidence(&evidence) >= log10_total + margin
        };
        let sieve = match has_given {
            true => Sieve::EVERYTHING,
            false => Sieve {
                min_crossings: self.min_crossings(surprise, margin),
                test: &test,
            },
        };
        let census = Census::take(self.topography, &sieve, tracer.cancel)?;
        let threshold = Threshold::new(census.total as f64 * self.formula.tests(), eps);

        let terms = self.terms();
        let mut readings = crate::parallel::filled(Reading::default(), census.lines.len() * terms);
        let rows = readings
            .par_chunks_mut(terms)
            .zip(&census.lines)
            .with_min_len(1 << 12);
        rows.for_each(|(row, line)| {
            let pixel = self.first_pixel(line);
            (0..terms).for_each(|term| row[term] = self.glance(term, line, pixel));
        });
        let mut all = Candidates {
            census,
            readings,
            terms,
        };
        if has_given {
            self.enter_given(tracer, &mut all)?;
        }
        let evidences = self.evidences(&all, surprise);
        let is_hopeful = |line: &u32| evidences[*line as usize] >= threshold.floor();
        let hopeful: Vec<u32> = all.indices().filter(is_hopeful).collect();
        Ok((all.only(&hopeful), threshold))
    }

    /// Given scores come in the order of the drawn lines.
    fn enter_given(&self, tracer: &Tracer, all: &mut Candidates) -> Result<()> {
        let insides = nesting::insides(tracer, &all.census.lines)?;
        let (order, _) = nesting::outside_in(&nesting::parents(&all.census, &insides));
        for (number, term) in self.terms.iter().enumerate() {
            let Term::Given(tails) = term else { continue };
            ensure!(
                tails.len() == order.len(),
                "a criterion must give one probability for each of the {} lines",
                order.len()
            );
            for (&line, tail) in order.iter().zip(*tails) {
                let reading = &mut all.readings[line as usize * all.terms + number];
                (reading.weight, reading.is_exact) = (-tail, true);
            }
        }
        Ok(())
    }

    /// The fewest crossings that a closed line could pass the sieve with.
    fn min_crossings(&self, surprise: &impl Surprise, margin: f64) -> u32 {
        let greatest_key = |scale: usize| (self.histograms[scale].len() - 1) as u16;
        let at_best = |crossings: u32| {
            self.formula.evidence(&|term| {
                let reading = Reading {
                    weight: self.weight_bound(term, crossings, true),
                    key: self.terms[term].scale().map_or(0, greatest_key),
                    is_exact: false,
                };
                self.term_evidence(term, reading, surprise)
            })
        };
        let needed = (self.topography.fewest_lines() as f64).log10() + margin;
        (0..64)
            .find(|&crossings| at_best(crossings) >= needed)
            .unwrap_or(64)
    }

    #[inline(always)]
    fn weight_bound(&self, term: usize, crossings: u32, is_closed: bool) -> f64 {
        // No segment is longer than a cell's diagonal.
        let length = f64::from(crossings) * std::f64::consts::SQRT_2;
        match self.terms[term] {
            Term::Contrast { scale, published } if published => {
                contrast::published_samples(length, scale)
            }
            Term::Contrast { scale, .. } => contrast::samples_bound(crossings, is_closed, scale),
            Term::Regularity(law) => law.evidence(length, 1.0),
            Term::Given(_) => f64::INFINITY,
        }
    }

    #[inline(always)]
    fn first_pixel(&self, line: &Line) -> [u32; 2] {
        match self.coarse.is_empty() {
            true => [0; 2],
            false => pixel_nearest_to(self.topography, Step::first(line.start, line.level)),
        }
    }

    #[inline(always)]
    fn glance(&self, term: usize, line: &Line, first_pixel: [u32; 2]) -> Reading {
        let weight = self.weight_bound(term, line.crossings, line.is_closed());
        Reading {
            weight,
            key: match self.terms[term].scale() {
                None | Some(0) => line.weakest,
                Some(scale) => self.coarse[scale - 1].weakest(&[first_pixel]),
            },
            is_exact: weight == 0.0,
        }
    }

    /// New rows for some lines: each is settled, or its evidence is below the `floor` for its place
    /// in `lines`.
    pub fn read(
        &self,
        tracer: &Tracer,
        candidates: &Candidates,
        lines: &[u32],
        surprise: &impl Surprise,
        floor: impl Fn(usize) -> f64 + Sync,
    ) -> Result<Vec<Reading>> {
        let traced = candidates.census.lines_at(lines);
        tracer.gather_with(&traced, &self.scratch, |number, steps, scratch, rows| {
            let start = rows.len();
            rows.extend_from_slice(candidates.row(lines[number]));
            let probe = Probe::new(tracer, &self.coarse, (&traced[number], steps), scratch);
            self.settle(probe, &mut rows[start..], surprise, floor(number));
        })
    }

    fn settle(&self, mut probe: Probe, row: &mut [Reading], surprise: &impl Surprise, floor: f64) {
        for (&term, reading) in self
            .terms
            .iter()
            .zip(&mut *row)
            .filter(|(_, r)| !r.is_exact)
        {
            probe.glimpse(term, reading);
        }
        while self.evidence(row, surprise) >= floor && !self.is_settled(row, surprise) {
            let bounds = (0..row.len()).filter(|&term| !row[term].is_exact);
            let bounds = bounds.map(|term| (self.term_evidence(term, row[term], surprise), term));
            let Some((_, term)) = bounds.max_by(|a, b| a.0.total_cmp(&b.0)) else {
                return;
            };
            probe.read(self.terms[term], &mut row[term]);
        }
    }
}
