//! Non-maximum suppression: the pixels at which the gradient peaks across the edge are where to fit.
//!
//! Over several planes, the gradient's square is the sum of theirs, and its direction is that of
//! their structure tensor.

use std::ops::Range;

use super::channels::Channel;
use super::screen::raise_excess;
use crate::image::Plane;
use crate::image::gradient::{GradientFilter, NOISE_VARIANCE, sized};
use crate::runtime::simd::*;

/// The least squared gradient in variances of its noise, and what each further plane adds to it.
const LEAST_SQUARE: [f32; 2] = [16.0, 2.5];
/// A plane whose squared gradient is fewer variances of its noise takes no part in an edge.
const LEAST_PART: f32 = 4.0;
/// The least second difference of the gradient, in deviations of a pixel's noise. A flatter peak
/// is a ramp, whose fit would be purged.
const LEAST_BEND: f32 = 0.5;
/// The same among single pixels, in quantisation steps.
const LEAST_BEND_IN_STEPS: f32 = 1.0;
/// Pixels tested in one go: the bits of a `u64`.
const RUN: usize = 64;

/// The gradient in one band of rows, laid out like the planes, and its peaks.
#[derive(Default)]
pub struct GradientBand {
    /// Where the buffers start in the planes' values.
    pub first: usize,
    stride: usize,
    filter: GradientFilter,
    gradients: Vec<[Vec<f32>; 2]>,
    /// The sums over the planes of gx² + gy², later its root, and of gx² − gy².
    magnitude: Vec<f32>,
    x_excess: Vec<f32>,
    /// Positive where some plane passes the screening.
    excess: Vec<f32>,
    /// Places in the buffers.
    pub peaks: Vec<usize>,
    /// The same of the steep peaks that were screened out.
    pub screened: Vec<usize>,
}

/// What the gradient says of the edges at sixteen peaks.
pub struct Guess<S: Simd> {
    pub magnitude: Lanes<S>,
    /// Towards the brighter side.
    pub normal: [Lanes<S>; 2],
    /// 1 where the normal's main axis is x, and 0 where it is y.
    pub is_along_x: Lanes<S>,
    /// The edge's distance from the pixel, and the variance of the gradient's profile, both along
    /// the main axis.
    pub offset: Lanes<S>,
    pub variance: Lanes<S>,
}

impl GradientBand {
    /// `share` is that of the usual noise at a place in the planes' values, and `least_share` its least.
    pub fn find_peaks(
        &mut self,
        channels: &[Channel],
        rows: Range<usize>,
        steep: f32,
        least_share: f32,
        share: impl Fn(usize) -> f32,
    ) {
        let plane = channels[0].plane;
        // The gradient is needed one row beyond the band.
        self.stride = plane.stride();
        self.first = plane.index(0, rows.start) - Plane::MARGIN - self.stride;
        let size = (rows.len() + 2) * self.stride;
        self.gradients.resize_with(channels.len(), Default::default);
        for (index, channel) in channels.iter().enumerate() {
            vectorised!(add_gradient(self, channel, index, size));
        }
        self.excess.clear();
        let unscreened = f32::from(channels[0].noise.is_none());
        self.excess.resize(size + RUN, unscreened);
        for (channel, gradient) in channels.iter().zip(&self.gradients) {
            // A plane with no map of its own is screened as the first is.
            let judge = if channel.noise.is_some() {
                channel
            } else {
                &channels[0]
            };
            if let Some(view) = judge.noise {
                vectorised!(raise_excess(
                    view,
                    judge.gain,
                    rows.clone(),
                    gradient,
                    &mut self.excess
                ));
            }
        }
        let others: f32 = channels[1..].iter().map(|other| other.variance).sum();
        let least = (NOISE_VARIANCE * (LEAST_SQUARE[0] + LEAST_SQUARE[1] * others)).sqrt();
        // What rounding and compression leave in a quiet picture is left to the coarser scales.
        let least_step = if plane.bin == 1 {
            LEAST_BEND_IN_STEPS * channels[0].step
        } else {
            0.0
        };
        let least_bend = (LEAST_BEND * least_share).max(least_step);
        vectorised!(list_peaks(
            self,
            size,
            least * least_share,
            least_bend,
            steep
        ));
        if least_share < 1.0 {
            self.peaks
                .retain(|&at| self.magnitude[at] > least * share(self.first + at));
        }
    }

