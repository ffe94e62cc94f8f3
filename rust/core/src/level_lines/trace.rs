//! Following lines through their cells.
//!
//! Each step of a line waits on the last, and no predictor can guess its turns. So steps are made
//! without a branch, from a table, and on several lines in turn. The line table has counted every
//! line's steps, so there is no test for the border or for the start either.

use std::array::from_fn;
use std::cell::Cell;
use std::ops::Range;

use rayon::prelude::*;

use super::line::{Crossing, Heading, Line};
use super::topography::Topography;
use crate::runtime::parallel::PerThread;
use crate::{Cancel, Result};

/// Lines are traced in batches of about this many vertices, which stay in cache.
const BATCH: usize = 1 << 15;
/// How many strands of consecutive lines are followed in turn, and the least length of each.
const STRANDS: usize = 8;
const STRAND_LENGTH: usize = 256;

/// A vertex of a line: its side's pixel, its level's index and its heading, from high bits to low.
#[derive(Debug, Clone, Copy, Default)]
pub struct Step(u64);

impl Step {
    /// Tells a line's first step from a place that is still to be filled.
    const IS_SET: u64 = 4;

    pub fn first(Crossing { pixel, heading }: Crossing, level: u16) -> Self {
        Self(u64::from(pixel) << 32 | u64::from(level) << 16 | Self::IS_SET | heading as u64)
    }

    /// The upper or left pixel of the side that is crossed.
    #[inline(always)]
    pub fn pixel(self) -> usize {
        (self.0 >> 32) as usize
    }

    /// The other pixel of that side.
    #[inline(always)]
    pub fn other_pixel(self, width: usize) -> usize {
        self.pixel() + std::hint::select_unpredictable(self.is_on_row(), 1, width)
    }

    #[inline(always)]
    pub fn is_on_row(self) -> bool {
        self.0 & 1 == 1
    }

    #[inline(always)]
    pub fn level(self) -> usize {
        usize::from((self.0 >> 16) as u16)
    }

    #[inline(always)]
    pub fn heading(self) -> usize {
        (self.0 & 3) as usize
    }
}

pub struct Tracer<'a> {
    pub topography: &'a Topography<'a>,
    /// By heading: from a side's pixel to the corners ahead on the bright and dark hands, and to
    /// the cell.
    ahead: [[usize; 4]; 3],
    /// What to add to a step, by heading and by which of those corners and the saddle are above.
    moves: [u64; 32],
    buffers: PerThread<Vec<Step>>,
    pub cancel: &'a Cancel,
}

impl<'a> Tracer<'a> {
    pub fn new(topography: &'a Topography, cancel: &'a Cancel) -> Self {
        let w = topography.grey.width as i64;
        let ahead = [
            [w + 1, 1, 0],
            [w, w + 1, 0],
            [-1, w - 1, -1],
            [1 - w, -w, -w],
        ];
        let exit_side = [1, w, 0, 0];
        let moves = from_fn(|case| {
            let heading = case / 8;
            let turn = match (case & 4 != 0, case & 2 != 0, case & 1 != 0) {
                (true, false, _) => 0,
                (false, false, _) | (false, true, false) => 1,
                (true, true, _) | (false, true, true) => Heading::COUNT - 1,
            };
            let next = (heading + turn) % Heading::COUNT;
            (((ahead[heading][2] + exit_side[next]) << 32) + next as i64 - heading as i64) as u64
        });
        Self {
            topography,
            ahead: from_fn(|to| ahead.map(|offsets| offsets[to] as usize)),
            moves,
            buffers: PerThread::default(),
            cancel,
        }
    }

    /// Splits lines into batches for [`Self::with_steps`]. Long lines go several to a batch too,
    /// since one alone would wait on memory at each step.
    pub fn batches(lines: &[Line]) -> Vec<Range<usize>> {
        let total: usize = lines.iter().map(Line::vertices).sum();
        let size = BATCH.min(total / 4 + STRANDS * STRAND_LENGTH);
        let most = total / 16;
        let (mut batches, mut start, mut vertices) = (Vec::new(), 0, 0);
        for (index, line) in lines.iter().enumerate() {
            vertices += line.vertices();
            let has_strands = index + 1 - start >= STRANDS || vertices >= most;
            if (vertices >= size && has_strands) || index + 1 == lines.len() {
                batches.push(start..index + 1);
                (start, vertices) = (index + 1, 0);
            }
        }
        batches
    }

    /// Lends the steps of all these lines, end to end.
    pub fn with_steps<R>(&self, lines: &[Line], read: impl FnOnce(&[Step]) -> R) -> Result<R> {
        self.cancel.check()?;
        Ok(self.buffers.with(|steps| {
            self.trace(lines, steps);
            read(steps)
        }))
    }

