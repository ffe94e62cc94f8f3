//! Fitting the blurred step at every peak of one scale.

use rayon::prelude::*;

use super::border::reach_border;
use super::channels::{Channel, channels, steep_gradient};
use super::gather::gather;
use super::maxima::{GradientBand, Guess};
use super::model::{self, Steps, Windows};
use super::purge::FitTest;
use crate::edgels::{MeasuredEdgel, Steepness};
use crate::image::{Palette, Plane};
use crate::runtime::parallel::PerThread;
use crate::runtime::simd::{LANES, Lanes, ones};
use crate::{Cancel, Result};

/// Pixels in a band of rows: its buffers stay in cache.
const BAND_PIXELS: usize = 1 << 13;
/// How far a profile turns back at the next edge, at least, in deviations of the noise.
const TURN_BACK: f32 = 2.5;
/// An edge whose colour has a smaller cosine with luminance has no sure brighter side.
const SURE_SIDE: f32 = 0.45;

/// The edgels of planes of one scale, band by band. `corner` is the image's last pixel.
pub fn fit_planes(
    planes: &[Plane],
    palette: &Palette,
    corner: [f64; 2],
    bands: &PerThread<GradientBand>,
    cancel: &Cancel,
) -> Result<Vec<Vec<MeasuredEdgel>>> {
    let (plane, channels) = (&planes[0], channels(planes, palette));
    let steep = steep_gradient(&channels);
    let rows = (BAND_PIXELS / plane.stride()).max(12);
    let starts = (0..plane.height).into_par_iter().step_by(rows);
    let fits = starts.with_max_len(1).map(|start| {
        cancel.check()?;
        let mut fits = bands.with(|band| {
            band.find_peaks(&channels, start..plane.height.min(start + rows));
            fit_peaks(band, &channels, palette, steep)
        });
        reach_border(&mut fits, corner);
        fits.shrink_to_fit();
        Ok(fits)
    });
    fits.collect()
}

#[multiversion::multiversion(targets = "simd")]
fn fit_peaks(
    band: &GradientBand,
    channels: &[Channel],
    palette: &Palette,
    steep: f32,
) -> Vec<MeasuredEdgel> {
    let mut fits = Vec::with_capacity(band.peaks.len());
    let mut colour = vec![Lanes::default(); channels.len()];
    let mut windows = Windows::default();
    let turn_back = (channels[0].plane.bin == 1).then_some(TURN_BACK);
    for peaks in band.peaks.chunks(LANES) {
        let mut at = [peaks[0]; LANES];
        at[..peaks.len()].copy_from_slice(peaks);
        let guess = band.guess(channels, &at, &mut colour);
        let pixels = at.map(|at| band.first + at);
        let middle = gather(channels, &pixels, &guess, &colour, &mut windows);
        let mut steps = model::fit(&windows, turn_back);
        let batch = Batch {
            pixels: &pixels[..peaks.len()],
            steepness: guess.magnitude / steep,
            guess: &guess,
            middle,
        };
        batch.keep_good(
            &mut steps,
            &windows,
            channels,
            palette,
            &mut colour,
            &mut fits,
        );
    }
    fits
}

/// Up to sixteen peaks.
struct Batch<'a> {
    /// In the planes' values.
    pixels: &'a [usize],
    guess: &'a Guess,
    /// The gradient over the least that is steep.
    steepness: Lanes,
    /// What [`gather`] returned.
    middle: [Lanes; 2],
}

impl Batch<'_> {
    /// Adds the edgels that are not purged. One with no sure brighter side is added both ways
    /// round, so that a path can pass in either direction. Overwrites `colour`.
    #[inline(always)]
    fn keep_good(
        &self,
        steps: &mut Steps,
        windows: &Windows,
        channels: &[Channel],
        palette: &Palette,
        colour: &mut [Lanes],
        fits: &mut Vec<MeasuredEdgel>,
    ) {
        let [mut noise, mut step, mut rise] = [Lanes::default(); 3];
        let (mut sketch, mut most_rise) = ([Lanes::default(); 3], 0.0);
        for (index, (part, channel)) in colour.iter_mut().zip(channels).enumerate() {
            noise += *part * *part * channel.variance;
            step += *part * *part * channel.step;
            rise += *part * channel.brightness;
            sketch[index % 3] += *part;
            most_rise += f64::from(channel.brightness).powi(2);
            *part = *part / channel.gain;
        }
        let sure_rise = SURE_SIDE * most_rise.sqrt() as f32;
        let sketch = MeasuredEdgel::packed_colour(sketch);
        let [luminance, size] = self.middle;
        // Far from the median, `f32` has a step of its own.
        let step = step.max(size * 1e-5);
        let mut test = FitTest::of(steps, noise, step);
        test.rescue(
            steps,
            windows,
            self.steepness.at_least(1.0),
            self.guess.magnitude,
        );

        let (plane, normal) = (channels[0].plane, &self.guess.normal);
        let (stride, bin, unit) = (plane.stride(), plane.bin as f32, palette.size(colour));
        let (mean, contrast) = (luminance + steps.mean * rise, steps.contrast * unit);
        let residual = (steps.residual / steps.count).sqrt() * unit;
        for lane in ones(test.is_kept.bits() & ((1 << self.pixels.len()) - 1)) {
            let pixel = [self.pixels[lane] % stride, self.pixels[lane] / stride];
            let place = |axis: usize| {
                let offset = f64::from(steps.offset.0[lane] * normal[axis].0[lane]);
                let in_plane = (pixel[axis] as i64 - Plane::MARGIN as i64) as f64 + offset;
                (in_plane + 0.5) * f64::from(bin) - 0.5
            };
            let fit = MeasuredEdgel {
                at: [place(0), place(1)],
                tangent: [normal[1].0[lane], -normal[0].0[lane]],
                bin,
                spread: steps.blur.0[lane] * bin,
                mean: mean.0[lane],
                rise: steps.contrast.0[lane] * rise.0[lane],
                contrast: contrast.0[lane],
                residual: residual.0[lane],
                likelihood: test.likelihood.0[lane],
                position_variance: test.position_variance.0[lane] * (bin * bin),
                gain: test.gain.0[lane],
                steepness: match self.steepness.0[lane] {
                    2.0.. => Steepness::VerySteep,
                    1.0.. => Steepness::Steep,
                    _ => Steepness::Ordinary,
                },
                colour: [
                    sketch[0].0[lane] as i8,
                    sketch[1].0[lane] as i8,
                    sketch[2].0[lane] as i8,
                ],
            };
            fits.push(fit);
            if rise.0[lane] < sure_rise {
                fits.push(fit.reversed());
            }
        }
    }
}
