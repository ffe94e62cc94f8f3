//! How unlikely a line is in noise.
//!
//! A criterion makes some *tests* of each line. Each test is a [`Term`], whose *evidence* is
//! −log₁₀ of a tail probability, and the criterion's formula combines them. Then
//!
//! log₁₀ NFA = log₁₀ (number of lines × number of tests) − evidence.
//!
//! A line is read at up to three depths, each dearer than the last: from its census entry, from a
//! few of its vertices, and in full. The first two give upper bounds on its evidence.

mod contrast;
mod formula;
mod regularity;

use self::contrast::{Marks, Scale};
use self::formula::Formula;
pub use self::regularity::{RegularityLaw, regularities};
use super::census::{Census, Sieve};
use super::gradient::Gradient;
use super::line::Line;
use super::topography::Topography;
use super::trace::{Step, Tracer};
use crate::geometry::{self, Point};
use crate::{Result, ensure};

pub const MAX_SCALES: usize = 16;

#[derive(Debug, Clone)]
pub enum Criterion {
    /// The least gradient along the line, at the best of some dyadic scales (sections 2 and 3).
    /// `published` takes the paper's own exponent and histogram, which do not keep the bound.
    Contrast { scales: usize, published: bool },
    /// The least regularity along the line, at the best of some lengths (section 5).
    Regularity(Vec<RegularityLaw>),
    /// log₁₀ of a tail probability for each curve of [`super::level_lines`], in its order.
    Given(Vec<f64>),
    /// Independent criteria, all at once.
    All(Vec<Criterion>),
    /// The best of some criteria.
    Any(Vec<Criterion>),
}

/// One test of a line.
enum Term<'a> {
    Contrast { scale: usize, published: bool },
    Regularity(&'a RegularityLaw),
    Given(&'a [f64]),
}

/// What a term finds on a line. For contrast, the evidence is `weight` times the surprise of the
/// gradient `key`; for the other terms it is `weight` itself.
#[derive(Debug, Clone, Copy, Default)]
pub struct Reading {
    pub weight: f64,
    pub key: u16,
}

/// −log₁₀ of the share of cells whose gradient reaches a key.
pub trait Surprise: Sync {
    fn of(&self, scale: usize, published: bool, key: u16) -> f64;
}

/// Surprise against the whole image.
pub struct WholeImage(Vec<[Vec<f64>; 2]>);

impl Surprise for WholeImage {
    #[inline]
    fn of(&self, scale: usize, published: bool, key: u16) -> f64 {
        self.0[scale][usize::from(published)][usize::from(key)]
    }
}

#[derive(Default)]
struct Scratch {
    marks: Marks,
    points: Vec<Point>,
    arc: Vec<f64>,
    readings: Vec<Reading>,
}

/// A criterion prepared for one image.
pub struct Scorer<'a> {
    topography: &'a Topography<'a>,
    terms: Vec<Term<'a>>,
    formula: Formula,
    scales: Vec<Scale<'a>>,
    /// For given scores: the place of each line of the full census among the curves.
    places: Vec<u32>,
}

/// The lines that may be meaningful, with a row of readings for each.
pub struct Shortlist {
    pub census: Census,
    pub readings: Vec<Reading>,
}

impl<'a> Scorer<'a> {
    pub fn new(topography: &'a Topography, criterion: &'a Criterion) -> Result<Self> {
        let mut terms = Vec::new();
        let formula = compile(criterion, &mut terms)?;
        let scales = terms
            .iter()
            .filter_map(Term::scale)
            .max()
            .map_or(0, |coarsest| coarsest + 1);
        Ok(Self {
            topography,
            terms,
            formula,
            scales: Scale::pyramid(topography, scales),
            places: Vec::new(),
        })
    }

    pub fn terms(&self) -> usize {
        self.terms.len()
    }

    pub fn log10_tests(&self) -> f64 {
        self.formula.tests().log10()
    }

    /// The gradient at each scale that the criterion reads.
    pub fn gradients(&self) -> impl Iterator<Item = &Gradient> {
        self.scales.iter().map(|scale| scale.gradient.as_ref())
    }

