//! One value for each station of a curve, read sixteen at a time.

use std::ops::{Deref, DerefMut};

use crate::runtime::simd::*;

/// How far a series can be read past either end.
pub const MARGIN: usize = LANES - 1;

/// What lies past the ends.
#[derive(Clone, Copy, PartialEq)]
pub enum Ends {
    /// The other end.
    Joined,
    /// The same values backwards.
    Mirrored,
    /// The same values backwards and upside down, so that a straight line goes on.
    Continued,
    Zeros,
}

impl Ends {
    /// Those that add no bend to a curve.
    pub fn of_line(closed: bool) -> Self {
        if closed {
            Self::Joined
        } else {
            Self::Continued
        }
    }
}

/// Its length is a positive multiple of [`LANES`].
#[derive(Clone)]
pub struct Series<S: Simd>(Vec<f32>, pub S);

/// The first station of each block.
#[inline(always)]
pub fn blocks(count: usize) -> impl Iterator<Item = usize> {
    (0..count).step_by(LANES)
}

impl<S: Simd> Series<S> {
    pub fn filled(simd: S, value: f32, count: usize) -> Self {
        Self(vec![value; count + 2 * MARGIN], simd)
    }

    #[inline(always)]
    pub fn block(&self, start: usize) -> Lanes<S> {
        self.shifted(start, 0)
    }

    #[inline(always)]
    pub fn shifted(&self, start: usize, by: isize) -> Lanes<S> {
        load(self.1, &self.0[(start + MARGIN).wrapping_add_signed(by)..])
    }

    #[inline(always)]
    pub fn set(&mut self, start: usize, block: Lanes<S>) {
        block.store_slice(&mut self.0[start + MARGIN..][..LANES]);
    }

    /// Fills the margins.
    #[inline(always)]
    pub fn extend(&mut self, ends: Ends) {
        let last = self.len() - 1;
        let (head, tail) = (
            self.block(0).to_array(),
            self.block(last - MARGIN).to_array(),
        );
        let (mut before, mut after) = ([0.0; MARGIN], [0.0; MARGIN]);
        for k in 0..MARGIN {
            let [early, late] = [head[MARGIN - k], tail[MARGIN - 1 - k]];
            [before[k], after[k]] = match ends {
                Ends::Joined => [tail[k + 1], head[k]],
                Ends::Mirrored => [early, late],
                Ends::Zeros => [0.0; 2],
                Ends::Continued => [2.0 * head[0] - early, 2.0 * tail[MARGIN] - late],
            };
        }
        self.0[..MARGIN].copy_from_slice(&before);
        self.0[last + 1 + MARGIN..].copy_from_slice(&after);
    }

    /// The means under a triangular window that reaches `radius` ≤ [`MARGIN`] stations each way.
    pub fn smoothed(&mut self, radius: usize, ends: Ends) -> Self {
        smoothed(self.1, self, radius as isize, ends)
    }
}

#[simd]
fn smoothed<S: Simd>(simd: S, series: &mut Series<S>, radius: isize, ends: Ends) -> Series<S> {
    series.extend(ends);
    let mut means = Series::filled(simd, 0.0, series.len());
    let share = 1.0 / (radius + 1).pow(2) as f32;
    for start in blocks(series.len()) {
        let (middle, mut sum) = (series.block(start), zeros(simd));
        for by in 1..radius + 1 {
            let pair = (series.shifted(start, -by) - middle) + (series.shifted(start, by) - middle);
            sum += pair * (radius + 1 - by) as f32;
        }
        means.set(start, middle + sum * share);
    }
    means.extend(ends);
    means
}

impl<S: Simd> Deref for Series<S> {
    type Target = [f32];

    #[inline(always)]
    fn deref(&self) -> &[f32] {
        &self.0[MARGIN..self.0.len() - MARGIN]
    }
}

impl<S: Simd> DerefMut for Series<S> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f32] {
        let end = self.0.len() - MARGIN;
        &mut self.0[MARGIN..end]
    }
}
