//! The pixels across sixteen stations: for each, the row or column nearest to its normal.
//!
//! They are the image's own pixels, never interpolated, so the noise of one row is independent of
//! the next. Several channels are projected on the difference of colour between the two sides.

use std::array::from_fn;

use super::guide::Guide;
use super::pixels::Pixels;
use super::transects::Transects;
use crate::edge_model::fit::Sample;
use crate::image::{Palette, Plane};
use crate::runtime::simd::*;

/// The most pixels read on either side of a station.
const WIDEST: usize = 24;
/// The slope must change by this many deviations of the noise, and this share of its peak, before
/// that is taken for another edge.
const TURN_NOISES: f32 = 6.0;
const TURN_SHARE: f32 = 0.083;

/// Greys are clipped here, so that sums of their squares stay finite.
const LARGEST: f32 = 1e9;

pub struct Rows<S: Simd> {
    /// One pixel of each row. Its distance is from the guide, and it counts if it has data and belongs
    /// to this edge.
    pub columns: Vec<Sample<S>>,
    /// How much the distance grows from one pixel to the next.
    pub step: Lanes<S>,
    /// By column and plane.
    samples: Vec<Lanes<S>>,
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
            rises: Vec::new(),
            weights: Vec::new(),
        }
    }

    /// Reads the pixels within `reach` of the block of stations from `start`.
    #[inline(always)]
    pub fn read(
        &mut self,
        pixels: &Pixels,
        guide: &Guide<S>,
        transects: &Transects,
        start: usize,
        reach: f32,
    ) {
        let ([x, y], [nx, ny]) = (guide.block(start), guide.normals(start));
        let is_row = nx.abs().reaches(ny.abs());
        let forwards = is_row.pick(nx, ny).reaches(0.0) * 2.0 - 1.0;
        let direction = [is_row * forwards, forwards - is_row * forwards];
        let middle = [x.round_ties_even(), y.round_ties_even()];
        self.step = nx.abs().at_least(ny.abs());
        let half =
            ((reach * LANES as f32 / self.step.reduce_sum() + 0.8) as usize).clamp(2, WIDEST);
        self.gather(pixels.planes, middle, direction, half);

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
        self.stop_short(TURN_NOISES * transects.noise);
    }

    /// Copies each row, less its middle pixel. It counts as far each way as it has data.
    #[inline(always)]
    fn gather(
        &mut self,
        planes: &[Plane],
        [x, y]: [Lanes<S>; 2],
        direction: [Lanes<S>; 2],
        half: usize,
    ) {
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

    /// Drops the pixels of the next edge on either side: from where the grey turns back, or climbs
    /// again after it has levelled off.
    #[inline(always)]
    fn stop_short(&mut self, least_turn: f32) {
        let half = self.columns.len() / 2;
        let columns = &mut self.columns[..];
        let at_middle = columns[half + 1]
            .value
            .at_least(columns[half - 1].value * -1.0);
        for side in [-1, 1] {
            let (mut peak, mut lowest, mut kept) =
                (at_middle, at_middle, splat(self.step.simd, 1.0));
            let mut inner = half;
            for _ in 0..half {
                let outer = inner.wrapping_add_signed(side);
                let rise = (columns[outer].value - columns[inner].value) * side as f32;
                let turn = peak.at_least(0.0) * TURN_SHARE + least_turn;
                let has_fallen = (peak - lowest).reaches(turn);
                let climbs = has_fallen * (rise - lowest).reaches(turn) * columns[outer].weight;
                kept = climbs.pick(0.0, kept);
                columns[inner].weight *= kept;
                kept = (rise + turn).reaches(0.0) * kept;
                lowest = rise.reaches(peak).pick(rise, lowest.at_most(rise));
                (peak, inner) = (peak.at_least(rise), outer);
            }
            columns[inner].weight *= kept;
        }
    }
}
