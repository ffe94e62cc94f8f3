//! Blobs of either polarity and of every size: the extrema of differences of Gaussians.
//!
//! Each octave has two sizes. An extremum is one in space alone, so an object has seeds at several.

use std::borrow::Cow;

use rayon::prelude::*;

use super::blur::{Gaussian, Scratch, halved};
use crate::image::Plane;
use crate::runtime::simd::*;
use crate::{Cancel, Result};

/// In pixels of an octave. The difference of each two in a row answers to a disc of [`RADII`].
const SIGMAS: [f32; 3] = [1.4, 2.0, 2.8];
const RADII: [f32; 2] = [2.7, 3.8];
/// The least side of an octave.
const LEAST_SIDE: usize = 8;
/// The rows that one thread takes at a time.
const BAND: usize = 32;

#[derive(Debug, Clone, Copy)]
pub struct Seed {
    pub centre: [f32; 2],
    /// Positive for a bright blob. That of a disc is about a quarter of its contrast.
    pub response: f32,
}

/// The seeds of one size, in reading order.
pub struct Size {
    pub radius: f32,
    pub seeds: Vec<Seed>,
}

/// One plane at every octave, and its seeds.
pub struct ScaleSpace<'a> {
    pub octaves: Vec<Cow<'a, Plane>>,
    pub sizes: Vec<Size>,
}

impl<'a> ScaleSpace<'a> {
    pub fn new(plane: Cow<'a, Plane>, cancel: &Cancel) -> Result<Self> {
        let mut octaves = vec![plane];
        while let Some(last) = octaves
            .last()
            .filter(|p| p.height.min(p.width) >= 2 * LEAST_SIDE)
        {
            octaves.push(Cow::Owned(halved(last)));
        }
        let sizes = octaves.par_iter().map(|plane| sizes(plane, cancel));
        let sizes = sizes
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten()
            .collect();
        Ok(Self { octaves, sizes })
    }

    /// The number of the finest octave in which a radius is at most so many pixels.
    pub fn octave_for(&self, radius: f32, most: f32) -> usize {
        let fits = |plane: &Cow<Plane>| radius <= most * plane.bin as f32;
        self.octaves
            .iter()
            .position(fits)
            .unwrap_or(self.octaves.len() - 1)
    }
}

fn sizes(plane: &Plane, cancel: &Cancel) -> Result<[Size; 2]> {
    let gaussians = SIGMAS.map(Gaussian::new);
    let bands = (0..plane.height.div_ceil(BAND))
        .into_par_iter()
        .map(|band| {
            cancel.check()?;
            Ok(vectorised!(extrema(plane, &gaussians, band * BAND)))
        });
    let bands: Vec<[Vec<Seed>; 2]> = bands.collect::<Result<_>>()?;
    Ok([0, 1].map(|size| Size {
        radius: RADII[size] * plane.bin as f32,
        seeds: bands.iter().flat_map(|band| &band[size]).copied().collect(),
    }))
}

#[simd]
fn extrema<S: Simd>(
    simd: S,
    plane: &Plane,
    gaussians: &[Gaussian; 3],
    top: usize,
) -> [Vec<Seed>; 2] {
    let (width, bottom) = (plane.width, plane.height.min(top + BAND));
    // NaN all round loses no comparison, so a blob that the border cuts has its seed on the border.
    let wide = width + LANES + 2;
    let mut differences = [(); 2].map(|()| vec![f32::NAN; (bottom - top + 2) * wide]);
    let (mut rows, mut scratch) = ([(); 3].map(|()| vec![0.0; width]), Scratch::default());
    for y in top.saturating_sub(1)..plane.height.min(bottom + 1) {
        for (gaussian, row) in gaussians.iter().zip(&mut rows) {
            gaussian.row(simd, plane, y, &mut scratch, row);
        }
        for (size, difference) in differences.iter_mut().enumerate() {
            let to = &mut difference[(y + 1 - top) * wide + 1..];
            for (to, (fine, coarse)) in to.iter_mut().zip(rows[size].iter().zip(&rows[size + 1])) {
                // What rounding leaves of a flat ground is no blob.
                let is_flat = (fine - coarse).abs() <= 1e-5 * fine.abs();
                *to = if is_flat { 0.0 } else { fine - coarse };
            }
        }
    }
    let mut seeds = [Vec::new(), Vec::new()];
    for (difference, seeds) in differences.iter().zip(&mut seeds) {
        for y in top..bottom {
            for first in (0..width).step_by(LANES) {
                let place = (y + 1 - top) * wide + 1 + first;
                let own = load(simd, &difference[place..]);
                let (mut low, mut high) = ([zeros(simd); 2], [zeros(simd); 2]);
                for apart in [1, wide - 1, wide, wide + 1] {
                    for (side, other) in [place - apart, place + apart].into_iter().enumerate() {
                        let other = load(simd, &difference[other..]);
                        (low[side], high[side]) =
                            (other.at_most(low[side]), other.at_least(high[side]));
                    }
                }
                // Of equal neighbours, the first is the extremum.
                let is_peak = own.simd_gt(high[0]) & own.simd_ge(high[1]);
                let is_pit = own.simd_lt(low[0]) & own.simd_le(low[1]);
                for lane in ones((is_peak | is_pit).to_bitmask()) {
                    let (place, response) = (place + lane, difference[place + lane]);
                    let along = |pixel: usize, apart: usize| {
                        let (before, after) =
                            (difference[place - apart], difference[place + apart]);
                        let shift = 0.5 * (before - after) / (before + after - 2.0 * response);
                        let shift = if shift.abs() <= 0.5 { shift } else { 0.0 };
                        (pixel as f32 + shift + 0.5) * plane.bin as f32 - 0.5
                    };
                    let centre = [along(first + lane, 1), along(y, wide)];
                    seeds.push(Seed { centre, response });
                }
            }
        }
    }
    seeds
}
