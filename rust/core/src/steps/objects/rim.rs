//! A closed curve as evenly spaced samples, and what the image does across it.

use crate::geometry::{Point, between, distance, length, signed_area};
use crate::image::Grey;
use crate::image::statistics::quantile;

/// The most pixels between samples, and the fewest samples.
const SPACING: f64 = 2.0;
const FEWEST_SAMPLES: usize = 12;
/// How many samples a median is taken over.
const PROFILE_SAMPLES: usize = 32;

#[derive(Clone, Copy)]
pub struct Sample {
    pub point: Point,
    /// A unit vector toward the bright side.
    pub normal: Point,
}

pub struct Rim {
    pub samples: Vec<Sample>,
    /// The length that each sample stands for, with the wiggles of noise evened out.
    pub spacing: f64,
    pub signed_area: f64,
    /// The mean distance between the curve's own points.
    pub resolution: f64,
}

/// The step in grey across a rim.
#[derive(Clone, Copy)]
pub struct Edge {
    /// The step is mostly made within 2^`octave` pixels each way.
    pub octave: usize,
    pub contrast: f64,
    /// How much the image varies just outside the rim, where it does so least.
    pub clutter: f64,
    /// Whether the image keeps rising further away.
    pub is_on_slope: bool,
}

impl Edge {
    pub fn half_width(self) -> f64 {
        half_width(self.octave)
    }
}

pub fn half_width(octave: usize) -> f64 {
    (1u64 << octave) as f64
}

impl Rim {
    pub fn new(points: &[Point]) -> Option<Self> {
        let whole = length(points);
        // A curve far larger than any image gets no more samples than its points can justify.
        let count = ((whole / SPACING) as usize).clamp(FEWEST_SAMPLES, points.len() << 12);
        let (mut even, mut passed) = (Vec::with_capacity(count), 0.0);
        for ends in points.windows(2) {
            let (start, extent) = (passed, distance(ends[0], ends[1]));
            passed += extent;
            let place = |sample: usize| sample as f64 * whole / count as f64;
            while even.len() < count && place(even.len()) < passed {
                even.push(between(
                    ends[0],
                    ends[1],
                    (place(even.len()) - start) / extent,
                ));
            }
        }
        let reach = if count < 2 * FEWEST_SAMPLES { 1 } else { 2 };
        let (count, mut chords) = (even.len(), 0.0);
        let sample = |index: usize| {
            let (from, to) = (
                even[(index + count - reach) % count],
                even[(index + reach) % count],
            );
            let chord = distance(from, to).max(f64::MIN_POSITIVE);
            chords += chord;
            Sample {
                point: even[index],
                normal: [(from[1] - to[1]) / chord, (to[0] - from[0]) / chord],
            }
        };
        let samples = (count > reach).then(|| (0..count).map(sample).collect())?;
        Some(Self {
            samples,
            spacing: chords / (2 * reach * count) as f64,
            signed_area: signed_area(points),
            resolution: whole / (points.len() - 1) as f64,
        })
    }

    pub fn length(&self) -> f64 {
        self.spacing * self.samples.len() as f64
    }

    /// ∮ of the step across the rim, from `offset` pixels on its dark side to as many on the other.
    pub fn flux(&self, grey: &Grey, offset: f64) -> f64 {
        self.samples
            .iter()
            .filter_map(|sample| sample.step(grey, offset))
            .sum::<f64>()
            * self.spacing
    }

    /// The step whose height is greatest for the square root of its width, which picks the width
    /// of a blurred edge. A ramp has none: wider is always better.
    pub fn edge(&self, grey: &Grey) -> Option<Edge> {
        let stride = self.samples.len().div_ceil(PROFILE_SAMPLES);
        let chosen = self.samples.iter().step_by(stride);
        let chosen: Vec<&Sample> = chosen.filter(|sample| sample.is_within(grey)).collect();
        let mut steps = Vec::with_capacity(chosen.len());
        let mut median_step = |offset: f64| {
            steps.clear();
            steps.extend(chosen.iter().filter_map(|sample| sample.step(grey, offset)));
            if steps.is_empty() {
                0.0
            } else {
                quantile(&mut steps, 0.5)
            }
        };
        let widest = (grey.width.min(grey.height) / 16).max(32).ilog2() as usize;
        let mut heights: Vec<f64> = (0..=widest)
            .map(|octave| median_step(half_width(octave)))
            .collect();
        // A pixel each way overshoots a line that is one pixel wide.
        heights[0] = heights[0].max(median_step(0.5));

        let sharpness = |octave: &usize| heights[*octave] / half_width(*octave).sqrt();
        let octave = (0..=widest)
            .rev()
            .max_by(|a, b| sharpness(a).total_cmp(&sharpness(b)))?;
        let contrast = heights[octave].max(*heights.get(octave + 1)?);
        (contrast > 0.0).then(|| Edge {
            octave,
            contrast,
            clutter: self.clutter(grey, stride, half_width(octave)),
            is_on_slope: heights[octave..]
                .iter()
                .any(|&height| height > 1.25 * contrast),
        })
    }

    /// The narrowest range that holds a third of some local means outside the rim. Neighbouring
    /// objects may spoil the other two thirds.
    fn clutter(&self, grey: &Grey, stride: usize, half_width: f64) -> f64 {
        let (count, outward) = (self.samples.len(), -self.signed_area.signum());
        let local_mean = |first: usize, offset: f64| {
            let along = (first..first + 3).map(|index| self.samples[index % count]);
            let around =
                along.flat_map(|s| [1.0, 2.5].map(|more| s.read(grey, outward * (offset + more))));
            around.sum::<Option<f64>>().map(|sum| sum / 6.0)
        };
        let rings = [2.0, 3.0].into_iter().flat_map(|widths| {
            (0..count)
                .step_by(stride)
                .filter_map(move |first| local_mean(first, widths * half_width))
        });
        let mut means: Vec<f64> = rings.collect();
        means.sort_unstable_by(f64::total_cmp);
        let thirds = means
            .windows(means.len() / 3 + 1)
            .map(|third| third[third.len() - 1] - third[0]);
        thirds.reduce(f64::min).unwrap_or(0.0)
    }
}

impl Sample {
    /// False along the border and no-data, where a truncated curve has no edge.
    fn is_within(&self, grey: &Grey) -> bool {
        let [x, y] = self.point;
        let is_inside = |c: f64, size: usize| c > 0.0 && c < (size - 1) as f64;
        is_inside(x, grey.width) && is_inside(y, grey.height) && self.step(grey, 0.25).is_some()
    }

    #[inline]
    fn step(&self, grey: &Grey, offset: f64) -> Option<f64> {
        Some(self.read(grey, offset)? - self.read(grey, -offset)?)
    }

    #[inline]
    fn read(&self, grey: &Grey, offset: f64) -> Option<f64> {
        grey.interpolated([0, 1].map(|axis| self.point[axis] + offset * self.normal[axis]))
    }
}
