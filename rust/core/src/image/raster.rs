//! The caller's pixels, borrowed.

use crate::geometry::{Point, between, distance};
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

/// Red, green and blue in thousandths (ITU-R BT.601). Whole weights keep values on a lattice.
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
        Ok(Self::unchecked([height, width, channels], samples, valid))
    }

    pub(super) fn unchecked(
        shape: [usize; 3],
        samples: Samples<'a>,
        valid: Option<&'a [bool]>,
    ) -> Self {
        let [height, width, channels] = shape;
        Self {
            height,
            width,
            channels,
            samples,
            valid,
        }
    }

    pub fn pixels(&self) -> usize {
        self.height * self.width
    }

    #[inline(always)]
    pub fn has_data(&self, pixel: usize) -> bool {
        self.valid.is_none_or(|valid| valid[pixel])
    }

    /// Whether a segment within the image stays on pixels that have data.
    #[inline]
    pub fn has_data_along(&self, from: Point, to: Point) -> bool {
        self.valid.is_none_or(|valid| {
            let steps = (1.5 * distance(from, to)) as u32 + 1;
            (0..=steps).all(|step| {
                let [x, y] = between(from, to, f64::from(step) / f64::from(steps));
                valid[(y + 0.5) as u32 as usize * self.width + (x + 0.5) as u32 as usize]
            })
        })
    }

    #[inline(always)]
    pub fn value(&self, pixel: usize, channel: usize) -> f64 {
        fn widened<T: Copy + Into<f64>>(value: T) -> f64 {
            value.into()
        }
        with_samples!(self.samples, all => widened(all[pixel * self.channels + channel]))
    }

    /// How much each channel counts in luminance: BT.601 for three channels, else equally.
    pub fn luminance_weights(channels: usize) -> Vec<f64> {
        match channels {
            3 => LUMA_WEIGHTS.to_vec(),
            channels => vec![1.0; channels],
        }
    }
}
