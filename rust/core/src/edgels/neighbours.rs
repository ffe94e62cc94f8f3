//! Edgels sorted into cells, to compare one with those near it, sixteen at a time.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16};
use rayon::prelude::*;

use crate::edgels::MeasuredEdgel;
use crate::geometry::Point;
use crate::runtime::groups::Groups;
use crate::runtime::simd::{LANES, Lanes, ones};
use crate::{Cancel, Result};

/// The width and height of a cell, in pixels. A row of cells is read in one run, so they are narrow.
const CELL: [usize; 2] = [4, 8];
/// Positions are compared in fixed point, which is as fine far from the origin as near it.
const TICKS_PER_PIXEL: f32 = 1024.0;
/// Blocks handed to a thread at once.
const TASK_BLOCKS: usize = 32;

pub struct EdgelIndex {
    pub fits: Vec<MeasuredEdgel>,
    /// The same edgels, by attribute.
    blocks: Vec<EdgelBlock>,
    cells: Cells,
    starts: Vec<usize>,
}

#[derive(Default)]
#[repr(align(64))]
struct EdgelBlock {
    at: [[i32; LANES]; 2],
    tangent: [[f32; LANES]; 2],
    /// NaN where there is no edgel.
    bin: [f32; LANES],
    contrast: [f32; LANES],
    scale_variance: [f32; LANES],
    colour: [i32; LANES],
}

impl EdgelBlock {
    fn new(fits: &[MeasuredEdgel]) -> Self {
        let mut block = Self {
            bin: [f32::NAN; LANES],
            ..Self::default()
        };
        for (lane, fit) in fits.iter().enumerate().take(LANES) {
            for axis in 0..2 {
                block.at[axis][lane] = ticks(fit.at[axis]);
                block.tangent[axis][lane] = fit.tangent[axis];
            }
            block.bin[lane] = fit.bin;
            block.contrast[lane] = fit.contrast;
            block.scale_variance[lane] = fit.scale_variance();
            let [a, b, c] = fit.colour.map(i8::cast_unsigned);
            block.colour[lane] = i32::from_be_bytes([a, b, c, 0]);
        }
        block
    }
}

/// Wraps round, which leaves differences right.
#[inline(always)]
fn ticks(coordinate: f64) -> i32 {
    (coordinate * f64::from(TICKS_PER_PIXEL) + (1u64 << 52) as f64).to_bits() as i32
}

/// Sixteen edgels, as another sees them.
pub struct Seen<S: Simd> {
    /// How far each is ahead of the other, and to its brighter side.
    pub ahead: f32x16<S>,
    pub aside: f32x16<S>,
    /// How far the other is behind each.
    pub behind: f32x16<S>,
    /// Of the angle between the tangents.
    pub cosine: f32x16<S>,
    /// NaN where there is no edgel.
    pub bin: f32x16<S>,
    pub contrast: f32x16<S>,
    pub scale_variance: f32x16<S>,
    /// The cosine of the angle between the colours.
    pub likeness: f32x16<S>,
}

/// The numbers of columns and rows.
#[derive(Clone, Copy)]
struct Cells([usize; 2]);

impl Cells {
    #[inline(always)]
    fn along(self, axis: usize, coordinate: f64) -> usize {
        ((coordinate as i32).max(0) as usize / CELL[axis]).min(self.0[axis] - 1)
    }

    #[inline(always)]
    fn of(self, [x, y]: Point) -> usize {
        self.along(1, y) * self.0[0] + self.along(0, x)
    }
}

impl EdgelIndex {
    pub fn new(bands: &[Vec<MeasuredEdgel>], [height, width]: [usize; 2]) -> Self {
        let cells = Cells([width.div_ceil(CELL[0]), height.div_ceil(CELL[1])]);
        let keys_of =
            |band: &Vec<MeasuredEdgel>| band.iter().map(|fit| cells.of(fit.at) as u32).collect();
        let keys: Vec<Vec<u32>> = bands.par_iter().map(keys_of).collect();
        let ((starts, order), unsorted) = rayon::join(
            || {
                let keys = keys.concat();
                let pairs = || keys.iter().map(|&key| key as usize).zip(0..);
                Groups::new(cells.0[0] * cells.0[1], pairs).into_parts()
            },
            || bands.iter().flatten().collect::<Vec<&MeasuredEdgel>>(),
        );
        let sorted = order.par_iter().map(|&index| *unsorted[index as usize]);
        let fits: Vec<MeasuredEdgel> = sorted.with_min_len(1024).collect();
        Self {
            blocks: fits
                .par_chunks(LANES)
                .with_min_len(64)
                .map(EdgelBlock::new)
                .collect(),
            fits,
            cells,
            starts,
        }
    }

