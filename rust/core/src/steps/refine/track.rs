//! What is known of the edge at each station of a guide.

use super::series::{Ends, Series, blocks};
use crate::runtime::simd::*;

/// Offsets from a guide.
#[derive(Clone)]
pub struct Track<S: Simd> {
    pub offset: Series<S>,
    /// The standard error of the offset, from noise alone.
    pub error: Series<S>,
    /// 1 where the offset was measured, else 0.
    pub known: Series<S>,
}

impl<S: Simd> Track<S> {
    /// The inverse variances, and zero where nothing is known.
    #[inline(always)]
    pub fn weights(&self, ends: Ends) -> Series<S> {
        let mut weight = self.known.clone();
        for start in blocks(weight.len()) {
            let error = self.error.block(start).at_least(1e-4);
            weight.set(start, weight.block(start) / (error * error));
        }
        weight.extend(ends);
        weight
    }
}

/// The step at each station.
pub struct Edge<S: Simd> {
    pub track: Track<S>,
    /// In the unit of the transects. This and the blur are zero where no step fits.
    pub contrast: Series<S>,
    pub blur: Series<S>,
    /// How many times the variance of the residuals exceeds that of the noise.
    pub misfit: Series<S>,
}
