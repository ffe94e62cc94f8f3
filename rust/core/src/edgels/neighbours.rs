//! Edgels sorted into cells, to compare one with those near it, a [`GROUP`] at a time.

use std::ops::Range;

use fearless_simd::{f32x8, i32x8, mask32x8};
use rayon::prelude::*;

use crate::edgels::EdgelFit;
use crate::geometry::Point;
use crate::geometry::index::{Cells, PointIndex};
use crate::runtime::simd::*;
use crate::{Cancel, Result};

/// Consecutive edgels that are compared at once. A row of cells seldom has more near one edgel.
pub const GROUP: usize = 8;
/// A value, and a condition, for each edgel of a group.
pub type Each<S> = f32x8<S>;
pub type Which<S> = mask32x8<S>;

/// Positions are compared in fixed point, which is as fine far from the origin as near it.
const TICKS_PER_PIXEL: f32 = 1024.0;
/// Edgels handed to a thread at once.
const TASK: usize = 512;

pub struct EdgelIndex {
    pub fits: Vec<EdgelFit>,
    /// The same edgels by attribute, as the bits of each, and then a group that is not there.
    columns: [Vec<i32>; 8],
    /// A row of cells is read in one run, so they are narrow.
    index: PointIndex<4, 8>,
}

/// The column that is NaN where there is no edgel.
const BIN: usize = 0;
const ABSENT: i32 = f32::NAN.to_bits().cast_signed();

#[inline(always)]
fn attributes(fit: &EdgelFit) -> [i32; 8] {
    let (bits, [a, b, c]) = (|value: f32| value.to_bits().cast_signed(), fit.colour);
    [
        bits(fit.bin),
        ticks(fit.at[0]),
        ticks(fit.at[1]),
        bits(fit.tangent[0]),
        bits(fit.tangent[1]),
        bits(fit.contrast),
        bits(fit.scale_variance()),
        i32::from_be_bytes([a as u8, b as u8, c as u8, 0]),
    ]
}

/// Wraps round, which leaves differences right.
#[inline(always)]
fn ticks(coordinate: f64) -> i32 {
    (coordinate * f64::from(TICKS_PER_PIXEL) + (1u64 << 52) as f64).to_bits() as i32
}

/// A group of edgels, as another sees them.
pub struct Seen<S: Simd> {
    /// How far each is ahead of the other, and to its brighter side.
    pub ahead: Each<S>,
    pub aside: Each<S>,
    /// How far the other is behind each.
    pub behind: Each<S>,
    /// Of the angle between the tangents.
    pub cosine: Each<S>,
    /// NaN where there is no edgel.
    pub bin: Each<S>,
    pub contrast: Each<S>,
    pub scale_variance: Each<S>,
    /// The cosine of the angle between the colours.
    pub likeness: Each<S>,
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

        let mut columns = std::array::from_fn(|_| vec![ABSENT; fits.len() + GROUP]);
        let parts = columns.each_mut().map(|column| column.par_chunks_mut(TASK));
        let [a, b, c, d, e, f, g, h] = parts;
        let tasks = (fits.par_chunks(TASK), a, b, c, d, e, f, g, h).into_par_iter();
        tasks.for_each(|(fits, a, b, c, d, e, f, g, h)| {
            for (k, fit) in fits.iter().enumerate() {
                [a[k], b[k], c[k], d[k], e[k], f[k], g[k], h[k]] = attributes(fit);
            }
        });
        Self {
            fits,
            columns,
            index,
        }
    }

    /// Keeps an edgel from being seen. It keeps its index.
    pub fn withdraw(&mut self, index: usize) {
        self.columns[BIN][index] = ABSENT;
    }

    /// Those of some edgels whose bin passes a test. That of a withdrawn one is NaN.
    #[inline(always)]
    pub fn of_bin(&self, among: Range<usize>, test: impl Fn(f32) -> bool) -> Vec<usize> {
        // Written without a branch, which would often be mispredicted.
        let (mut found, mut count) = (vec![0; among.len()], 0);
        for (&bin, index) in self.columns[BIN][among.clone()].iter().zip(among) {
            found[count] = index;
            count += usize::from(test(f32::from_bits(bin.cast_unsigned())));
        }
        found.truncate(count);
        found
    }

    /// All that `work` adds to its list, when given the edgels some at a time.
    pub fn in_tasks<T: Copy + Send>(
        &self,
        cancel: &Cancel,
        work: impl Fn(Range<usize>, &mut Vec<T>) + Sync,
    ) -> Result<Vec<T>> {
        let starts = (0..self.fits.len()).into_par_iter().step_by(TASK);
        let lists = starts.with_max_len(1).map(|start| {
            cancel.check()?;
            let mut list = Vec::with_capacity(2 * TASK);
            work(start..self.fits.len().min(start + TASK), &mut list);
            Ok(list)
        });
        Ok(lists.collect::<Result<Vec<_>>>()?.concat())
    }

    /// The first edgels of groups that hold all those within `reach` of `centre` along each axis,
    /// each once.
    #[inline(always)]
    pub fn near(&self, centre: Point, reach: [f32; 2]) -> impl Iterator<Item = usize> {
        let reach = [f64::from(reach[0]), f64::from(reach[1])];
        let (mut runs, mut next, mut end) = (self.index.near(centre, reach), 0, 0);
        std::iter::from_fn(
            #[inline(always)]
            move || {
                while next >= end {
                    let run = runs.next()?;
                    (next, end) = (next.max(run.start), run.end);
                }
                next += GROUP;
                Some(next - GROUP)
            },
        )
    }

    /// The edgels of those groups that are not withdrawn.
    pub fn all_near(&self, centre: Point, reach: f32) -> impl Iterator<Item = usize> {
        let groups = self.near(centre, [reach; 2]);
        (groups.flat_map(|first| first..first + GROUP))
            .filter(|&index| self.columns[BIN][index] != ABSENT)
    }

    #[inline(always)]
    pub fn seen_from<S: Simd>(&self, simd: S, fit: &EdgelFit, first: usize) -> Seen<S> {
        macro_rules! column {
            ($index:expr) => {
                i32x8::from_slice(simd, &self.columns[$index][first..first + GROUP])
            };
        }
        let dx = (column!(1) - ticks(fit.at[0])).to_float::<Each<S>>() * TICKS_PER_PIXEL.recip();
        let dy = (column!(2) - ticks(fit.at[1])).to_float::<Each<S>>() * TICKS_PER_PIXEL.recip();
        let (ux, uy): (Each<S>, Each<S>) = (column!(3).bitcast(), column!(4).bitcast());
        let ([tx, ty], colour) = (fit.tangent, column!(7));
        let mut likeness = Each::splat(simd, 0.0);
        for (part, &own) in fit.colour.iter().enumerate() {
            let theirs: Each<S> = ((colour << (8 * part as u32)) >> 24).to_float();
            likeness += theirs * f32::from(own);
        }
        Seen {
            ahead: dx * tx + dy * ty,
            aside: dy * tx - dx * ty,
            behind: dx * ux + dy * uy,
            cosine: ux * tx + uy * ty,
            bin: column!(BIN).bitcast(),
            contrast: column!(5).bitcast(),
            scale_variance: column!(6).bitcast(),
            likeness: likeness * EdgelFit::COLOUR_LENGTH.powi(-2),
        }
    }
}
