//! Fitting the blurred step at every peak of one plane, and purging the poor fits.

use rayon::prelude::*;

use super::model::{self, COLUMNS, ROWS, Steps, Windows};
use super::noise::Noise;
use super::peaks::{Peak, PeakFinder};
use super::plane::{MARGIN, Plane};
use crate::edgels::Fit;
use crate::lanes::LANES;
use crate::{Cancel, Result};

/// Pixels in a band of rows: its buffers stay in cache.
const BAND_PIXELS: usize = 1 << 14;
/// The least share of its window's variance beyond the noise that a step must explain. Less is
/// left by the ghosts beside a thin line.
const LEAST_EXPLAINED: f32 = 0.5;
/// The least share of what a ramp leaves that a step must explain.
const LEAST_BEYOND_RAMP: f32 = 0.33;

/// The edgels of a plane, band by band.
pub fn fit_plane(
    plane: &Plane,
    noise: Noise,
    is_finest: bool,
    cancel: &Cancel,
) -> Result<Vec<Vec<Fit>>> {
    let step = noise.step as f32;
    // Binning averages noise away, but not the staircase that rounding makes of a ramp.
    let deviation = (noise.deviation as f32 / plane.bin as f32).max(0.5 * step);
    let fitter = Fitter {
        plane,
        step,
        variance: deviation * deviation,
        turn_back: (is_finest && plane.bin == 1).then_some(2.5 * deviation),
    };
    let band = (BAND_PIXELS / plane.stride()).max(12);
    let bands = (0..plane.height.div_ceil(band)).into_par_iter();
    let fits = bands.map_init(PeakFinder::default, |finder, index| {
        cancel.check()?;
        let rows = index * band..plane.height.min((index + 1) * band);
        Ok(fitter.fit_all(finder.find(plane, rows, deviation)))
    });
    fits.collect()
}

struct Fitter<'a> {
    plane: &'a Plane,
    step: f32,
    /// Of the plane's noise.
    variance: f32,
    turn_back: Option<f32>,
}

impl Fitter<'_> {
    fn fit_all(&self, peaks: &[Peak]) -> Vec<Fit> {
        let mut fits = Vec::with_capacity(peaks.len());
        let mut windows = Windows::default();
        let mut normals = [[0.0; 2]; LANES];
        for batch in peaks.chunks(LANES) {
            for (lane, peak) in batch.iter().enumerate() {
                normals[lane] = self.gather(peak, lane, &mut windows);
            }
            let steps = model::fit(&windows, self.turn_back);
            for (lane, peak) in batch.iter().enumerate() {
                fits.extend(self.judge(peak, normals[lane], &steps, lane));
            }
        }
        fits.shrink_to_fit();
        fits
    }

    /// Copies the window around a peak into a lane, and returns its normal. Columns run along the
    /// normal's main axis, and the outer rows are shifted by whole pixels to follow the edge.
    #[inline]
    fn gather(&self, peak: &Peak, lane: usize, windows: &mut Windows) -> [f32; 2] {
        let [gx, gy] = peak.gradient;
        let scale = (gx * gx + gy * gy).sqrt().recip();
        let normal = [gx * scale, gy * scale];
        let strides = [1, self.plane.stride() as isize];
        let axis = usize::from(gx.abs() < gy.abs());
        let (main, other) = (normal[axis], normal[1 - axis]);
        let across = if main > 0.0 {
            strides[axis]
        } else {
            -strides[axis]
        };
        let shift = isize::from(other < -0.5 * main.abs()) - isize::from(other > 0.5 * main.abs());
        let along = strides[1 - axis] + shift * across;

        let values = &self.plane.values;
        let middle = values[peak.index];
        for column in 0..COLUMNS {
            for row in 0..ROWS {
                let away = (column as isize - 3) * across + (row as isize - 1) * along;
                let value = values[peak.index.wrapping_add_signed(away)];
                windows.values[column][row].0[lane] = value - middle;
            }
        }
        let [offset, variance] = peak.shape();
        windows.column_step.0[lane] = main.abs();
        windows.row_step.0[lane] = other + shift as f32 * main.abs();
        windows.offset.0[lane] = offset * main;
        windows.blur.0[lane] = ((variance + 1.0) * main * main - 1.0)
            .clamp(0.16, 2.0)
            .sqrt();
        normal
    }

    /// The edgel of one lane, unless it is purged.
    #[inline]
    fn judge(&self, peak: &Peak, normal: [f32; 2], steps: &Steps, lane: usize) -> Option<Fit> {
        let (offset, contrast) = (steps.offset.0[lane], steps.contrast.0[lane]);
        let (count, residual) = (steps.count.0[lane], steps.residual.0[lane]);
        let flat_residual = steps.flat_residual.0[lane];
        let middle = self.plane.values[peak.index];
        // Far from the median, `f32` has a step of its own.
        let step = self.step.max(1e-5 * middle.abs());
        let unexplained = residual.max((count - 4.0) * self.variance);
        let beyond_ramp = steps.ramp_residual.0[lane] - residual;
        let explained = flat_residual - residual;
        let is_kept = (count >= 6.0)
            & (offset.abs() <= 1.0)
            & (contrast >= 2.0 * step)
            & (beyond_ramp >= LEAST_BEYOND_RAMP * (beyond_ramp + unexplained))
            & (explained >= LEAST_EXPLAINED * (flat_residual - count * self.variance));
        if !is_kept {
            return None;
        }

        let (stride, bin) = (self.plane.stride() as u64, self.plane.bin as f32);
        let pixel = [peak.index as u64 % stride, peak.index as u64 / stride];
        let place = |axis: usize| {
            let in_plane =
                (pixel[axis] as i64 - MARGIN as i64) as f64 + f64::from(offset * normal[axis]);
            (in_plane + 0.5) * f64::from(bin) - 0.5
        };
        let variance = unexplained / (count - 4.0);
        Some(Fit {
            at: [place(0), place(1)],
            tangent: [normal[1], -normal[0]],
            bin,
            spread: steps.blur.0[lane] * bin,
            mean: middle + steps.mean.0[lane],
            contrast,
            residual: residual / count,
            likelihood: explained / (count * variance),
            position_variance: variance / steps.information.0[lane] * bin * bin,
            beyond_ramp: beyond_ramp / (beyond_ramp + unexplained),
            count,
        })
    }
}
