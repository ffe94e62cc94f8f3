//! The caller's pixels, borrowed.

use crate::{Result, ensure};

/// Both sides of every cell must have a 32-bit index.
pub const MAX_PIXELS: usize = 2_000_000_000;

pub fn check_shape(height: usize, width: usize) -> Result<()> {
    ensure!(
        (1..=MAX_PIXELS).contains(&height.saturating_mul(width)),
        "an image must have between 1 and {MAX_PIXELS} pixels, not {height} x {width}"
    );
    Ok(())
}

/// Red, green and blue in thousandths (ITU-R BT.601). Whole weights keep a grid a grid.
pub(super) const LUMA_WEIGHTS: [f64; 3] = [299.0, 587.0, 114.0];

/// Row-major samples with interleaved channels.
#[derive(Debug, Clone, Copy)]
pub enum Samples<'a> {
    U8(&'a [u8]),
    U16(&'a [u16]),
    F32(&'a [f32]),
    F64(&'a [f64]),
}

/// Evaluates `$body` with `$slice` bound to the samples, whatever their type.
#[macro_export]
macro_rules! with_samples {
    ($samples:expr, $slice:ident => $body:expr) => {
        match $samples {
            $crate::image::Samples::U8($slice) => $body,
            $crate::image::Samples::U16($slice) => $body,
            $crate::image::Samples::F32($slice) => $body,
            $crate::image::Samples::F64($slice) => $body,
        }
    };
}

#[derive(Debug, Clone, Copy)]
pub struct Raster<'a> {
    pub height: usize,
    pub width: usize,
    pub channels: usize,
    pub samples: Samples<'a>,
    /// False where a pixel has no data. Samples must be finite everywhere else.
    pub valid: Option<&'a [bool]>,
}

impl<'a> Raster<'a> {
    pub fn new(
        [height, width, channels]: [usize; 3],
        samples: Samples<'a>,
        valid: Option<&'a [bool]>,
    ) -> Result<Self> {
        check_shape(height, width)?;
        ensure!(channels > 0, "an image must have a channel");
        let pixels = height * width;
        ensure!(
            with_samples!(samples, slice => slice.len()) == pixels.saturating_mul(channels)
                && valid.is_none_or(|valid| valid.len() == pixels),
            "the samples and the mask must fill a {height} x {width} x {channels} image"
        );
        Ok(Self {
            height,
            width,
            channels,
            samples,
            valid,
        })
    }

    pub fn pixels(&self) -> usize {
        self.height * self.width
    }

    /// How much each channel counts in luminance: BT.601 for three channels, else equally.
    pub fn luminance_weights(&self) -> Vec<f64> {
        match self.channels {
            3 => LUMA_WEIGHTS.to_vec(),
            channels => vec![1.0; channels],
        }
    }

    /// Writes the weighted sum of the channels for the pixels from `start` on.
    pub(super) fn mix(&self, weights: &[f64], start: usize, out: &mut [f64]) {
        with_samples!(self.samples, slice => mix(&slice[start * self.channels..], weights, out));
    }
}

#[multiversion::multiversion(targets = "simd")]
fn mix<T: Copy + Into<f64>>(samples: &[T], weights: &[f64], out: &mut [f64]) {
    match *weights {
        [weight] => {
            for (out, &sample) in out.iter_mut().zip(samples) {
                *out = weight * sample.into();
            }
        }
        [red, green, blue] => {
            for (out, &[r, g, b]) in out.iter_mut().zip(samples.as_chunks().0) {
                *out = red * r.into() + green * g.into() + blue * b.into();
            }
        }
        _ => {
            for (out, pixel) in out.iter_mut().zip(samples.chunks_exact(weights.len())) {
                *out = pixel.iter().zip(weights).map(|(&s, w)| w * s.into()).sum();
            }
        }
    }
}
