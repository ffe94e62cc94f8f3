//! The ends of the unfinished lines, by side of a cell and by level, in vector lanes.

use std::ops::Range;

pub use crate::runtime::simd::LANES;

/// What an end has gathered since its birth: the least gradient key in the high half, and the
/// number of crossings in the low half.
#[derive(Clone, Copy)]
pub struct Tally(pub u32);

impl Tally {
    pub const EMPTY: Self = Self(0xffff_0000);

    #[inline(always)]
    pub fn weakest(self) -> u16 {
        (self.0 >> 16) as u16
    }

    #[inline(always)]
    pub fn crossings(self) -> u32 {
        self.0 & 0xffff
    }
}

/// The ends at `LANES` consecutive levels. Lanes whose level does not cross the side hold garbage.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct LevelBlock {
    pub labels: [u32; LANES],
    pub tallies: [u32; LANES],
}

/// The ends on a row of sides. Each column stores only the blocks that it needs.
pub struct Front {
    pub blocks: Vec<LevelBlock>,
    /// For each column, where its block of level 0 would be, modulo 2⁶⁴.
    pub origins: Vec<usize>,
    used: usize,
}

impl Front {
    pub fn new(columns: usize) -> Self {
        Self {
            blocks: vec![LevelBlock::default()],
            origins: vec![0; columns],
            used: 0,
        }
    }

    pub fn clear(&mut self) {
        self.used = 0;
    }

    /// Makes room for a range of blocks in each column from `first` on.
    #[inline(always)]
    pub fn allocate(&mut self, first: usize, blocks: impl Iterator<Item = Range<usize>>) {
        let mut used = self.used;
        for (origin, blocks) in self.origins[first..].iter_mut().zip(blocks) {
            *origin = used.wrapping_sub(blocks.start);
            used += blocks.end - blocks.start;
        }
        self.used = used;
        if used > self.blocks.len() {
            self.blocks.resize(used + used / 4, LevelBlock::default());
        }
    }

    /// The label and tally of the end at a level that crosses side `x`.
    #[inline(always)]
    pub fn end(&mut self, x: usize, level: usize) -> (&mut u32, &mut u32) {
        let block = &mut self.blocks[self.origins[x].wrapping_add(level / LANES)];
        (
            &mut block.labels[level % LANES],
            &mut block.tallies[level % LANES],
        )
    }
}

/// The levels between two ranks.
#[inline(always)]
pub fn levels_between(a: u16, b: u16) -> Range<usize> {
    usize::from(a.min(b))..usize::from(a.max(b))
}

/// The blocks that hold these levels.
#[inline(always)]
pub fn blocks_of(levels: Range<usize>) -> Range<usize> {
    levels.start / LANES..levels.end.div_ceil(LANES)
}
