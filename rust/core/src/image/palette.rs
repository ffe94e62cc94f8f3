//! From the caller's channels to planes that are free of their dtype and unit, and back.
//!
//! Red, green and blue become luminance and two differences, so a grey picture stored as colour is
//! the same as that grey picture. Any other channels stay apart, each in a unit of its own.

use rayon::prelude::*;

use super::noise::white::{deviation, deviation_in_drawing, responses};
use super::plane::Plane;
use super::quantisation::{FEW_VALUES, Quantisation};
use super::raster::{LUMA_WEIGHTS, Raster, Samples};
use super::sites::Sketch;
use super::survey::Survey;
use super::values::{CHUNK, Source, binary_unit, sorted_set};
use crate::runtime::quantile::quantile;
use crate::runtime::simd::*;

/// The shares of red and of blue in luminance.
const RED: f32 = LUMA_WEIGHTS[0] as f32 / 1000.0;
const BLUE: f32 = LUMA_WEIGHTS[2] as f32 / 1000.0;
/// Red, green and blue from luminance, red − green and yellow − blue.
const FROM_OPPONENT: [[f32; 3]; 3] = [
    [1.0, 1.0 - RED - BLUE / 2.0, BLUE],
    [1.0, -RED - BLUE / 2.0, BLUE],
    [1.0, 0.5 - RED - BLUE / 2.0, BLUE - 1.0],
];
/// What stands for the rounding of a mask or of labels, which have none, in their steps.
const EXACT: f64 = 1.0 / 128.0;
/// The same for few values with no flat regions. They may be noise, in which a flat patch is a chance.
const BUSY_DRAWING: f32 = 1.0 / 12.0;
/// Values are clipped here, so that sums of their squares stay finite.
const LARGEST: f64 = 1e15;
/// In the survey's samples, a value this many times the range of the middle 94% beyond that range is
/// passed over. It is more likely a marker of no-data than a part of the picture.
const OUTLYING: f64 = 16.0;
/// Of the survey's patches, one pixel in so many is read for the distribution of the values.
const THINNING: usize = 7;

/// What one plane's values mean.
#[derive(Debug, Clone, Copy)]
pub struct Axis {
    /// The least difference that means anything: the quantisation step, or less in a drawing.
    pub step: f32,
    /// The greatest difference that rounding may have made.
    pub rounding: f32,
    /// The usual step between the flat blocks of a JPEG, or 0.
    pub block_step: f32,
    /// The values of a pixel whose every channel is at its least, and at its greatest. A difference of
    /// colours has none.
    pub range: [f32; 2],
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
    /// One for each plane.
    pub encodings: Vec<Encoding>,
    /// For each of the caller's channels, the planes that add up to it, with their weights in `unit`.
    pub mixing: Vec<Vec<(usize, f32)>>,
    channels: usize,
}

/// How one channel is stored: as (value − `median`)/`unit`.
#[derive(Debug, Clone, Copy)]
pub struct Encoding {
    median: f64,
    /// The step of the values' lattice, if they have one; 0 if they are all equal.
    unit: f64,
    /// How many steps of that lattice the values span.
    pub steps: Option<f64>,
    /// The least difference that means anything, as stored.
    step: f64,
    quantisation: Quantisation,
    /// The least and the greatest value, and those that are not outliers, as stored.
    range: [f32; 2],
    usual: [f32; 2],
}

impl Encoding {
    fn of(survey: &Survey, channel: usize) -> Self {
        let (values, channels) = (&survey.values[channel], survey.values.len());
        let sample = survey
            .patches
            .values
            .iter()
            .skip(channel)
            .step_by(THINNING * channels);
        let [low, high] = values.range();
        let mut sample: Vec<f64> = sample.copied().filter(|value| !value.is_nan()).collect();
        sample.extend(sample.is_empty().then_some(low));
        let unit = values
            .lattice
            .map_or_else(|| binary_unit(&sample, [low, high]), |lattice| lattice.step);
        let steps = values.lattice.map(|lattice| lattice.index(high));

        let is_few = |values: &[f64]| sorted_set(values.to_vec()).len() <= FEW_VALUES;
        let has_few = || is_few(&sample[..sample.len().min(256)]) && is_few(&sample);
        let of_lattice = |_| {
            Quantisation::of(
                &survey.changes[channel],
                unit,
                [low / unit, high / unit],
                has_few,
            )
        };
        let quantisation = steps.map(of_lattice).unwrap_or_default();
        let [least, median, most] = [0.03, 0.5, 0.97].map(|share| quantile(&mut sample, share));
        let margin = if most > least {
            OUTLYING * (most - least)
        } else {
            f64::INFINITY
        };
        let stored = |value: f64| ((value - median) / unit).clamp(-LARGEST, LARGEST) as f32;
        let step = match steps {
            Some(steps) if quantisation.is_drawing => (steps.max(1.0) / 255.0).min(1.0),
            Some(_) => 1.0,
            // Stored values are about 1, so a wider range is that of outliers.
            None => {
                let bulk = quantile(&mut sample, 0.95) / unit - quantile(&mut sample, 0.05) / unit;
                (bulk / 4096.0)
                    .max(1e-5 * ((high - low) / unit).min(4.0))
                    .max(1e-13)
            }
        };
        Self {
            median,
            unit: if high > low { unit } else { 0.0 },
            steps,
            step,
            quantisation,
            range: [low, high].map(stored),
            usual: [least - margin, most + margin].map(stored),
        }
    }

