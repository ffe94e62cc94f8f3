//! The pixels of an image, with its planes weighed against each other.

use super::pairs::Colour;
use crate::Result;
use crate::geometry::Point;
use crate::image::sample::Bilinear;
use crate::image::{Image, Palette, Plane};

/// How much a difference of colour counts, against the same difference of luminance.
const COLOUR_GAIN: f32 = 1.6;

pub struct WeightedPlanes<'a> {
    pub planes: &'a [Plane],
    /// What each plane's values are multiplied by.
    pub gains: Vec<f32>,
    /// How many of the first planes texture is read from. In colour, that is the luminance.
    pub textured: usize,
    /// The least difference that means anything.
    pub step: f32,
}

impl<'a> WeightedPlanes<'a> {
    pub fn new(image: Image<'a>) -> Result<Self> {
        let (planes, palette) = (image.planes(1)?, image.palette()?);
        let gains = gains(planes, palette);
        let steps = palette
            .axes
            .iter()
            .zip(&gains)
            .map(|(axis, gain)| axis.step * gain);
        Ok(Self {
            step: steps.fold(f32::MAX, f32::min),
            textured: if palette.is_opponent { 1 } else { planes.len() },
            planes,
            gains,
        })
    }

    #[inline(always)]
    pub fn shape(&self) -> [usize; 2] {
        [self.planes[0].width, self.planes[0].height]
    }

    /// Of the pixel at (x, y), or the nearest in the image. Planes past the third are folded in.
    #[inline(always)]
    pub fn colour(&self, [x, y]: [isize; 2]) -> Colour {
        let within = |place: isize, size: usize| (place.max(0) as usize).min(size - 1);
        let first = &self.planes[0];
        let index = first.index(within(x, first.width), within(y, first.height));
        self.folded(|plane| self.planes[plane].values[index])
    }

    /// The colour of a pixel, from its value in each plane.
    #[inline(always)]
    pub fn folded(&self, value: impl Fn(usize) -> f32) -> Colour {
        let mut colour = [0.0; 3];
        for first in (0..self.gains.len()).step_by(3) {
            for (sum, plane) in colour.iter_mut().zip(first..) {
                *sum += self
                    .gains
                    .get(plane)
                    .map_or(0.0, |gain| gain * value(plane));
            }
        }
        colour
    }

    /// The square of the difference between two points; 0 if either is near no data.
    #[inline(always)]
    pub fn squared_difference(&self, points: [Point; 2]) -> f32 {
        let (stride, shape) = (self.planes[0].stride(), self.shape());
        let corners = [
            Bilinear::new(points[0], shape),
            Bilinear::new(points[1], shape),
        ];
        let mut sum = 0.0;
        for (plane, gain) in self.planes.iter().zip(&self.gains) {
            let value = |corner: &Bilinear| {
                let values = &plane.values[plane.index(corner.at[0], corner.at[1])..];
                corner.mix(|x, y| values[y * stride + x])
            };
            sum += (gain * (value(&corners[0]) - value(&corners[1]))).powi(2);
        }
        sum.max(0.0)
    }
}

/// Unrelated channels count alike, whatever their ranges, unless they hold nothing but noise.
fn gains(planes: &[Plane], palette: &Palette) -> Vec<f32> {
    match planes.len() {
        1 => vec![1.0],
        _ if palette.is_opponent => vec![1.0, COLOUR_GAIN, COLOUR_GAIN],
        _ => (palette
            .axes
            .iter()
            .map(|axis| axis.deviation.max(axis.step).recip()))
        .collect(),
    }
}
