//! The pixels across sixteen stations: for each, the row or column nearest to its normal.
//!
//! They are the image's own pixels, never interpolated, so the noise of one row is independent of
//! the next. Several channels are projected on the difference of colour between the two sides.

use std::array::from_fn;

use super::guide::Guide;
use super::pixels::Pixels;
use super::transects::Transects;
use crate::edge_model::fit::Sample;
use crate::image::Palette;
use crate::runtime::simd::*;

/// The most pixels read on either side of a station.
const WIDEST: usize = 24;

/// The least step onto a clipped pixel that may hide the top of an edge, as a share of its height.
const KNEE: f32 = 0.015;
/// Greys are clipped here, so that sums of their squares stay finite.
const LARGEST: f32 = 1e9;

/// What rows are read from.
pub struct Source<'a, S: Simd> {
    pub pixels: &'a Pixels<'a>,
    pub guide: &'a Guide<S>,
    pub transects: &'a Transects,
}

/// Lets a source be the first argument of a `#[simd]` function.
impl<S: Simd> ExtractToken for Source<'_, S> {
    type S = S;

    #[inline(always)]
    fn token(&self) -> S {
        self.guide.simd
    }
}

pub struct Rows<S: Simd> {
    /// One pixel of each row. Its distance is from the guide, and it counts if it has data.
    pub columns: Vec<Sample<S>>,
    /// How much the distance grows from one pixel to the next.
    pub step: Lanes<S>,
    /// By column and plane.
    samples: Vec<Lanes<S>>,
    /// The first plane's samples are clipped at or beyond these.
    bounds: [Lanes<S>; 2],
    /// For each plane, the rise across the edge, and its weight in the grey.
    rises: Vec<Lanes<S>>,
    weights: Vec<f32>,
}

impl<S: Simd> Rows<S> {
    pub fn new(simd: S) -> Self {
        Self {
            columns: Vec::new(),
            step: zeros(simd),
            samples: Vec::new(),
            bounds: [zeros(simd); 2],
            rises: Vec::new(),
            weights: Vec::new(),
        }
    }

    /// Reads the pixels within `reach` of the block of stations from `start`.
    #[inline(always)]
    pub fn read(&mut self, source: &Source<S>, start: usize, reach: f32) {
        let Source {
            pixels,
            guide,
            transects,
        } = source;
        let ([x, y], [nx, ny]) = (guide.block(start), guide.normals(start));
        let is_row = nx.abs().reaches(ny.abs());
        let forwards = is_row.pick(nx, ny).reaches(0.0) * 2.0 - 1.0;
        let direction = [is_row * forwards, forwards - is_row * forwards];
        let middle = [x.round_ties_even(), y.round_ties_even()];
        self.step = nx.abs().at_least(ny.abs());
        let half =
            ((reach * LANES as f32 / self.step.reduce_sum() + 0.8) as usize).clamp(2, WIDEST);
        self.gather(pixels, middle, direction, half);

        // The distance to the guide's circle of curvature, which must not close within the row.
        let bend = guide
            .bend(start, (reach as isize - 1).min(12))
            .within(1.0 / reach);
        let (dx, dy) = (middle[0] - x, middle[1] - y);
        let (across, along) = (dx * nx + dy * ny, dx * ny - dy * nx);
        let drift = direction[0] * ny - direction[1] * nx;

        for (index, column) in self.columns.iter_mut().enumerate() {
            let k = index as f32 - half as f32;
            let (u, v) = (across + self.step * k, along + drift * k);
            let power = u * 2.0 - bend * (u * u + v * v);
            column.distance = power / ((bend * power * -1.0 + 1.0).at_least(0.0).sqrt() + 1.0);
        }
        self.mix(pixels.palette, transects.slope.recip() as f32);
    }

    /// 1 where a column's pixel is the image's darkest or brightest.
    #[inline(always)]
    pub fn is_clipped(&self, column: usize) -> Lanes<S> {
        let sample = self.samples[column * self.weights.len()];
        (self.bounds[0].reaches(sample) + sample.reaches(self.bounds[1]))
            .at_most(self.columns[column].weight)
    }

