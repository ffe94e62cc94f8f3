//! Fitting the blurred step at every peak of one scale, and purging the poor fits.
//!
//! A window of several planes is first projected on the colour along which its edge rises.

use rayon::prelude::*;

use super::border::reach_border;
use super::channels::{Channel, channels};
use super::model::{self, COLUMNS, MIDDLE, ROWS, Steps, Windows};
use super::peaks::{Band, Guess};
use crate::edgels::Fit;
use crate::image::{Palette, Plane};
use crate::lanes::{LANES, Lanes, ones};
use crate::parallel::PerThread;
use crate::{Cancel, Result};

/// Pixels in a band of rows: its buffers stay in cache.
const BAND_PIXELS: usize = 1 << 13;
/// The least share of its window's variance beyond the noise that a step must explain. Less is
/// left by the ghosts beside a thin line.
const LEAST_EXPLAINED: f32 = 0.5;
/// The least share of what a ramp leaves that a step must explain.
const LEAST_BEYOND_RAMP: f32 = 0.27;
/// How far a profile turns back at the next edge, at least, in deviations of the noise.
const TURN_BACK: f32 = 2.5;
/// An edge whose colour has a smaller cosine with luminance has no sure brighter side.
const SURE_SIDE: f32 = 0.45;

/// The edgels of planes of one scale, band by band. `corner` is the image's last pixel.
pub fn fit_planes(
    planes: &[Plane],
    palette: &Palette,
    corner: [f64; 2],
    bands: &PerThread<Band>,
    cancel: &Cancel,
) -> Result<Vec<Vec<Fit>>> {
    let (plane, channels) = (&planes[0], channels(planes, palette));
    let rows = (BAND_PIXELS / plane.stride()).max(12);
    let starts = (0..plane.height).into_par_iter().step_by(rows);
    let fits = starts.with_max_len(1).map(|start| {
        cancel.check()?;
        let mut fits = bands.with(|band| {
            band.find_peaks(&channels, start..plane.height.min(start + rows));
            fit_peaks(band, &channels, palette)
        });
        reach_border(&mut fits, corner);
        fits.shrink_to_fit();
        Ok(fits)
    });
    fits.collect()
}

#[multiversion::multiversion(targets = "simd")]
fn fit_peaks(band: &Band, channels: &[Channel], palette: &Palette) -> Vec<Fit> {
    let mut fits = Vec::with_capacity(band.peaks.len());
    let mut colour = vec![Lanes::default(); channels.len()];
    let mut windows = Windows::default();
    let turn_back = (channels[0].plane.bin == 1).then_some(TURN_BACK);
    for peaks in band.peaks.chunks(LANES) {
        let mut at = [peaks[0]; LANES];
        at[..peaks.len()].copy_from_slice(peaks);
        let guess = band.guess(channels, &at, &mut colour);
        let pixels = at.map(|at| band.first + at);
        let middle = gather(channels, &pixels, &guess, &colour, &mut windows);
        let steps = model::fit(&windows, turn_back);
        let batch = Batch {
            pixels: &pixels[..peaks.len()],
            normal: guess.normal,
            middle,
        };
        batch.keep_good(&steps, channels, palette, &mut colour, &mut fits);
    }
    fits
}

/// Copies the windows around some pixels. Columns run along the normal's main axis, and the outer
/// rows are shifted by whole pixels to follow the edge. Returns the luminance of the pixels, and
/// the size of their values along the colour.
#[inline(always)]
fn gather(
    channels: &[Channel],
    pixels: &[usize; LANES],
    guess: &Guess,
    colour: &[Lanes],
    windows: &mut Windows,
) -> [Lanes; 2] {
    let [nx, ny] = guess.normal;
    let (main, other) = (guess.is_steep.pick(nx, ny), guess.is_steep.pick(ny, nx));
    let column_step = main.abs();
    let shift = other.at_least(column_step * -0.5) * -1.0 + (column_step * 0.5).at_least(other);
    windows.column_step = column_step;
    windows.row_step = other + shift * column_step;
    windows.offset = guess.offset * main;
    // The gradient's own kernel has a variance of 1.
    let variance = guess.variance * main * main - 1.0;
    windows.blur = variance.max(0.16).min(2.0).sqrt();

    let stride = channels[0].plane.stride() as isize;
    let [mut across, mut along] = [[0; LANES]; 2];
    for lane in 0..LANES {
        let is_steep = guess.is_steep.0[lane] > 0.0;
        let (first, second) = if is_steep { (1, stride) } else { (stride, 1) };
        across[lane] = if main.0[lane] > 0.0 { first } else { -first };
        let shift = isize::from(shift.0[lane] > 0.0) - isize::from(shift.0[lane] < 0.0);
        along[lane] = second + shift * across[lane];
    }
    let [mut luminance, mut size] = [Lanes::default(); 2];
    for (index, (channel, &part)) in channels.iter().zip(colour).enumerate() {
        let values = &channel.plane.values[..];
        let middle = Lanes::from_fn(|lane| values[pixels[lane]]);
        let weight = part * channel.gain;
        luminance += middle * (channel.gain * channel.brightness);
        size += (middle * weight).abs();
        for column in 0..COLUMNS {
            for row in 0..ROWS {
                let value = Lanes::from_fn(|lane| {
                    let away = (column as isize - MIDDLE as isize) * across[lane]
                        + (row as isize - 1) * along[lane];
                    values[pixels[lane].wrapping_add_signed(away).min(values.len() - 1)]
                });
                let (sum, term) = (&mut windows.values[column][row], (value - middle) * weight);
                *sum = if index == 0 { term } else { *sum + term };
            }
        }
    }
    [luminance, size]
}

