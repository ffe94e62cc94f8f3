//! The luminance of an image, halved again and again, with the edgels of each octave on demand.

use std::borrow::Cow;

use super::edges::Edges;
use crate::image::gradient::NOISE_VARIANCE;
use crate::image::{Image, MAX_SCALES, Plane};
use crate::particles::blur::smoothed;
use crate::runtime::lazy::Lazy;
use crate::{Cancel, Result};

/// The least side of a halved octave, in its pixels.
const LEAST_SIDE: usize = 12;
/// The least gradient of an edgel, in deviations of a component on the image's noise. One pixel of
/// noise in a hundred exceeds it.
const LEAST_DEVIATIONS: f32 = 3.0;
/// The same in quantisation steps. A step of one has a gradient of 0.375, and is only banding.
const LEAST_STEPS: f32 = 0.5;
/// The greatest deviation that an octave is blurred by, in its pixels.
const MOST_BLUR: f64 = 4.0;

pub struct Pyramid<'a> {
    pub planes: Vec<Cow<'a, Plane>>,
    /// The least gradients that noise and rounding allow at the finest octave.
    least: [f32; 2],
}

impl<'a> Pyramid<'a> {
    pub fn of(image: Image<'a>) -> Result<Self> {
        let (channels, palette) = (image.planes(1)?, image.palette()?);
        let axes = &palette.axes;
        let (finest, deviation, step) = if channels.len() == 1 || palette.is_opponent {
            (Cow::Borrowed(&channels[0]), axes[0].deviation, axes[0].step)
        } else {
            let shape = [channels[0].height, channels[0].width];
            let mean = Plane::from_rows(shape, 1, |y, _: &mut (), row| {
                row.fill(0.0);
                for (channel, axis) in channels.iter().zip(axes) {
                    let pairs = row.iter_mut().zip(channel.row(y));
                    pairs.for_each(|(sum, value)| *sum += axis.brightness * value);
                }
            });
            let variances = axes
                .iter()
                .map(|axis| (axis.brightness * axis.deviation).powi(2));
            let steps = axes.iter().map(|axis| axis.brightness * axis.step);
            (
                Cow::Owned(mean),
                variances.sum::<f32>().sqrt(),
                steps.fold(0.0, f32::max),
            )
        };
        let mut planes = vec![finest];
        while let Some(last) = planes.last().filter(|last| {
            last.height.min(last.width) >= 2 * LEAST_SIDE && planes.len() < MAX_SCALES
        }) {
            planes.push(Cow::Owned(last.halved_smoothly(&last.binned(2))));
        }
        let noise = LEAST_DEVIATIONS * NOISE_VARIANCE.sqrt() * deviation;
        let least = [noise, (LEAST_STEPS * step).max(1e-20)];
        Ok(Self { planes, least })
    }

    /// With one octave blurred by a Gaussian of this variance, in pixels of the image, if positive.
    pub fn blurred(&self, octave: usize, variance: f64) -> Pyramid<'_> {
        let mut planes: Vec<_> = self
            .planes
            .iter()
            .map(|plane| Cow::Borrowed(&**plane))
            .collect();
        if variance > 0.0 {
            let sigma = (variance.sqrt() / planes[octave].bin as f64).min(MOST_BLUR);
            planes[octave] = Cow::Owned(smoothed(&planes[octave], sigma as f32));
        }
        Pyramid {
            planes,
            least: self.least,
        }
    }
}

pub struct Octaves<'a> {
    pub pyramid: &'a Pyramid<'a>,
    edges: Vec<Lazy<Edges<'a>>>,
    pub cancel: &'a Cancel,
}

impl<'a> Octaves<'a> {
    pub fn new(pyramid: &'a Pyramid<'a>, cancel: &'a Cancel) -> Self {
        let edges = pyramid.planes.iter().map(|_| Lazy::default()).collect();
        Self {
            pyramid,
            edges,
            cancel,
        }
    }

    pub fn count(&self) -> usize {
        self.edges.len()
    }

    /// The coarsest octave whose pixels are no larger than this, or else the finest.
    pub fn with_pixels_of(&self, side: f64) -> usize {
        (side.log2() as usize).min(self.count() - 1)
    }

    pub fn edges(&self, octave: usize) -> Result<&Edges<'a>> {
        self.cancel.check()?;
        self.edges[octave].get_or_make(|| {
            let (plane, [noise, rounding]) = (&self.pyramid.planes[octave], self.pyramid.least);
            Edges::of(plane, (noise / plane.bin as f32).max(rounding), self.cancel)
        })
    }
}
