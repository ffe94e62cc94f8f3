//! The pixels across sixteen stations: for each, the row or column nearest to its normal.
//!
//! They are the image's own pixels, never interpolated, so the noise of one row is independent of
//! the next. Several channels are projected on the difference of colour between the two sides.

use super::guide::Guide;
use super::pixels::{PixelValue, Pixels};
use super::transects::EdgeLook;
use crate::runtime::simd::{LANES, Lanes, in_turn};

/// The most pixels read on either side of a station.
const WIDEST: usize = 24;
/// The slope must change by this many deviations of the noise, and this share of its peak, before
/// that is taken for another edge.
const TURN_NOISES: f32 = 6.0;
const TURN_SHARE: f32 = 0.083;

type Indices = [isize; LANES];

/// One pixel of each row.
#[derive(Clone, Copy, Default)]
pub struct Column {
    /// From the guide, along its normal.
    pub distance: Lanes,
    /// Rises with the distance.
    pub grey: Lanes,
    /// 1 where the pixel has data and belongs to this edge, else 0.
    pub kept: Lanes,
}

#[derive(Default)]
pub struct Rows<T> {
    pub columns: Vec<Column>,
    /// How much the distance grows from one pixel to the next.
    pub step: Lanes,
    /// By column and channel.
    samples: Vec<[T; LANES]>,
    colour: Vec<f32>,
}

impl<T: PixelValue> Rows<T> {
    /// Reads the pixels within `reach` of the block of stations from `start`.
    #[inline(always)]
    pub fn read(
        &mut self,
        pixels: &Pixels<T>,
        guide: &Guide,
        look: &EdgeLook,
        start: usize,
        reach: f32,
    ) {
        let ([x, y], [nx, ny]) = (guide.block(start), guide.normals(start));
        let is_row = nx.abs().at_least(ny.abs());
        let forwards = is_row.pick(nx, ny).at_least(0.0) * 2.0 - 1.0;
        let direction = [is_row * forwards, forwards - is_row * forwards];
        let middle = [x.map(f32::round_ties_even), y.map(f32::round_ties_even)];
        self.step = nx.abs().max(ny.abs());
        let half = ((reach * LANES as f32 / self.step.sum() + 0.8) as usize).clamp(2, WIDEST);
        let [first, last] = self.gather(pixels, middle, direction, half);

        // The distance to the guide's circle of curvature, which must not close within the row.
        let bend = guide
            .bend(start, (reach as isize - 1).min(12))
            .within(1.0 / reach);
        let (dx, dy) = (middle[0] - x, middle[1] - y);
        let (across, along) = (dx * nx + dy * ny, dx * ny - dy * nx);
        let drift = direction[0] * ny - direction[1] * nx;
        self.columns.resize(2 * half + 1, Column::default());
        for (index, column) in in_turn(&mut self.columns).enumerate() {
            let k = index as f32 - half as f32;
            let (u, v) = (across + self.step * k, along + drift * k);
            let power = u * 2.0 - bend * (u * u + v * v);
            column.distance = power / ((bend * power * -1.0 + 1.0).max(0.0).sqrt() + 1.0);
            column.grey = Lanes::default();
            column.kept = last.at_least(k) * Lanes::from(k).at_least(first);
        }
        self.mix(pixels.channels, 1.0 / look.slope);
        self.stop_short(TURN_NOISES * look.noise);
    }

    /// Copies the samples, and returns the first and last step of each row that has data.
    #[inline(always)]
    fn gather(
        &mut self,
        pixels: &Pixels<T>,
        middle: [Lanes; 2],
        direction: [Lanes; 2],
        half: usize,
    ) -> [Lanes; 2] {
        let (count, channels) = (2 * half + 1, pixels.channels);
        self.samples.resize(count * channels, [T::default(); LANES]);
        let (reach, [width, height]) = (half as isize, pixels.size);
        let is_within = |value: Lanes, side: isize| {
            value.at_least(half as f32) * Lanes::from((side - 1 - reach) as f32).at_least(value)
        };
        let is_clear = is_within(middle[0], width) * is_within(middle[1], height);
        let [x, y] = [middle[0].whole(), middle[1].whole()];
        let [dx, dy] = [direction[0].whole(), direction[1].whole()];
        let (mut first, mut last) = (Lanes::from(-(half as f32)), Lanes::from(half as f32));
        let [mut starts, mut strides] = [[0; LANES]; 2];
        for lane in 0..LANES {
            strides[lane] = dy[lane] as isize * width + dx[lane] as isize;
            starts[lane] = y[lane] as isize * width + x[lane] as isize - reach * strides[lane];
        }
        match channels {
            1 => self.copy::<1>(pixels.samples, starts, strides),
            3 => self.copy::<3>(pixels.samples, starts, strides),
            _ => self.copy_any(pixels, starts, strides),
        }
        if is_clear.sum() == LANES as f32 && pixels.valid.is_none() {
            return [first, last];
        }
        for lane in in_turn(0..LANES) {
            let [x, y] = [x[lane] as isize, y[lane] as isize];
            let [dx, dy] = [dx[lane] as isize, dy[lane] as isize];
            if is_clear.0[lane] == 0.0 || pixels.valid.is_some() {
                let lacks_data = |&k: &isize| pixels.index([x + k * dx, y + k * dy]).is_none();
                first.0[lane] = (-reach..1).rfind(lacks_data).map_or(-reach, |k| k + 1) as f32;
                last.0[lane] = (0..reach + 1).find(lacks_data).map_or(reach, |k| k - 1) as f32;
            }
        }
        [first, last]
    }

