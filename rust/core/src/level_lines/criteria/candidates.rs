//! The lines that may be meaningful, what is known of each, and what it takes to pass.

use rayon::prelude::*;

use crate::level_lines::line_table::{LineTable, keep_only};

/// What a term finds on a line, or else an upper bound on that. For contrast, the evidence is
/// `weight` times −log₁₀ H of the gradient `key`; for the other terms it is `weight` itself.
#[derive(Debug, Clone, Copy, Default)]
pub struct Reading {
    pub weight: f64,
    pub key: u16,
    pub is_exact: bool,
}

/// A line table with a row of readings, one for each term, for each line.
pub struct Candidates {
    pub table: LineTable,
    pub(super) readings: Vec<Reading>,
    pub(super) terms: usize,
}

impl Candidates {
    pub fn indices(&self) -> std::ops::Range<u32> {
        0..self.table.lines.len() as u32
    }

    #[inline]
    pub fn row(&self, line: u32) -> &[Reading] {
        &self.readings[line as usize * self.terms..][..self.terms]
    }

    pub fn update(&mut self, lines: &[u32], rows: &[Reading]) {
        for (&line, row) in lines.iter().zip(rows.chunks(self.terms)) {
            self.readings[line as usize * self.terms..][..self.terms].copy_from_slice(row);
        }
    }

    pub fn only(mut self, lines: &[u32]) -> Self {
        // One after the other, so that the second can reuse the memory that the first frees.
        self.table = self.table.only(lines);
        keep_only(&mut self.readings, self.terms, lines);
        self
    }

    pub(super) fn rows(&self) -> impl IndexedParallelIterator<Item = &[Reading]> {
        self.readings.par_chunks(self.terms).with_min_len(1 << 12)
    }
}

/// log₁₀ NFA = log₁₀ (number of tests) − evidence, and a line is meaningful if NFA < ε.
#[derive(Debug, Clone, Copy)]
pub struct Threshold {
    log10_tests: f64,
    log10_eps: f64,
}

impl Threshold {
    pub fn new(tests: f64, eps: f64) -> Self {
        Self {
            log10_tests: tests.log10(),
            log10_eps: eps.log10(),
        }
    }

    pub fn with_eps(self, eps: f64) -> Self {
        Self {
            log10_eps: eps.log10(),
            ..self
        }
    }

    /// With so many times more tests.
    pub fn times(self, factor: f64) -> Self {
        Self {
            log10_tests: self.log10_tests + factor.log10(),
            ..self
        }
    }

    /// No line with less evidence passes, whatever the rounding.
    #[inline]
    pub fn floor(self) -> f64 {
        self.log10_tests - self.log10_eps - 1e-9
    }

    #[inline]
    pub fn log10_nfa(self, evidence: f64) -> f64 {
        self.log10_tests - evidence
    }

    /// log₁₀ NFA, if that is meaningful.
    #[inline]
    pub fn passed(self, evidence: f64) -> Option<f64> {
        Some(self.log10_nfa(evidence)).filter(|&log10_nfa| log10_nfa < self.log10_eps)
    }
}
