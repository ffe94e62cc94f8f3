//! Criteria, and the single tests that they come down to.

use super::formula::Formula;
use super::regularity::RegularityLaw;
use crate::image::MAX_SCALES;
use crate::{Result, ensure};

#[derive(Debug, Clone)]
pub enum Criterion {
    /// The least gradient along the line, at the best of some dyadic scales (sections 2 and 3).
    /// `published` takes the paper's own exponent and histogram, which do not keep the bound.
    Contrast { scales: usize, published: bool },
    /// The least regularity along the line, at the best of some lengths (section 5).
    Regularity(Vec<RegularityLaw>),
    /// log₁₀ of a tail probability for each curve of [`crate::level_lines::level_lines`].
    Given(Vec<f64>),
    /// Independent criteria, all at once.
    All(Vec<Criterion>),
    /// The best of some criteria.
    Any(Vec<Criterion>),
}

/// One test of a line.
#[derive(Clone, Copy)]
pub enum Term<'a> {
    Contrast { scale: usize, published: bool },
    Regularity(&'a RegularityLaw),
    Given(&'a [f64]),
}

impl Term<'_> {
    #[inline]
    pub fn scale(&self) -> Option<usize> {
        match *self {
            Term::Contrast { scale, .. } => Some(scale),
            _ => None,
        }
    }

    pub fn is_published(&self) -> bool {
        matches!(self, Term::Contrast { published, .. } if *published)
    }
}

impl Criterion {
    /// Appends the terms, and returns how they combine.
    pub(super) fn compile<'a>(&'a self, terms: &mut Vec<Term<'a>>) -> Result<Formula> {
        let first = terms.len();
        match self {
            Self::Any(criteria) => return Ok(Formula::Any(compile_parts(criteria, terms)?)),
            Self::All(criteria) => {
                let parts = compile_parts(criteria, terms)?;
                let is_published =
                    |c: &Self| matches!(c, Self::Contrast { published, .. } if *published);
                return Ok(match criteria.iter().any(is_published) {
                    true => Formula::Product(parts),
                    false => Formula::All(parts),
                });
            }
            &Self::Contrast { scales, published } => {
                ensure!(
                    (1..=MAX_SCALES).contains(&scales),
                    "scales must be from 1 to {MAX_SCALES}"
                );
                terms.extend((0..scales).map(|scale| Term::Contrast { scale, published }));
            }
            Self::Regularity(laws) => {
                ensure!(!laws.is_empty(), "regularity needs a length");
                terms.extend(laws.iter().map(Term::Regularity));
            }
            Self::Given(tails) => terms.push(Term::Given(tails)),
        }
        Ok(Formula::Best(first..terms.len()))
    }
}

fn compile_parts<'a>(criteria: &'a [Criterion], terms: &mut Vec<Term<'a>>) -> Result<Vec<Formula>> {
    ensure!(!criteria.is_empty(), "a combination needs a criterion");
    criteria
        .iter()
        .map(|criterion| criterion.compile(terms))
        .collect()
}
