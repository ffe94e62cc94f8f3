//! Fitting the blurred step at every peak of one scale.

use rayon::prelude::*;

use super::border::reach_border;
use super::channels::{Channel, steep_gradient};
use super::gather::gather;
use super::maxima::{GradientBand, Guess};
use super::model::{self, Steps, Windows};
use super::purge::FitTest;
use super::quiet::Quiet;
use crate::edgels::{EdgelFit, Steepness};
use crate::geometry::Point;
use crate::image::Palette;
use crate::runtime::parallel::PerThread;
use crate::runtime::simd::*;
use crate::{Cancel, Result};

/// Pixels in a band of rows: its buffers stay in cache.
const BAND_PIXELS: usize = 1 << 14;
/// How far a profile turns back at the next edge, at least, in deviations of the noise.
const TURN_BACK: f32 = 2.5;
/// An edge whose colour has a smaller cosine with luminance has no sure brighter side.
const SURE_SIDE: f32 = 0.45;

/// The edgels of some rows, and the steep peaks there that were screened out.
pub type Band = (Vec<EdgelFit>, Vec<Point>);

/// The edgels of planes of one scale, band by band. `patches` are the survey's, as the planes have
/// them, and `corner` is the image's last pixel.
pub fn fit_planes(
    channels: &[Channel],
    palette: &Palette,
    patches: &[Vec<f32>],
    quiet: Option<&Quiet>,
    corner: [f64; 2],
    bands: &PerThread<GradientBand>,
    cancel: &Cancel,
) -> Result<Vec<Band>> {
    let (plane, steep) = (channels[0].plane, steep_gradient(channels, patches));
    let rows = (BAND_PIXELS / plane.stride()).max(16);
    let starts = (0..plane.height).into_par_iter().step_by(rows);
    let fits = starts.with_max_len(1).map(|start| {
        cancel.check()?;
        let end = plane.height.min(start + rows);
        let least = quiet.map_or(1.0, |quiet| quiet.least(start * plane.bin..end * plane.bin));
        let share = |place: usize| match quiet {
            Some(quiet) if least < 1.0 => quiet.at(plane
                .pixel(place)
                .map(|along| along.max(0) as usize * plane.bin)),
            _ => 1.0,
        };
        let (mut fits, screened) = bands.with(|band| {
            band.find_peaks(channels, start..end, steep, least, share);
            let point = |&at: &usize| {
                let [x, y] = plane.pixel(band.first + at);
                [x as f64, y as f64]
            };
            let fits = vectorised!(fit_peaks(band, channels, palette, steep, share));
            (fits, band.screened.iter().map(point).collect())
        });
        reach_border(&mut fits, corner);
        fits.shrink_to_fit();
        Ok((fits, screened))
    });
    fits.collect()
}

#[simd]
fn fit_peaks<S: Simd>(
    simd: S,
    band: &GradientBand,
    channels: &[Channel],
    palette: &Palette,
    steep: f32,
    share: impl Fn(usize) -> f32,
) -> Vec<EdgelFit> {
    let mut fits = Vec::with_capacity(band.peaks.len());
    let mut colour = vec![zeros(simd); channels.len()];

    for peaks in band.peaks.chunks(LANES) {
        let mut at = [peaks[0]; LANES];
        at[..peaks.len()].copy_from_slice(peaks);
        let guess = band.guess(simd, channels, &at, &mut colour);
        let pixels = at.map(|at| band.first + at);
        let (windows, middle) = gather(simd, channels, &pixels, &guess, &colour);
        let share = Lanes::from_fn(simd, |lane| share(pixels[lane]));
        let turn_back = (channels[0].plane.bin == 1).then_some(share * TURN_BACK);
        let steps = model::fit(simd, &windows, turn_back);
        let batch = Batch {
            pixels: &pixels[..peaks.len()],
            steepness: guess.magnitude / steep,
            guess: &guess,
            share,
            middle,
        };
        batch.keep_good(steps, &windows, channels, palette, &mut colour, &mut fits);
    }
    fits
}

/// Up to sixteen peaks.
struct Batch<'a, S: Simd> {
    /// In the planes' values.
    pixels: &'a [usize],
    guess: &'a Guess<S>,
    /// The gradient over the least that is steep.
    steepness: Lanes<S>,
    /// Of the usual noise.
    share: Lanes<S>,
    /// What [`gather`] returned.
    middle: [Lanes<S>; 2],
}

impl<S: Simd> Batch<'_, S> {
    /// Adds the edgels that are not purged. One with no sure brighter side is added both ways
    /// round, so that a path can pass in either direction. Overwrites `colour`.
    #[inline(always)]
    fn keep_good(
        &self,
        mut steps: Steps<S>,
        windows: &Windows<S>,
        channels: &[Channel],
        palette: &Palette,
        colour: &mut [Lanes<S>],
        fits: &mut Vec<EdgelFit>,
    ) {
        let simd = self.steepness.simd;
        let [mut noise, mut step, mut rise] = [zeros(simd); 3];
        let (mut sketch, mut most_rise) = ([zeros(simd); 3], 0.0);
        for (index, (part, channel)) in colour.iter_mut().zip(channels).enumerate() {
            noise += *part * *part * channel.variance;
            step += *part * *part * channel.step;
            rise += *part * channel.brightness;
            sketch[index % 3] += *part;
            most_rise += f64::from(channel.brightness).powi(2);
            *part /= channel.gain;
        }
        let sure_rise = SURE_SIDE * most_rise.sqrt() as f32;
        let sketch = EdgelFit::packed_colour(sketch);
        let [luminance, size] = self.middle;
        // Far from the median, `f32` has a step of its own.
        let step = step.at_least(size * 1e-5);
        let mut test = FitTest::of(&steps, noise * self.share * self.share, step);
        let is_steep = self.steepness.reaches(1.0);
        test.rescue(&mut steps, windows, is_steep, self.guess.magnitude);

        let (plane, normal) = (channels[0].plane, &self.guess.normal);
        let (bin, unit) = (plane.bin as f32, palette.size(colour));
        let (mean, contrast) = (luminance + steps.mean * rise, steps.contrast * unit);
        let residual = (steps.residual / steps.count).sqrt() * unit;
        for lane in ones(test.is_kept.bits() & ((1 << self.pixels.len()) - 1)) {
            let pixel = plane.pixel(self.pixels[lane]);
            let place = |axis: usize| {
                let offset = f64::from(steps.offset[lane] * normal[axis][lane]);
                let in_plane = pixel[axis] as f64 + offset;
                (in_plane + 0.5) * f64::from(bin) - 0.5
            };
            let fit = EdgelFit {
                at: [place(0), place(1)],
                tangent: [normal[1][lane], -normal[0][lane]],
                bin,
                spread: steps.blur[lane] * bin,
                mean: mean[lane],
                rise: steps.contrast[lane] * rise[lane],
                contrast: contrast[lane],
                residual: residual[lane],
                likelihood: test.likelihood[lane],
                position_variance: test.position_variance[lane] * (bin * bin),
                gain: test.gain[lane],
                steepness: match self.steepness[lane] {
                    2.0.. => Steepness::VerySteep,
                    1.0.. => Steepness::Steep,
                    _ => Steepness::Ordinary,
                },
                colour: [0, 1, 2].map(|part| sketch[part][lane] as i8),
            };
            fits.push(fit);
            if rise[lane] < sure_rise {
                fits.push(fit.reversed());
            }
        }
    }
}
