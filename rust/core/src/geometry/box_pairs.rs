//! The spatial index of boxes: finding the pairs that overlap, by sweep and prune.
//!
//! The plane is cut into horizontal strips a few boxes high. Each strip is swept from left to
//! right on its own, and reports the pairs whose overlap starts in it. With a packed R-tree in its
//! place, `EdgelContours` takes a quarter longer.

use rayon::prelude::*;

use super::bounds::Bounds;
use crate::runtime::groups::Groups;
use crate::runtime::simd::*;
use crate::{Cancel, Result};

/// The height of a strip, in mean heights of a box.
const STRIP_HEIGHT: f64 = 4.0;
/// The fewest boxes that a strip holds on average.
const FEWEST_IN_STRIP: f64 = 96.0;

/// What `test` finds in each pair of closed boxes that overlap. A pair is tested once, in either
/// order. `load` fetches what `test` needs to know of a box.
pub fn overlapping_pairs<B, T: Send>(
    count: usize,
    cancel: &Cancel,
    bounds: impl Fn(usize) -> Bounds + Sync,
    load: impl Fn(usize) -> B + Sync,
    test: impl Fn(&B, &B) -> Option<T> + Sync,
) -> Result<Vec<T>> {
    // Left, top, right and bottom. Rounding keeps order, so boxes that overlap still do.
    let rounded = |Bounds { min, max }| [min[0], min[1], max[0], max[1]].map(|side| side as f32);
    let all = (0..count).into_par_iter().with_min_len(1024);
    let boxes: Vec<[f32; 4]> = all.map(&bounds).map(rounded).collect();
    let top = f64::from(boxes.iter().fold(f32::INFINITY, |top, b| top.min(b[1])));
    let extent = f64::from(boxes.iter().fold(f32::MIN, |bottom, b| bottom.max(b[3]))) - top;
    let heights: f64 = boxes.iter().map(|b| f64::from(b[3] - b[1])).sum();
    let density = count as f64 / (STRIP_HEIGHT * heights).max(FEWEST_IN_STRIP * extent);
    let last = (extent * density) as usize;
    let strip_of = |y: f32| (((f64::from(y) - top) * density) as u32 as usize).min(last);
    let members = Groups::new(last + 1, || {
        let strips = |b: &[f32; 4]| strip_of(b[1])..strip_of(b[3]) + 1;
        (boxes.iter().zip(0..)).flat_map(move |(b, index)| strips(b).map(move |s| (s, index)))
    });
    let found = (0..last + 1).into_par_iter().with_min_len(2).map(|strip| {
        let keyed =
            |&index: &u32| u64::from(sort_key(boxes[index as usize][0])) << 32 | u64::from(index);
        let mut order: Vec<u64> = members.of(strip).iter().map(keyed).collect();
        order.sort_unstable();
        let order = || order.iter().map(|&entry| entry as u32 as usize);
        let column = |side: usize| -> Vec<f32> {
            // The fifth is the top again, or NaN for a box that comes from the strip above.
            let value = |index: usize| match side {
                4 if strip_of(boxes[index][1]) != strip => f32::NAN,
                4 => boxes[index][1],
                _ => boxes[index][side],
            };
            order().map(value).chain([f32::NAN; LANES]).collect()
        };
        let (items, mut found) = (order().map(&load).collect::<Vec<B>>(), Vec::new());
        let mut visit = |i: usize, j: usize| found.extend(test(&items[i], &items[j]));
        vectorised!(sweep(&[0, 1, 2, 3, 4].map(column), cancel, &mut visit))?;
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

/// Visits the overlaps of each box of a strip with those to its right.
#[simd]
fn sweep<S: Simd>(
    simd: S,
    sides: &[Vec<f32>; 5],
    cancel: &Cancel,
    visit: &mut dyn FnMut(usize, usize),
) -> Result<()> {
    let [left, top, right, bottom, own_top] = sides;
    for first in 0..left.len() - LANES {
        cancel.check()?;
        // Two boxes that both come from above have met there.
        let tops = if own_top[first].is_nan() {
            own_top
        } else {
            top
        };
        let mut start = first + 1;
        while left[start] <= right[first] {
            let hits = load(simd, &left[start..]).simd_le(right[first])
                & load(simd, &tops[start..]).simd_le(bottom[first])
                & load(simd, &bottom[start..]).simd_ge(top[first]);
            ones(hits.to_bitmask()).for_each(|lane| visit(first, start + lane));
            start += LANES;
        }
    }
    Ok(())
}
