//! The lines around single pixels. They are most of an image's lines and never meaningful, so they
//! are counted here and kept from the sweep.
//!
//! A pixel is alone above a level once its four neighbours and the saddles at its corners are not.
//! Lowering it to the greatest of their ranks removes those lines and changes no other. Likewise
//! for a pixel that is alone below a level.

use rayon::prelude::*;

use crate::image::cell_gradient::ABSENT;
use crate::level_lines::topography::Topography;
use crate::runtime::parallel::filled;
use crate::runtime::simd::*;

/// How many sides such a line crosses.
pub const CROSSINGS: u32 = 4;

/// The ranks without those lines, and their number.
pub fn remove(topography: &Topography) -> (Vec<u16>, u64) {
    let (width, height) = (topography.grey.width, topography.grey.height);
    let mut ranks = filled(0, width * height);
    let rows = ranks.par_chunks_mut(width).enumerate().with_min_len(32);
    let counts = rows.map(|(y, row)| {
        row.copy_from_slice(&topography.ranks[y * width..][..width]);
        if y == 0 || y + 1 == height || width < 3 {
            return 0;
        }
        let planes = [
            &topography.ranks,
            &topography.saddle_ranks,
            &topography.gradient.keys,
        ];
        vectorised!(level_row(
            planes.map(|plane| &plane[(y - 1) * width..]),
            row
        ))
    });
    let count = counts.sum();
    (ranks, count)
}

/// The planes start at the row above.
#[simd]
fn level_row<S: Simd>(simd: S, planes: [&[u16]; 3], row: &mut [u16]) -> u64 {
    let [ranks, saddles, keys] = planes;
    let (width, count) = (row.len(), row.len() - 2);
    let at = |y: usize, x: usize| &ranks[y * width + x..][..count];
    let beside = [at(0, 1), at(1, 0), at(1, 2), at(2, 1)];
    let diagonal = [at(0, 0), at(0, 2), at(2, 0), at(2, 2)];
    let cells = [0, 1, width, width + 1];
    let saddles = cells.map(|cell| &saddles[cell..][..count]);
    let keys = cells.map(|cell| &keys[cell..][..count]);
    let mut removed = 0;
    for (x, rank) in row[1..][..count].iter_mut().enumerate() {
        let (mut highest, mut lowest, mut is_whole) = (0, u16::MAX, true);
        for k in 0..4 {
            // A cell without a saddle has 0, and there the diagonal pixel cannot matter.
            highest = highest.max(beside[k][x]).max(saddles[k][x]);
            lowest = lowest
                .min(beside[k][x])
                .min(saddles[k][x].max(diagonal[k][x]));
            is_whole &= keys[k][x] != ABSENT;
        }
        let levelled = (*rank).min(highest).max(lowest);
        let levelled = if is_whole { levelled } else { *rank };
        removed += u64::from(levelled.abs_diff(*rank));
        *rank = levelled;
    }
    removed
}
