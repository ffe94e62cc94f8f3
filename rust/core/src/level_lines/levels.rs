//! The grey levels at which lines are drawn.

use crate::image::{Bin, Grey, Histogram};
use crate::{Result, ensure};

/// A pixel's rank, the number of levels below it, is kept in 16 bits.
pub const MAX_LEVELS: usize = u16::MAX as usize;
/// The share of the chosen levels that follows plain quantiles, whatever outliers do.
const QUANTILE_SHARE: f64 = 0.25;

#[derive(Debug, Clone)]
pub enum LevelChoice {
    /// In the caller's unit.
    Given(Vec<f64>),
    /// Chosen from the values.
    AtMost(usize),
}

impl Default for LevelChoice {
    /// As many as an 8-bit image has.
    fn default() -> Self {
        Self::AtMost(255)
    }
}

/// Ascending, distinct levels.
#[derive(Debug, Clone)]
pub struct Levels {
    /// In the unit of [`Grey::at`].
    pub stored: Vec<f64>,
    /// In the caller's unit.
    pub shown: Vec<f64>,
}

impl Levels {
    pub fn new(grey: &Grey, histogram: &Histogram, choice: &LevelChoice) -> Result<Self> {
        match *choice {
            LevelChoice::Given(ref levels) => Self::given(grey, levels),
            LevelChoice::AtMost(most) => Ok(Self::chosen(grey, histogram, most.min(MAX_LEVELS))),
        }
    }

    fn given(grey: &Grey, levels: &[f64]) -> Result<Self> {
        ensure!(
            levels.iter().all(|level| level.is_finite()),
            "levels must be finite"
        );
        let mut shown = levels.to_vec();
        shown.sort_by(f64::total_cmp);
        shown.dedup_by_key(|level| grey.to_stored(*level));
        ensure!(
            shown.len() <= MAX_LEVELS,
            "there can be at most {MAX_LEVELS} levels, not {}",
            shown.len()
        );
        let stored = shown.iter().map(|&level| grey.to_stored(level)).collect();
        Ok(Self { stored, shown })
    }

    /// Midway between consecutive values: all of them, or the `most` that matter.
    fn chosen(grey: &Grey, histogram: &Histogram, most: usize) -> Self {
        let gaps: Vec<&[Bin]> = histogram.bins.windows(2).collect();
        let shares = if gaps.len() <= most {
            vec![1.0; gaps.len()]
        } else {
            level_shares(&gaps, most as f64)
        };
        let (mut stored, mut shown) = (Vec::new(), Vec::new());
        let mut owed: f64 = 0.5;
        for (gap, share) in gaps.iter().zip(shares) {
            owed += share;
            if owed >= 1.0 {
                owed -= 1.0;
                // Between adjacent floats the midpoint may round up, and part nothing.
                let above = gap[1].low;
                let level = gap[0].high.midpoint(above).min(above.next_down());
                stored.push(level);
                shown.push(grey.to_caller(level).min(grey.to_caller(above).next_down()));
            }
        }
        Self { stored, shown }
    }

    /// How many levels lie strictly below a stored value.
    #[inline]
    pub fn rank(&self, value: f64) -> u16 {
        self.stored.partition_point(|&level| level < value) as u16
    }
}

/// The fraction of a level that each gap between bins deserves.
///
/// Even spacing spends every level on the way to one hot pixel, and quantiles spend none on a
/// small object. A density of levels that goes as the square root of the density of values does
/// neither, once no gap may take more than one level.
fn level_shares(gaps: &[&[Bin]], total: f64) -> Vec<f64> {
    let count = |gap: &&[Bin]| (gap[0].count + gap[1].count) as f64;
    let width = |gap: &&[Bin]| gap[1].low.midpoint(gap[1].high) - gap[0].low.midpoint(gap[0].high);
    let roots = gaps.iter().map(|gap| (width(gap) * count(gap)).sqrt());
    let by_root = capped_shares(roots.collect(), total * (1.0 - QUANTILE_SHARE));
    let by_count = capped_shares(gaps.iter().map(count).collect(), total * QUANTILE_SHARE);
    let mixed = by_root.iter().zip(by_count).map(|(a, b)| a + b);
    capped_shares(mixed.collect(), total)
}

/// `min(1, t·weight)`, with `t` such that these add up to `total`.
fn capped_shares(mut weights: Vec<f64>, total: f64) -> Vec<f64> {
    // Each round caps at least one more weight, and fewer than `total` can be capped.
    let mut scale = 0.0;
    loop {
        let free = weights.iter().filter(|&weight| weight * scale < 1.0);
        let (count, sum) = free.fold((0, 0.0), |(count, sum), w| (count + 1, sum + w));
        let next = (total - (weights.len() - count) as f64) / sum;
        if next > scale && next.is_finite() {
            scale = next;
        } else {
            break;
        }
    }
    weights.iter_mut().for_each(|w| *w = (*w * scale).min(1.0));
    weights
}
