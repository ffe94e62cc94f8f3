//! Edgels sorted into cells, to compare one with those near it, sixteen at a time.

use std::ops::Range;

use rayon::prelude::*;

use crate::edgels::EdgelFit;
use crate::geometry::Point;
use crate::geometry::index::{Cells, PointIndex};
use crate::runtime::simd::*;
use crate::{Cancel, Result};

/// Positions are compared in fixed point, which is as fine far from the origin as near it.
const TICKS_PER_PIXEL: f32 = 1024.0;
/// Blocks handed to a thread at once.
const TASK_BLOCKS: usize = 32;

pub struct EdgelIndex {
    pub fits: Vec<EdgelFit>,
    /// The same edgels, by attribute.
    blocks: Vec<EdgelBlock>,
    /// A row of cells is read in one run, so they are narrow.
    index: PointIndex<4, 8>,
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
    fn new(fits: &[EdgelFit]) -> Self {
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
    pub ahead: Lanes<S>,
    pub aside: Lanes<S>,
    /// How far the other is behind each.
    pub behind: Lanes<S>,
    /// Of the angle between the tangents.
    pub cosine: Lanes<S>,
    /// NaN where there is no edgel.
    pub bin: Lanes<S>,
    pub contrast: Lanes<S>,
    pub scale_variance: Lanes<S>,
    /// The cosine of the angle between the colours.
    pub likeness: Lanes<S>,
}

impl EdgelIndex {
    pub fn new(bands: &[Vec<EdgelFit>], shape: [usize; 2]) -> Self {
        let cells = Cells::covering(shape);
        let cells_of = |band: &Vec<EdgelFit>| band.iter().map(|fit| cells.of(fit.at)).collect();
        let cell_of: Vec<Vec<u32>> = bands.par_iter().map(cells_of).collect();
        let ((index, order), unsorted) = rayon::join(
            || PointIndex::new(cells, &cell_of.concat()),
            || bands.iter().flatten().collect::<Vec<&EdgelFit>>(),
        );
        let sorted = order.par_iter().map(|&index| *unsorted[index as usize]);
        let fits: Vec<EdgelFit> = sorted.with_min_len(1024).collect();
        Self {
            blocks: fits
                .par_chunks(LANES)
                .with_min_len(64)
                .map(EdgelBlock::new)
                .collect(),
            fits,
            index,
        }
    }

    /// Keeps an edgel from being seen. It keeps its index.
    pub fn withdraw(&mut self, index: usize) {
        self.blocks[index / LANES].bin[index % LANES] = f32::NAN;
    }

    /// The edgels of a block whose bin passes a test. That of a withdrawn one is NaN.
    #[inline(always)]
    pub fn of_bin(&self, block: usize, test: impl Fn(f32) -> bool) -> impl Iterator<Item = usize> {
        let bins = self.blocks[block].bin.iter().zip(0..);
        let passes = bins.fold(0, |bits, (&bin, lane)| bits | u32::from(test(bin)) << lane);
        ones(passes.into()).map(move |lane| block * LANES + lane)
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
    pub fn near(&self, centre: Point, reach: [f32; 2]) -> impl Iterator<Item = usize> {
        let (mut runs, mut blocks) = (self.index.near(centre, reach.map(f64::from)), 0..0);
        std::iter::from_fn(
            #[inline(always)]
            move || {
                while blocks.is_empty() {
                    let run = runs.next()?;
                    blocks = blocks.end.max(run.start / LANES)..run.end.div_ceil(LANES);
                }
                blocks.next()
            },
        )
    }

    #[inline(always)]
    pub fn seen_from<S: Simd>(&self, simd: S, fit: &EdgelFit, block: usize) -> Seen<S> {
        let block = &self.blocks[block];
        let dx = i32x16::load_array_ref(simd, &block.at[0]) - ticks(fit.at[0]);
        let dy = i32x16::load_array_ref(simd, &block.at[1]) - ticks(fit.at[1]);
        let dx = dx.to_float::<Lanes<S>>() * TICKS_PER_PIXEL.recip();
        let dy = dy.to_float::<Lanes<S>>() * TICKS_PER_PIXEL.recip();
        let ux = Lanes::load_array_ref(simd, &block.tangent[0]);
        let uy = Lanes::load_array_ref(simd, &block.tangent[1]);
        let [tx, ty] = fit.tangent;
        let colour = i32x16::load_array_ref(simd, &block.colour);
        let mut likeness = Lanes::splat(simd, 0.0);
        for (part, &own) in fit.colour.iter().enumerate() {
            let theirs: Lanes<S> = ((colour << (8 * part as u32)) >> 24).to_float();
            likeness += theirs * f32::from(own);
        }
        Seen {
            ahead: dx * tx + dy * ty,
            aside: dy * tx - dx * ty,
            behind: dx * ux + dy * uy,
            cosine: ux * tx + uy * ty,
            bin: Lanes::load_array_ref(simd, &block.bin),
            contrast: Lanes::load_array_ref(simd, &block.contrast),
            scale_variance: Lanes::load_array_ref(simd, &block.scale_variance),
            likeness: likeness * EdgelFit::COLOUR_LENGTH.powi(-2),
        }
    }
}
