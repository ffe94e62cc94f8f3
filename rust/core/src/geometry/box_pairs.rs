//! Finding the pairs of axis-aligned boxes that overlap.
//!
//! The plane is cut into horizontal strips a few boxes high. Each strip is swept from left to
//! right on its own, and reports the pairs whose overlap starts in it.

use rayon::prelude::*;

use crate::geometry::Bounds;
use crate::runtime::groups::Groups;
use crate::{Cancel, Result};

/// The height of a strip, in mean heights of a box.
const STRIP_HEIGHT: f64 = 4.0;
/// The fewest boxes that a strip holds on average.
const FEWEST_IN_STRIP: f64 = 96.0;
/// Boxes compared in one go.
const BLOCK: usize = 32;
/// Pairs listed before they are tested.
const BATCH: usize = 1024;

/// A closed box. Rounding to `f32` keeps order, so boxes that overlap still do once rounded.
#[derive(Clone, Copy)]
struct Rounded {
    low: [f32; 2],
    high: [f32; 2],
}

/// What `test` finds in each pair of overlapping boxes. A pair is tested once, in either order.
///
/// `load` fetches what `test` needs to know of a box; it is called a few times for each box.
pub fn overlapping_pairs<S, T: Send>(
    count: usize,
    cancel: &Cancel,
    bounds: impl Fn(usize) -> Bounds + Sync,
    load: impl Fn(usize) -> S + Sync,
    test: impl Fn(&S, &S) -> Option<T> + Sync,
) -> Result<Vec<T>> {
    let rounded = (0..count)
        .into_par_iter()
        .with_min_len(1024)
        .map(&bounds)
        .map(|exact| Rounded {
            low: exact.min.map(|value| value as f32),
            high: exact.max.map(|value| value as f32),
        });
    let boxes: Vec<Rounded> = rounded.collect();
    let strips = Strips::fitting(&boxes);
    let members = Groups::new(strips.count, || {
        boxes.iter().zip(0..).flat_map(|(bounds, index)| {
            (strips.of(bounds.low[1])..strips.of(bounds.high[1]) + 1).map(move |s| (s, index))
        })
    });
    let found = (0..strips.count)
        .into_par_iter()
        .with_min_len(2)
        .map(|strip| {
            let mut order: Vec<u64> = (members.of(strip).iter())
                .map(|&index| {
                    u64::from(sort_key(boxes[index as usize].low[0])) << 32 | u64::from(index)
                })
                .collect();
            order.sort_unstable();
            let order = || order.iter().map(|&entry| entry as u32 as usize);
            let row = Row::new(order().map(|index| boxes[index]), |y| strips.of(y) == strip);
            let items: Vec<S> = order().map(&load).collect();
            let mut found = Vec::new();
            row.sweep(cancel, |i, j| found.extend(test(&items[i], &items[j])))?;
            Ok(found)
        });
    let found: Vec<Vec<T>> = found.collect::<Result<_>>()?;
    Ok(found.into_iter().flatten().collect())
}

/// An integer that sorts as `value` does.
fn sort_key(value: f32) -> u32 {
    let bits = value.to_bits();
    bits ^ ((bits as i32 >> 31) as u32 | 1 << 31)
}

struct Strips {
    top: f64,
    per_unit: f64,
    count: usize,
}

impl Strips {
    fn fitting(boxes: &[Rounded]) -> Self {
        let (mut top, mut bottom, mut heights) = (f64::INFINITY, f64::NEG_INFINITY, 0.0);
        for bounds in boxes {
            let (low, high) = (f64::from(bounds.low[1]), f64::from(bounds.high[1]));
            top = if low < top { low } else { top };
            bottom = if high > bottom { high } else { bottom };
            heights += high - low;
        }
        let height =
            (STRIP_HEIGHT * heights).max(FEWEST_IN_STRIP * (bottom - top)) / boxes.len() as f64;
        let count = ((bottom - top) / height) as usize + 1;
        Self {
            top,
            per_unit: height.recip(),
            count,
        }
    }

    #[inline]
    fn of(&self, y: f32) -> usize {
        (((f64::from(y) - self.top) * self.per_unit) as u32 as usize).min(self.count - 1)
    }
}

/// The boxes of one strip from left to right, by coordinate, with a block of NaN after the last.
struct Row {
    left: Vec<f32>,
    right: Vec<f32>,
    top: Vec<f32>,
    bottom: Vec<f32>,
    /// The top of a box that starts in this strip; NaN for one that comes from the strip above.
    own_top: Vec<f32>,
}

impl Row {
    fn new(boxes: impl Iterator<Item = Rounded>, is_in_strip: impl Fn(f32) -> bool) -> Self {
        let nothing = Rounded {
            low: [f32::NAN; 2],
            high: [f32::NAN; 2],
        };
        let boxes: Vec<Rounded> = boxes.chain([nothing; BLOCK]).collect();
        let own = |top| if is_in_strip(top) { top } else { f32::NAN };
        Self {
            left: boxes.iter().map(|b| b.low[0]).collect(),
            right: boxes.iter().map(|b| b.high[0]).collect(),
            top: boxes.iter().map(|b| b.low[1]).collect(),
            bottom: boxes.iter().map(|b| b.high[1]).collect(),
            own_top: boxes.iter().map(|b| own(b.low[1])).collect(),
        }
    }

    fn sweep(&self, cancel: &Cancel, mut visit: impl FnMut(usize, usize)) -> Result<()> {
        let (mut next, mut pairs) = (
            0,
            Vec::with_capacity(2 * BLOCK + BATCH.min(4 * self.left.len())),
        );
        while next < self.left.len() - BLOCK {
            cancel.check()?;
            next = list_overlaps(self, next, &mut pairs);
            pairs
                .drain(..)
                .for_each(|[first, second]| visit(first as usize, second as usize));
        }
        Ok(())
    }
}

/// Lists the overlaps of each box from `from` on with later ones, until there is a batch of them.
/// Returns the box at which it stopped.
#[multiversion::multiversion(targets = "simd")]
fn list_overlaps(row: &Row, from: usize, pairs: &mut Vec<[u32; 2]>) -> usize {
    let mut first = from;
    while first < (from + BATCH).min(row.left.len() - BLOCK) && pairs.len() < BATCH {
        let (right, top, bottom) = (row.right[first], row.top[first], row.bottom[first]);
        let tops = if row.own_top[first].is_nan() {
            &row.own_top
        } else {
            &row.top
        };
        let mut start = first + 1;
        while row.left[start] <= right {
            let (lefts, tops) = (&row.left[start..][..BLOCK], &tops[start..][..BLOCK]);
            let bottoms = &row.bottom[start..][..BLOCK];
            let mut hits = 0u32;
            for k in 0..BLOCK {
                hits |=
                    u32::from((lefts[k] <= right) & (tops[k] <= bottom) & (bottoms[k] >= top)) << k;
            }
            while hits != 0 {
                pairs.push([first as u32, start as u32 + hits.trailing_zeros()]);
                hits &= hits - 1;
            }
            start += BLOCK;
        }
        first += 1;
    }
    first
}
