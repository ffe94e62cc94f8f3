//! What a pixel's length of line earns in each cell of a plane, and where lines start.
//!
//! It is the noise model's gain for a step across the cell's own gradient, with three limits. The step
//! is no steeper than the cell's own four pixels are, nor far less steep. It is measured against the spikes nearby, where
//! those are the greater noise. And a slope is *hidden* beside a far steeper one, since sharpening and
//! compression leave such fringes. A mask has neither noise nor fringes, so there every step earns in full.

use std::ops::{Add, Mul, Sub};

use rayon::prelude::*;

use crate::image::Plane;
use crate::image::noise::responses::Responses;
use crate::image::noise::{Null, View};
use crate::image::spikes::SpikeHeights;
use crate::runtime::simd::*;
use crate::{Cancel, Result};

/// The gradient's norm is greater in noise than its part across a line, so it counts this much.
const OF_NORM: f32 = 0.85;
/// The least step, as a share of the cell's own slope. The wider filter all but cancels between strokes
/// one pixel wide, and in white noise it gives about this much.
const OF_SLOPE: f32 = 0.25;
/// In deviations: the most that a cell counts for, and the least that starts a line.
const MOST_Z: f32 = 25.0;
const SEED_Z: f32 = 4.0;
/// The longest correlation length that is believed, in pixels. Crowded soft objects lengthen it.
const LONGEST: f32 = 5.0;
/// The deviations that a slope as great as the spikes' height counts for, and how many times weaker
/// spikes are at each octave.
const PER_SPIKE: f32 = 2.8;
const SPIKE_DECAY: f32 = 2.5;
/// A slope hides those below `SHADOW`·`DECAY`ᵈ of it, d cells away by city blocks.
const SHADOW: f32 = 0.75;
const DECAY: f32 = 2.0 / 3.0;
/// The shifts that add up to every d as far as the greatest.
const SHIFTS: [usize; 3] = [1, 2, 4];
const HALO: usize = 7;
/// Merits are stored in parts of a nat, which leaves room for that of [`MOST_Z`].
const PARTS: f32 = 16.0;
/// The rows that one thread takes at a time: a multiple of the noise's tile.
const BAND: usize = 64;

/// The bits of a cell's flags, above one for each direction that is claimed there.
pub const HIDDEN: u8 = 16;
/// For the pair of pixels along the top of the cell, and for that down its left.
pub const SEEDS: [u8; 2] = [32, 64];

/// Both are laid out as the plane's values are, by each cell's top left pixel.
pub struct Cells {
    merits: Vec<i8>,
    pub flags: Vec<u8>,
}

/// The root mean square of the gradient along the sides of a cell with corners `a b` over `c d`.
/// Unlike that at the centre, it is not zero where two shapes meet at a corner.
#[inline(always)]
pub fn slope(values: &[f32], cell: usize, stride: usize) -> f32 {
    let (above, below) = (&values[cell..][..2], &values[cell + stride..][..2]);
    (0.5 * squares(above[0], above[1], below[0], below[1])).sqrt()
}

#[inline(always)]
fn squares<T: Copy + Sub<Output = T> + Mul<Output = T> + Add<Output = T>>(
    a: T,
    b: T,
    c: T,
    d: T,
) -> T {
    ((a - b) * (a - b) + (c - d) * (c - d)) + ((a - c) * (a - c) + (b - d) * (b - d))
}

struct Judge<'a> {
    plane: &'a Plane,
    view: &'a View<'a>,
    spikes: &'a SpikeHeights,
    null: Null,
    is_exact: bool,
    /// What a slope as great as the spikes' height counts for, in deviations.
    per_spike: f32,
}

impl Cells {
    /// Lines are traced on `plane`, which is the view's own or a smoother one.
    pub fn new(
        plane: &Plane,
        view: &View,
        spikes: &SpikeHeights,
        null: Null,
        is_exact: bool,
        cancel: &Cancel,
    ) -> Result<Self> {
        let per_spike = PER_SPIKE * SPIKE_DECAY.powi(plane.bin.ilog2() as i32);
        let judge = Judge {
            plane,
            view,
            spikes,
            null,
            is_exact,
            per_spike,
        };
        let (mut merits, mut flags) = (vec![0; plane.values.len()], vec![0; plane.values.len()]);
        let (rows, band) = (
            plane.index(0, 0)..plane.index(0, plane.height),
            BAND * plane.stride(),
        );
        let bands = merits[rows.clone()]
            .par_chunks_mut(band)
            .zip(flags[rows].par_chunks_mut(band));
        bands.enumerate().try_for_each_init(
            <[Vec<f32>; 3]>::default,
            |buffers, (band, (merits, flags))| {
                vectorised!(simd => judge.band(simd, band * BAND, buffers, merits, flags));
                cancel.check()
            },
        )?;
        Ok(Self { merits, flags })
    }

    /// In nats.
    #[inline(always)]
    pub fn merit(&self, cell: usize) -> f32 {
        f32::from(self.merits[cell]) / PARTS
    }
}

