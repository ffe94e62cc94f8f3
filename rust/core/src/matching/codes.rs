//! Affine-invariant codes of pieces of meaningful level lines, and the pairing of two images' codes.
//!
//! A piece is coded in its own [`Frame`], by the directions of the level lines on and around it: a
//! histogram for each cell of a grid. Those directions do not depend on the light. The piece's shape
//! alone would not do, since most pockets are much alike once they are made round.
//!
//! Two codes are compared by the L¹ distance between the roots of their histograms. A pair is the
//! more distinctive, the nearer it is than the nearest code from any other place.

use rayon::prelude::*;

use super::frames::{Frame, frames};
use super::motion::Vector;
use super::octaves::Octaves;
use crate::image::sample::Bilinear;
use crate::image::{Image, Plane, Prepared, Raster, Samples};
use crate::level_lines::{Criterion, LevelChoice, MeaningfulBoundaries, Selection};
use crate::runtime::simd::*;
use crate::{Cancel, Result};

/// The levels that lines are drawn at. More give the same pieces again.
const LEVELS: usize = 20;
/// The lines' ε. It is lax, since texture has few sure lines and only the match needs a bound.
const LINE_EPS: f64 = 1e3;
/// The half-side of the coded square, in the frame's units.
pub const EXTENT: f64 = 4.5;
/// The cells along its side, the directions in a cell, and the gradients along the side.
const CELLS: usize = 4;
const DIRECTIONS: usize = 8;
const SIDE: usize = 16;
const LENGTH: usize = CELLS * CELLS * DIRECTIONS;
/// Two frames are the same if their centres and their axes differ by less, in their own units.
const SAME_FRAME: f64 = 0.6;
/// Codes are from one place if their centres are nearer than this, in the frame's units.
const SAME_PLACE: f64 = 2.0;
/// Codes past so many, which are the finest, are not compared with each other. A zoom pairs them with
/// coarser ones, and the cost stays linear.
const COARSE_CODES: usize = 2000;
/// A code is read at the coarsest octave whose pixels are at most so many steps of its gradients.
const SMOOTHING: f64 = 1.4;

#[derive(Default)]
pub struct Codes {
    /// The coarsest octaves' come first.
    frames: Vec<Frame>,
    histograms: Vec<[u8; LENGTH]>,
}

/// A frame of the source and one of the target, whose codes are alike.
#[derive(Debug, Clone, Copy)]
pub struct Pair {
    pub source: Frame,
    pub target: Frame,
    /// Their distance over that of the best rival.
    ratio: f32,
}

impl Codes {
    /// Adds the codes of one octave, which must be finer than those so far.
    pub fn add(&mut self, octaves: &Octaves, octave: usize) -> Result<()> {
        let planes = &octaves.pyramid.planes;
        let found = distinct(frames_of(&planes[octave], octaves.cancel)?);
        let coded = found.par_iter().with_min_len(16).map(|frame| {
            octaves.cancel.check()?;
            let frame = frame.unbinned(planes[octave].bin as f64);
            let step = frame.size * 2.0 * EXTENT / SIDE as f64;
            let plane = &planes[octaves.with_pixels_of(step * SMOOTHING)];
            Ok(histogram(plane, &frame).map(|histogram| (frame, histogram)))
        });
        for (frame, histogram) in coded.collect::<Result<Vec<_>>>()?.into_iter().flatten() {
            self.frames.push(frame);
            self.histograms.push(histogram);
        }
        Ok(())
    }

    /// Each of the target's codes with the nearest of these, the most distinctive first. Several may
    /// share one, as the instances of a shape do.
    pub fn paired_with(&self, target: &Self, cancel: &Cancel) -> Result<Vec<Pair>> {
        let codes = target
            .histograms
            .par_iter()
            .zip(&target.frames)
            .enumerate()
            .with_min_len(16);
        let pairs = codes.map_init(Vec::new, |distances, (number, (histogram, &target))| {
            cancel.check()?;
            let most = if number < COARSE_CODES {
                usize::MAX
            } else {
                COARSE_CODES
            };
            let own = &self.histograms[..self.histograms.len().min(most)];
            distances.resize(own.len(), 0);
            let least = vectorised!(measure(histogram, own, distances));
            let Some(nearest) = distances.iter().position(|&distance| distance == least) else {
                return Ok(None);
            };
            let (source, mut rival) = (self.frames[nearest], u16::MAX);
            for (&distance, other) in distances.iter().zip(&self.frames) {
                if distance < rival
                    && (source.inverse * (other.centre - source.centre)).norm() > SAME_PLACE
                {
                    rival = distance;
                }
            }
            let ratio = (f32::from(least) + 1.0) / (f32::from(rival) + 1.0);
            Ok(Some(Pair {
                source,
                target,
                ratio,
            }))
        });
        let mut pairs: Vec<Pair> = pairs
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten()
            .collect();
        pairs.sort_by(|a, b| a.ratio.total_cmp(&b.ratio));
        Ok(pairs)
    }
}

/// Writes the distance from one code to each of the others, and returns the least.
#[simd]
fn measure<S: Simd>(
    _: S,
    code: &[u8; LENGTH],
    others: &[[u8; LENGTH]],
    distances: &mut [u16],
) -> u16 {
    for (distance, other) in distances.iter_mut().zip(others) {
        let mut sum = 0;
        for k in 0..LENGTH {
            sum += (i32::from(code[k]) - i32::from(other[k])).unsigned_abs();
        }
        *distance = sum as u16;
    }
    distances
        .iter()
        .fold(u16::MAX, |least, &distance| least.min(distance))
}

