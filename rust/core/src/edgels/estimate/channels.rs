//! How much each plane counts, at one scale.
//!
//! Planes are weighed so that their noise is alike. Cameras and JPEG smooth colour differences far
//! more than luminance, so their quiet is trusted only up to a point.

use crate::image::noise::View;
use crate::image::{PATCH, Palette, Plane};
use crate::runtime::quantile::quantile;

/// The most that a colour difference counts, against the same difference of luminance.
const MOST_COLOUR_GAIN: f32 = 2.5;
/// A steep gradient, against the range of values in a block of 4 × 4 pixels that this share of the
/// blocks stay below.
const STEEP: f32 = 0.45;
const CALM: f64 = 0.4;
/// That range counts as at least a part of the busiest blocks', lest a clear sky make all else steep.
const BUSY: f64 = 0.95;
const OF_BUSY: f32 = 0.2;

/// A plane, and its constants. All but `gain` are of its values times `gain`.
pub struct Channel<'a> {
    pub plane: &'a Plane,
    /// Its noise, if the peaks are screened by that.
    pub noise: Option<&'a View<'a>>,
    pub gain: f32,
    pub step: f32,
    /// Of a value's noise.
    pub variance: f32,
    /// The luminance that a value of 1 adds, in the palette's unit.
    pub brightness: f32,
}

pub fn channels<'a>(
    planes: &'a [Plane],
    noise: &'a [View<'a>],
    palette: &Palette,
) -> Vec<Channel<'a>> {
    // Binning averages noise away, but not the staircase that rounding makes of a ramp.
    let deviation = |index: usize| {
        let axis = palette.axes[index];
        (axis.deviation / planes[index].bin as f32).max(0.5 * axis.step)
    };
    let channel = |(index, plane)| {
        let mut gain = deviation(index).recip();
        if palette.is_opponent {
            gain = gain.min(MOST_COLOUR_GAIN / deviation(0));
        }
        Channel {
            plane,
            noise: noise.get(index),
            gain,
            step: gain * palette.axes[index].step,
            variance: (gain * deviation(index)).powi(2),
            brightness: palette.axes[index].brightness / gain,
        }
    };
    planes.iter().enumerate().map(channel).collect()
}

/// The least gradient that is steep. Of all noises, only sparse impulses reach it.
pub fn steep_gradient(channels: &[Channel], patches: &[Vec<f32>]) -> f32 {
    if channels[0].plane.bin > 1 {
        return f32::INFINITY;
    }
    let mut ranges = vec![0.0; patches[0].len() / (PATCH * PATCH)];
    for (channel, patches) in channels.iter().zip(patches) {
        for (square, patch) in ranges
            .iter_mut()
            .zip(patches.as_chunks::<{ PATCH * PATCH }>().0)
        {
            let range = patch.iter().fold(f32::MIN, |high, &value| high.max(value))
                - patch.iter().fold(f32::MAX, |low, &value| low.min(value));
            *square += f64::from((channel.gain * range).max(3.0 * channel.step).powi(2));
        }
    }
    let calm = quantile(&mut ranges, CALM).sqrt() as f32;
    let busy = quantile(&mut ranges, BUSY).sqrt() as f32;
    STEEP * calm.max(OF_BUSY * busy)
}
