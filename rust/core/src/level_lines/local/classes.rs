//! Histograms of the gradient over parts of the image.
//!
//! They are made thousands of times, so keys are first merged into a few hundred classes. A class
//! spans at most 2% in the odds of exceeding it, and merging can only raise a tail probability.

use rayon::prelude::*;

use super::area::Area;
use crate::image::cell_gradient::{ABSENT, CellGradient, FLAT};
use crate::level_lines::criteria::{Scorer, TailLaw};

/// 2^(1/32).
const ODDS_RATIO: f64 = 1.021_897_148_654_116_6;
/// With no more distinct keys than this, each has a class of its own.
const FEW_KEYS: usize = 512;

/// The classes of every scale, numbered as one.
pub struct Classes {
    scales: Vec<ScaleClasses>,
    wants_published: bool,
}

struct ScaleClasses {
    /// Where this scale's classes lie in a histogram. They start with [`ABSENT`] and [`FLAT`].
    places: std::ops::Range<usize>,
    of_key: Vec<u16>,
    /// The class of each cell, or [`ABSENT`] if it is not counted.
    of_cell: Vec<u16>,
    width: usize,
    /// How many cells of the whole image are in each class.
    counts: Vec<u32>,
}

impl Classes {
    pub fn of(scorer: &Scorer) -> Self {
        let mut next = 0;
        let scales = scorer.gradients().map(|(gradient, histogram)| {
            let scale = ScaleClasses::of(gradient, histogram, next);
            next = scale.places.end;
            scale
        });
        Self {
            scales: scales.collect(),
            wants_published: scorer.wants_published(),
        }
    }

    pub fn whole_image(&self) -> Vec<u32> {
        self.scales
            .iter()
            .flat_map(|scale| &scale.counts)
            .copied()
            .collect()
    }

    /// The histogram of the cells, at each scale, whose centres lie in an area.
    pub fn histogram(&self, area: &Area) -> Vec<u32> {
        let mut counts = vec![0; self.scales.last().map_or(0, |scale| scale.places.end)];
        for (halvings, scale) in self.scales.iter().enumerate() {
            let counts = &mut counts[scale.places.clone()];
            // The centre of coarse cell X is that of fine cell (X + 1)·2ˢ − 1.
            let coarse = |fine: u32| fine as usize >> halvings;
            for span in area
                .spans()
                .iter()
                .filter(|s| coarse(s.row + 1) > coarse(s.row))
            {
                let row = scale.of_cell.chunks(scale.width).nth(coarse(span.row));
                let cells = row.unwrap_or_default().iter().take(coarse(span.end));
                for &class in cells.skip(coarse(span.start)) {
                    counts[usize::from(class)] += 1;
                }
            }
            counts[usize::from(ABSENT)] = 0;
        }
        counts
    }

    /// −log₁₀ of (cells that reach each class + 1) / (cells + 1).
    pub fn tail_law(&self, histogram: &[u32]) -> Regional<'_> {
        self.tabulate(histogram, |total, reaching| {
            (total + 1.0) / (reaching + 1.0)
        })
    }

    /// The most that any region can give: that of the cells below the class, and no others.
    pub fn at_best(&self) -> Regional<'_> {
        self.tabulate(&self.whole_image(), |total, reaching| {
            total - reaching + 1.0
        })
    }

    fn tabulate(&self, histogram: &[u32], rarity: impl Fn(f64, f64) -> f64) -> Regional<'_> {
        let table = |published: bool| {
            let scales = self
                .scales
                .iter()
                .map(|scale| &histogram[scale.places.clone()]);
            let tables = scales.map(|counts| {
                crate::level_lines::criteria::neg_log_tails(counts, published, &rarity)
            });
            tables.collect()
        };
        let as_published = if self.wants_published {
            table(true)
        } else {
            Vec::new()
        };
        Regional {
            classes: self,
            tables: [table(false), as_published],
        }
    }
}

impl ScaleClasses {
    fn of(gradient: &CellGradient, histogram: &[u32], first_place: usize) -> Self {
        let total: f64 = histogram.iter().map(|&count| f64::from(count)).sum();
        let is_exact = histogram.iter().filter(|&&count| count > 0).count() <= FEW_KEYS;
        let (mut of_key, mut counts) = (vec![ABSENT, FLAT], vec![0, histogram[usize::from(FLAT)]]);
        let (mut below, mut odds_limit) = (f64::from(counts[1]), 0.0);
        for &count in &histogram[usize::from(FLAT) + 1..] {
            if count > 0 {
                let odds = (below + 1.0) / (total - below + 1.0);
                if is_exact || odds >= odds_limit {
                    counts.push(0);
                    odds_limit = odds * ODDS_RATIO;
                }
                let class = counts.len() - 1;
                counts[class] += count;
                below += f64::from(count);
            }
            of_key.push(counts.len() as u16 - 1);
        }

        let mut of_cell = crate::runtime::parallel::filled(ABSENT, gradient.keys.len());
        let rows = of_cell
            .par_chunks_mut(gradient.width)
            .enumerate()
            .with_min_len(64);
        rows.for_each_init(Vec::new, |keys, (y, row)| {
            gradient.counted_row(y, keys);
            for (class, &key) in row.iter_mut().zip(keys.iter()) {
                *class = of_key[usize::from(key)];
            }
        });
        Self {
            places: first_place..first_place + counts.len(),
            of_key,
            of_cell,
            width: gradient.width,
            counts,
        }
    }
}

/// The law over part of the image.
pub struct Regional<'a> {
    classes: &'a Classes,
    /// By whether the rule is the published one, by scale, and by class.
    tables: [Vec<Vec<f64>>; 2],
}

impl TailLaw for Regional<'_> {
    #[inline]
    fn of(&self, scale: usize, published: bool, key: u16) -> f64 {
        let class = self.classes.scales[scale].of_key[usize::from(key)];
        self.tables[usize::from(published)][scale][usize::from(class)]
    }
}