    pub fn whole_image(&self) -> WholeImage {
        let wants_published = |term: &Term| {
            matches!(
                term,
                Term::Contrast {
                    published: true,
                    ..
                }
            )
        };
        let published = self.terms.iter().any(wants_published);
        let tables = self.gradients().map(|gradient| {
            let counts = gradient.histogram();
            [false, true].map(|as_published| match as_published && !published {
                true => Vec::new(),
                false => contrast::surprises(&counts, as_published),
            })
        });
        WholeImage(tables.collect())
    }

    #[inline]
    pub fn evidence(&self, readings: &[Reading], surprise: &impl Surprise) -> f64 {
        self.combine(|index| readings[index], surprise)
    }

    #[inline]
    fn combine(&self, reading: impl Fn(usize) -> Reading, surprise: &impl Surprise) -> f64 {
        self.formula.evidence(&|index| {
            let Reading { weight, key } = reading(index);
            match self.terms[index] {
                Term::Contrast { scale, published } if weight > 0.0 => {
                    weight * surprise.of(scale, published, key)
                }
                _ => weight,
            }
        })
    }

    /// Reads the lines whose evidence under `surprise` exceeds log₁₀ N + `margin`.
    pub fn shortlist(
        &mut self,
        tracer: &Tracer,
        surprise: &impl Surprise,
        margin: f64,
    ) -> Result<Shortlist> {
        let census = if self.terms.iter().any(|term| matches!(term, Term::Given(_))) {
            self.full_census(tracer)?
        } else {
            let test = |line: &Line, log10_total: f64| {
                self.combine(|term| self.glance(term, line), surprise) > log10_total + margin
            };
            let min_crossings = self.min_crossings(surprise, margin);
            let sieve = Sieve {
                min_crossings,
                test: &test,
            };
            Census::take(self.topography, &sieve, tracer.cancel)?
        };

        let needed = (census.total as f64).log10() + margin;
        let rows = tracer.gather(
            &census.lines,
            |index, steps, scratch: &mut Scratch, rows| {
                let is_hopeful = |readings: &[Reading]| self.evidence(readings, surprise) > needed;
                if self.read(
                    tracer,
                    (index, &census.lines[index], steps),
                    scratch,
                    is_hopeful,
                ) {
                    rows.extend(scratch.readings.iter().map(|&reading| (index, reading)));
                }
            },
        )?;
        Ok(Shortlist {
            census: census.only(rows.iter().step_by(self.terms()).map(|row| row.0)),
            readings: rows.iter().map(|row| row.1).collect(),
        })
    }

    fn full_census(&mut self, tracer: &Tracer) -> Result<Census> {
        let census = Census::take(self.topography, &Sieve::EVERYTHING, tracer.cancel)?;
        for term in &self.terms {
            ensure!(
                !matches!(term, Term::Given(tails) if tails.len() != census.lines.len()),
                "a criterion must give one probability for each of the {} lines",
                census.lines.len()
            );
        }
        let stances = super::nesting::stances(tracer, &census.lines)?;
        let (order, _) = super::nesting::outside_in(&super::nesting::parents(&census, &stances));
        self.places = vec![0; order.len()];
        (0..)
            .zip(order)
            .for_each(|(place, line)| self.places[line as usize] = place);
        Ok(census)
    }

    /// The fewest crossings that a line could pass the sieve with.
    fn min_crossings(&self, surprise: &impl Surprise, margin: f64) -> u32 {
        let at_best = |crossings: u32| {
            let reading = |term: usize| Reading {
                weight: self.weight_bound(term, crossings),
                key: self.terms[term]
                    .scale()
                    .map_or(0, |scale| self.scales[scale].greatest_key()),
            };
            self.combine(reading, surprise)
        };
        let needed = (self.topography.fewest_lines() as f64).log10() + margin;
        (0..64)
            .find(|&crossings| at_best(crossings) > needed)
            .unwrap_or(64)
    }

    #[inline]
    fn weight_bound(&self, term: usize, crossings: u32) -> f64 {
        // No segment is longer than a cell's diagonal.
        let length = f64::from(crossings) * std::f64::consts::SQRT_2;
        match self.terms[term] {
            Term::Contrast {
                scale,
                published: true,
            } => contrast::published_samples(length, scale),
            Term::Contrast { scale, .. } => contrast::samples_bound(crossings, scale),
            Term::Regularity(law) => law.evidence(length, 1.0),
            Term::Given(_) => f64::INFINITY,
        }
    }

