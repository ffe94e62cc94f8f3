//! Least-squares fits of a blurred step to the rows across a guide.
//!
//! The model of a row is `mean + contrast·S(t)`, where t = (distance − offset)/blur. Each row has
//! its own mean, contrast and offset, so the greys may change along the curve and the offsets have
//! independent errors. The sixteen rows of a block share one blur. A Gauss-Newton step is the
//! regression of the pixels on 1, S, S′ and t·S′.

use super::guide::Guide;
use super::pixels::{PixelValue, Pixels};
use super::rows::{Column, Rows};
use super::series::{Series, blocks};
use super::smooth::Track;
use super::transects::EdgeLook;
use crate::edge_model::profile::{bell, sigmoid, within_reach};
use crate::runtime::simd::{LANES, Lanes, in_turn};
use crate::{Cancel, Result};

/// About the blur of a pixel's own area.
const LEAST_BLUR: f32 = 0.3;
/// A softer step cannot be told from a ramp in the longest row.
const MOST_BLUR: f32 = 6.5;
const MOST_ITERATIONS: usize = 6;
/// A block with fewer rows that fit after two iterations is given up.
const FEWEST_FITS: f32 = 4.0;
/// A row that the step misses by more than this share of its contrast, noise apart, is no step.
const WORST_MISFIT: f32 = 0.1;
/// A misfit up to this share of the contrast counts as noise even if none shows beside the curve.
const ROUNDING: f32 = 0.015;
/// Steadies the fit of a sharp step, which few pixels sample.
const RIDGE: f32 = 1e-3;

/// The step at each station.
pub struct Edge {
    pub track: Track,
    /// In the survey's unit. This and the blur are zero where no step fits.
    pub contrast: Series,
    pub blur: Series,
    /// How many times the variance of the residuals exceeds that of the noise.
    pub misfit: Series,
}

#[multiversion::multiversion(targets = "simd")]
pub fn along<T: PixelValue>(
    pixels: &Pixels<T>,
    guide: &Guide,
    look: &EdgeLook,
    cancel: &Cancel,
) -> Result<Edge> {
    let zeros = || Series::filled(0.0, guide.count());
    let mut edge = Edge {
        track: Track {
            offset: zeros(),
            error: zeros(),
            known: zeros(),
        },
        contrast: zeros(),
        blur: zeros(),
        misfit: zeros(),
    };
    let mut rows = Rows::default();
    // In noise, the fit starts each time from offsets that are mostly the block's mean.
    let freedom = 1.0 / (1.0 + (look.noise / 0.25).powi(2));
    let reach = |blur: f32| 2.5 * blur + 1.5 + (3.0 * look.noise).min(2.0);
    let mut blur = 1.0;
    for start in blocks(guide.count()) {
        cancel.check()?;
        let (mut offset, mut read) = (Lanes::default(), 0.0);
        let mut iterations = 0;
        let step = loop {
            if reach(blur) > 1.25 * read {
                read = reach(blur);
                rows.read(pixels, guide, look, start, read);
            }
            let step = RowFit::fit(
                &rows.columns,
                offset,
                blur,
                reach(blur),
                freedom,
                look.noise,
            );
            let change = (step.offset - offset) * step.fits;
            // What a step leaves undone is far less than the step, and need only be below the noise.
            let is_settled = (change * change * step.information).sum() < 64.0 * step.variance
                && (step.blur - blur).abs() < 0.15 * blur;
            (blur, iterations) = (step.blur, iterations + 1);
            let is_hopeless =
                blur >= MOST_BLUR || (iterations > 1 && step.fits.sum() < FEWEST_FITS);
            if is_settled || is_hopeless || iterations == MOST_ITERATIONS {
                break step;
            }
            offset = drawn_together(step.offset, step.usable, freedom);
        };

        let fits = step.fits * if blur < MOST_BLUR { 1.0 } else { 0.0 };
        let noise = (2.0 * look.noise).max(ROUNDING * mean(step.contrast, fits));
        let variance = step.variance.min(noise * noise).max(1e-12);
        // Stations that are closer than the rows share them.
        let share = (rows.step * guide.spacing.block(start)).min(1.0);
        let error = (Lanes::from(variance) / (step.information * share)).sqrt();
        edge.track.offset.set(start, fits.pick(step.offset, 0.0));
        edge.track.error.set(start, fits.pick(error.min(4.0), 1.0));
        edge.track.known.set(start, fits);
        edge.contrast.set(start, fits.pick(step.contrast, 0.0));
        edge.blur.set(start, fits * blur);
        edge.misfit.set(start, fits * (step.variance / variance));
        blur = blur.clamp(0.5, if fits.sum() < FEWEST_FITS { 2.5 } else { 4.0 });
    }
    Ok(edge)
}

#[inline(always)]
fn mean(values: Lanes, counted: Lanes) -> f32 {
    counted.pick(values, 0.0).sum() / counted.sum().max(1.0)
}

#[inline(always)]
fn drawn_together(values: Lanes, counted: Lanes, freedom: f32) -> Lanes {
    let mean = mean(values, counted);
    counted.pick(values - mean, 0.0) * freedom + mean
}

struct RowFit {
    offset: Lanes,
    contrast: Lanes,
    blur: f32,
    /// The inverse variance of the offset under unit noise.
    information: Lanes,
    /// That of the residuals.
    variance: f32,
    /// 1 where the row has enough pixels and rises, else 0.
    usable: Lanes,
    /// 1 where the row is also a step, near the guide.
    fits: Lanes,
}