impl Judge<'_> {
    #[simd]
    fn band<S: Simd>(
        &self,
        simd: S,
        top: usize,
        [slopes, steepest, spare]: &mut [Vec<f32>; 3],
        merits: &mut [i8],
        flags: &mut [u8],
    ) {
        let (plane, stride) = (self.plane, self.plane.stride());
        let bottom = top + merits.len() / stride;
        // The buffers' rows are wider than the plane's, so that no shift reaches into the next.
        let wide = (plane.width + HALO).next_multiple_of(LANES);
        slopes.clear();
        slopes.resize((bottom - top + 2 * HALO) * wide, 0.0);
        for y in top.saturating_sub(HALO)..plane.height.min(bottom + HALO) {
            let row = slopes[(y + HALO - top) * wide..][..wide].as_chunks_mut().0;
            for (to, x) in row.iter_mut().zip((0..plane.width).step_by(LANES)) {
                let pixels = &plane.values[plane.index(x, y)..];
                let (a, b) = (load(simd, pixels), load(simd, &pixels[1..]));
                let (c, d) = (
                    load(simd, &pixels[stride..]),
                    load(simd, &pixels[stride + 1..]),
                );
                let slope = (squares(a, b, c, d) * 0.5).sqrt().at_least(0.0);
                first_lanes(simd, plane.width - x)
                    .pick(slope, 0.0)
                    .store_array(to);
            }
        }
        steepest.clone_from(slopes);
        if !self.is_exact {
            spread(steepest, spare, wide);
        }
        for first_row in (top..bottom).step_by(8) {
            for x in (0..plane.width).step_by(LANES) {
                let mut levels = self.view.map.along_row(simd, [x, first_row]);
                if self.null == Null::Independent || self.is_exact {
                    levels = levels.uncorrelated();
                }
                let spikes = [4, 12].map(|along| {
                    self.spikes
                        .at([(x + along) * plane.bin, (first_row + 4) * plane.bin])
                });
                let per_spike = self.per_spike / first_lanes(simd, 8).pick(spikes[0], spikes[1]);
                let count = LANES.min(plane.width - x);
                for y in first_row..bottom.min(first_row + 8) {
                    let (first, place) = (plane.index(x, y), (y + HALO - top) * wide + x);
                    let slope = load(simd, &slopes[place..]);
                    let mut responses = Responses::along_row(simd, self.view.plane, first);
                    let norm = responses.energies()[0].sqrt() + 1e-20;
                    let ([gx, gy], per_norm) = (responses.gradient, 1.0 / norm);
                    let (normal, step) = (
                        [gx * per_norm, gy * per_norm],
                        norm.at_most(slope).at_least(slope * OF_SLOPE),
                    );
                    responses.gradient = [normal[0] * step, normal[1] * step];
                    let mut scores = levels.scores(&responses, normal);
                    scores.bar = zeros(simd);
                    scores.density = scores.density.at_least(responses.is_known / LONGEST);
                    let z = match self.is_exact {
                        true => slope.reaches(f32::MIN_POSITIVE) * MOST_Z,
                        false => scores.z() * OF_NORM,
                    };
                    let z = (slope * per_spike).at_most(z).at_most(MOST_Z);
                    let is_shown = slope.reaches(load(simd, &steepest[place..]) * SHADOW);
                    let can_seed = is_shown * z.reaches(SEED_Z);
                    let mut bits = (1.0 - is_shown) * f32::from(HIDDEN);
                    for (bit, apart) in SEEDS.into_iter().zip([1, stride]) {
                        bits += can_seed
                            * is_steepest(simd, plane, first, apart, slope)
                            * f32::from(bit);
                    }
                    let (merit, bits) = (
                        (scores.rate(z) * PARTS).whole().to_array(),
                        bits.whole().to_array(),
                    );
                    let start = (y - top) * stride + x;
                    merits[start..][..count]
                        .copy_from_slice(&merit.map(|merit| merit as i8)[..count]);
                    flags[start..][..count].copy_from_slice(&bits.map(|bits| bits as u8)[..count]);
                }
            }
        }
    }
}

/// Whether the pairs of pixels that are so far `apart` hold much of their cell's slope, and fall no
/// less than the pairs before and after them.
#[inline(always)]
fn is_steepest<S: Simd>(
    simd: S,
    plane: &Plane,
    first: usize,
    apart: usize,
    slope: Lanes<S>,
) -> Lanes<S> {
    let pixels = &plane.values[first - apart..];
    let (before, a) = (load(simd, pixels), load(simd, &pixels[apart..]));
    let (b, after) = (
        load(simd, &pixels[2 * apart..]),
        load(simd, &pixels[3 * apart..]),
    );
    let sign = a.reaches(b) * 2.0 - 1.0;
    let rivals = ((before - a) * sign).at_least(((b - after) * sign).at_least(slope * 0.5));
    (a - b).abs().reaches(rivals)
}

/// Raises each slope to what is left of any other at its distance.
#[inline(always)]
fn spread(slopes: &mut Vec<f32>, spare: &mut Vec<f32>, wide: usize) {
    let greater = |a: f32, b: f32| if a > b { a } else { b };
    spare.clone_from(slopes);
    for step in [1, wide] {
        for cells in SHIFTS {
            let (shift, left) = (cells * step, DECAY.powi(cells as i32));
            let count = slopes.len() - 2 * shift;
            let (before, own, after) = (
                &slopes[..count],
                &slopes[shift..][..count],
                &slopes[2 * shift..],
            );
            for (k, to) in spare[shift..][..count].iter_mut().enumerate() {
                *to = greater(own[k], left * greater(before[k], after[k]));
            }
            std::mem::swap(slopes, spare);
        }
    }
}