/// Up to sixteen peaks.
struct Batch<'a> {
    /// In the planes' values.
    pixels: &'a [usize],
    normal: [Lanes; 2],
    /// What [`gather`] returned.
    middle: [Lanes; 2],
}

impl Batch<'_> {
    /// Adds the edgels that are not purged. One with no sure brighter side is added both ways
    /// round, so that a path can pass in either direction. Overwrites `colour`.
    #[inline(always)]
    fn keep_good(
        &self,
        steps: &Steps,
        channels: &[Channel],
        palette: &Palette,
        colour: &mut [Lanes],
        fits: &mut Vec<Fit>,
    ) {
        let [mut noise, mut step, mut rise] = [Lanes::default(); 3];
        let (mut sketch, mut most_rise) = ([Lanes::default(); 3], 0.0);
        for (index, (part, channel)) in colour.iter_mut().zip(channels).enumerate() {
            noise += *part * *part * channel.variance;
            step += *part * *part * channel.step;
            rise += *part * channel.brightness;
            sketch[index % 3] += *part;
            most_rise += f64::from(channel.brightness).powi(2);
            *part = *part / channel.gain;
        }
        let sure_rise = SURE_SIDE * most_rise.sqrt() as f32;
        let sketch = Fit::packed_colour(sketch);
        let [luminance, size] = self.middle;
        // Far from the median, `f32` has a step of its own.
        let step = step.max(size * 1e-5);
        let unexplained = steps.residual.max((steps.count - 4.0) * noise);
        let beyond_ramp = steps.ramp_residual - steps.residual;
        let beyond_ramp = beyond_ramp / (beyond_ramp + unexplained).max(0.0);
        let explained = steps.flat_residual - steps.residual;
        let is_kept = steps.count.at_least(6.0)
            * Lanes::from(1.0).at_least(steps.offset.abs())
            * steps.contrast.at_least(step * 2.0)
            * beyond_ramp.at_least(LEAST_BEYOND_RAMP)
            * explained.at_least((steps.flat_residual - steps.count * noise) * LEAST_EXPLAINED);

        let plane = channels[0].plane;
        let (stride, bin, unit) = (plane.stride(), plane.bin as f32, palette.size(colour));
        let variance = unexplained / (steps.count - 4.0);
        let (mean, contrast) = (luminance + steps.mean * rise, steps.contrast * unit);
        let residual = (steps.residual / steps.count).sqrt() * unit;
        let likelihood = explained / (steps.count * variance);
        let position_variance = variance / steps.information * (bin * bin);
        for lane in ones(is_kept.bits() & ((1 << self.pixels.len()) - 1)) {
            let pixel = [self.pixels[lane] % stride, self.pixels[lane] / stride];
            let place = |axis: usize| {
                let offset = f64::from(steps.offset.0[lane] * self.normal[axis].0[lane]);
                let in_plane = (pixel[axis] as i64 - Plane::MARGIN as i64) as f64 + offset;
                (in_plane + 0.5) * f64::from(bin) - 0.5
            };
            let fit = Fit {
                at: [place(0), place(1)],
                tangent: [self.normal[1].0[lane], -self.normal[0].0[lane]],
                bin,
                spread: steps.blur.0[lane] * bin,
                mean: mean.0[lane],
                rise: steps.contrast.0[lane] * rise.0[lane],
                contrast: contrast.0[lane],
                residual: residual.0[lane],
                likelihood: likelihood.0[lane],
                position_variance: position_variance.0[lane],
                beyond_ramp: beyond_ramp.0[lane],
                count: steps.count.0[lane] as u8,
                colour: [0, 1, 2].map(|part| sketch[part].0[lane] as i8),
            };
            fits.push(fit);
            if rise.0[lane] < sure_rise {
                fits.push(fit.reversed());
            }
        }
    }
}
