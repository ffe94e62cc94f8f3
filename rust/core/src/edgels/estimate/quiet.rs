//! Where the image is far quieter than it usually is, fainter edges are worth fitting.
//!
//! Thresholds are in deviations of the whole image's noise, which edges and crowding hardly raise.
//! The local level is raised by both, so it can lower a threshold but never lift one.

use std::ops::Range;

use crate::image::Image;
use crate::image::noise::NoiseMap;
use crate::{Cancel, Result};

/// Thresholds stand until the local noise is this many times weaker. They then fall as its square,
/// until they are this much above it, which allows for its error.
const WEAKER: f32 = 3.0;
const MARGIN: f32 = 1.2;

/// The share of the usual noise that each tile is taken to have.
pub struct Quiet {
    columns: usize,
    shares: Vec<f32>,
}

impl Quiet {
    /// `None` if no place is quiet enough to matter.
    pub fn of(image: Image, cancel: &Cancel) -> Result<Option<Self>> {
        let (views, axes) = (image.noise(1, cancel)?, &image.palette()?.axes);
        let [columns, rows] =
            [image.raster.width, image.raster.height].map(|side| side.div_ceil(NoiseMap::TILE));
        let share = |tile: usize| {
            let pixel = [tile % columns, tile / columns].map(|place| place * NoiseMap::TILE);
            let ratios = views
                .iter()
                .zip(axes)
                .map(|(view, axis)| view.map.at(pixel).deviation() / axis.deviation);
            let ratio = ratios.reduce(f32::max).unwrap_or(1.0);
            (WEAKER * ratio).powi(2).max(MARGIN * ratio).min(1.0)
        };
        let shares: Vec<f32> = (0..columns * rows).map(share).collect();
        Ok(shares
            .iter()
            .any(|&share| share < 1.0)
            .then_some(Self { columns, shares }))
    }

    /// At a pixel of the image, or at the nearest.
    #[inline(always)]
    pub fn at(&self, [x, y]: [usize; 2]) -> f32 {
        let row = (y / NoiseMap::TILE * self.columns).min(self.shares.len() - self.columns);
        self.shares[row + (x / NoiseMap::TILE).min(self.columns - 1)]
    }

    pub fn least(&self, rows: Range<usize>) -> f32 {
        let tiles = rows.start / NoiseMap::TILE * self.columns
            ..rows.end.div_ceil(NoiseMap::TILE) * self.columns;
        self.shares
            .iter()
            .take(tiles.end)
            .skip(tiles.start)
            .fold(1.0, |least, &share| least.min(share))
    }
}