    /// The axis of a plane that is this channel alone, but for its deviation.
    fn axis(&self, brightness: f64) -> Axis {
        Axis {
            step: self.step as f32,
            rounding: match self.steps {
                Some(_) if self.quantisation.is_rounded => 1.0,
                Some(_) if self.quantisation.is_exact => self.step.min(EXACT) as f32,
                Some(_) => BUSY_DRAWING,
                None => self.step as f32,
            },
            block_step: self.quantisation.block_step as f32,
            range: self.range,
            deviation: 0.0,
            brightness: brightness as f32,
        }
    }

    /// Writes a channel's values from pixel `start` on, with NaN for no data.
    fn read(&self, source: &Source, start: usize, buffer: &mut Vec<f64>, stored: &mut [f32]) {
        for (stored, start) in stored.chunks_mut(CHUNK).zip((start..).step_by(CHUNK)) {
            buffer.resize(stored.len(), 0.0);
            source.read(start, f64::NAN, buffer);
            vectorised!(encode(*self, buffer, stored));
        }
    }
}

impl Palette {
    pub fn of(survey: &Survey) -> Self {
        let channels = survey.values.len();
        let count = if survey.is_grey_as_colour {
            1
        } else {
            channels
        };
        let encodings: Vec<Encoding> = (0..count).map(|c| Encoding::of(survey, c)).collect();
        let weights = Raster::luminance_weights(count);
        let total: f64 = weights.iter().sum();
        let medians = encodings.iter().zip(&weights);
        let unit = encodings
            .iter()
            .map(|e| e.unit)
            .fold(f64::MIN_POSITIVE, f64::max);
        let mut axes: Vec<Axis> = (encodings.iter())
            .map(|e| e.axis(e.unit / unit / count as f64))
            .collect();
        let own = |(plane, e): (usize, &Encoding)| vec![(plane, (e.unit / unit) as f32)];
        let mut mixing = encodings.iter().enumerate().map(own).collect();
        if count == 3 {
            mixing = FROM_OPPONENT
                .map(|weights| (0..).zip(weights).collect())
                .to_vec();
            axes = opponent_axes(&axes);
        }
        let is_drawing = encodings.iter().all(|e| e.quantisation.is_drawing);
        let mut palette = Self {
            axes,
            is_opponent: count == 3,
            origin: medians.map(|(e, weight)| e.median * (weight / total)).sum(),
            unit,
            encodings,
            mixing,
            channels,
        };
        for (plane, patches) in palette.read(&survey.patches).iter().enumerate() {
            palette.axes[plane].deviation = match is_drawing {
                true => deviation_in_drawing(patches) as f32,
                false => deviation(responses(patches)) as f32,
            };
        }
        palette
    }

    /// Whether the image is a mask or labels, and so has no noise.
    pub fn is_exact(&self) -> bool {
        (self.encodings.iter()).all(|e| e.quantisation.is_exact || e.unit == 0.0)
    }

    pub(super) fn planes(&self, raster: &Raster) -> Vec<Plane> {
        let plane = |(channel, encoding): (usize, &Encoding)| {
            let source = Source::channel(raster, channel);
            Plane::from_rows([raster.height, raster.width], 1, |y, buffer, row| {
                encoding.read(&source, y * raster.width, buffer, row);
            })
        };
        let mut planes: Vec<Plane> = self.encodings.par_iter().enumerate().map(plane).collect();
        self.mix(
            planes
                .iter_mut()
                .map(|plane| &mut plane.values[..])
                .collect(),
        );
        planes
    }

