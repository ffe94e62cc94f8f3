//! Least-squares fits of a blurred step to the rows across a guide.
//!
//! Each row has its own mean, contrast and offset, so the greys may change along the curve and the
//! offsets have independent errors. The sixteen rows of a block share one blur.

use super::crowded::{self, BAR, CLIPPED, RUN};
use super::edge::{Edge, Stations};
use super::guide::Guide;
use super::neighbours::{falls_back, least_fall, stop_short};
use super::pixels::Pixels;
use super::rows::{Rows, Source};
use super::series::blocks;
use super::transects::Transects;
use crate::edge_model::fit::{LEAST_BLUR, Regression, Sample};
use crate::runtime::simd::*;
use crate::{Cancel, Result};

/// A softer step cannot be told from a ramp in the longest row.
const MOST_BLUR: f32 = 6.5;
const MOST_ITERATIONS: usize = 6;
/// A block with fewer rows that fit after two iterations is given up.
const FEWEST_FITS: f32 = 4.0;

/// A row that the step misses by more than this share of its contrast, noise apart, is no step.
const WORST_MISFIT: f32 = 0.1;
/// A misfit up to this share of the contrast counts as noise even if none shows beside the curve.
const ROUNDING: f32 = 0.015;
/// A row is given up if its misfit, noise apart, leaves its offset in doubt by this many pixels.
const MOST_UNEXPLAINED: f32 = 0.4;
/// The share of smooth noise that counts as such a misfit, since in a photograph it is mostly texture.
const OF_UNSEEN: f32 = 0.17;
/// Beside smooth noise of this many slopes, a neighbour moves an edge less than the noise does.
const TEXTURED: f32 = 0.15;
/// The blur over the radius, at a bend that is tight.
const TIGHT: f32 = 0.12;

#[simd]
pub fn along<S: Simd>(
    guide: &Guide<S>,
    pixels: &Pixels,
    transects: &Transects,
    cancel: &Cancel,
) -> Result<Edge<S>> {
    let simd = guide.simd;
    let (mut edge, mut rows) = (Edge::unknown(guide), Rows::new(simd));
    let source = &Source {
        pixels,
        guide,
        transects,
    };
    let (mut bars, mut clipped) = (Vec::new(), Vec::new());
    // In noise, the fit starts each time from offsets that are mostly the block's mean.
    let freedom = 1.0 / (1.0 + (transects.noise / 0.25).powi(2));
    let reach = |blur: f32| 2.5 * blur + 1.5 + (3.0 * transects.noise).min(2.0);
    let mut blur = 1.0;
    for start in blocks(guide.count()) {
        cancel.check()?;
        let (mut offset, mut read) = (zeros(simd), 0.0);
        let (mut iterations, mut is_crowded, mut is_clipped) = (0, false, false);
        let step = loop {
            if reach(blur) > 1.25 * read {
                read = reach(blur);
                rows.read(source, start, read);

                is_crowded = falls_back(&rows.columns, least_fall(&rows.columns, transects.noise))
                    .reduce_sum()
                    > 2.0;
                is_clipped = rows.saturation() != 0.0;
                stop_short(&mut rows.columns, transects.noise);
            }
            let step = RowFit::fit(
                &rows.columns,
                offset,
                blur,
                reach(blur),
                freedom,
                transects.noise,
            );
            let change = (step.offset - offset) * step.fits;
            // What a step leaves undone is far less than the step, and need only be below the noise.
            let is_settled = (change * change * step.information).reduce_sum()
                < 64.0 * step.variance
                && (step.blur - blur).abs() < 0.15 * blur;
            (blur, iterations) = (step.blur, iterations + 1);
            let is_hopeless =
                blur >= MOST_BLUR || (iterations > 1 && step.fits.reduce_sum() < FEWEST_FITS);
            if is_settled || is_hopeless || iterations == MOST_ITERATIONS {
                break step;
            }
            offset = drawn_together(step.offset, step.usable, freedom);
        };

        let fits = step.fits * if blur < MOST_BLUR { 1.0 } else { 0.0 };
        let noise = (2.0 * transects.noise).max(ROUNDING * mean(step.contrast, fits));
        let variance = step.variance.min(noise * noise).max(1e-12) + transects.unseen.powi(2);
        let per_variance = 1.0 / (step.information * rows.share(guide, start));
        let misfit = (step.variance - variance).max(0.0);
        let found = Stations {
            known: fits
                * splat(simd, MOST_UNEXPLAINED.powi(2))
                    .reaches(per_variance * (misfit + OF_UNSEEN * transects.unseen.powi(2))),
            offset: step.offset,
            error: (per_variance * (variance + misfit)).sqrt(),
            contrast: step.contrast,
            blur,
        };
        edge.set(start, &found);
        // A tight bend skews the profile much as clipping does.
        if is_clipped && guide.bend(start, 4).abs().reduce_sum() * blur < TIGHT * LANES as f32 {
            clipped.push((start, blur.min(4.0)));
        }
        if is_crowded && transects.unseen < TEXTURED {
            bars.push((start, blur.min(3.0)));
        }
        blur = blur.clamp(
            0.5,
            if fits.reduce_sum() < FEWEST_FITS {
                2.5
            } else {
                4.0
            },
        );
    }
    for run in runs(&bars) {
        cancel.check()?;
        crowded::refit::<S, BAR>(source, &mut rows, run, &mut edge);
    }
    clipped.retain(|block| bars.binary_search_by_key(&block.0, |bar| bar.0).is_err());
    for run in runs(&clipped) {
        cancel.check()?;
        crowded::refit::<S, CLIPPED>(source, &mut rows, run, &mut edge);
    }
    Ok(edge)
}

