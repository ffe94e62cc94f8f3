//! Restores a run of fine teeth that smoothing has flattened.
//!
//! One tooth may be lost in the noise, but teeth repeat and noise does not. So if what smoothing took
//! away is correlated along the curve, its covariance c(k) is that of the teeth, and it is also the
//! matched filter that picks them out again.

use super::guide::Guide;
use super::series::{MARGIN, Series, blocks};
use super::track::Track;
use crate::runtime::simd::*;

const FEWEST_STATIONS: usize = 64;
/// Nearer stations may share a row of pixels, or one corner.
const FIRST_LAG: usize = 3;
/// n·Σρ(k)² over the other lags, which noise makes about 13, and the least Σρ(k)² itself.
const EVIDENCE: f32 = 60.0;
const REGULARITY: f32 = 0.25;
/// Teeth this fine are also lowered by blur and by the fit. That error has about this share of the
/// variance of what is restored.
const LOWERED: f32 = 0.4;

#[simd]
pub fn restore<S: Simd>(guide: &Guide<S>, measured: &Track<S>, smoothed: &mut Track<S>) {
    let simd = guide.simd;
    let count = guide.count();
    if count < FEWEST_STATIONS {
        return;
    }
    let mut lost = Series::filled(simd, 0.0, count);
    for start in blocks(count) {
        let gap = measured.offset.block(start) - smoothed.offset.block(start);
        lost.set(start, gap * measured.known.block(start));
    }
    lost.extend(guide.ends());
    let mut sums = [0.0; MARGIN + 1];
    for (sum, lag) in sums.iter_mut().zip(0..) {
        let mut products = zeros(simd);
        for start in blocks(count) {
            products += lost.block(start) * lost.shifted(start, lag);
        }
        *sum = products.reduce_sum();
    }
    let Some((taps, share)) = matched_filter(sums, count) else {
        return;
    };
    let noise_gain = energy(&taps).sqrt();
    let bias = LOWERED * share * sums[0] / count as f32;
    for start in blocks(count) {
        let mut teeth = lost.block(start) * taps[0];
        for (&tap, lag) in taps[1..].iter().zip(1..) {
            teeth += (lost.shifted(start, lag) + lost.shifted(start, -lag)) * tap;
        }
        let (error, added) = (
            smoothed.error.block(start),
            measured.error.block(start) * noise_gain,
        );
        smoothed
            .offset
            .set(start, smoothed.offset.block(start) + teeth);
        smoothed
            .error
            .set(start, (error * error + added * added + bias).sqrt());
    }
    smoothed.offset.extend(guide.ends());
}

/// The taps and the teeth's share of the variance, from the sums of products at each lag. `None` if
/// those could be the sums of noise.
fn matched_filter(sums: [f32; MARGIN + 1], count: usize) -> Option<([f32; MARGIN + 1], f32)> {
    let mut correlations = sums.map(|sum| sum / sums[0].max(1e-20));
    let squares: f32 = correlations[FIRST_LAG..].iter().map(|c| c * c).sum();
    if squares < REGULARITY.max(EVIDENCE / count as f32) {
        return None;
    }
    let share = correlations[2..]
        .iter()
        .fold(0.0, |most, c| c.abs().max(most));
    correlations[0] = share;
    correlations[1] = correlations[1].clamp(-share, share);
    let gain = 1.0 / (1.0 - share + energy(&correlations) / share);
    Some((correlations.map(|correlation| correlation * gain), share))
}

/// The sum of squares of a symmetric filter, given from its middle on.
fn energy(half: &[f32]) -> f32 {
    2.0 * half.iter().map(|tap| tap * tap).sum::<f32>() - half[0] * half[0]
}