    /// Keeps an edgel from being seen. It keeps its index.
    pub fn withdraw(&mut self, index: usize) {
        self.blocks[index / LANES].bin[index % LANES] = f32::NAN;
    }

    /// The edgels of a block whose bin passes a test. That of a withdrawn one is NaN.
    #[inline(always)]
    pub fn of_bin(&self, block: usize, test: impl Fn(f32) -> bool) -> impl Iterator<Item = usize> {
        let passes = Lanes(self.blocks[block].bin).map(|bin| f32::from(test(bin)));
        ones(passes.bits()).map(move |lane| block * LANES + lane)
    }

    /// All that `work` adds to its list, when given the blocks a few at a time.
    pub fn in_tasks<T: Copy + Send>(
        &self,
        cancel: &Cancel,
        work: impl Fn(Range<usize>, &mut Vec<T>) + Sync,
    ) -> Result<Vec<T>> {
        let starts = (0..self.blocks()).into_par_iter().step_by(TASK_BLOCKS);
        let lists = starts.with_max_len(1).map(|start| {
            cancel.check()?;
            let mut list = Vec::with_capacity(TASK_BLOCKS * LANES);
            work(start..self.blocks().min(start + TASK_BLOCKS), &mut list);
            Ok(list)
        });
        Ok(lists.collect::<Result<Vec<_>>>()?.concat())
    }

    pub fn blocks(&self) -> usize {
        self.blocks.len()
    }

    /// The blocks that hold all the edgels within `reach` of `centre` along each axis, each once.
    /// EdgelBlock `b` is the edgels from `b·LANES` on.
    #[inline(always)]
    pub fn near(&self, centre: Point, reach: [f32; 2]) -> Near<'_> {
        let corner = |sign: f64| {
            let along = |axis| {
                self.cells
                    .along(axis, centre[axis] + sign * f64::from(reach[axis]))
            };
            [along(0), along(1)]
        };
        let ([left, top], [right, bottom]) = (corner(-1.0), corner(1.0));
        let columns = self.cells.0[0];
        Near {
            starts: &self.starts,
            cell: top * columns + left,
            last_cell: bottom * columns + left,
            steps: [right - left + 1, columns],
            blocks: 0..0,
        }
    }

    #[inline(always)]
    pub fn seen_from<S: Simd>(&self, simd: S, fit: &MeasuredEdgel, block: usize) -> Seen<S> {
        let block = &self.blocks[block];
        let dx = i32x16::load_array_ref(simd, &block.at[0]) - ticks(fit.at[0]);
        let dy = i32x16::load_array_ref(simd, &block.at[1]) - ticks(fit.at[1]);
        let dx = dx.to_float::<f32x16<S>>() * TICKS_PER_PIXEL.recip();
        let dy = dy.to_float::<f32x16<S>>() * TICKS_PER_PIXEL.recip();
        let ux = f32x16::load_array_ref(simd, &block.tangent[0]);
        let uy = f32x16::load_array_ref(simd, &block.tangent[1]);
        let [tx, ty] = fit.tangent;
        let colour = i32x16::load_array_ref(simd, &block.colour);
        let mut likeness = f32x16::splat(simd, 0.0);
        for part in 0..3 {
            let theirs: f32x16<S> = ((colour << (8 * part as u32)) >> 24).to_float();
            likeness += theirs * f32::from(fit.colour[part]);
        }
        Seen {
            ahead: dx * tx + dy * ty,
            aside: dy * tx - dx * ty,
            behind: dx * ux + dy * uy,
            cosine: ux * tx + uy * ty,
            bin: f32x16::load_array_ref(simd, &block.bin),
            contrast: f32x16::load_array_ref(simd, &block.contrast),
            scale_variance: f32x16::load_array_ref(simd, &block.scale_variance),
            likeness: likeness * MeasuredEdgel::COLOUR_LENGTH.powi(-2),
        }
    }
}

/// See [`EdgelIndex::near`].
pub struct Near<'a> {
    starts: &'a [usize],
    /// The first cells of the next row and of the last.
    cell: usize,
    last_cell: usize,
    /// The cells read in a row, and all those in it.
    steps: [usize; 2],
    blocks: Range<usize>,
}

impl Iterator for Near<'_> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.blocks.is_empty() && self.cell <= self.last_cell {
            let (first, end) = (
                self.starts[self.cell],
                self.starts[self.cell + self.steps[0]],
            );
            self.blocks = self.blocks.end.max(first / LANES)..end.div_ceil(LANES);
            self.cell += self.steps[1];
        }
        self.blocks.next()
    }
}
