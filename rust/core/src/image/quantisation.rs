//! What the steps between a channel's values mean: contours, or the marks of rounding and compression.

use super::sites::Sketch;
use crate::runtime::quantile::quantile;

/// A channel that spans no more steps than this is a drawing, whose every step is a contour.
const FEW_STEPS: f64 = 8.0;
/// So is one with no more values than this, or with flat regions, unless they make a staircase.
pub const FEW_VALUES: usize = 24;
/// The equal values before a change that make it the border of a flat region, and the least share of
/// such changes in a map of labels.
const FLAT_RUN: f64 = 3.0;
const OF_LABELS: f64 = 0.75;
/// Labels start near zero. Values that are all so many steps above it are the greys of a picture.
const GREYS: std::ops::Range<f64> = 32.0..256.0;
/// The side of JPEG's blocks, the nats that show their grid, and the greatest step between flat ones
/// in steps of the values.
const BLOCK: usize = 8;
const GRID_EVIDENCE: f64 = 5.0;
const MOST_BLOCK_STEP: f64 = 16.0;

#[derive(Debug, Clone, Copy, Default)]
pub struct Quantisation {
    /// Whether the detectors are to follow every change, however small.
    pub is_drawing: bool,
    /// Whether a change of one step can be an effect of rounding.
    pub is_rounded: bool,
    /// Whether it is a mask or labels: flat regions, whose every step is meant.
    pub is_exact: bool,
    /// The usual step between the flat blocks of a JPEG, or 0.
    pub block_step: f64,
}

impl Quantisation {
    /// `changes` are the survey's, and `range` is in steps of `unit`, on which the values lie.
    pub fn of(
        changes: &Sketch,
        unit: f64,
        [low, high]: [f64; 2],
        has_few_values: impl Fn() -> bool,
    ) -> Self {
        let rows = changes.values.as_chunks::<2>().0;
        let share = |test: &dyn Fn([f64; 2]) -> bool| {
            rows.iter().filter(|&&row| test(row)).count() as f64 / rows.len().max(1) as f64
        };
        let has_jumps = share(&|[size, _]| size > 1.5 * unit) > 1.0 / 3.0;
        let steps = (high - low).round();
        // A mask may be crowded down to two pixels. With more values, that is noise whose pixels were doubled.
        let flat_run = if steps <= 1.0 { 2.0 } else { FLAT_RUN };
        let has_regions = share(&|[_, run]| run >= flat_run) >= OF_LABELS;
        let is_drawing = steps <= FEW_STEPS || (has_jumps && (has_regions || has_few_values()));
        // A mask or labels enlarged eight times have the same grid, but no grey to ride on.
        let block_step = Some(block_step(changes, unit))
            .filter(|&step| !is_drawing || (4.0 * step <= low && high < GREYS.end));
        let block_step = block_step.unwrap_or(0.0);
        let is_meant = steps <= 1.0
            || (!GREYS.contains(&low) && (has_regions || (has_jumps && steps <= FEW_STEPS)));
        let is_rounded = !(is_drawing && is_meant) || block_step > 0.0;
        Self {
            is_drawing,
            is_rounded,
            is_exact: has_regions && !is_rounded,
            block_step,
        }
    }
}

/// In steps of `unit`, or 0 unless flat runs end on a grid of blocks more than chance would have it.
fn block_step(changes: &Sketch, unit: f64) -> f64 {
    let (mut nats, mut sizes) = (0.0, Vec::new());
    for axis in 0..2 {
        let ends = changes.rows().filter(|&(rank, row)| {
            (rank >> 32) % 2 == axis
                && row[1] >= (BLOCK - 2) as f64
                && row[0] <= MOST_BLOCK_STEP * unit
        });
        let mut ends: Vec<(usize, f64)> = ends
            .map(|(rank, row)| (rank as u32 as usize, row[0] / unit))
            .collect();
        ends.sort_by_key(|end| end.0);
        // Each place votes once, as one long edge is no grid, and only if it is the likeliest in its block.
        let places = ends.chunk_by(|a, b| a.0 == b.0).collect::<Vec<_>>();
        let blocks = places.chunk_by(|a, b| a[0].0 / BLOCK == b[0].0 / BLOCK);
        let mut votes = [0.0; BLOCK];
        for likeliest in blocks.filter_map(|places| places.iter().max_by_key(|ends| ends.len())) {
            votes[likeliest[0].0 % BLOCK] += 1.0;
        }
        let phase = (0..BLOCK).fold(0, |best, k| if votes[k] > votes[best] { k } else { best });
        let count: f64 = votes.iter().sum();
        let term = |seen: f64, chance: f64| {
            if seen > 0.0 {
                seen * (seen / (count * chance)).ln()
            } else {
                0.0
            }
        };
        nats += term(votes[phase], 0.125) + term(count - votes[phase], 0.875)
            - term(count.min(1.0), 0.125 / count);
        sizes.extend(
            ends.iter()
                .filter(|end| end.0 % BLOCK == phase)
                .map(|end| end.1),
        );
    }
    if nats > GRID_EVIDENCE {
        quantile(&mut sizes, 0.5).round()
    } else {
        0.0
    }
}
