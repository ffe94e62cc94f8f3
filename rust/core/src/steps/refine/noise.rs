//! The noise beside an edge, and the error of position that its correlation leaves.
//!
//! The fit takes its error from its residuals, as if they were independent. Smooth noise leaves small
//! residuals and still moves the edge: it acts like the white noise that has its power at the edge's
//! own scale, which the noise of the halved image shows.

use crate::geometry::Point;
use crate::image::noise::View;
use crate::image::{Axis, Image, Palette};
use crate::{Cancel, Result};

/// The variance of the offset fitted to one row, for unit blur and contrast, in white noise of unit
/// variance: 1/∫φ² = 2√π.
const ROW_VARIANCE: f32 = 3.545;

pub struct Noise<'a> {
    fine: Vec<View<'a>>,
    halved: Vec<View<'a>>,
    palette: &'a Palette,
}

impl<'a> Noise<'a> {
    pub fn new(image: Image<'a>, cancel: &Cancel) -> Result<Self> {
        Ok(Self {
            fine: image.noise(1, cancel)?,
            halved: image.noise(2, cancel)?,
            palette: image.palette()?,
        })
    }

    /// The deviation of a channel near a point, in the palette's unit.
    pub fn deviation(&self, point: Point) -> f32 {
        let pixel = point.map(|place| place as usize);
        let of_plane = |plane: usize| match self.fine.get(plane) {
            Some(view) => view.map.at(pixel).shown_deviation(),
            None => self.palette.axes[plane].deviation,
        };
        let parts = self.palette.mixing.iter().flatten();
        let variance: f32 = parts
            .map(|&(plane, weight)| (weight * of_plane(plane)).powi(2))
            .sum();
        (variance / self.palette.mixing.len() as f32).sqrt()
    }

    /// For an edge of this blur and of unit contrast, whose offsets are a mean over so many rows.
    pub fn position_error(&self, point: Point, blur: f32, rows: f32) -> f32 {
        let Some(fine) = self.fine.first() else {
            return 0.0;
        };
        let pixel = point.map(|place| place as usize);
        let part = |(view, axis): (&View, &Axis)| {
            (2.0 * axis.brightness * view.map.at(pixel.map(|place| place / 2)).shown_deviation())
                .powi(2)
        };
        let variance: f32 = self.halved.iter().zip(&self.palette.axes).map(part).sum();
        // Rows within one correlation length move together, so a mean of fewer gains nothing.
        let rows = rows.max(fine.map.at(pixel).per_length.recip());
        (variance * ROW_VARIANCE * blur / rows).sqrt()
    }
}
