//! The least-squares fit of a blurred step to pixels across an edge, in each of sixteen lanes.
//!
//! The model is `mean + contrast·S(t)`, where t = (distance − offset)/blur. A Gauss-Newton step is
//! the regression of the pixels y on 1, s = S(t), p = S′(t) and q = t·S′(t). The coefficient of p is
//! −contrast·Δoffset/new blur, and that of q is contrast·(blur/new blur − 1).
//!
//! The step comes in two halves, so that a caller may share one blur between lanes:
//! [`Regression::blur_equation`] says how the blur should change, and [`Regression::solve`] gives
//! the rest once that is settled.

use super::profile::{bell, sigmoid, within_reach};
use crate::runtime::simd::*;

/// About the blur of a pixel's own area, 1/√12. A sharper step cannot be told from this one.
pub const LEAST_BLUR: f32 = 0.3;
/// Added to the diagonal of the normal equations. It steadies a sharp step, which few pixels sample.
const RIDGE: f32 = 1e-3;

/// One pixel in each lane.
#[derive(Clone, Copy)]
pub struct Sample<S: Simd> {
    /// Along the normal, towards the brighter side.
    pub distance: Lanes<S>,
    /// Finite even where the pixel does not count.
    pub value: Lanes<S>,
    /// 1 where the pixel counts, else 0.
    pub weight: Lanes<S>,
}

impl<S: Simd> Sample<S> {
    #[inline(always)]
    pub fn empty(simd: S) -> Self {
        let [distance, value, weight] = [zeros(simd); 3];
        Self {
            distance,
            value,
            weight,
        }
    }
}

/// The normal equations, with the regressors 1 and p eliminated.
pub struct Regression<S: Simd> {
    /// The number of pixels that count.
    pub count: Lanes<S>,
    /// The inverse variance of the offset, for unit noise, contrast and blur.
    pub information: Lanes<S>,
    /// The coefficients of s, q and y on p.
    on_p: [Lanes<S>; 3],
    /// Sums of products of what is left of s, q and y: ss, sq, qq, sy, qy and yy.
    products: [Lanes<S>; 6],
}

pub struct Solution<S: Simd> {
    pub contrast: Lanes<S>,
    /// The change of offset, times the slope contrast/new blur.
    pub rise: Lanes<S>,
    /// The sum of squares that the step leaves unexplained.
    pub residual: Lanes<S>,
}

impl<S: Simd> Regression<S> {
    /// About the step at `offset` with `blur`. With a `reach`, only pixels that near to it count.
    #[inline(always)]
    pub fn new(
        samples: &[Sample<S>],
        offset: Lanes<S>,
        blur: Lanes<S>,
        reach: Option<f32>,
    ) -> Self {
        let simd = offset.simd;
        let [mut count, mut s1, mut p1, mut q1, mut y1] = [zeros(simd); 5];
        let [mut ss, mut sp, mut sq, mut sy, mut pp] = [zeros(simd); 5];
        let [mut pq, mut py, mut qq, mut qy, mut yy] = [zeros(simd); 5];
        let sharpness = 1.0 / blur;
        for sample in samples {
            let distance = sample.distance - offset;
            let weight = match reach {
                Some(reach) => splat(simd, reach).reaches(distance.abs()) * sample.weight,
                None => sample.weight,
            };
            let t = within_reach(distance * sharpness);
            let (s, p, y) = (sigmoid(t) * weight, bell(t) * weight, sample.value * weight);
            let q = t * p;
            (count, s1, p1, q1, y1) = (count + weight, s1 + s, p1 + p, q1 + q, y1 + y);
            (ss, sp, sq, sy) = (ss + s * s, sp + s * p, sq + s * q, sy + s * y);
            (pp, pq, py) = (pp + p * p, pq + p * q, py + p * y);
            (qq, qy, yy) = (qq + q * q, qy + q * y, yy + y * y);
        }
        let share = 1.0 / count.at_least(1.0);
        let (s, p, q, y) = (s1 * share, p1 * share, q1 * share, y1 * share);
        let (ss, sp, pp) = (ss - s * s1 + RIDGE, sp - s * p1, pp - p * p1);
        let (pq, py, per_p) = (pq - p * q1, py - p * y1, 1.0 / (pp + RIDGE));
        let (s_on_p, q_on_p, y_on_p) = (sp * per_p, pq * per_p, py * per_p);
        Self {
            count,
            information: (pp - sp * sp / ss).at_least(RIDGE),
            on_p: [s_on_p, q_on_p, y_on_p],
            products: [
                ss - s_on_p * sp,
                sq - s * q1 - s_on_p * pq,
                qq - q * q1 - q_on_p * pq,
                sy - s * y1 - s_on_p * py,
                qy - q * y1 - q_on_p * py,
                yy - y * y1 - y_on_p * py,
            ],
        }
    }

    /// The contrast if the blur stays as it is.
    #[inline(always)]
    pub fn contrast(&self) -> Lanes<S> {
        self.products[3] / self.products[0]
    }

    /// The `[right, left]` sides of the equation left·x = right for the coefficient x of q.
    #[inline(always)]
    pub fn blur_equation(&self) -> [Lanes<S>; 2] {
        let [ss, sq, qq, _, qy, _] = self.products;
        [qy - self.contrast() * sq, qq - sq * sq / ss + RIDGE]
    }

    /// blur/new blur − 1, where each lane has a blur of its own.
    #[inline(always)]
    pub fn sharpening(&self) -> Lanes<S> {
        let ([right, left], [ss, sq, ..]) = (self.blur_equation(), self.products);
        right / (left * self.contrast() - right * sq / ss)
    }

    /// The rest of the step, given `sharpening` = blur/new blur − 1.
    #[inline(always)]
    pub fn solve(&self, sharpening: Lanes<S>) -> Solution<S> {
        let ([ss, sq, qq, sy, qy, yy], [s_on_p, q_on_p, y_on_p]) = (self.products, self.on_p);
        let explained = sy + qy * sharpening;
        let contrast = explained / (ss + (sq * 2.0 + qq * sharpening) * sharpening);
        Solution {
            contrast,
            rise: contrast * (s_on_p + q_on_p * sharpening) - y_on_p,
            residual: yy - contrast * explained,
        }
    }
}
