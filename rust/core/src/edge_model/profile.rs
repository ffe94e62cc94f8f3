//! The profile S of a step under Gaussian blur: S + ½ is the normal distribution function.

use crate::runtime::simd::*;

/// Clamps t to where the polynomials below hold. Beyond, the step is flat.
#[inline(always)]
pub fn within_reach<S: Simd>(t: Lanes<S>) -> Lanes<S> {
    t.at_least(-3.5).at_most(3.5)
}

/// S(t), to 2·10⁻⁴ for |t| ≤ 3.5: the minimax odd polynomial of degree 11.
#[inline(always)]
pub fn sigmoid<S: Simd>(t: Lanes<S>) -> Lanes<S> {
    let x = t * t;
    let high = (x * -8.320_503e-7 + 3.893_266_6e-5) * x - 7.740_832e-4;
    (((high * x + 8.763_864e-3) * x - 6.489_193e-2) * x + 0.398_325_6) * t
}

/// S′(t), to 0.01. An error here slows the iteration but does not move a perfect fit.
#[inline(always)]
pub fn bell<S: Simd>(t: Lanes<S>) -> Lanes<S> {
    let root = t * t * -0.052 + 0.8915;
    let square = root * root;
    (square * square) * (square * square)
}
