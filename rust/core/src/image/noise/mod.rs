//! The one model of an image's noise, which every stage reads.
//!
//! Noise is taken for a Gaussian field of any spectrum that is stationary over a few dozen pixels.
//! For each plane at each scale, a [`NoiseMap`] has its level, its correlation and its anisotropy,
//! place by place. The [`responses`] of two filters, to a step and to a bar, are measured against it. What
//! must not depend on where the tiles fall is [`Sampled`] from those responses instead.
//!
//! Two things come from the survey instead. [`white`] gives the deviation of a single pixel, which
//! weighs the planes against each other. [`Floors`] say how much noise rounding, clipping and
//! compression may have hidden.

mod floors;
mod level;
mod map;
pub mod responses;
mod sampled;
mod scores;
pub mod white;

pub use self::floors::Floors;
pub use self::map::{NoiseMap, View};
pub use self::sampled::Sampled;
pub use self::scores::Scores;

/// The null hypothesis of a detector.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Null {
    /// The noise that the image shows, place by place.
    Local,
    /// The papers' model: independent pixels, of one law all over the image.
    Independent,
}
