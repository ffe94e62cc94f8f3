//! Sixteen `f32` at a time. The compiler turns these loops into whichever vector instructions the
//! calling function was built for.

use std::ops::{Add, AddAssign, Div, Mul, Sub};

pub const LANES: usize = 16;

#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
pub struct Lanes(pub [f32; LANES]);

impl From<f32> for Lanes {
    #[inline(always)]
    fn from(value: f32) -> Self {
        Self([value; LANES])
    }
}

impl Lanes {
    #[inline(always)]
    pub fn zip(mut self, other: impl Into<Self>, combine: impl Fn(f32, f32) -> f32) -> Self {
        let other = other.into();
        for lane in 0..LANES {
            self.0[lane] = combine(self.0[lane], other.0[lane]);
        }
        self
    }

    #[inline(always)]
    pub fn map(self, change: impl Fn(f32) -> f32) -> Self {
        self.zip(self, |value, _| change(value))
    }

    /// The greater of the two; `other` where either is NaN.
    #[inline(always)]
    pub fn max(self, other: impl Into<Self>) -> Self {
        self.zip(other, |a, b| if a > b { a } else { b })
    }

    /// The lesser of the two; `other` where either is NaN.
    #[inline(always)]
    pub fn min(self, other: impl Into<Self>) -> Self {
        self.zip(other, |a, b| if a < b { a } else { b })
    }

    /// 1 where `self` ≥ `other`, else 0.
    #[inline(always)]
    pub fn at_least(self, other: impl Into<Self>) -> Self {
        self.zip(other, |a, b| if a >= b { 1.0 } else { 0.0 })
    }
}

impl Lanes {
    pub const INDICES: Self = Self([
        0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0, 11.0, 12.0, 13.0, 14.0, 15.0,
    ]);

    /// The first sixteen values.
    #[inline(always)]
    pub fn load(values: &[f32]) -> Self {
        Self(*values.first_chunk().expect("sixteen values"))
    }

    /// `chosen` where `self` is not 0, else `other`.
    #[inline(always)]
    pub fn pick(mut self, chosen: impl Into<Self>, other: impl Into<Self>) -> Self {
        let (chosen, other) = (chosen.into(), other.into());
        for lane in 0..LANES {
            let (a, b) = (chosen.0[lane], other.0[lane]);
            self.0[lane] = if self.0[lane] != 0.0 { a } else { b };
        }
        self
    }

    /// Clamped to ±`limit`; −`limit` where NaN.
    #[inline(always)]
    pub fn within(self, limit: f32) -> Self {
        self.max(-limit).min(limit)
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        self.map(f32::abs)
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        self.map(f32::sqrt)
    }

    /// The nearest whole numbers, up to ±2²². Unlike a cast, this is vectorised.
    #[inline(always)]
    pub fn whole(self) -> [i32; LANES] {
        const SHIFT: f32 = 1.5 * (1 << 23) as f32;
        let (shifted, mut whole) = (self + SHIFT, [0; LANES]);
        for (whole, shifted) in whole.iter_mut().zip(shifted.0) {
            *whole = shifted.to_bits().wrapping_sub(SHIFT.to_bits()) as i32;
        }
        whole
    }

    /// Added by halves, in the same order on every processor.
    #[inline(always)]
    pub fn sum(self) -> f32 {
        // Seen through, the halves would set the width of the vectors in all that leads up to them.
        let Self(lanes) = std::hint::black_box(self);
        let halves: [f32; 8] = std::array::from_fn(|k| lanes[k] + lanes[k + 8]);
        let [a, b, c, d] = std::array::from_fn(|k| halves[k] + halves[k + 4]);
        (a + c) + (b + d)
    }
}

macro_rules! arithmetic {
    ($($name:ident $method:ident),*) => {$(
        impl<T: Into<Lanes>> $name<T> for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: T) -> Self {
                self.zip(other, <f32 as $name>::$method)
            }
        }
    )*};
}
arithmetic!(Add add, Sub sub, Mul mul, Div div);

impl AddAssign for Lanes {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Lanes {
    #[inline(always)]
    pub fn from_fn(value: impl Fn(usize) -> f32) -> Self {
        let mut lanes = Self::default();
        for lane in 0..LANES {
            lanes.0[lane] = value(lane);
        }
        lanes
    }

    /// The natural logarithm of positive numbers, to 10⁻³: a cubic in the mantissa.
    #[inline(always)]
    pub fn ln(self) -> Self {
        let exponent = self.map(|value| ((value.to_bits() >> 23) as i32 - 127) as f32);
        let x = self.map(|value| f32::from_bits(value.to_bits() & 0x7F_FFFF | 0x3F80_0000)) - 1.0;
        exponent * std::f32::consts::LN_2 + ((x * 0.108_5 - 0.401_6) * x + 0.986_25) * x
    }

    /// A bit for each lane, set where it is positive.
    #[inline(always)]
    pub fn bits(self) -> u64 {
        let mut bits = 0u32;
        for lane in 0..LANES {
            bits |= u32::from(self.0[lane] > 0.0) << lane;
        }
        bits.into()
    }
}

/// The places of the bits that are set, lowest first.
#[inline(always)]
pub fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    (0..bits.count_ones()).map(move |_| {
        let place = bits.trailing_zeros();
        bits &= bits - 1;
        place as usize
    })
}

/// For loops over [`Lanes`]. The compiler would otherwise vectorise across the iterations, with
/// gathers and scatters that are several times slower.
#[inline(always)]
pub fn in_turn<I: IntoIterator>(items: I) -> impl Iterator<Item = I::Item> {
    items.into_iter().inspect(|_| std::hint::black_box(()))
}
