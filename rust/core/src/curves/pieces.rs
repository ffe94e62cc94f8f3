//! Curves made from some of the points of others.

use std::ops::Range;

use rayon::prelude::*;

use crate::curves::Polylines;
use crate::geometry::{Point, distance};

/// Piece `i` comes from curve `origins[i]`, and has the points `indices[offsets[i]..offsets[i + 1]]`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Pieces {
    pub origins: Vec<i64>,
    pub indices: Vec<i64>,
    pub offsets: Vec<i64>,
    pub closed: Vec<bool>,
}

impl Pieces {
    /// Gathers what `cut` adds for each curve, in parallel and in order.
    pub fn of<Scratch: Default + Send>(
        curves: Polylines,
        cut: impl Fn(usize, &mut Scratch, &mut Self) + Sync,
    ) -> Self {
        let start = || (Scratch::default(), Self::default());
        let parts = (0..curves.len())
            .into_par_iter()
            .fold(start, |mut state, curve| {
                cut(curve, &mut state.0, &mut state.1);
                state
            });
        let parts: Vec<Self> = parts.map(|(_, pieces)| pieces).collect();
        let mut all = Self::default();
        all.offsets.push(0);
        for part in parts {
            let before = all.indices.len() as i64;
            all.offsets
                .extend(part.offsets.iter().map(|end| before + end));
            all.origins.extend(part.origins);
            all.indices.extend(part.indices);
            all.closed.extend(part.closed);
        }
        all
    }

    pub fn points(&self, piece: usize) -> &[i64] {
        &self.indices[self.offsets[piece] as usize..self.offsets[piece + 1] as usize]
    }

    /// Some of the pieces, in another order.
    pub fn chosen(&self, pieces: &[usize]) -> Self {
        let mut chosen = Self::default();
        chosen.offsets.push(0);
        for &piece in pieces {
            chosen.indices.extend(self.points(piece));
            chosen.offsets.push(chosen.indices.len() as i64);
            chosen.origins.push(self.origins[piece]);
            chosen.closed.push(self.closed[piece]);
        }
        chosen
    }

    /// Adds a piece through these of a curve's points, counted from its first.
    pub fn add(
        &mut self,
        curves: Polylines,
        curve: usize,
        points: impl Iterator<Item = usize>,
        closed: bool,
    ) {
        let first = curves.span(curve).start;
        self.indices
            .extend(points.map(|point| (first + point) as i64));
        self.offsets.push(self.indices.len() as i64);
        self.origins.push(curve as i64);
        self.closed.push(closed);
    }

    /// Adds the runs of a curve's kept segments. If all are kept, that is the curve as it is.
    pub fn add_runs(&mut self, curves: Polylines, curve: usize, is_kept: &[bool]) {
        let (count, closed) = (is_kept.len(), curves.is_closed(curve));
        if !is_kept.contains(&false) {
            return self.add(curves, curve, 0..count + 1, closed);
        }
        for run in runs(is_kept, true, closed) {
            let points = (run.start..=run.end).map(|p| if p > count { p - count } else { p });
            self.add(curves, curve, points, false);
        }
    }
}

/// The runs of segments whose flag is `wanted`. On a closed curve the last may wrap around, and then
/// ends past the number of segments.
fn runs(flags: &[bool], wanted: bool, closed: bool) -> Vec<Range<usize>> {
    let (mut runs, mut start) = (Vec::new(), 0);
    for run in flags.chunk_by(|a, b| a == b) {
        runs.extend((run[0] == wanted).then_some(start..start + run.len()));
        start += run.len();
    }
    if closed
        && let [first, .., last] = runs.as_mut_slice()
        && first.start == 0
        && last.end == flags.len()
    {
        last.end += first.end;
        runs.remove(0);
    }
    runs
}

/// Flips the runs of segments that are flagged `wanted` and are shorter than `length`, unless one
/// run is the whole curve.
pub fn flip_short_runs(
    points: &[Point],
    closed: bool,
    flags: &mut [bool],
    wanted: bool,
    length: f64,
) {
    let count = flags.len();
    for run in runs(flags, wanted, closed)
        .into_iter()
        .filter(|run| run.len() < count)
    {
        let segments = || run.clone().map(|s| if s >= count { s - count } else { s });
        let mut so_far = 0.0;
        let is_short = segments().all(|s| {
            so_far += distance(points[s], points[s + 1]);
            so_far < length
        });
        if is_short {
            segments().for_each(|s| flags[s] = !wanted);
        }
    }
}