    /// Copies the rows, from their first indices and their strides. What it reads beyond the image
    /// is never used.
    #[inline(always)]
    fn copy<const CHANNELS: usize>(&mut self, samples: &[T], mut at: Indices, strides: Indices) {
        let pixels = samples.as_chunks::<CHANNELS>().0;
        let Some(last) = pixels.len().checked_sub(1) else {
            return;
        };
        for column in in_turn(self.samples.as_chunks_mut::<CHANNELS>().0) {
            for lane in 0..LANES {
                let pixel = pixels[(at[lane] as usize).min(last)];
                for channel in 0..CHANNELS {
                    column[channel][lane] = pixel[channel];
                }
                at[lane] += strides[lane];
            }
        }
    }

    fn copy_any(&mut self, pixels: &Pixels<T>, starts: Indices, strides: Indices) {
        let channels = pixels.channels;
        let last = pixels.samples.len() / channels - 1;
        for (index, lanes) in self.samples.iter_mut().enumerate() {
            let (step, channel) = ((index / channels) as isize, index % channels);
            let pixel = |lane: usize| ((starts[lane] + step * strides[lane]) as usize).min(last);
            *lanes = std::array::from_fn(|lane| pixels.samples[pixel(lane) * channels + channel]);
        }
    }

    /// Turns the samples into greys, in a unit such that equal channels give their own grey.
    #[inline(always)]
    fn mix(&mut self, channels: usize, scale: f64) {
        let (half, samples) = (self.columns.len() / 2, &self.samples[..]);
        let middle = &samples[half * channels..][..channels];
        self.colour.clear();
        for (channel, middle) in in_turn(middle).enumerate() {
            let mut rise = Lanes::default();
            for (column, weight) in in_turn((half - 2..half + 3).zip([-1.0, -2.0, 0.0, 2.0, 1.0])) {
                let grey = T::above(&samples[column * channels + channel], middle, scale);
                rise += grey * self.columns[column].kept * weight;
            }
            self.colour.push(rise.sum());
        }
        let squares: f32 = self.colour.iter().map(|rise| rise * rise).sum();
        let per_norm = 1.0 / (squares * channels as f32).sqrt().max(1e-20);
        for (channel, (middle, rise)) in in_turn(middle).zip(&self.colour).enumerate() {
            for (column, samples) in in_turn(&mut self.columns).zip(samples.chunks_exact(channels))
            {
                let grey = T::above(&samples[channel], middle, scale);
                column.grey += grey * column.kept * (rise * per_norm);
            }
        }
    }

    /// Drops the pixels of the next edge on either side: from where the grey turns back, or climbs
    /// again after it has levelled off.
    #[inline(always)]
    fn stop_short(&mut self, least_turn: f32) {
        let half = self.columns.len() / 2;
        let columns = &mut self.columns[..];
        let at_middle = columns[half + 1].grey.max(columns[half - 1].grey * -1.0);
        for side in [-1, 1] {
            let (mut peak, mut lowest, mut kept) = (at_middle, at_middle, Lanes::from(1.0));
            let mut inner = half;
            for _ in in_turn(0..half) {
                let outer = inner.wrapping_add_signed(side);
                let rise = (columns[outer].grey - columns[inner].grey) * side as f32;
                let turn = peak.max(0.0) * TURN_SHARE + least_turn;
                let has_fallen = (peak - lowest).at_least(turn);
                let climbs = has_fallen * (rise - lowest).at_least(turn) * columns[outer].kept;
                kept = climbs.pick(0.0, kept);
                columns[inner].kept = columns[inner].kept * kept;
                kept = (rise + turn).at_least(0.0) * kept;
                lowest = rise.at_least(peak).pick(rise, lowest.min(rise));
                (peak, inner) = (peak.max(rise), outer);
            }
            columns[inner].kept = columns[inner].kept * kept;
        }
    }
}
