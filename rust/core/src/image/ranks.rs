//! When the values of an image are better read as ranks.
//!
//! The contrast test of level lines takes the gradient along a line for a draw from all the image's
//! gradients. That fails where neighbouring values lie decades apart: a line's every cell has a corner
//! above its level, so it is steeper than any cell whose corners are all below. Independent pixels
//! have independent, uniform ranks, on which the test holds.

use super::survey::{PATCH, Survey};
use crate::runtime::quantile::quantile;

/// The range of a patch over that of its closest half, in the median patch. It is 4 in Gaussian noise
/// and 15 in Cauchy's, which keep the bound; and 40 in lognormal noise of σ = 2, which begins to fail.
const MOST_SPREAD: f64 = 20.0;

/// Whether the values within a patch of the image usually span decades.
pub fn spans_decades(survey: &Survey) -> bool {
    const PIXELS: usize = PATCH * PATCH;
    let channels = survey.values.len();
    let spread = |patch: &[f64]| {
        let mut values: [f64; PIXELS] =
            std::array::from_fn(|pixel| patch[pixel * channels..][..channels].iter().sum());
        values.sort_unstable_by(f64::total_cmp);
        let half = values
            .windows(PIXELS / 2)
            .map(|half| half[PIXELS / 2 - 1] - half[0]);
        let (range, half) = (
            values[PIXELS - 1] - values[0],
            half.fold(f64::MAX, f64::min),
        );
        // Ties are flat cells, which have a rule of their own.
        (!range.is_nan()).then_some(if half > 0.0 { range / half } else { 0.0 })
    };
    let patches = survey.patches.values.chunks(PIXELS * channels).step_by(4);
    quantile(&mut patches.filter_map(spread).collect::<Vec<_>>(), 0.5) > MOST_SPREAD
}