/// In parts of about equal length.
fn runs<T>(blocks: &[T]) -> impl Iterator<Item = &[T]> {
    blocks.chunks(
        blocks
            .len()
            .div_ceil(blocks.len().div_ceil(RUN).max(1))
            .max(1),
    )
}

#[inline(always)]
fn mean<S: Simd>(values: Lanes<S>, counted: Lanes<S>) -> f32 {
    counted.pick(values, 0.0).reduce_sum() / counted.reduce_sum().max(1.0)
}

#[inline(always)]
fn drawn_together<S: Simd>(values: Lanes<S>, counted: Lanes<S>, freedom: f32) -> Lanes<S> {
    let mean = mean(values, counted);
    counted.pick(values - mean, 0.0) * freedom + mean
}

struct RowFit<S: Simd> {
    offset: Lanes<S>,
    contrast: Lanes<S>,
    blur: f32,
    /// The inverse variance of the offset under unit noise.
    information: Lanes<S>,
    /// The variance of the residuals, over the rows that fit.
    variance: f32,
    /// 1 where the row has enough pixels and rises, else 0.
    usable: Lanes<S>,
    /// 1 where the row is also a step, near the guide.
    fits: Lanes<S>,
}

impl<S: Simd> RowFit<S> {
    /// One Gauss-Newton step from `offset` and `blur`, on the pixels within `reach` of that edge.
    #[inline(always)]
    fn fit(
        columns: &[Sample<S>],
        offset: Lanes<S>,
        blur: f32,
        reach: f32,
        freedom: f32,
        noise: f32,
    ) -> Self {
        let simd = offset.simd;
        let regression = Regression::new(columns, offset, splat(simd, blur), Some(reach));
        let (count, first) = (regression.count, regression.contrast());
        let usable = count.reaches(4.0) * first.reaches(1e-3);

        // The rows' equations for the blur are added up, each weighed by its contrast.
        let ([right, left], weight) = (
            regression.blur_equation(),
            drawn_together(first, usable, freedom) * usable,
        );
        let pull = (weight * right).reduce_sum();
        let stiffness = (weight * weight * left).reduce_sum().max(1e-20);
        let sharpened = 1.0 + (pull / stiffness).clamp(-0.5, 0.8);
        let new_blur = (blur / sharpened).clamp(LEAST_BLUR, MOST_BLUR);
        let step = regression.solve(splat(simd, blur / new_blur - 1.0));
        let contrast = step.contrast;
        let usable = usable * contrast.reaches(1e-3);
        let steepness = drawn_together(contrast, usable, freedom).at_least(1e-3) * (1.0 / new_blur);
        let change = step.rise / steepness;
        let new_offset = offset + change.within(new_blur.max(0.7) + noise.min(2.0));
        let furthest = 1.0 + new_blur + 2.0 * noise.min(2.0);

        let least = contrast * contrast * (1e-7 * LANES as f32);
        let residual = step.residual.at_least(least);
        let allowed = contrast * contrast * WORST_MISFIT.powi(2) + 6.0 * noise * noise;
        let fits = usable
            * (allowed * (count - 3.0)).reaches(residual)
            * splat(simd, furthest).reaches(new_offset.abs());
        Self {
            offset: new_offset.within(furthest),
            contrast,
            blur: new_blur,
            information: steepness * steepness * regression.information,
            variance: fits.pick(residual, 0.0).reduce_sum()
                / (fits * (count - 3.0)).reduce_sum().max(1.0),
            usable,
            fits,
        }
    }
}
