//! Counting, measuring and nesting every level line without tracing any.
//!
//! A sweep down the rows carries all levels at once, in vector lanes. Inside a cell, a line either
//! passes on to the right or downward, is *born* between the right and bottom sides, or *joins* the
//! top side to the left one. Only joins, about a fifth of the crossings, need scalar work. A line
//! is whole when a join meets the two ends of one fragment; its length and weakest gradient are
//! then known, and a [`Sieve`] decides whether it is recorded or only counted.
//!
//! Nesting comes from *faces*, the connected parts of the image between the recorded lines. A line
//! that closes shares its outer face with the next line to its right, which is still open. Faces
//! also run along the border and along no-data, from one line's end to the next.
//!
//! Bands of rows are swept in parallel and stitched. They depend on the image alone, so the result
//! does not depend on the number of threads.

mod band;
mod fragments;
mod front;
mod passage;
mod specks;
mod stitch;
mod sweep;

use std::ops::Range;

use rayon::prelude::*;

use self::band::Relief;
pub use self::band::Sieve;
use super::line::Line;
use super::topography::Topography;
use crate::runtime::simd::*;
use crate::runtime::union_find::UnionFind;
use crate::{Cancel, Result};

/// An end makes a crossing for each row that it descends, and its tally has 15 bits for them.
const MAX_BAND_ROWS: usize = 1 << 14;

/// Some of an image's level lines, and the faces between them.
#[derive(Debug, Clone, Default)]
pub struct LineTable {
    /// The number of level lines in the image, recorded or not.
    pub total: u64,
    pub lines: Vec<Line>,
    pub face_count: usize,
    /// Pairs of faces that only no-data separates.
    pub across_gaps: Vec<[u32; 2]>,
}

impl LineTable {
    pub fn sweep(topography: &Topography, sieve: &Sieve, cancel: &Cancel) -> Result<Self> {
        if topography.grey.height < 2 || topography.grey.width < 2 {
            return Ok(Self::default());
        }
        let min_crossings = |lines: u64| (sieve.min_crossings)((lines.max(1) as f64).log10());
        // Their own number shows whether the specks would all fail the sieve.
        let levelled = (min_crossings(u64::MAX) > specks::CROSSINGS)
            .then(|| specks::remove(topography))
            .filter(|(_, specks)| min_crossings(*specks) > specks::CROSSINGS);
        let (ranks, specks) = match &levelled {
            Some((ranks, specks)) => (ranks, *specks),
            None => (&topography.ranks, 0),
        };
        let relief = Relief {
            topography,
            ranks,
            specks,
            min_crossings: min_crossings(specks),
        };
        let bands = band_rows(relief).into_par_iter().with_max_len(1);
        let bands = bands.map(|rows| sweep::sweep(relief, rows, sieve, cancel));
        let (total, lines, gaps, faces) =
            stitch::stitch(bands.collect::<Result<_>>()?, specks, sieve)?;
        Ok(Self::with_faces(total, lines, gaps, faces))
    }

    /// The line table of the lines with these distinct indices. The others' faces merge.
    pub fn only(mut self, kept: &[u32]) -> Self {
        let mut is_kept = vec![false; self.lines.len()];
        kept.iter()
            .for_each(|&index| is_kept[index as usize] = true);
        let mut faces = UnionFind::new(self.face_count);
        for (line, _) in self.lines.iter().zip(is_kept).filter(|(_, kept)| !kept) {
            faces.union(line.faces[0], line.faces[1]);
        }
        keep_only(&mut self.lines, 1, kept);
        Self::with_faces(self.total, self.lines, self.across_gaps, faces)
    }

    pub fn lines_at(&self, indices: &[u32]) -> Vec<Line> {
        let indices = indices.par_iter().with_min_len(1 << 13);
        indices.map(|&index| self.lines[index as usize]).collect()
    }

    fn with_faces(
        total: u64,
        mut lines: Vec<Line>,
        mut across_gaps: Vec<[u32; 2]>,
        faces: UnionFind,
    ) -> Self {
        let (labels, face_count) = faces.into_labels();
        let relabel = |pair: &mut [u32; 2]| *pair = pair.map(|face| labels[face as usize]);
        let all_lines = lines.par_iter_mut().with_min_len(1 << 14);
        all_lines.for_each(|line| relabel(&mut line.faces));
        across_gaps.iter_mut().for_each(relabel);
        across_gaps.retain(|[left, right]| left != right);
        Self {
            total,
            lines,
            face_count,
            across_gaps,
        }
    }
}

/// Keeps these distinct rows, of `width` items each. If they are in order, nothing is allocated.
pub fn keep_only<T: Copy + Send + Sync>(items: &mut Vec<T>, width: usize, rows: &[u32]) {
    let source = |place: usize| rows[place / width] as usize * width + place % width;
    let places = 0..rows.len() * width;
    if rows.is_sorted() {
        places.for_each(|place| items[place] = items[source(place)]);
        items.truncate(rows.len() * width);
    } else {
        let places = places.into_par_iter().with_min_len(1 << 13);
        *items = places.map(|place| items[source(place)]).collect();
    }
}

/// Splits the rows of cells into a power of two of bands, with about equal work in each.
fn band_rows(relief: Relief) -> Vec<Range<usize>> {
    let (topography, ranks) = (relief.topography, relief.ranks);
    const STRIDE: usize = 4;
    let (rows, width) = (topography.gradient.rows(), topography.grey.width);
    // Seams are stitched on one thread, so bands grow in height as well as in number.
    let bands = rows.isqrt().div_ceil(6).next_power_of_two().max(2);
    let row_work =
        |y: usize| vectorised!(crossings_along(&ranks[y * width..][..width])) + 3 * width as u64;
    let work: Vec<u64> = (0..rows).step_by(STRIDE).map(row_work).collect();
    let share = work.iter().sum::<u64>().div_ceil(bands as u64);
    let (mut ranges, mut start, mut done) = (Vec::new(), 0, 0);
    for (index, work) in work.iter().enumerate() {
        done += work;
        let end = ((index + 1) * STRIDE).min(rows);
        if end == rows || end - start >= MAX_BAND_ROWS || done >= share * (ranges.len() as u64 + 1)
        {
            ranges.push(std::mem::replace(&mut start, end)..end);
        }
    }
    ranges
}

#[simd]
fn crossings_along<S: Simd>(simd: S, row: &[u16]) -> u64 {
    let steps = row.iter().zip(&row[1..]);
    steps.map(|(a, b)| u64::from(a.abs_diff(*b))).sum()
}
