//! How unlikely a line is in noise.
//!
//! A criterion makes some *tests* of each line. Each test is a [`Term`], whose *evidence* is
//! −log₁₀ of a tail probability, and the criterion's formula combines them. Then
//!
//! log₁₀ NFA = log₁₀ (number of lines × number of tests) − evidence.
//!
//! A line is read at up to three depths, each dearer than the last: from its row of the line table,
//! from a few of its vertices, and in full, one term at a time. Each leaves an upper bound on the
//! evidence, and reading stops once that is exact or too low to matter.

mod candidates;
mod contrast;
mod formula;
mod prefilter;
mod probe;
mod regularity;
mod scales;
mod tails;
mod terms;

use rayon::prelude::*;

pub use self::candidates::{Candidates, Reading, Threshold};
use self::formula::Formula;
use self::probe::{Probe, Scratch};
pub use self::regularity::{RegularityLaw, regularities};
use self::scales::CoarseScale;
pub use self::tails::{TailLaw, WholeImage, neg_log_tails};
pub use self::terms::Criterion;
use self::terms::Term;
use super::topography::Topography;
use super::trace::Tracer;
use crate::Result;
use crate::image::Image;
use crate::image::cell_gradient::CellGradient;
use crate::runtime::parallel::PerThread;

/// A criterion prepared for one image.
pub struct Scorer<'a> {
    topography: &'a Topography<'a>,
    terms: Vec<Term<'a>>,
    formula: Formula,
    coarse: Vec<CoarseScale<'a>>,
    /// For each scale that a term reads, from the finest: how many counted cells have each key.
    histograms: Vec<Vec<u32>>,
    scratch: PerThread<Scratch>,
}

impl<'a> Scorer<'a> {
    pub fn new(
        image: Image<'a>,
        topography: &'a Topography,
        criterion: &'a Criterion,
    ) -> Result<Self> {
        let mut terms = Vec::new();
        let formula = criterion.compile(&mut terms)?;
        let coarsest = terms.iter().filter_map(Term::scale).max();
        let coarse = (1..=coarsest.unwrap_or(0)).map(|halvings| CoarseScale::new(image, halvings));
        let coarse = coarse.collect::<Result<Vec<_>>>()?;
        let finest = coarsest.map(|_| topography.gradient);
        let gradients = finest
            .into_iter()
            .chain(coarse.iter().map(|scale| scale.gradient));
        Ok(Self {
            topography,
            terms,
            formula,
            histograms: gradients.map(CellGradient::histogram).collect(),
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
    pub fn gradients(&self) -> impl Iterator<Item = (&CellGradient, &[u32])> {
        let coarse = self.coarse.iter().map(|scale| scale.gradient);
        let gradients = [self.topography.gradient].into_iter().chain(coarse);
        gradients.zip(self.histograms.iter().map(Vec::as_slice))
    }

    pub fn whole_image(&self) -> WholeImage {
        let table = |counts: &[u32], published: bool| match published && !self.wants_published() {
            true => Vec::new(),
            false => neg_log_tails(counts, published, |total, reaching| total / reaching),
        };
        let tables = self
            .histograms
            .par_iter()
            .map(|counts| [false, true].map(|p| table(counts, p)));
        WholeImage(tables.collect())
    }

    /// The evidence of a row of readings if it [`Self::is_settled`], or else an upper bound.
    #[inline]
    pub fn evidence(&self, row: &[Reading], tail_law: &impl TailLaw) -> f64 {
        self.formula
            .evidence(&|term| self.term_evidence(term, row[term], tail_law))
    }

    pub fn evidences(&self, candidates: &Candidates, tail_law: &impl TailLaw) -> Vec<f64> {
        candidates
            .rows()
            .map(|row| self.evidence(row, tail_law))
            .collect()
    }

    /// Whether the readings that are only bounds make no difference to the evidence.
    #[inline]
    pub fn is_settled(&self, row: &[Reading], tail_law: &impl TailLaw) -> bool {
        let known = |term: usize| match row[term].is_exact {
            true => self.term_evidence(term, row[term], tail_law),
            false => 0.0,
        };
        row.iter().all(|reading| reading.is_exact)
            || self.formula.evidence(&known) >= self.evidence(row, tail_law)
    }

    #[inline]
    fn term_evidence(&self, term: usize, reading: Reading, tail_law: &impl TailLaw) -> f64 {
        match self.terms[term] {
            Term::Contrast { scale, published } if reading.weight > 0.0 => {
                reading.weight * tail_law.of(scale, published, reading.key)
            }
            _ => reading.weight,
        }
    }

    /// New rows for some lines: each is settled, or its evidence is below the `floor` for its place
    /// in `lines`.
    pub fn read(
        &self,
        tracer: &Tracer,
        candidates: &Candidates,
        lines: &[u32],
        tail_law: &impl TailLaw,
        floor: impl Fn(usize) -> f64 + Sync,
    ) -> Result<Vec<Reading>> {
        let traced = candidates.table.lines_at(lines);
        tracer.gather_with(&traced, &self.scratch, |number, steps, scratch, rows| {
            let start = rows.len();
            rows.extend_from_slice(candidates.row(lines[number]));
            let probe = Probe::new(tracer, &self.coarse, (&traced[number], steps), scratch);
            self.settle(probe, &mut rows[start..], tail_law, floor(number));
        })
    }

    fn settle(&self, mut probe: Probe, row: &mut [Reading], tail_law: &impl TailLaw, floor: f64) {
        for (&term, reading) in self
            .terms
            .iter()
            .zip(&mut *row)
            .filter(|(_, r)| !r.is_exact)
        {
            probe.bound_from_samples(term, reading);
        }
        while self.evidence(row, tail_law) >= floor && !self.is_settled(row, tail_law) {
            let bounds = (0..row.len()).filter(|&term| !row[term].is_exact);
            let bounds = bounds.map(|term| (self.term_evidence(term, row[term], tail_law), term));
            let Some((_, term)) = bounds.max_by(|a, b| a.0.total_cmp(&b.0)) else {
                return;
            };
            probe.read(self.terms[term], &mut row[term]);
        }
    }
}
