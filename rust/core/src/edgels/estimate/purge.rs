//! Which fits become edgels, and how much each says against noise.
//!
//! Take a window of n pixels in which the step explains a share r² of what a ramp leaves. Against
//! Gaussian noise of unknown variance, on any ramp, its log likelihood ratio is −(n − 2)/2·ln(1 − r²).
//! The variance cancels, so heavy tails and noisier regions gain nothing. The image's noise level is
//! only a floor under the residual, so that a window cannot fit better than noise allows.
//! Noise of few values fits perfectly by chance, at worst once in 2ⁿ windows; taking ¾r² for r²
//! caps the ratio there.
//! A window also pays a price, since the fit and the graph chose its place, direction and blur.
//!
//! No step fits the side of a jagged line one pixel wide, or of a speck. Where such a peak is steep,
//! its edgel is read off the gradient instead.

use super::model::{ROWS, SAMPLES, Steps, Windows};
use crate::edge_model::fit::LEAST_BLUR;
use crate::runtime::simd::*;

/// The least share of its window's variance beyond the noise that a step must explain. Less is
/// left by the ghosts beside a thin line.
const LEAST_EXPLAINED: f32 = 0.5;
/// The least share of what a ramp leaves that a step must explain.
const LEAST_BEYOND_RAMP: f32 = 0.25;
/// The price of one whole window, in nats. One that was cut short had fewer ways to fit.
const PRICE: f32 = 1.8;
/// The factor on r² that caps the likelihood ratio of a perfect fit, as explained above.
const DOUBT: f32 = 0.75;
/// A steep peak's fit that explains less of a short window gives way to the gradient.
const TRUSTED: f32 = 0.7;
/// Of an edgel that is read off the gradient.
const GUESSED_LIKELIHOOD: f32 = 0.5;
const GUESSED_VARIANCE: f32 = 0.06;
const GUESSED_GAIN: f32 = -0.2;

pub struct FitTest<S: Simd> {
    /// 1 or 0.
    pub is_kept: Lanes<S>,
    pub likelihood: Lanes<S>,
    pub position_variance: Lanes<S>,
    /// See [`crate::edgels::EdgelFit::gain`].
    pub gain: Lanes<S>,
}

impl<S: Simd> FitTest<S> {
    /// `noise` is the variance of a pixel, and `step` the least difference that means anything.
    #[inline(always)]
    pub fn of(steps: &Steps<S>, noise: Lanes<S>, step: Lanes<S>) -> Self {
        let unexplained = steps.residual.at_least((steps.count - 4.0) * noise);
        let beyond_ramp = steps.ramp_residual - steps.residual;
        let beyond_ramp = beyond_ramp / (beyond_ramp + unexplained).at_least(0.0);
        let explained = steps.flat_residual - steps.residual;
        let (variance, freedom) = (unexplained / (steps.count - 4.0), steps.count - 2.0);
        let ratio = (1.0 - beyond_ramp * DOUBT).ln() * freedom * -0.5;
        let price = (freedom / (SAMPLES - 2) as f32 + 1.0) * (0.5 * PRICE);
        Self {
            is_kept: steps.count.reaches(6.0)
                * splat(step.simd, 1.0).reaches(steps.offset.abs())
                * steps.contrast.reaches(step * 2.0)
                * beyond_ramp.reaches(LEAST_BEYOND_RAMP)
                * explained.reaches((steps.flat_residual - steps.count * noise) * LEAST_EXPLAINED),
            likelihood: explained / (steps.count * variance),
            position_variance: variance / steps.information,
            gain: (ratio - price) / ROWS as f32,
        }
    }

    /// Replaces the poor fits of the steep peaks whose windows stopped short. `magnitude` is the
    /// gradient's.
    #[inline(always)]
    pub fn rescue(
        &mut self,
        steps: &mut Steps<S>,
        windows: &Windows<S>,
        is_steep: Lanes<S>,
        magnitude: Lanes<S>,
    ) {
        let [darker, brighter] = steps.is_short;
        let is_trusted =
            self.is_kept * (steps.flat_residual * (1.0 - TRUSTED)).reaches(steps.residual);
        let is_guessed = is_steep * darker.at_least(brighter) * (1.0 - is_trusted);
        // The gradient peaks ½ px outside a line one pixel wide, and reads ⅔ of a step's height.
        let thinness = (windows.blur_variance * -1.5).at_least(0.0).at_most(1.0);
        let offset = windows.offset + (brighter - darker) * thinness * 0.5;
        let contrast = magnitude * (thinness * 1.6 + 2.67);
        let all = |value: f32| splat(magnitude.simd, value);
        for (value, guess) in [
            (&mut steps.offset, offset),
            (&mut steps.blur, all(1.5 * LEAST_BLUR)),
            (&mut steps.mean, contrast * offset.within(0.5)),
            (&mut steps.contrast, contrast),
            (&mut steps.residual, steps.ramp_residual),
            (&mut self.is_kept, all(1.0)),
            (&mut self.likelihood, all(GUESSED_LIKELIHOOD)),
            (&mut self.position_variance, all(GUESSED_VARIANCE)),
            (&mut self.gain, all(GUESSED_GAIN)),
        ] {
            *value = is_guessed.pick(guess, *value);
        }
    }
}