    /// 1 if the rows run steeply into clipping at their bright end, −1 if at their dark end, else 0. An
    /// edge that merely levels off at the image's extreme takes only a small step onto it.
    #[inline(always)]
    pub fn saturation(&self) -> f32 {
        let (half, mut steps) = (self.columns.len() / 2, [zeros(self.step.simd); 2]);
        let ends = [self.is_clipped(0), self.is_clipped(2 * half)];
        if (ends[0] + ends[1]).reduce_sum() <= LANES as f32 / 2.0 {
            return 0.0;
        }
        let mut before = ends[0];
        for (column, pair) in self.columns.windows(2).enumerate() {
            let (rise, is_clipped) = (pair[1].value - pair[0].value, self.is_clipped(column + 1));
            steps[0] += rise * before * (1.0 - is_clipped) * ends[0];
            steps[1] += rise * is_clipped * (1.0 - before) * ends[1];
            before = is_clipped;
        }
        let height = self.columns[2 * half].value - self.columns[0].value;
        let [dark, bright] = [steps[0].reduce_sum(), steps[1].reduce_sum()];
        let is_knee = |step: f32, other: f32| step > 2.0 * other + KNEE * height.reduce_sum();
        f32::from(is_knee(bright, dark)) - f32::from(is_knee(dark, bright))
    }

    /// The part of a row that each station has to itself: those closer than the rows share them.
    #[inline(always)]
    pub fn share(&self, guide: &Guide<S>, start: usize) -> Lanes<S> {
        (self.step * guide.spacing.block(start)).at_most(1.0)
    }

    /// Copies each row, less its middle pixel. It counts as far each way as it has data.
    #[inline(always)]
    fn gather(
        &mut self,
        pixels: &Pixels,
        [x, y]: [Lanes<S>; 2],
        direction: [Lanes<S>; 2],
        half: usize,
    ) {
        let (planes, axis) = (pixels.planes, pixels.palette.axes[0]);
        let (simd, first, count) = (x.simd, &planes[0], 2 * half + 1);
        self.columns.clear();
        self.columns.resize(count, Sample::empty(simd));
        self.samples.resize(count * planes.len(), zeros(simd));
        // The planes' frame of NaN stops a row at the border, and one that starts beyond it.
        let columns = x.at_least(-1.0).at_most(first.width as f32).whole();
        let rows = y.at_least(-1.0).at_most(first.height as f32).whole();
        let (stride, origin) = (first.stride() as isize, first.index(0, 0) as isize);
        let [dx, dy] = [direction[0].whole(), direction[1].whole()];
        let middles: [isize; LANES] =
            from_fn(|k| origin + rows[k] as isize * stride + columns[k] as isize);
        let steps: [isize; LANES] = from_fn(|k| dy[k] as isize * stride + dx[k] as isize);
        for (index, plane) in planes.iter().enumerate() {
            let (values, last) = (&plane.values[..], plane.values.len() - 1);
            let middle = Lanes::from_fn(simd, |lane| values[middles[lane] as usize]);
            if index == 0 {
                let [low, high] = axis.range;
                self.bounds = [
                    (middle - (low + 0.3 * axis.step)) * -1.0,
                    (middle - (high - 0.3 * axis.step)) * -1.0,
                ];
            }
            for column in 0..count {
                let away = column as isize - half as isize;
                let read =
                    |lane: usize| values[((middles[lane] + away * steps[lane]) as usize).min(last)];
                self.samples[column * planes.len() + index] = Lanes::from_fn(simd, read) - middle;
            }
        }
        for side in [-1, 1] {
            let mut has_data = splat(simd, 1.0);
            for column in (0..=half as isize).map(|away| half.wrapping_add_signed(side * away)) {
                let samples = &mut self.samples[column * planes.len()..][..planes.len()];
                has_data *= samples[0].reaches(f32::MIN);
                self.columns[column].weight = has_data;
                for sample in samples {
                    *sample = has_data.pick(*sample, 0.0);
                }
            }
        }
    }

    /// Turns the samples into greys, in a unit such that equal channels give their own grey.
    #[inline(always)]
    fn mix(&mut self, palette: &Palette, scale: f32) {
        let (half, planes) = (self.columns.len() / 2, palette.axes.len());
        self.rises.clear();
        for plane in 0..planes {
            let at = |column: usize| self.samples[column * planes + plane];
            let rise = (at(half + 1) - at(half - 1)) * 2.0 + (at(half + 2) - at(half - 2));
            self.rises.push((rise * scale).within(LARGEST));
        }
        self.weights.clear();
        self.weights.resize(planes, 0.0);
        let mut squares = 0.0;
        for (channel, parts) in palette.mixing.iter().enumerate() {
            let rise = palette.channel(channel, &self.rises).reduce_sum();
            squares += rise * rise;
            parts
                .iter()
                .for_each(|&(plane, weight)| self.weights[plane] += weight * rise);
        }
        let scale = scale / (squares * planes as f32).sqrt().max(1e-20);
        for (column, samples) in self.columns.iter_mut().zip(self.samples.chunks(planes)) {
            for (&sample, weight) in samples.iter().zip(&self.weights) {
                column.value += (sample * (weight * scale)).within(LARGEST);
            }
        }
    }
}
