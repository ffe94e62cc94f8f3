//! All the channels of an image, freed from their dtype and unit.
//!
//! Red, green and blue become luminance and two differences, so a grey picture stored as colour is
//! the same as that grey picture. Any other channels stay apart, each in a unit of its own.

use rayon::prelude::*;

use super::statistics::{Levels, drawing_noise_deviation, noise_deviation};
use super::{Grey, Plane, Raster, Samples};
use crate::Result;
use crate::runtime::simd::Lanes;

/// The shares of red and of blue in luminance.
const RED: f32 = super::raster::LUMA_WEIGHTS[0] as f32 / 1000.0;
const BLUE: f32 = super::raster::LUMA_WEIGHTS[2] as f32 / 1000.0;
/// Values mixed by one task.
const TASK: usize = 1 << 14;

/// What one plane's values mean.
#[derive(Debug, Clone, Copy)]
pub struct Axis {
    /// The quantisation step.
    pub step: f32,
    /// The standard deviation of one pixel's noise, as the image itself shows it.
    pub deviation: f32,
    /// The luminance that a value of 1 adds, in [`Palette::unit`].
    pub brightness: f32,
}

/// What the planes' values mean.
#[derive(Debug, Clone)]
pub struct Palette {
    pub axes: Vec<Axis>,
    /// Whether the planes are luminance, red − green and yellow − blue.
    pub is_opponent: bool,
    /// The caller's luminance where all the planes are 0, and the size of a unit of it.
    pub origin: f64,
    pub unit: f64,
}

impl Palette {
    /// The root mean square over the caller's channels, in [`Self::unit`], of a change that is
    /// given for each plane.
    #[inline(always)]
    pub fn size(&self, change: &[Lanes]) -> Lanes {
        let mut squares = Lanes::default();
        if let (true, &[luminance, red_green, yellow_blue]) = (self.is_opponent, change) {
            let blue_green = red_green * 0.5 - yellow_blue;
            let green = luminance - red_green * RED - blue_green * BLUE;
            for channel in [green + red_green, green, green + blue_green] {
                squares += channel * channel * (1.0 / 3.0);
            }
        } else {
            for (&change, axis) in change.iter().zip(&self.axes) {
                let share = change * axis.brightness;
                squares += share * share * self.axes.len() as f32;
            }
        }
        squares.sqrt()
    }
}

/// The planes of an image, and their meaning.
pub fn planes(raster: &Raster) -> Result<(Vec<Plane>, Palette)> {
    let channels = (0..raster.channels).into_par_iter().map(|channel| {
        let whole = match raster.samples {
            Samples::U8(all) => of_whole(raster, all, channel),
            Samples::U16(all) => of_whole(raster, all, channel),
            Samples::F32(_) | Samples::F64(_) => None,
        };
        if let Some(found) = whole {
            return Ok(found);
        }
        let grey = channel_of(raster, channel)?;
        let levels = Levels::of(&grey);
        Ok((Plane::new(&grey, levels.median), levels))
    });
    let channels: Vec<(Plane, Levels)> = channels.collect::<Result<_>>()?;
    let (mut planes, levels): (Vec<Plane>, Vec<Levels>) = channels.into_iter().unzip();

    let weights = raster.luminance_weights();
    let total: f64 = weights.iter().sum();
    let origins = levels
        .iter()
        .zip(&weights)
        .map(|(l, w)| l.origin * (w / total));
    let unit = levels
        .iter()
        .fold(f64::MIN_POSITIVE, |unit, l| l.unit.max(unit));
    let sizes: Vec<f32> = levels.iter().map(|l| (l.unit / unit) as f32).collect();
    let mut axes: Vec<[f32; 2]> = (levels.iter().zip(&sizes))
        .map(|(levels, size)| [levels.step as f32, size / sizes.len() as f32])
        .collect();
    if let [red, green, blue] = &mut planes[..] {
        let steps = axes.iter().zip(&sizes).map(|([step, _], size)| step * size);
        let step = steps
            .filter(|&step| step > 0.0)
            .reduce(f32::min)
            .unwrap_or(1.0);
        axes = vec![[step, 1.0], [2.0 * step, 0.0], [2.0 * step, 0.0]];
        let [red, green, blue] = [red, green, blue].map(|plane| plane.values.par_chunks_mut(TASK));
        let tasks = (red, green, blue).into_par_iter();
        let has_colour = tasks.map(|task| to_opponent(task.into(), &sizes));
        if !has_colour.reduce(|| false, |a, b| a | b) {
            planes.truncate(1);
        }
    }
    let axes = planes
        .par_iter()
        .zip(axes)
        .map(|(plane, [step, brightness])| Axis {
            step,
            deviation: match levels.iter().all(|levels| levels.is_drawing) {
                true => drawing_noise_deviation(plane),
                false => noise_deviation(plane),
            },
            brightness,
        });
    let palette = Palette {
        axes: axes.collect(),
        is_opponent: planes.len() == 3,
        origin: origins.sum(),
        unit,
    };
    Ok((planes, palette))
}

fn of_whole<T>(raster: &Raster, all: &[T], channel: usize) -> Option<(Plane, Levels)>
where
    T: Copy + Into<f32> + Into<f64> + Sync,
{
    let levels =
        Levels::of_whole(raster, all, channel).filter(|_| matches!(raster.channels, 1 | 3))?;
    Some((
        Plane::of_whole(raster, all, channel, levels.median as f32),
        levels,
    ))
}

fn channel_of(raster: &Raster, channel: usize) -> Result<Grey> {
    let grey = |samples: Samples| {
        let shape = [raster.height, raster.width, 1];
        Grey::luminance(&Raster::new(shape, samples, raster.valid)?)
    };
    match (raster.channels, raster.samples) {
        (1, all) => grey(all),
        (count, Samples::U8(all)) => grey(Samples::U8(&one_of_each(all, count, channel))),
        (count, Samples::U16(all)) => grey(Samples::U16(&one_of_each(all, count, channel))),
        (count, Samples::F32(all)) => grey(Samples::F32(&one_of_each(all, count, channel))),
        (count, Samples::F64(all)) => grey(Samples::F64(&one_of_each(all, count, channel))),
    }
}

fn one_of_each<T: Copy + Send + Sync>(all: &[T], count: usize, channel: usize) -> Vec<T> {
    let pixels = all.par_chunks_exact(count).with_min_len(4 * TASK);
    pixels.map(|pixel| pixel[channel]).collect()
}

/// Returns whether any pixel has colour.
#[multiversion::multiversion(targets = "simd")]
fn to_opponent(planes: [&mut [f32]; 3], sizes: &[f32]) -> bool {
    let ([first, second, third], sizes) = (planes, [sizes[0], sizes[1], sizes[2]]);
    let mut has_colour = false;
    for ((first, second), third) in first.iter_mut().zip(second).zip(third) {
        let green = *second * sizes[1];
        let (red_green, blue_green) = (*first * sizes[0] - green, *third * sizes[2] - green);
        *first = green + (RED * red_green + BLUE * blue_green);
        (*second, *third) = (red_green, 0.5 * red_green - blue_green);
        has_colour |= red_green.abs() + blue_green.abs() > 0.0;
    }
    has_colour
}