    /// A bound on a reading, from a line's census entry.
    #[inline]
    fn glance(&self, term: usize, line: &Line) -> Reading {
        let key = match self.terms[term].scale() {
            None | Some(0) => line.weakest,
            Some(scale) => self.scales[scale].weakest([Step::first(line.start, line.level)]),
        };
        let weight = self.weight_bound(term, line.crossings);
        Reading { weight, key }
    }

    /// Fills `scratch.readings`, unless the line proves hopeless on the way.
    fn read(
        &self,
        tracer: &Tracer,
        (index, line, steps): (usize, &Line, &[Step]),
        scratch: &mut Scratch,
        is_hopeful: impl Fn(&[Reading]) -> bool,
    ) -> bool {
        let Scratch {
            marks,
            points,
            arc,
            readings,
        } = scratch;
        let needs_points = |term: &Term| match term {
            Term::Regularity(law) => {
                law.applies_to(f64::from(line.crossings) * std::f64::consts::SQRT_2)
            }
            term => matches!(
                term,
                Term::Contrast {
                    published: true,
                    ..
                }
            ),
        };
        let points = match self.terms.iter().any(needs_points) {
            true => tracer.points(steps, points),
            false => &[],
        };
        let length = geometry::arc_lengths(points, arc);
        let curve = regularity::Measured {
            points,
            arc,
            is_closed: line.is_closed(),
        };

        readings.clear();
        readings.extend(
            self.terms
                .iter()
                .enumerate()
                .map(|(number, term)| match *term {
                    Term::Contrast { scale, published } => Reading {
                        weight: match published {
                            true => contrast::published_samples(length, scale),
                            false => self.weight_bound(number, line.crossings),
                        },
                        key: match scale {
                            0 => line.weakest,
                            _ => self.scales[scale]
                                .weakest(steps.iter().step_by(2 << scale).copied()),
                        },
                    },
                    Term::Regularity(law) => Reading {
                        weight: law.evidence_bound(&curve),
                        key: 0,
                    },
                    Term::Given(tails) => Reading {
                        weight: -tails[self.places[index] as usize],
                        key: 0,
                    },
                }),
        );
        if !is_hopeful(readings) {
            return false;
        }
        for (reading, term) in readings.iter_mut().zip(&self.terms) {
            match *term {
                Term::Contrast { scale, published } => {
                    let (pixels, key) = self.scales[scale].read(line, steps, marks);
                    reading.key = key;
                    if !published || pixels == 0 {
                        reading.weight = contrast::samples(pixels as f64);
                    }
                }
                Term::Regularity(law) => reading.weight = law.evidence_of(&curve),
                Term::Given(_) => {}
            }
        }
        is_hopeful(readings)
    }
}

impl Term<'_> {
    #[inline]
    fn scale(&self) -> Option<usize> {
        match *self {
            Term::Contrast { scale, .. } => Some(scale),
            _ => None,
        }
    }
}

fn compile<'a>(criterion: &'a Criterion, terms: &mut Vec<Term<'a>>) -> Result<Formula> {
    let first = terms.len();
    let mut parts = |criteria: &'a [Criterion]| {
        ensure!(!criteria.is_empty(), "a combination needs a criterion");
        criteria
            .iter()
            .map(|criterion| compile(criterion, terms))
            .collect()
    };
    match criterion {
        Criterion::Any(criteria) => return Ok(Formula::Any(parts(criteria)?)),
        Criterion::All(criteria) => {
            let is_published = |c: &Criterion| {
                matches!(
                    c,
                    Criterion::Contrast {
                        published: true,
                        ..
                    }
                )
            };
            return Ok(match criteria.iter().any(is_published) {
                true => Formula::Product(parts(criteria)?),
                false => Formula::All(parts(criteria)?),
            });
        }
        &Criterion::Contrast { scales, published } => {
            ensure!(
                (1..=MAX_SCALES).contains(&scales),
                "scales must be from 1 to {MAX_SCALES}"
            );
            terms.extend((0..scales).map(|scale| Term::Contrast { scale, published }));
        }
        Criterion::Regularity(laws) => {
            ensure!(!laws.is_empty(), "regularity needs a length");
            terms.extend(laws.iter().map(Term::Regularity));
        }
        Criterion::Given(tails) => terms.push(Term::Given(tails)),
    }
    Ok(Formula::Best(first..terms.len()))
}
