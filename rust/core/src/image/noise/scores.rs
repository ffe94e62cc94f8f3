//! The evidence that a stretch of curve gives against the noise.
//!
//! A response of z deviations gains −ln of the tail of a Student's t with ν degrees of freedom, about
//! (ν + 2)/2·ln(1 + z²/ν), once for each correlation length. The heavy tail allows for the error of
//! the level, and for noise that is not quite Gaussian. A stretch pays one price for its length and
//! another for turning, as a curve that is free to wander can follow the crests of noise.
//!
//! The prices are fitted by `tools/fit_noise.py`, so a bound that rests on them is measured, not proved.

use crate::runtime::simd::*;

const FREEDOM: f32 = 8.0;
/// In nats: for each correlation length, and for each radian of turning.
const LENGTH_PRICE: f32 = 2.0;
const TURN_PRICE: f32 = 1.5;
/// z for a response as large as the root of the geometric mean of the energy. That would be 1.06 for
/// a step in Gaussian noise, but a map holds the greatest of many levels.
const STEP_SCALE: f32 = 1.4;
const BAR_SCALE: f32 = 1.25;
/// How much a deviation grows in the direction of the noise's own grain.
const GRAIN: f32 = 0.5;

/// How sixteen stretches of curve compare with the noise.
pub struct Scores<S: Simd> {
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
        let z = self.z();
        let each = (z * z * FREEDOM.recip() + 1.0).ln() * (FREEDOM / 2.0 + 1.0) - LENGTH_PRICE;
        each * self.density * length - turn * TURN_PRICE
    }
}
