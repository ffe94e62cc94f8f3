//! The noise beside an edge.
//!
//! The fit takes its error from its residuals, as if they were independent. Smooth noise leaves small
//! residuals and still moves the edge, as much as the white noise would that it was blurred from.
//!
//! A gradient filter of variance s² on white noise blurred by b gives the share s²/(s² + b²) of what it
//! gives with no blur. Halving the image makes s² four times greater. So if the noise seems r times
//! stronger there, the white noise was 3r/(4 − r) times what it seems to be among single pixels. The
//! fit averages across the edge too, which leaves the ¾ power of that.

use crate::geometry::Point;
use crate::image::noise::View;
use crate::image::{Image, Palette};
use crate::{Cancel, Result};

/// Codecs flatten the ground that r is read from more than the blocks that hold an edge, so it is raised
/// by this much. `benchmarks/accuracy.py` compares the errors that result with those observed.
const CAUTION: f32 = 1.25;
/// How many times stronger than that filter's white noise may seem by chance.
const CHANCE: f32 = 1.45;
/// The greatest r that is believed: that of a blur of 2 pixels.
const MOST_RATIO: f32 = 2.7;

pub struct Noise<'a> {
    fine: Vec<View<'a>>,
    halved: Vec<View<'a>>,
    palette: &'a Palette,
    /// What each plane's variance adds to that of a channel.
    shares: Vec<f32>,
}

impl<'a> Noise<'a> {
    pub fn new(image: Image<'a>, cancel: &Cancel) -> Result<Self> {
        let palette = image.palette()?;
        let mut shares = vec![0.0; palette.axes.len()];
        for &(plane, weight) in palette.mixing.iter().flatten() {
            shares[plane] += weight * weight / palette.mixing.len() as f32;
        }
        Ok(Self {
            fine: image.noise(1, cancel)?,
            halved: image.noise(2, cancel)?,
            palette,
            shares,
        })
    }

    /// Near a point, in the palette's unit: the deviation of a channel from one pixel to the next, and
    /// that of what correlation hides from the residuals.
    pub fn deviations(&self, point: Point) -> [f32; 2] {
        let of_plane = |plane: usize| {
            let usual = self.palette.axes[plane].deviation;
            let Some(seeming) = self.fine.get(plane).map(|view| shown(view, point)) else {
                return [usual, 0.0];
            };
            let halved = self
                .halved
                .get(plane)
                .map_or(0.0, |view| 2.0 * shown(view, point));
            // An edge nearby can raise r, but white noise is as strong in the survey's finest filter.
            let ratio = (CAUTION * halved / seeming)
                .min(seeming / usual / CHANCE)
                .clamp(1.0, MOST_RATIO);
            // Finer still than the gradient's filter, smooth noise falls off further.
            [
                seeming / (ratio * ratio),
                seeming * ((3.0 * ratio / (4.0 - ratio)).powi(3).sqrt() - 1.0).sqrt(),
            ]
        };
        let (mut seen, mut unseen) = (0.0, 0.0);
        for (plane, axis) in self.palette.axes.iter().enumerate() {
            let [own, hidden] = of_plane(plane);
            seen += self.shares[plane] * own * own;
            unseen += (axis.brightness * hidden).powi(2);
        }
        [seen.sqrt(), unseen.sqrt()]
    }
}

fn shown(view: &View, point: Point) -> f32 {
    view.map
        .at(view.plane.cell(point).map(|place| place as usize))
        .shown_deviation()
}
