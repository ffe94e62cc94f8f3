//! Moving the ends at one block of levels through a stretch of cells: the vector kernel.

use std::ops::Range;

use super::front::{Front, LevelBlock, blocks_of};
use crate::image::cell_gradient::cells;
use crate::runtime::simd::*;

/// The most cells in a stretch. Its ends stay in cache, and their tallies within 16 bits.
pub const STRETCH: usize = 512;
const LANE: [u32; LANES] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];

/// Consecutive cells of one row, all present.
pub struct Stretch<'a> {
    pub columns: Range<usize>,
    /// The ranks of the upper and lower pixels; like the next two, for the whole row.
    pub ranks: [&'a [u16]; 2],
    pub saddle_ranks: &'a [u16],
    pub keys: &'a [u16],
}

/// The blocks of levels that cross each cell of a stretch.
pub struct Spans {
    first: [u16; STRETCH],
    end: [u16; STRETCH],
}

impl Spans {
    #[inline(always)]
    pub fn of(stretch: &Stretch) -> Self {
        let mut spans = Self {
            first: [u16::MAX; STRETCH],
            end: [0; STRETCH],
        };
        let pixels = stretch.columns.start..stretch.columns.end + 1;
        let corners = cells(&stretch.ranks[0][pixels.clone()], &stretch.ranks[1][pixels]);
        for ((first, end), [a, b, c, d]) in spans.first.iter_mut().zip(&mut spans.end).zip(corners)
        {
            let (low, high) = (a.min(b).min(c).min(d), a.max(b).max(c).max(d));
            let blocks = blocks_of(low.into()..high.into());
            *first = blocks.start as u16;
            *end = if high > low {
                blocks.end as u16
            } else {
                *first
            };
        }
        spans
    }

    #[inline(always)]
    pub fn iter(&self, count: usize) -> impl Iterator<Item = Range<usize>> {
        let spans = self.first[..count].iter().zip(&self.end);
        spans.map(|(&first, &end)| first.into()..end.into())
    }

    /// The blocks that cross any of the cells.
    #[inline(always)]
    pub fn all(&self) -> Range<usize> {
        let first = self.first.iter().fold(u16::MAX, |least, &b| least.min(b));
        first.into()..self.end.iter().fold(0, |most, &b| most.max(b)).into()
    }

    /// A bit for each of 64 cells that the block crosses.
    #[inline(always)]
    fn crossed_by<S: Simd>(&self, simd: S, block: usize, word: usize) -> u64 {
        let mut bits = 0;
        for half in 0..2 {
            let cells = 64 * word + 32 * half..64 * word + 32 * half + 32;
            let first = u16x32::from_slice(simd, &self.first[cells.clone()]);
            let end = u16x32::from_slice(simd, &self.end[cells]);
            let crossed = first.simd_le(block as u16) & end.simd_gt(block as u16);
            bits |= crossed.to_bitmask() << (32 * half);
        }
        bits
    }
}

/// The ends that meet in one cell.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Meeting {
    pub heads: [u32; LANES],
    pub tails: [u32; LANES],
    /// Of both ends together.
    pub tallies: [u32; LANES],
}

/// The joins that one block of levels makes in a stretch, in order from left to right.
pub struct Joins {
    pub meetings: Box<[Meeting; STRETCH]>,
    pub columns: Box<[u32; STRETCH]>,
    /// Each join as `meeting · LANES + lane`, then garbage.
    places: Box<[u32; (STRETCH + 1) * LANES]>,
    count: usize,
}

impl Joins {
    pub fn new() -> Self {
        Self {
            meetings: Box::new([Meeting::default(); STRETCH]),
            columns: Box::new([0; STRETCH]),
            places: Box::new([0; _]),
            count: 0,
        }
    }

    #[inline(always)]
    pub fn places(&self) -> &[u32] {
        &self.places[..self.count]
    }
}

