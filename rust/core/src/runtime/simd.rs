//! The one way to write vector code, on `fearless_simd`.
//!
//! A hot function is generic over the instruction set `S`, takes its token first, and is marked
//! `#[simd]`. Scalar code enters it through [`vectorised!`], which picks `S` at run time. Inside,
//! plain loops are left to the compiler, and other work is done sixteen values at a time in
//! [`Lanes`]. No operation used here rounds differently from one processor to the next.

pub use fearless_simd::prelude::*;
pub use fearless_simd::{f32x16 as Lanes, i32x16, mask16x16, mask32x16, u16x16, u16x32, u32x16};
pub use fearless_simd_macros::simd;

pub const LANES: usize = 16;

/// `vectorised!(f(a, b))` calls `f(simd, a, b)` with the best token that the processor has.
/// `vectorised!(simd => work)` binds that token for any expression.
macro_rules! vectorised {
    ($simd:ident => $work:expr) => {
        fearless_simd::dispatch!(fearless_simd::Level::new(), $simd => $work)
    };
    ($function:ident($($argument:expr),* $(,)?)) => {
        vectorised!(simd => $function(simd, $($argument),*))
    };
}
pub(crate) use vectorised;

#[inline(always)]
pub fn splat<S: Simd>(simd: S, value: f32) -> Lanes<S> {
    Lanes::splat(simd, value)
}

#[inline(always)]
pub fn zeros<S: Simd>(simd: S) -> Lanes<S> {
    Lanes::splat(simd, 0.0)
}

/// 0, 1, …, 15.
#[inline(always)]
pub fn indices<S: Simd>(simd: S) -> Lanes<S> {
    Lanes::from_fn(simd, |lane| lane as f32)
}

/// 1 in the first `count` lanes, and 0 in the rest.
#[inline(always)]
pub fn first_lanes<S: Simd>(simd: S, count: usize) -> Lanes<S> {
    splat(simd, count as f32 - 0.5).reaches(indices(simd))
}

/// The first sixteen values.
#[inline(always)]
pub fn load<S: Simd>(simd: S, values: &[f32]) -> Lanes<S> {
    Lanes::from_slice(simd, &values[..LANES])
}

/// Sixteen rows of sixteen, as columns. Interleaving the two halves four times over transposes them.
#[inline(always)]
pub fn transposed<S: Simd>(rows: &[Lanes<S>; LANES]) -> [Lanes<S>; LANES] {
    let mut rows = *rows;
    for _ in 0..LANES.ilog2() {
        let before = rows;
        for k in 0..LANES / 2 {
            (rows[2 * k], rows[2 * k + 1]) = before[k].interleave(before[k + LANES / 2]);
        }
    }
    rows
}

/// Arithmetic in which NaN, which stands for no data, behaves alike on every processor, and in
/// which a condition is a weight of 1 or 0.
pub trait LaneArithmetic<S: Simd>: Into<Lanes<S>> + Copy {
    /// The greater of the two; `least` where either is NaN.
    #[inline(always)]
    fn at_least(self, least: impl SimdInto<Lanes<S>, S>) -> Lanes<S> {
        let own = self.into();
        let least = least.simd_into(own.simd);
        own.simd_gt(least).select(own, least)
    }

    /// The lesser of the two; `most` where either is NaN.
    #[inline(always)]
    fn at_most(self, most: impl SimdInto<Lanes<S>, S>) -> Lanes<S> {
        let own = self.into();
        let most = most.simd_into(own.simd);
        own.simd_lt(most).select(own, most)
    }

    /// Clamped to ±`limit`; −`limit` where NaN.
    #[inline(always)]
    fn within(self, limit: f32) -> Lanes<S> {
        self.at_least(-limit).at_most(limit)
    }

    /// 1 where `self` ≥ `other`, else 0.
    #[inline(always)]
    fn reaches(self, other: impl SimdInto<Lanes<S>, S>) -> Lanes<S> {
        let own = self.into();
        let (one, zero) = (splat(own.simd, 1.0), zeros(own.simd));
        own.simd_ge(other).select(one, zero)
    }

    /// `chosen` where `self` is not 0, else `other`.
    #[inline(always)]
    fn pick(
        self,
        chosen: impl SimdInto<Lanes<S>, S>,
        other: impl SimdInto<Lanes<S>, S>,
    ) -> Lanes<S> {
        let own = self.into();
        let (chosen, other) = (chosen.simd_into(own.simd), other.simd_into(own.simd));
        own.simd_eq(0.0).select(other, chosen)
    }

    /// The nearest whole numbers, up to ±2²². Adding 1.5·2²³ leaves them in the low bits.
    #[inline(always)]
    fn whole(self) -> i32x16<S> {
        const SHIFT: f32 = 1.5 * (1 << 23) as f32;
        ((self.into() + SHIFT).to_bits() - SHIFT.to_bits()).cast_signed()
    }

    /// The natural logarithm of positive numbers, to 10⁻³: a cubic in the mantissa.
    #[inline(always)]
    fn ln(self) -> Lanes<S> {
        let bits = self.into().to_bits();
        let exponent: Lanes<S> = ((bits >> 23).cast_signed() - 127).to_float();
        let x = Lanes::from_bits(bits & 0x7F_FFFF | 0x3F80_0000) - 1.0;
        exponent * std::f32::consts::LN_2 + ((x * 0.108_5 - 0.401_6) * x + 0.986_25) * x
    }

    /// e to these powers, to 10⁻⁴ of itself, and kept within the range of `f32`.
    #[inline(always)]
    fn exp(self) -> Lanes<S> {
        let exponent = self.within(80.0) * std::f32::consts::LOG2_E;
        let x = exponent - exponent.floor();
        let power = Lanes::from_bits((exponent.floor().whole() + 127).cast_unsigned() << 23);
        power * (((x * 0.078_025 + 0.226_067) * x + 0.695_834) * x + 0.999_925)
    }

    /// A bit for each lane, set where it is positive.
    #[inline(always)]
    fn bits(self) -> u64 {
        self.into().simd_gt(0.0).to_bitmask()
    }
}

impl<S: Simd> LaneArithmetic<S> for Lanes<S> {}

/// The places of the bits that are set, lowest first.
#[inline(always)]
pub fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    (0..bits.count_ones()).map(move |_| {
        let place = bits.trailing_zeros();
        bits &= bits - 1;
        place as usize
    })
}