    /// The pixels of one of the survey's samples, as each plane has them.
    pub fn read(&self, sample: &Sketch) -> Vec<Vec<f32>> {
        let shape = [1, sample.values.len() / self.channels, self.channels];
        let raster = Raster::unchecked(shape, Samples::F64(&sample.values), None);
        let mut planes = vec![vec![0.0; raster.width]; self.encodings.len()];
        for (channel, (plane, encoding)) in planes.iter_mut().zip(&self.encodings).enumerate() {
            encoding.read(
                &Source::channel(&raster, channel),
                0,
                &mut Vec::new(),
                plane,
            );
            let [low, high] = encoding.usual;
            plane.iter_mut().for_each(|v| {
                *v = if (low..=high).contains(v) {
                    *v
                } else {
                    f32::NAN
                }
            });
        }
        self.mix(planes.iter_mut().map(Vec::as_mut_slice).collect());
        planes
    }

    /// Turns red, green and blue into the opponent planes, and leaves other channels alone.
    fn mix(&self, planes: Vec<&mut [f32]>) {
        if let Ok(planes) = <[_; 3]>::try_from(planes) {
            let sizes = [0, 1, 2].map(|c| (self.encodings[c].unit / self.unit) as f32);
            let [red, green, blue] = planes.map(|plane| plane.par_chunks_mut(1 << 14));
            let tasks = (red, green, blue).into_par_iter();
            tasks.for_each(|(r, g, b)| vectorised!(to_opponent(r, g, b, sizes)));
        }
    }

    /// The root mean square over the caller's channels, in [`Self::unit`], of a change that is
    /// given for each plane.
    #[inline(always)]
    pub fn size<S: Simd>(&self, change: &[Lanes<S>]) -> Lanes<S> {
        let mut squares = zeros(change[0].simd);
        for channel in 0..self.mixing.len() {
            let value = self.channel(channel, change);
            squares += value * value;
        }
        (squares / self.mixing.len() as f32).sqrt()
    }

    /// The same change in one of those channels.
    #[inline(always)]
    pub fn channel<S: Simd>(&self, channel: usize, change: &[Lanes<S>]) -> Lanes<S> {
        let mut sum = zeros(change[0].simd);
        for &(plane, weight) in &self.mixing[channel] {
            sum += change[plane] * weight;
        }
        sum
    }
}

/// From the axes of red, green and blue. A difference of two colours has the steps of both.
fn opponent_axes(channels: &[Axis]) -> Vec<Axis> {
    let sized = |field: fn(&Axis) -> f32| {
        channels
            .iter()
            .map(move |axis| field(axis) * 3.0 * axis.brightness)
    };
    let step = sized(|axis| axis.step)
        .filter(|&step| step > 0.0)
        .reduce(f32::min)
        .unwrap_or(1.0);
    let luminance = |field| {
        sized(field)
            .zip([RED, 1.0 - RED - BLUE, BLUE])
            .map(|(v, w)| v * w)
            .sum()
    };
    let axis = |times: f32, brightness: f32, range: [f32; 2]| Axis {
        step: times * step,
        rounding: times * sized(|axis| axis.rounding).fold(EXACT as f32 * step, f32::max),
        block_step: times * sized(|axis| axis.block_step).fold(0.0, f32::max),
        range,
        deviation: 0.0,
        brightness,
    };
    let (range, none) = (
        [
            luminance(|axis| axis.range[0]),
            luminance(|axis| axis.range[1]),
        ],
        [f32::MIN, f32::MAX],
    );
    vec![
        axis(1.0, 1.0, range),
        axis(2.0, 0.0, none),
        axis(2.0, 0.0, none),
    ]
}

#[simd]
fn encode<S: Simd>(_: S, encoding: Encoding, values: &[f64], stored: &mut [f32]) {
    let scale = if encoding.unit > 0.0 {
        encoding.unit.recip()
    } else {
        0.0
    };
    for (stored, value) in stored.iter_mut().zip(values) {
        let exact = ((value - encoding.median) * scale).clamp(-LARGEST, LARGEST);
        *stored = encoding.steps.map_or(exact, |_| exact.round_ties_even()) as f32;
    }
}

#[simd]
fn to_opponent<S: Simd>(
    _: S,
    red: &mut [f32],
    green: &mut [f32],
    blue: &mut [f32],
    sizes: [f32; 3],
) {
    for ((first, second), third) in red.iter_mut().zip(green).zip(blue) {
        let green = *second * sizes[1];
        let (red_green, blue_green) = (*first * sizes[0] - green, *third * sizes[2] - green);
        *first = green + (RED * red_green + BLUE * blue_green);
        (*second, *third) = (red_green, 0.5 * red_green - blue_green);
    }
}
