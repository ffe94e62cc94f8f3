//! Copying the pixels around sixteen peaks into windows.
//!
//! A window of several planes is projected on the colour along which its edge rises.

use super::channels::Channel;
use super::maxima::Guess;
use super::model::{COLUMNS, MIDDLE, ROWS, Windows};
use crate::runtime::simd::*;

/// Copies the windows around some pixels. Columns run along the normal's main axis, and the outer
/// rows are shifted by whole pixels to follow the edge. Also returns the pixels' luminance, and
/// the size of their values along the colour.
#[inline(always)]
pub fn gather<S: Simd>(
    simd: S,
    channels: &[Channel],
    pixels: &[usize; LANES],
    guess: &Guess<S>,
    colour: &[Lanes<S>],
) -> (Windows<S>, [Lanes<S>; 2]) {
    let [nx, ny] = guess.normal;
    let (main, other) = (guess.is_along_x.pick(nx, ny), guess.is_along_x.pick(ny, nx));
    let column_step = main.abs();
    let shift = other.reaches(column_step * -0.5) * -1.0 + (column_step * 0.5).reaches(other);
    let mut windows = Windows {
        values: [[zeros(simd); ROWS]; COLUMNS],
        column_step,
        row_step: other + shift * column_step,
        offset: guess.offset * main,
        // The gradient's own kernel has a variance of 1.
        blur_variance: guess.variance * main * main - 1.0,
    };

    let stride = channels[0].plane.stride() as isize;
    let [mut across, mut along] = [[0; LANES]; 2];
    for lane in 0..LANES {
        let is_along_x = guess.is_along_x[lane] > 0.0;
        let (first, second) = if is_along_x { (1, stride) } else { (stride, 1) };
        across[lane] = if main[lane] > 0.0 { first } else { -first };
        let shift = isize::from(shift[lane] > 0.0) - isize::from(shift[lane] < 0.0);
        along[lane] = second + shift * across[lane];
    }
    let [mut luminance, mut size] = [zeros(simd); 2];
    for (channel, &part) in channels.iter().zip(colour) {
        let values = &channel.plane.values[..];
        let middle = Lanes::from_fn(simd, |lane| values[pixels[lane]]);
        let weight = part * channel.gain;
        luminance += middle * (channel.gain * channel.brightness);
        size += (middle * weight).abs();
        for (column, sums) in windows.values.iter_mut().enumerate() {
            for (row, sum) in sums.iter_mut().enumerate() {
                let value = Lanes::from_fn(simd, |lane| {
                    let away = (column as isize - MIDDLE as isize) * across[lane]
                        + (row as isize - 1) * along[lane];
                    values[pixels[lane].wrapping_add_signed(away).min(values.len() - 1)]
                });
                *sum += (value - middle) * weight;
            }
        }
    }
    (windows, [luminance, size])
}
