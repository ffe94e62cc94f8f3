//! What is too small to matter in an image, judged from a sample: its quantisation step and noise.

use super::{Grey, Plane, Raster};

/// Pixels from which each statistic is taken.
const SAMPLE_SIZE: usize = 2048;
/// The median and the first decile of |X| for a standard normal X.
pub const MEDIAN_DEVIATION: f64 = 0.6745;
const DECILE_DEVIATION: f64 = 0.1257;
/// An image that spans no more steps than this is a drawing, whose every step is a contour.
const FEW_STEPS: f64 = 8.0;
/// So is one with no more values than this, unless they make a staircase.
const FEW_VALUES: usize = 24;
/// The least correlation between the neighbouring pixels of a drawing.
const RELATED: f64 = 0.4;

/// How a channel's values are laid out.
pub struct Levels {
    /// In the stored unit of its [`Grey`].
    pub median: f64,
    pub step: f64,
    /// Whether it has so few values that every change is meant.
    pub is_drawing: bool,
    /// The median and the stored unit as the caller has them. The unit of a constant is 0.
    pub origin: f64,
    pub unit: f64,
}

impl Levels {
    pub fn of(grey: &Grey) -> Self {
        let mut values = sample(grey.pixels(), |pixel| {
            grey.is_valid(pixel).then(|| grey.at(pixel))
        });
        let range = grey.range[1] - grey.range[0];
        let is_drawing = grey.on_grid && (range <= FEW_STEPS || is_drawing(grey, &values));
        let step = match grey.on_grid {
            true if is_drawing => (range.max(1.0) / 255.0).min(1.0),
            true => 1.0,
            // Stored values are about 1, so a wider range is that of outliers.
            false => {
                let bulk = quantile(&mut values, 0.95) - quantile(&mut values, 0.05);
                (bulk / 4096.0).max(1e-5 * range.min(4.0)).max(1e-13)
            }
        };
        let median = quantile(&mut values, 0.5);
        Self {
            median,
            step,
            is_drawing,
            origin: grey.to_caller(median),
            unit: if range > 0.0 { grey.unit } else { 0.0 },
        }
    }

    /// The levels of one channel of whole numbers, stored as they are, if a sample shows that
    /// [`Self::of`] would find a step of 1. It spares a photograph the making of a [`Grey`].
    pub fn of_whole<T: Copy + Into<f64>>(
        raster: &Raster,
        all: &[T],
        channel: usize,
    ) -> Option<Self> {
        let mut values = sample(raster.pixels(), |pixel| {
            let is_valid = raster.valid.is_none_or(|valid| valid[pixel]);
            is_valid.then(|| all[pixel * raster.channels + channel].into())
        });
        let median = quantile(&mut values, 0.5);
        let bit = |value: &f64| 1u128.checked_shl((value - median + 64.0) as i32 as u32);
        let seen = values
            .iter()
            .filter_map(bit)
            .fold(0, |seen, bit| seen | bit);
        (seen.count_ones() as usize > FEW_VALUES && seen & (seen >> 1) != 0).then_some(Self {
            median,
            step: 1.0,
            is_drawing: false,
            origin: median,
            unit: 1.0,
        })
    }
}

/// Whether an image has few values, and over a third of the neighbours that differ do so by more
/// than one step.
fn is_drawing(grey: &Grey, sample: &[f64]) -> bool {
    let mut seen = Vec::new();
    let mut is_among_few = |value: f64| {
        if !seen.contains(&value) {
            seen.push(value);
        }
        seen.len() <= FEW_VALUES
    };
    if !sample.iter().all(|&value| is_among_few(value)) {
        return false;
    }
    let (height, width) = (grey.height, grey.width);
    let some = |count: usize| (0..count).step_by(count / 32 + 1);
    let along_rows = some(height).flat_map(|y| (1..width).map(move |x| (y * width + x, 1)));
    let along_columns = some(width).flat_map(|x| (1..height).map(move |y| (y * width + x, width)));
    let mut jumps = 0i64;
    for (pixel, back) in along_rows.chain(along_columns) {
        let change = (grey.at(pixel) - grey.at(pixel - back)).abs();
        if change > 0.0 && grey.is_valid(pixel) && grey.is_valid(pixel - back) {
            jumps += if change > 1.0 { 2 } else { -1 };
        }
    }
    jumps > 0
}

/// From the median response to [1, −2, 1] ⊗ [1, −2, 1] / 6, which has unit gain on white noise and
/// none on a ramp or on an edge along an axis.
pub fn noise_deviation(plane: &Plane) -> f32 {
    (quantile(&mut ripples(plane), 0.5) / MEDIAN_DEVIATION) as f32
}

/// The same for a plane of few values. Slanted edges can fill most of a drawing, so its noise is
/// read from the lowest tenth of the responses, unless its neighbours are as unrelated as noise's.
pub fn drawing_noise_deviation(plane: &Plane) -> f32 {
    let pairs = sample(plane.values.len() - 1, |place| {
        let [a, b] = [place, place + 1].map(|at| f64::from(plane.values[at]));
        (!(a + b).is_nan()).then_some([a, b])
    });
    let mean = pairs.iter().map(|[a, _]| a).sum::<f64>() / pairs.len() as f64;
    let product = |other: usize| -> f64 {
        pairs
            .iter()
            .map(|pair| (pair[0] - mean) * (pair[other] - mean))
            .sum()
    };
    match product(1) > RELATED * product(0) {
        true => (quantile(&mut ripples(plane), 0.1) / DECILE_DEVIATION) as f32,
        false => noise_deviation(plane),
    }
}

fn ripples(plane: &Plane) -> Vec<f64> {
    let stride = plane.stride();
    let bend = |[a, b, c]: [f32; 3]| (a + c) - 2.0 * b;
    sample(plane.values.len() - 2 * stride - 2, |corner| {
        let row = |y: usize| bend([0, 1, 2].map(|x| plane.values[corner + y * stride + x]));
        let ripple = bend([0, 1, 2].map(row));
        (!ripple.is_nan()).then(|| f64::from(ripple.abs()) / 6.0)
    })
}

/// What `read` finds at places spread over `0..count` by the golden ratio, which no pattern
/// resonates with. Where it finds little, the search goes on for longer.
pub fn sample<T>(count: usize, read: impl Fn(usize) -> Option<T>) -> Vec<T> {
    sample_of(SAMPLE_SIZE, count, read)
}

/// [`sample`], of another size.
pub fn sample_of<T>(size: usize, count: usize, read: impl Fn(usize) -> Option<T>) -> Vec<T> {
    let spread = |k: usize| match count <= size {
        true => k,
        false => {
            ((u128::from((k as u32).wrapping_mul(0x9E37_79B9)) * count as u128) >> 32) as usize
        }
    };
    let tries = (0..count.min(64 * size)).map(spread);
    let mut found = Vec::with_capacity(size);
    found.extend(tries.filter_map(read).take(size));
    found
}

/// 0 if there are no values.
pub fn quantile(values: &mut [f64], share: f64) -> f64 {
    if values.is_empty() {
        return 0.0;
    }
    let rank = (share * values.len() as f64) as usize;
    *values.select_nth_unstable_by(rank, f64::total_cmp).1
}
