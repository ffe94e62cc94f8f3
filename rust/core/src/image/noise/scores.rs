//! The evidence that a stretch of curve gives against the noise.
//!
//! A response of z deviations gains −ln of the tail of a Student's t with ν degrees of freedom, about
//! (ν + 2)/2·ln(1 + z²/ν), once for each correlation length. The heavy tail allows for the error of
//! the level, and for noise that is not quite Gaussian. A stretch pays one price for its length and
//! another for turning, as a curve that is free to wander can follow the crests of noise.
//!
//! `benchmarks/false_alarms.py` checks the prices, so a bound that rests on them is measured, not
//! proved.

use super::level::{LENGTHS, Level, REACH};
use super::responses::Responses;
use crate::runtime::simd::*;

const FREEDOM: f32 = 8.0;
/// In nats: for each correlation length, and for each radian of turning.
const LENGTH_PRICE: f32 = 2.0;
const TURN_PRICE: f32 = 0.85;
/// z for a response as large as the root of the geometric mean of the energy. That would be 1.06 for
/// a step in Gaussian noise, but a map holds the greatest of many levels.
const STEP_SCALE: f32 = 1.4;
const BAR_SCALE: f32 = 1.25;
/// How much a deviation grows in the direction of the noise's own grain.
const GRAIN: f32 = 0.5;

/// Sixteen of [`Level`].
pub struct Levels<S: Simd> {
    per_step: [Lanes<S>; 3],
    per_bar: Lanes<S>,
    plateaus: [Lanes<S>; 2],
    per_length: Lanes<S>,
    anisotropy: [Lanes<S>; 2],
}

impl<S: Simd> Levels<S> {
    #[inline(always)]
    pub(super) fn of(simd: S, levels: [&Level; LANES]) -> Self {
        macro_rules! all {
            ($($field:tt)*) => { Lanes::from_fn(simd, |lane| levels[lane].$($field)*) };
        }
        Self {
            per_step: [all!(per_step[0]), all!(per_step[1]), all!(per_step[2])],
            per_bar: all!(per_bar),
            plateaus: [all!(plateaus[0]), all!(plateaus[1])],
            per_length: all!(per_length),
            anisotropy: [all!(anisotropy[0]), all!(anisotropy[1])],
        }
    }

    /// The same levels, for noise whose pixels are independent.
    #[inline(always)]
    pub fn uncorrelated(self) -> Self {
        let simd = self.per_bar.simd;
        Self {
            per_length: splat(simd, LENGTHS[0].recip()),
            anisotropy: [zeros(simd); 2],
            ..self
        }
    }

    #[inline(always)]
    pub fn scores(&self, responses: &Responses<S>, normal @ [nx, ny]: [Lanes<S>; 2]) -> Scores<S> {
        let ([step, bar], mut per_step) = (responses.across(normal), self.per_step[0]);
        for (side, sign) in [(0, 1.0), (1, -1.0)] {
            let leads_there = (step * REACH).reaches((responses.mean - self.plateaus[side]) * sign);
            per_step = (leads_there * self.per_step[1 + side]).at_least(per_step);
        }
        let [cosine, sine] = self.anisotropy;
        let alignment = (cosine * (nx * nx - ny * ny) + sine * nx * ny * 2.0).at_least(0.0);
        Scores {
            slope: step,
            step: step * per_step,
            bar: bar * self.per_bar,
            alignment,
            density: responses.is_known * self.per_length * (1.0 - alignment),
        }
    }
}

/// How sixteen stretches of curve compare with the noise.
pub struct Scores<S: Simd> {
    /// The response to a step, in the plane's unit.
    pub slope: Lanes<S>,
    /// The responses to a step and to a bar, each over the root of its level.
    pub step: Lanes<S>,
    pub bar: Lanes<S>,
    /// How much the noise itself runs that way, from 0 to 1.
    pub alignment: Lanes<S>,
    /// The independent samples in a pixel of length.
    pub density: Lanes<S>,
}

impl<S: Simd> Scores<S> {
    /// The better of the two responses, in deviations of the noise.
    #[inline(always)]
    pub fn z(&self) -> Lanes<S> {
        let best = (self.step * STEP_SCALE).at_least(self.bar * BAR_SCALE);
        (best / (self.alignment * GRAIN + 1.0)).at_most(1e6)
    }

    /// In nats, for stretches so many pixels of the plane long that turn by so many radians.
    #[inline(always)]
    pub fn gain(&self, length: Lanes<S>, turn: Lanes<S>) -> Lanes<S> {
        self.rate(self.z()) * length - turn * TURN_PRICE
    }

    /// In nats for each pixel of length, for a response of `z` deviations.
    #[inline(always)]
    pub fn rate(&self, z: Lanes<S>) -> Lanes<S> {
        ((z * z * FREEDOM.recip() + 1.0).ln() * (FREEDOM / 2.0 + 1.0) - LENGTH_PRICE) * self.density
    }
}
