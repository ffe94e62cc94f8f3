//! Combining the evidence of several tests without losing the bound on false alarms.

use std::f64::consts::LN_10;
use std::ops::Range;

pub enum Formula {
    /// The best of these terms.
    Best(Range<usize>),
    /// The best part. The numbers of tests add up.
    Any(Vec<Formula>),
    /// Independent parts together. A product t of k tail probabilities is not one itself; the
    /// chance of a product that small is t·Σ_{j<k} (−ln t)^j / j!.
    All(Vec<Formula>),
    /// The plain product, as in equation 15.
    Product(Vec<Formula>),
}

impl Formula {
    pub fn tests(&self) -> f64 {
        match self {
            Self::Best(terms) => terms.len() as f64,
            Self::Any(parts) => parts.iter().map(Self::tests).sum(),
            Self::All(parts) | Self::Product(parts) => parts.iter().map(Self::tests).product(),
        }
    }

    /// Never falls when a term's evidence rises, so bounds on the terms give a bound on it.
    #[inline]
    pub fn evidence(&self, term: &impl Fn(usize) -> f64) -> f64 {
        match self {
            Self::Best(terms) => terms.clone().map(term).fold(0.0, f64::max),
            _ => self.compound_evidence(term),
        }
    }

    fn compound_evidence(&self, term: &impl Fn(usize) -> f64) -> f64 {
        let sum = |parts: &[Self]| parts.iter().map(|part| part.evidence(term)).sum();
        match self {
            Self::Best(_) => self.evidence(term),
            Self::Any(parts) => parts.iter().map(|p| p.evidence(term)).fold(0.0, f64::max),
            Self::All(parts) => evidence_of_product(sum(parts), parts.len()),
            Self::Product(parts) => sum(parts),
        }
    }
}

fn evidence_of_product(evidence: f64, factors: usize) -> f64 {
    let series = (1..factors)
        .rev()
        .fold(1.0, |rest, j| 1.0 + rest * evidence * LN_10 / j as f64);
    if series.is_finite() {
        (evidence - series.log10()).max(0.0)
    } else {
        evidence
    }
}
