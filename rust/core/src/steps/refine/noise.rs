//! The noise beside an edge.
//!
//! The fit takes its error from its residuals, as if they were independent. Smooth noise leaves small
//! residuals and still moves the edge, as much as the white noise would that it was blurred from.
//!
//! A gradient filter of variance s² on white noise blurred by b gives the share s²/(s² + b²) of what it
//! gives with no blur. Halving the image makes s² four times greater. So if the noise seems r times
//! stronger there, the white noise was 3r/(4 − r) times what it seems to be among single pixels.

use crate::geometry::Point;
use crate::image::noise::View;
use crate::image::{Axis, Image, Palette};
use crate::{Cancel, Result};

/// Codecs flatten the ground that r is read from more than the blocks that hold an edge, so it is raised
/// by this much. `benchmarks/accuracy.py` compares the errors that result with those observed.
const CAUTION: f32 = 1.12;
/// The greatest r that is believed: that of a blur of 2.4 pixels.
const MOST_RATIO: f32 = 3.0;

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
        let of_plane = |plane: usize| match self.fine.get(plane) {
            Some(view) => shown(view, point),
            None => self.palette.axes[plane].deviation,
        };
        let parts = self.palette.mixing.iter().flatten();
        let variance: f32 = parts
            .map(|&(plane, weight)| (weight * of_plane(plane)).powi(2))
            .sum();
        (variance / self.palette.mixing.len() as f32).sqrt()
    }

    /// The deviation of what correlation hides from the residuals near a point, in that unit.
    pub fn unseen(&self, point: Point) -> f32 {
        let variance = |((fine, halved), axis): ((&View, &View), &Axis)| {
            let seeming = shown(fine, point);
            let ratio = (2.0 * shown(halved, point) / seeming * CAUTION).clamp(1.0, MOST_RATIO);
            (axis.brightness * seeming).powi(2) * ((3.0 * ratio / (4.0 - ratio)).powi(2) - 1.0)
        };
        self.fine
            .iter()
            .zip(&self.halved)
            .zip(&self.palette.axes)
            .map(variance)
            .sum::<f32>()
            .sqrt()
    }
}

fn shown(view: &View, point: Point) -> f32 {
    view.map
        .at(view.plane.cell(point).map(|place| place as usize))
        .shown_deviation()
}
