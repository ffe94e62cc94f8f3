//! One value for each station of a curve, read sixteen at a time.

use std::ops::{Deref, DerefMut};

use crate::runtime::simd::{LANES, Lanes, in_turn};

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
pub struct Series(Vec<f32>);

/// The first station of each block.
#[inline(always)]
pub fn blocks(count: usize) -> impl Iterator<Item = usize> {
    in_turn((0..count).step_by(LANES))
}

impl Series {
    pub fn filled(value: f32, count: usize) -> Self {
        Self(vec![value; count + 2 * MARGIN])
    }

    #[inline(always)]
    pub fn block(&self, start: usize) -> Lanes {
        self.shifted(start, 0)
    }

    #[inline(always)]
    pub fn shifted(&self, start: usize, by: isize) -> Lanes {
        Lanes::load(&self.0[(start + MARGIN).wrapping_add_signed(by)..])
    }

    #[inline(always)]
    pub fn set(&mut self, start: usize, block: Lanes) {
        self.0[start + MARGIN..][..LANES].copy_from_slice(&block.0);
    }

    /// Fills the margins.
    #[inline(always)]
    pub fn extend(&mut self, ends: Ends) {
        let last = self.len() - 1;
        let (head, tail) = (self.block(0).0, self.block(last - MARGIN).0);
        let (mut before, mut after) = ([0.0; MARGIN], [0.0; MARGIN]);
        for k in 0..MARGIN {
            let [early, late] = [head[MARGIN - k], tail[MARGIN - 1 - k]];
            [before[k], after[k]] = match ends {
                Ends::Joined => [tail[k + 1], head[k]],
                Ends::Mirrored => [early, late],
                Ends::Continued => [2.0 * head[0] - early, 2.0 * tail[MARGIN] - late],
            };
        }
        self.0[..MARGIN].copy_from_slice(&before);
        self.0[last + 1 + MARGIN..].copy_from_slice(&after);
    }

    /// Adds what was written past the end to the start, where it belongs on a closed curve.
    #[inline(always)]
    pub fn fold(&mut self) {
        let count = self.len();
        let (values, beyond) = self.0[MARGIN..].split_at_mut(count);
        values.iter_mut().zip(beyond).for_each(|(v, b)| *v += *b);
    }

    /// The means under a triangular window that reaches `radius` ≤ [`MARGIN`] stations each way.
    pub fn smoothed(&mut self, radius: usize, ends: Ends) -> Self {
        smoothed(self, radius as isize, ends)
    }
}

#[multiversion::multiversion(targets = "simd")]
fn smoothed(series: &mut Series, radius: isize, ends: Ends) -> Series {
    series.extend(ends);
    let mut means = Series::filled(0.0, series.len());
    let share = 1.0 / (radius + 1).pow(2) as f32;
    for start in blocks(series.len()) {
        let (middle, mut sum) = (series.block(start), Lanes::default());
        for by in in_turn(1..radius + 1) {
            let pair = (series.shifted(start, -by) - middle) + (series.shifted(start, by) - middle);
            sum += pair * (radius + 1 - by) as f32;
        }
        means.set(start, middle + sum * share);
    }
    means.extend(ends);
    means
}

impl Deref for Series {
    type Target = [f32];

    #[inline(always)]
    fn deref(&self) -> &[f32] {
        &self.0[MARGIN..self.0.len() - MARGIN]
    }
}

impl DerefMut for Series {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f32] {
        let end = self.0.len() - MARGIN;
        &mut self.0[MARGIN..end]
    }
}