impl RowFit {
    /// One Gauss-Newton step from `offset` and `blur`, on the pixels within `reach` of that edge.
    #[inline(always)]
    fn fit(
        columns: &[Column],
        offset: Lanes,
        blur: f32,
        reach: f32,
        freedom: f32,
        noise: f32,
    ) -> Self {
        let sums = sums(columns, offset, blur, reach);
        let Sums {
            count,
            sp,
            sq,
            pp,
            pq,
            py,
            ..
        } = sums;
        // Eliminate p, whose coefficient is −contrast·Δoffset/new blur.
        let per_p = Lanes::from(1.0) / (pp + RIDGE);
        let (s_on_p, q_on_p) = (sp * per_p, pq * per_p);
        let (ss, sq, sy) = (
            sums.ss - s_on_p * sp + RIDGE,
            sq - s_on_p * pq,
            sums.sy - s_on_p * py,
        );
        let (qq, qy) = (sums.qq - q_on_p * pq, sums.qy - q_on_p * py);
        let first = sy / ss;
        let usable = count.at_least(4.0) * first.at_least(1e-3);

        // The coefficient of q is contrast·(blur/new blur − 1).
        let weight = drawn_together(first, usable, freedom) * usable;
        let pull = (weight * (qy - first * sq)).sum();
        let stiffness = (weight * weight * (qq - sq * sq / ss + RIDGE))
            .sum()
            .max(1e-20);
        let sharpened = 1.0 + (pull / stiffness).clamp(-0.5, 0.8);
        let new_blur = (blur / sharpened).clamp(LEAST_BLUR, MOST_BLUR);
        let of_q = blur / new_blur - 1.0;

        let explained = sy + qy * of_q;
        let contrast = explained / (ss + sq * (2.0 * of_q) + qq * (of_q * of_q));
        let usable = usable * contrast.at_least(1e-3);
        let steepness = drawn_together(contrast, usable, freedom).max(1e-3) * (1.0 / new_blur);
        let change = (contrast * (s_on_p + q_on_p * of_q) - py * per_p) / steepness;
        let new_offset = offset + change.within(new_blur.max(0.7) + noise.min(2.0));
        let furthest = 1.0 + new_blur + 2.0 * noise.min(2.0);

        let least = contrast * contrast * (1e-7 * LANES as f32);
        let residual = (sums.yy - py * py * per_p - contrast * explained).max(least);
        let allowed = contrast * contrast * WORST_MISFIT.powi(2) + 6.0 * noise * noise;
        let fits = usable
            * (allowed * (count - 3.0)).at_least(residual)
            * Lanes::from(furthest).at_least(new_offset.abs());
        Self {
            offset: new_offset.within(furthest),
            contrast,
            blur: new_blur,
            information: steepness * steepness * (pp - sp * sp / (sums.ss + RIDGE)).max(RIDGE),
            variance: fits.pick(residual, 0.0).sum() / (fits * (count - 3.0)).sum().max(1.0),
            usable,
            fits,
        }
    }
}

/// Sums of products about the means, of s = S(t), p = S′(t), q = t·S′(t) and the grey y.
#[derive(Clone, Copy)]
struct Sums {
    count: Lanes,
    ss: Lanes,
    sp: Lanes,
    sq: Lanes,
    sy: Lanes,
    pp: Lanes,
    pq: Lanes,
    py: Lanes,
    qq: Lanes,
    qy: Lanes,
    yy: Lanes,
}

/// A function of its own, or the compiler would pick its vectors to suit the caller.
#[multiversion::multiversion(targets = "simd")]
fn sums(columns: &[Column], offset: Lanes, blur: f32, reach: f32) -> Sums {
    let [mut count, mut s1, mut p1, mut q1, mut y1] = [Lanes::default(); 5];
    let [mut ss, mut sp, mut sq, mut sy, mut pp] = [Lanes::default(); 5];
    let [mut pq, mut py, mut qq, mut qy, mut yy] = [Lanes::default(); 5];
    let sharpness = 1.0 / blur;
    for column in in_turn(columns) {
        let distance = column.distance - offset;
        let kept = Lanes::from(reach).at_least(distance.abs()) * column.kept;
        let t = within_reach(distance * sharpness);
        let (s, p, y) = (sigmoid(t) * kept, bell(t) * kept, column.grey * kept);
        let q = t * p;
        (count, s1, p1, q1, y1) = (count + kept, s1 + s, p1 + p, q1 + q, y1 + y);
        (ss, sp, sq, sy) = (ss + s * s, sp + s * p, sq + s * q, sy + s * y);
        (pp, pq, py) = (pp + p * p, pq + p * q, py + p * y);
        (qq, qy, yy) = (qq + q * q, qy + q * y, yy + y * y);
    }
    let share = Lanes::from(1.0) / count.max(1.0);
    let [s, p, q, y] = [s1 * share, p1 * share, q1 * share, y1 * share];
    Sums {
        count,
        ss: ss - s * s1,
        sp: sp - s * p1,
        sq: sq - s * q1,
        sy: sy - s * y1,
        pp: pp - p * p1,
        pq: pq - p * q1,
        py: py - p * y1,
        qq: qq - q * q1,
        qy: qy - q * y1,
        yy: yy - y * y1,
    }
}
