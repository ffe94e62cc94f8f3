//! How much each plane counts, at one scale.
//!
//! Planes are weighed so that their noise is alike. Cameras and JPEG smooth colour differences far
//! more than luminance, so their quiet is trusted only up to a point.

use crate::image::{Palette, Plane};

/// The most that a colour difference counts, against the same difference of luminance.
const MOST_COLOUR_GAIN: f32 = 1.5;

/// A plane, and its constants. All but `gain` are of its values times `gain`.
pub struct Channel<'a> {
    pub plane: &'a Plane,
    pub gain: f32,
    pub step: f32,
    /// Of a value's noise.
    pub variance: f32,
    /// The luminance that a value of 1 adds, in the palette's unit.
    pub brightness: f32,
}

pub fn channels<'a>(planes: &'a [Plane], palette: &Palette) -> Vec<Channel<'a>> {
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
            gain,
            step: gain * palette.axes[index].step,
            variance: (gain * deviation(index)).powi(2),
            brightness: palette.axes[index].brightness / gain,
        }
    };
    planes.iter().enumerate().map(channel).collect()
}
