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