/// The frames on the maximal meaningful lines of a plane, in its pixels.
fn frames_of(plane: &Plane, cancel: &Cancel) -> Result<Vec<Frame>> {
    let values: Vec<f32> = (0..plane.height)
        .map(|y| plane.row(y))
        .collect::<Vec<_>>()
        .concat();
    let valid: Vec<bool> = values.iter().map(|value| !value.is_nan()).collect();
    if !valid.contains(&true) {
        return Ok(Vec::new());
    }
    let valid = valid.contains(&false).then_some(&valid[..]);
    let raster = Raster::new([plane.height, plane.width, 1], Samples::F32(&values), valid)?;
    let detector = MeaningfulBoundaries {
        criterion: Criterion::Contrast {
            scales: 1,
            published: false,
        },
        selection: Selection::Maximal,
        eps: LINE_EPS,
        levels: LevelChoice::AtMost(LEVELS),
    };
    let lines = detector.detect(Image::new(raster, &Prepared::default()), cancel)?;
    Ok(frames(lines.polylines()))
}

/// One of each set of frames that are the same, as those of neighbouring levels often are.
fn distinct(frames: Vec<Frame>) -> Vec<Frame> {
    /// The side of the cells that frames are sorted into, in pixels.
    const CELL: f64 = 8.0;
    let mut kept = Vec::new();
    let mut cells = std::collections::HashMap::<[i64; 2], Vec<Frame>>::new();
    for frame in frames {
        let near = cells
            .entry([0, 1].map(|axis| (frame.centre[axis] / CELL) as i64))
            .or_default();
        let is_same = |other: &Frame| {
            other
                .distances(frame.centre, frame.axes)
                .iter()
                .all(|&d| d < SAME_FRAME)
        };
        if !near.iter().any(is_same) {
            near.push(frame);
            kept.push(frame);
        }
    }
    kept
}

/// None if the square is flat, or most of it has no data.
fn histogram(plane: &Plane, frame: &Frame) -> Option<[u8; LENGTH]> {
    let bin = plane.bin as f64;
    let axes = frame.axes * (2.0 * EXTENT / SIDE as f64 / bin);
    // In the plane with its frame, so that a point beyond the image reads no-data.
    let centre = (frame.centre.add_scalar(0.5) / bin).add_scalar(Plane::MARGIN as f64 - 0.5);
    let (stride, middle) = (plane.stride(), SIDE as f64 / 2.0);
    let shape = [stride, plane.height + 2 * Plane::MARGIN];
    let mut patch = [[0.0; SIDE + 1]; SIDE + 1];
    for (y, row) in patch.iter_mut().enumerate() {
        for (x, value) in row.iter_mut().enumerate() {
            let point = centre + axes * Vector::new(x as f64 - middle, y as f64 - middle);
            let place = Bilinear::new(point.into(), shape);
            *value =
                place.mix(|dx, dy| plane.values[(place.at[1] + dy) * stride + place.at[0] + dx]);
        }
    }
    // A cell takes from the gradients within its own width of its middle, the more the nearer.
    let shares: [[f32; CELLS]; SIDE] = std::array::from_fn(|k| {
        let place = (k as f32 + 0.5) * CELLS as f32 / SIDE as f32 - 0.5;
        std::array::from_fn(|cell| (1.0 - (place - cell as f32).abs()).max(0.0))
    });
    let (mut sums, mut missing) = ([[[0.0; DIRECTIONS]; CELLS]; CELLS], 0);
    for y in 0..SIDE {
        let mut row = [[0.0; DIRECTIONS]; CELLS];
        for x in 0..SIDE {
            let (falling, rising) = (
                patch[y + 1][x + 1] - patch[y][x],
                patch[y][x + 1] - patch[y + 1][x],
            );
            if (falling + rising).is_nan() {
                missing += 1;
                continue;
            }
            let parts = split(falling + rising, falling - rising);
            for (cell, share) in row.iter_mut().zip(shares[x]) {
                add_share(cell, &parts, share);
            }
        }
        for (cells, share) in sums.iter_mut().zip(shares[y]) {
            add_share(cells.as_flattened_mut(), row.as_flattened(), share);
        }
    }
    let sums = sums.as_flattened().as_flattened();
    let total: f32 = sums.iter().sum();
    let root = |k: usize| (512.0 * (sums[k] / total).sqrt()) as u8;
    (total > 0.0 && missing < SIDE * SIDE * 3 / 4).then(|| std::array::from_fn(root))
}

#[inline(always)]
fn add_share(sums: &mut [f32], parts: &[f32], share: f32) {
    sums.iter_mut()
        .zip(parts)
        .for_each(|(sum, part)| *sum += share * part);
}

/// A gradient as a sum of the two of the eight directions that it lies between.
#[inline(always)]
fn split(x: f32, y: f32) -> [f32; DIRECTIONS] {
    let straight = |along: f32, across: f32| (along - across.abs()).max(0.0);
    let diagonal = |a: f32, b: f32| std::f32::consts::SQRT_2 * a.min(b).max(0.0);
    [
        straight(x, y),
        diagonal(x, y),
        straight(y, x),
        diagonal(-x, y),
        straight(-x, y),
        diagonal(-x, -y),
        straight(-y, x),
        diagonal(x, -y),
    ]
}