    /// Also writes `colour`, the unit vector over the planes along which each edge rises.
    #[inline(always)]
    pub fn guess<S: Simd>(
        &self,
        simd: S,
        channels: &[Channel],
        at: &[usize; LANES],
        colour: &mut [Lanes<S>],
    ) -> Guess<S> {
        let read = |buffer: &[f32]| Lanes::from_fn(simd, |lane| buffer[at[lane]]);
        let (here, x_excess) = (read(&self.magnitude), read(&self.x_excess));
        let (is_along_x, scale) = (x_excess.reaches(0.0), 1.0 / here);
        let mut cross = zeros(simd);
        for [gx, gy] in &self.gradients {
            cross += read(gx) * read(gy);
        }
        let (cosine, sine) = (x_excess * scale * scale, cross * scale * scale * 2.0);
        let main = (cosine * cosine + sine * sine).sqrt() + cosine.abs() + 1e-9;
        let length = (main * main + sine * sine).sqrt();
        let (main, other) = (main / length, sine / length);
        let normal = [is_along_x.pick(main, other), is_along_x.pick(other, main)];

        let mut greatest = zeros(simd);
        for (part, [gx, gy]) in colour.iter_mut().zip(&self.gradients) {
            *part = read(gx) * normal[0] + read(gy) * normal[1];
            greatest = greatest.at_least(*part * *part);
        }
        let (mut square, mut rise) = (zeros(simd), zeros(simd));
        for (part, channel) in colour.iter_mut().zip(channels) {
            let noise = (greatest * 0.5).at_most(LEAST_PART * NOISE_VARIANCE * channel.variance);
            *part = *part * (1.0 - noise / (*part * *part)).at_least(0.0);
            square += *part * *part;
            rise += *part * channel.brightness;
        }
        let sign = rise.reaches(0.0) * 2.0 - 1.0;
        for part in colour {
            *part = *part * sign / square.sqrt();
        }

        let step = |lane: usize| {
            if is_along_x[lane] > 0.0 {
                1
            } else {
                self.stride
            }
        };
        let before = Lanes::from_fn(simd, |lane| self.magnitude[at[lane] - step(lane)]);
        let after = Lanes::from_fn(simd, |lane| self.magnitude[at[lane] + step(lane)]);
        let bend = (here * 2.0 - before - after).at_least(here * 1e-6);
        Guess {
            magnitude: here,
            normal: [normal[0] * sign, normal[1] * sign],
            is_along_x,
            offset: (after - before) * 0.5 / bend,
            variance: here / bend - 0.5,
        }
    }
}

#[simd]
fn add_gradient<S: Simd>(
    simd: S,
    band: &mut GradientBand,
    channel: &Channel,
    index: usize,
    size: usize,
) {
    let (span, gradient) = (band.first..band.first + size, &mut band.gradients[index]);
    band.filter
        .apply(simd, channel.plane, span, channel.gain, gradient);
    let (gx, gy) = (
        &band.gradients[index][0][..size],
        &band.gradients[index][1][..size],
    );
    let sum = &mut sized(&mut band.magnitude, size + RUN)[..size];
    let difference = &mut sized(&mut band.x_excess, size + RUN)[..size];
    for k in 0..size {
        let (xx, yy) = (gx[k] * gx[k], gy[k] * gy[k]);
        sum[k] = (xx + yy) + if index == 0 { 0.0 } else { sum[k] };
        difference[k] = (xx - yy) + if index == 0 { 0.0 } else { difference[k] };
    }
}

#[simd]
fn list_peaks<S: Simd>(
    simd: S,
    band: &mut GradientBand,
    size: usize,
    least: f32,
    least_bend: f32,
    steep: f32,
) {
    for square in &mut band.magnitude[..size] {
        *square = square.sqrt();
    }
    band.peaks.clear();
    band.screened.clear();
    let (stride, end) = (band.stride, size - band.stride);
    for start in (stride..end).step_by(RUN) {
        let run = |start: usize| &band.magnitude[start..][..RUN];
        let (above, below) = (run(start - stride), run(start + stride));
        let (left, here, right) = (run(start - 1), run(start), run(start + 1));
        let x_excess = &band.x_excess[start..][..RUN];
        let excess = &band.excess[start..][..RUN];
        let (mut hits, mut screened) = (0u64, 0u64);
        for k in 0..RUN {
            let is_peak = |before: f32, after: f32| {
                (here[k] > before)
                    & (here[k] >= after)
                    & (2.0 * here[k] - before - after > least_bend)
            };
            let is_along_x = x_excess[k] >= 0.0;
            let peaks = (is_along_x & is_peak(left[k], right[k]))
                | (!is_along_x & is_peak(above[k], below[k]));
            hits |= u64::from(peaks & (here[k] > least) & (excess[k] > 0.0)) << k;
            screened |= u64::from(peaks & (here[k] >= steep)) << k;
        }
        let within = u64::MAX >> (start + RUN).saturating_sub(end);
        (hits, screened) = (hits & within, screened & within & !hits);
        band.screened.extend(ones(screened).map(|k| start + k));
        band.peaks.extend(ones(hits).map(|k| start + k));
    }
}
