//! What blur does to an edge where it bends.

use std::ops::Mul;

/// How far towards its centre of curvature an edge appears: κ·s²/2.
///
/// At a distance t along its tangent, an edge of curvature κ lies κ·t²/2 to that side. Blur, and a
/// straight window, average the edge over t with some `variance` s².
#[inline(always)]
pub fn shrinkage<T: Mul<Output = T> + Mul<f32, Output = T>>(curvature: T, variance: T) -> T {
    curvature * variance * 0.5
}

/// How far along its sides a corner is rounded: 2.2 blurs, and a row of pixels that runs aslant.
pub fn rounded(blur: f64) -> f64 {
    2.2 * blur + 1.6
}
