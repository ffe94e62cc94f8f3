//! Which scales are fitted.
//!
//! A window reads blurs up to about four thirds of its bin. Unless the caller names the scales, the
//! three finest are fitted everywhere. Coarser ones follow for as long as the image holds their
//! windows, but keep only the edges that are too soft for the scale below. So the blur of each edge
//! chooses its scale, and a picture of sharp edges pays next to nothing for the coarse ones.

use super::model::COLUMNS;
use crate::edgels::EdgelFit;
use crate::image::{MAX_BIN, Raster};
use crate::{Result, ensure};

/// The greatest half-width of a window, in pixels.
pub const MAX_SCALE: usize = 2 * MAX_BIN;
/// The bins that are fitted everywhere, and those that are only for soft edges.
const USUAL: [usize; 3] = [1, 2, 4];
const SOFT: [usize; 3] = [8, 16, 32];
/// The least blur of a soft edge, in bins: half of what a window reads.
const LEAST_SOFT: f32 = 2.0 / 3.0;

pub struct Scales {
    /// Rising.
    pub bins: Vec<usize>,
    is_chosen_by_image: bool,
}

impl Scales {
    /// From the half-widths of the windows in pixels, or from none.
    pub fn new(scales: &[usize], raster: &Raster) -> Result<Self> {
        ensure!(
            scales.iter().all(|scale| (1..=MAX_SCALE).contains(scale)),
            "scales must be whole numbers from 1 to {MAX_SCALE}"
        );
        let mut bins: Vec<usize> = scales.iter().map(|scale| scale.div_ceil(2)).collect();
        if scales.is_empty() {
            let holds = |&bin: &usize| raster.width.min(raster.height) >= COLUMNS * bin;
            bins.extend(USUAL.into_iter().chain(SOFT.into_iter().filter(holds)));
        }
        bins.sort_unstable();
        bins.dedup();
        Ok(Self {
            bins,
            is_chosen_by_image: scales.is_empty(),
        })
    }

    pub fn is_for_soft_edges(&self, bin: usize) -> bool {
        self.is_chosen_by_image && bin >= SOFT[0]
    }
}

/// Whether an edgel is too soft for the scale below its own, and fits well enough to be evidence.
pub fn is_soft(fit: &EdgelFit) -> bool {
    fit.spread >= LEAST_SOFT * fit.bin && fit.gain > 0.0
}
