//! The error of position that correlated noise leaves.
//!
//! The fit takes its error from its residuals, as if they were independent. Smooth noise leaves small
//! residuals and still moves the edge: it acts like the white noise that has its power at the edge's
//! own scale, which the noise of the halved image shows.

use crate::geometry::Point;
use crate::image::Image;
use crate::image::noise::View;
use crate::{Cancel, Result};

/// The variance of the offset fitted to one row, for unit blur and contrast, in white noise of unit
/// variance: 1/∫φ² = 2√π.
const ROW_VARIANCE: f32 = 3.545;

pub struct Correlated<'a> {
    fine: Vec<View<'a>>,
    halved: Vec<View<'a>>,
    /// The planes that an edge's noise is read from, and what each adds to the caller's channels.
    weights: Vec<f32>,
}

impl<'a> Correlated<'a> {
    pub fn new(image: Image<'a>, cancel: &Cancel) -> Result<Self> {
        let palette = image.palette()?;
        Ok(Self {
            fine: image.noise(1, cancel)?,
            halved: image.noise(2, cancel)?,
            weights: palette.axes.iter().map(|axis| axis.brightness).collect(),
        })
    }

    /// For an edge of this blur and of unit contrast, whose offsets are a mean over so many rows.
    pub fn error(&self, point: Point, blur: f32, rows: f32) -> f32 {
        let Some(fine) = self.fine.first() else {
            return 0.0;
        };
        let pixel = point.map(|place| place as usize);
        let part = |(view, weight): (&View, &f32)| {
            (2.0 * weight * view.map.at(pixel.map(|place| place / 2)).shown_deviation()).powi(2)
        };
        let parts = self
            .halved
            .iter()
            .zip(&self.weights)
            .filter(|(_, weight)| **weight > 0.0);
        let variance: f32 = parts.map(part).sum();
        // Rows within one correlation length move together, so a mean of fewer gains nothing.
        let rows = rows.max(fine.map.at(pixel).per_length.recip());
        (variance * ROW_VARIANCE * blur / rows).sqrt()
    }
}
