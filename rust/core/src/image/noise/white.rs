//! The level of white noise, by Immerkær's estimator (1996).

use crate::image::survey::PATCH;
use crate::runtime::quantile::quantile;

/// The median and the first decile of |X| for a standard normal X.
const MEDIAN_DEVIATION: f64 = 0.6745;
const DECILE_DEVIATION: f64 = 0.1257;
/// The least correlation between the neighbouring pixels of a drawing.
const RELATED: f64 = 0.4;

/// The size of the response of 3 × 3 pixels to [1, −2, 1] ⊗ [1, −2, 1] / 6. That has unit gain on
/// white noise, and none on a ramp or on an edge along an axis.
#[inline]
pub fn immerkaer(pixel: impl Fn(usize, usize) -> f64) -> f64 {
    let bend = |y: usize| (pixel(0, y) + pixel(2, y)) - 2.0 * pixel(1, y);
    ((bend(0) + bend(2)) - 2.0 * bend(1)).abs() / 6.0
}

/// The deviation of the noise that gives such responses. NaNs are passed over.
pub fn deviation(responses: impl Iterator<Item = f64>) -> f64 {
    quantile(&mut known(responses), 0.5) / MEDIAN_DEVIATION
}

/// Two responses in each of the survey's patches.
pub fn responses(patches: &[f32]) -> impl Iterator<Item = f64> {
    patches.chunks(PATCH * PATCH).flat_map(|patch| {
        [0, PATCH + 1].map(|corner| immerkaer(|x, y| patch[corner + y * PATCH + x].into()))
    })
}

/// The deviation in the patches of a plane of few values. Slanted edges can fill most of a drawing,
/// so it is read from the lowest tenth of the responses, unless neighbours are as unrelated as noise's.
pub fn deviation_in_drawing(patches: &[f32]) -> f64 {
    let pairs = patches
        .as_chunks()
        .0
        .iter()
        .map(|pair: &[f32; 2]| pair.map(f64::from));
    let pairs: Vec<[f64; 2]> = pairs.filter(|[a, b]| !(a + b).is_nan()).collect();
    let mean = pairs.iter().map(|[a, _]| a).sum::<f64>() / pairs.len() as f64;
    let product = |other: usize| -> f64 {
        let products = pairs
            .iter()
            .map(|pair| (pair[0] - mean) * (pair[other] - mean));
        products.sum()
    };
    match product(1) > RELATED * product(0) {
        true => quantile(&mut known(responses(patches)), 0.1) / DECILE_DEVIATION,
        false => deviation(responses(patches)),
    }
}

fn known(values: impl Iterator<Item = f64>) -> Vec<f64> {
    values.filter(|value| !value.is_nan()).collect()
}