    /// Calls `read` on each line's index and steps, in parallel, and gathers what it pushes.
    pub fn gather<Scratch: Default + Send, T: Send>(
        &self,
        lines: &[Line],
        read: impl Fn(usize, &[Step], &mut Scratch, &mut Vec<T>) + Sync,
    ) -> Result<Vec<T>> {
        self.gather_with(lines, &PerThread::default(), read)
    }

    /// The same, with scratch memory that outlives the call.
    pub fn gather_with<Scratch: Default + Send, T: Send>(
        &self,
        lines: &[Line],
        scratch: &PerThread<Scratch>,
        read: impl Fn(usize, &[Step], &mut Scratch, &mut Vec<T>) + Sync,
    ) -> Result<Vec<T>> {
        let read_batch = |batch: Range<usize>| {
            self.with_steps(&lines[batch.clone()], |mut steps| {
                let mut results = Vec::new();
                scratch.with(|scratch| {
                    for index in batch {
                        let (own, rest) = steps.split_at(lines[index].vertices());
                        read(index, own, scratch, &mut results);
                        steps = rest;
                    }
                });
                results
            })
        };
        let batches = Self::batches(lines).into_par_iter().with_max_len(1);
        let parts: Vec<Vec<T>> = batches.map(read_batch).collect::<Result<_>>()?;
        let mut all = Vec::with_capacity(parts.iter().map(Vec::len).sum());
        parts.into_iter().for_each(|part| all.extend(part));
        Ok(all)
    }

    fn trace(&self, lines: &[Line], steps: &mut Vec<Step>) {
        steps.clear();
        steps.resize(lines.iter().map(Line::vertices).sum(), Step::default());
        let (mut waiting, mut start, mut end) = (Vec::new(), 0, 0);
        for line in lines {
            steps[end] = Step::first(line.start, line.level);
            end += line.vertices();
            if end - start >= STRAND_LENGTH || end == steps.len() {
                waiting.push(std::mem::replace(&mut start, end)..end - 1);
            }
        }
        // Longest last, and so first to be taken: the short ones fill in beside them.
        waiting.sort_unstable_by_key(Range::len);
        let mut strands = Vec::with_capacity(STRANDS);
        loop {
            strands.retain(|strand: &Range<usize>| !strand.is_empty());
            strands.extend(waiting.drain(waiting.len().saturating_sub(STRANDS - strands.len())..));
            match strands.len() {
                0 => return,
                1 => self.advance::<1>(&mut strands, steps),
                2..4 => self.advance::<2>(&mut strands, steps),
                4..STRANDS => self.advance::<4>(&mut strands, steps),
                _ => self.advance::<STRANDS>(&mut strands, steps),
            }
        }
    }

    /// Follows the first `N` strands until one of them ends.
    fn advance<const N: usize>(&self, strands: &mut [Range<usize>], steps: &mut [Step]) {
        let ranks = self.topography.ranks.as_slice();
        let saddles = &self.topography.saddle_ranks[..ranks.len()];
        let rounds = strands[..N].iter().map(Range::len).min().unwrap_or(0);
        let mut current: [Step; N] = from_fn(|strand| steps[strands[strand].start]);
        let steps = Cell::from_mut(steps).as_slice_of_cells();
        let outputs: [_; N] = from_fn(|strand| &steps[strands[strand].start + 1..][..rounds]);
        for round in 0..rounds {
            // Unrolled by hand: as a loop the steps stay in memory, and each waits on the others.
            macro_rules! step {
                ($($strand:literal)*) => {$(
                    if let (Some(step), Some(output)) = (current.get_mut($strand), outputs.get($strand)) {
                        let (moved, preset) = (self.after(*step, ranks, saddles), output[round].get());
                        step.0 = std::hint::select_unpredictable(preset.0 == 0, moved.0, preset.0);
                        output[round].set(*step);
                    }
                )*};
            }
            step!(0 1 2 3 4 5 6 7);
        }
        strands[..N]
            .iter_mut()
            .for_each(|strand| strand.start += rounds);
    }

    /// Past a line's last vertex this is garbage, since the corners ahead may not exist.
    #[inline(always)]
    fn after(&self, step: Step, ranks: &[u16], saddles: &[u16]) -> Step {
        let [bright, dark, cell] = &self.ahead;
        let above = |plane: &[u16], offsets: &[usize; 4]| {
            let rank = plane
                .get(step.pixel().wrapping_add(offsets[step.heading()]))
                .unwrap_or(&0);
            usize::from(*rank > step.level() as u16)
        };
        let corners = 2 * (2 * step.heading() + above(ranks, bright)) + above(ranks, dark);
        Step(
            step.0
                .wrapping_add(self.moves[2 * corners + above(saddles, cell)]),
        )
    }
}
