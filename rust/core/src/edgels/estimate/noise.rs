//! What is too small to be a contour: the image's noise and its quantisation step.

use crate::Result;
use crate::image::{Grey, Raster, Samples};

/// Pixels from which each statistic is taken.
const SAMPLE_SIZE: usize = 4096;
/// The median of |X| for a standard normal X.
const MEDIAN_DEVIATION: f64 = 0.6745;
/// An image that spans no more steps than this is a drawing, whose every step is a contour.
const FEW_STEPS: f64 = 8.0;

/// All in the stored unit of a [`Grey`].
#[derive(Debug, Clone, Copy)]
pub struct Noise {
    /// The median value, which is taken off before going to `f32`.
    pub offset: f64,
    /// The standard deviation of the noise of one pixel.
    pub deviation: f64,
    /// The quantisation step.
    pub step: f64,
}

impl Noise {
    pub fn estimate(raster: &Raster, grey: &Grey) -> Result<Self> {
        let mut values: Vec<f64> = sampled(grey).map(|pixel| grey.at(pixel)).collect();
        let mut ripples: Vec<f64> = sampled(grey).filter_map(|p| ripple(grey, p)).collect();
        let step = if grey.on_grid {
            let step = channel_step(raster, grey)?;
            let range = grey.range[1];
            if range > FEW_STEPS * step {
                step
            } else {
                range.max(1.0) / 255.0
            }
        } else {
            ((quantile(&mut values, 0.95) - quantile(&mut values, 0.05)) / 4096.0).max(1e-13)
        };
        Ok(Self {
            offset: quantile(&mut values, 0.5),
            deviation: quantile(&mut ripples, 0.5) / MEDIAN_DEVIATION,
            step,
        })
    }
}

/// Valid pixels spread over the image by the golden ratio, which no pattern resonates with.
fn sampled(grey: &Grey) -> impl Iterator<Item = usize> {
    let pixels = grey.pixels();
    let spread = move |k: usize| match pixels <= SAMPLE_SIZE {
        true => k,
        false => (((k as u32).wrapping_mul(0x9E37_79B9) as u64 * pixels as u64) >> 32) as usize,
    };
    // A mask that leaves little is searched for longer.
    let tries = (0..pixels.min(64 * SAMPLE_SIZE)).map(spread);
    tries
        .filter(|&pixel| grey.is_valid(pixel))
        .take(SAMPLE_SIZE)
}

/// The size of the response to [1, −2, 1] ⊗ [1, −2, 1] / 6, which has unit gain on white noise and
/// none on a ramp or on an edge along an axis.
fn ripple(grey: &Grey, corner: usize) -> Option<f64> {
    const WEIGHTS: [f64; 3] = [1.0, -2.0, 1.0];
    if corner % grey.width + 2 >= grey.width || corner + 2 * grey.width >= grey.pixels() {
        return None;
    }
    let mut sum = 0.0;
    for (dy, row_weight) in WEIGHTS.into_iter().enumerate() {
        for (dx, weight) in WEIGHTS.into_iter().enumerate() {
            let pixel = corner + dy * grey.width + dx;
            sum += grey
                .is_valid(pixel)
                .then(|| row_weight * weight * grey.at(pixel))?;
        }
    }
    Some(sum.abs() / 6.0)
}

/// The step of the channels themselves. Their weighted mean lies on a much finer grid.
fn channel_step(raster: &Raster, grey: &Grey) -> Result<f64> {
    let channels = raster.channels;
    let samples = sampled(grey).flat_map(|pixel| pixel * channels..(pixel + 1) * channels);
    let values: Vec<f64> = match channels {
        1 => Vec::new(),
        _ => crate::with_samples!(raster.samples, all => widened(all, samples)),
    };
    if values.iter().all(|&value| value == values[0]) {
        return Ok(1.0);
    }
    let pooled = Grey::luminance(&Raster::new(
        [1, values.len(), 1],
        Samples::F64(&values),
        None,
    )?)?;
    Ok(if pooled.on_grid {
        (pooled.unit / grey.unit).round().max(1.0)
    } else {
        1.0
    })
}

fn widened<T: Copy + Into<f64>>(all: &[T], chosen: impl Iterator<Item = usize>) -> Vec<f64> {
    chosen.map(|index| all[index].into()).collect()
}

fn quantile(values: &mut [f64], share: f64) -> f64 {
    if values.is_empty() {
        return 0.0;
    }
    let rank = (share * values.len() as f64) as usize;
    *values.select_nth_unstable_by(rank, f64::total_cmp).1
}
