//! Finding the lines that may be meaningful, from their rows of the line table alone.

use rayon::prelude::*;

use super::scales::pixel_nearest_to;
use super::terms::Term;
use super::{Candidates, Reading, Scorer, TailLaw, Threshold, contrast};
use crate::level_lines::line::Line;
use crate::level_lines::line_table::{LineTable, Sieve};
use crate::level_lines::nesting;
use crate::level_lines::trace::{Step, Tracer};
use crate::{Result, ensure};

impl Scorer<'_> {
    /// The lines that may be meaningful by their rows alone, and the threshold that they face.
    pub fn candidates(
        &self,
        tracer: &Tracer,
        tail_law: &impl TailLaw,
        eps: f64,
    ) -> Result<(Candidates, Threshold)> {
        let has_given = self.terms.iter().any(|term| matches!(term, Term::Given(_)));
        let margin = Threshold::new(self.formula.tests(), eps).floor();
        let test = |line: &Line, log10_total: f64| {
            let pixel = self.first_pixel(line);
            let evidence =
                |term| self.term_evidence(term, self.bound_from_table(term, line, pixel), tail_law);
            self.formula.evidence(&evidence) >= log10_total + margin
        };
        let min_crossings = |log10_total: f64| self.min_crossings(tail_law, log10_total + margin);
        let sieve = match has_given {
            true => Sieve::EVERYTHING,
            false => Sieve {
                min_crossings: &min_crossings,
                test: &test,
            },
        };
        let table = LineTable::sweep(self.topography, &sieve, tracer.cancel)?;
        let threshold = Threshold::new(table.total as f64 * self.formula.tests(), eps);

        let terms = self.terms();
        let mut readings =
            crate::runtime::parallel::filled(Reading::default(), table.lines.len() * terms);
        let rows = readings
            .par_chunks_mut(terms)
            .zip(&table.lines)
            .with_min_len(1 << 12);
        rows.for_each(|(row, line)| {
            let pixel = self.first_pixel(line);
            (0..terms).for_each(|term| row[term] = self.bound_from_table(term, line, pixel));
        });
        let mut all = Candidates {
            table,
            readings,
            terms,
        };
        if has_given {
            self.enter_given(tracer, &mut all)?;
        }
        tracer.cancel.check()?;
        let evidences = self.evidences(&all, tail_law);
        let is_hopeful = |line: &u32| evidences[*line as usize] >= threshold.floor();
        let hopeful: Vec<u32> = all.indices().filter(is_hopeful).collect();
        drop(evidences);
        Ok((all.only(&hopeful), threshold))
    }

    /// Given scores come in the order of the drawn lines.
    fn enter_given(&self, tracer: &Tracer, all: &mut Candidates) -> Result<()> {
        let insides = nesting::insides(tracer, &all.table.lines)?;
        let (order, _) = nesting::outside_in(&nesting::parents(&all.table, &insides));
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
    fn min_crossings(&self, tail_law: &impl TailLaw, needed: f64) -> u32 {
        let greatest_key = |scale: usize| (self.histograms[scale].len() - 1) as u16;
        let at_best = |crossings: u32| {
            self.formula.evidence(&|term| {
                let reading = Reading {
                    weight: self.weight_bound(term, crossings, true),
                    key: self.terms[term].scale().map_or(0, greatest_key),
                    is_exact: false,
                };
                self.term_evidence(term, reading, tail_law)
            })
        };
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
    fn bound_from_table(&self, term: usize, line: &Line, first_pixel: [u32; 2]) -> Reading {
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
}