/// Carries one block from the top sides and the first left side, to the bottom sides and the last
/// right side. Lines born on the way get labels from `next_label` on; joins are only listed.
#[inline(always)]
pub fn advance<S: Simd>(
    simd: S,
    (stretch, spans, block): (&Stretch, &Spans, usize),
    (top, side, bottom): (&Front, &mut LevelBlock, &mut Front),
    next_label: &mut usize,
    joins: &mut Joins,
) {
    let (start, count) = (stretch.columns.start, stretch.columns.len());
    let [upper, lower] = stretch.ranks;
    let (a, b) = (&upper[start..][..count], &upper[start + 1..][..count]);
    let (c, d) = (&lower[start..][..count], &lower[start + 1..][..count]);
    let saddles = &stretch.saddle_ranks[start..][..count];
    let keys = &stretch.keys[start..][..count];
    let (top_origins, top) = (&top.origins[start..][..count], top.blocks.as_slice());
    let (origins, bottom) = (
        &bottom.origins[start..][..count],
        bottom.blocks.as_mut_slice(),
    );

    let lane = u32x16::load_array(simd, LANE);
    let level = u16x16::from_fn(simd, |lane| (block * LANES + lane) as u16);
    let mut left = u32x16::load_array(simd, side.labels);
    let mut left_tally = u32x16::load_array(simd, side.tallies);
    let (mut label, mut meetings, mut places) = (*next_label as u32, 0, 0);
    for word in 0..count.div_ceil(64) {
        let mut cells = spans.crossed_by(simd, block, word);
        while cells != 0 {
            let x = 64 * word + cells.trailing_zeros() as usize;
            cells &= cells - 1;
            let (a, b) = (level.simd_lt(a[x]), level.simd_lt(b[x]));
            let (c, d) = (level.simd_lt(c[x]), level.simd_lt(d[x]));
            let (crosses_top, crosses_left) = (a ^ b, a ^ c);
            let (enters_twice, leaves_twice) = (crosses_top & crosses_left, (b ^ d) & (c ^ d));
            // In a saddle whose point is on a's side, left goes down and top goes right instead.
            let passes_twice = enters_twice & leaves_twice & !(a ^ level.simd_lt(saddles[x]));
            let (joined, born) = (enters_twice ^ passes_twice, leaves_twice ^ passes_twice);

            // A block that does not cross the top side reads garbage, which no lane selects.
            let above = &top[top_origins[x].wrapping_add(block).min(top.len() - 1)];
            let from_top = u32x16::load_array_ref(simd, &above.labels);
            let only_key = u32x16::splat(simd, u32::from(keys[x]) << 16);
            let top_tally = u32x16::load_array_ref(simd, &above.tallies);
            let top_tally = halves_min(top_tally, only_key | 0xffff);
            left_tally = halves_min(left_tally, only_key | 0xffff);

            let (meeting, head_is_top) = (meetings % STRETCH, wide(simd, a));
            let Meeting {
                heads,
                tails,
                tallies,
            } = &mut joins.meetings[meeting];
            head_is_top.select(from_top, left).store_array(heads);
            head_is_top.select(left, from_top).store_array(tails);
            let both =
                (top_tally.min(left_tally) & 0xffff_0000) | ((top_tally + left_tally) & 0xffff);
            both.store_array(tallies);
            joins.columns[meeting] = (start + x) as u32;
            // The lanes that join are consecutive, and so are those that are born.
            let (joined, born_lanes) = (joined.to_bitmask() as u32, born.to_bitmask() as u32);
            let first_place = (meeting * LANES) as u32 + joined.trailing_zeros();
            let listed = &mut joins.places[places % (STRETCH * LANES)..][..LANES];
            (lane + first_place).store_slice(listed);
            places += joined.count_ones() as usize;
            meetings += usize::from(joined != 0);

            let fresh = lane + label.wrapping_sub(born_lanes.trailing_zeros());
            label += born_lanes.count_ones();
            let (born, down_from_left) = (wide(simd, born), wide(simd, crosses_left));
            let below = &mut bottom[origins[x].wrapping_add(block)];
            let down = born.select(fresh, down_from_left.select(left, from_top));
            down.store_array(&mut below.labels);
            let down = born.select(only_key, down_from_left.select(left_tally, top_tally));
            (down + 1).store_array(&mut below.tallies);
            let right_from_top = wide(simd, crosses_top);
            left = born.select(fresh, right_from_top.select(from_top, left));
            left_tally = born.select(only_key, right_from_top.select(top_tally, left_tally)) + 1;
        }
    }
    left.store_array(&mut side.labels);
    left_tally.store_array(&mut side.tallies);
    *next_label = label as usize;
    joins.count = places;
}

#[inline(always)]
fn wide<S: Simd>(simd: S, mask: mask16x16<S>) -> mask32x16<S> {
    simd.cast_mask16x16_to_mask32x16(mask)
}

#[inline(always)]
fn halves_min<S: Simd>(a: u32x16<S>, b: u32x16<S>) -> u32x16<S> {
    a.bitcast::<u16x32<S>>()
        .min(b.bitcast::<u16x32<S>>())
        .bitcast()
}
