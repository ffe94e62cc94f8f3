//! From seeds to stars: the best closed path round each, by dynamic programming.
//!
//! The path takes one of sixteen radii, evenly spaced in their logarithm, on each ray. Where the field
//! falls outward by g, at an angle θ to its gradient, the path earns √g·cos θ; the root keeps a bright
//! neighbour's edge from outbidding the object's own. It pays for the square of each change of radius.
//! Each round is run in the frame of the last one's ellipse, so length costs an object nothing.

use std::collections::HashSet;

use rayon::prelude::*;

use super::field::Field;
use super::star::{DIRECTIONS, Ellipse, RAYS, Star};
use crate::runtime::simd::*;
use crate::{Cancel, Result};

/// For each round: ln of the greatest radius over the frame's, and the share of the price of bending.
const ROUNDS: [(f32, f32); 3] = [(0.7, 0.5), (0.5, 1.0), (0.35, 1.0)];
/// The rays that are run before and after the turn, in place of a constraint that the path close.
const RUN_IN: usize = RAYS / 4;
/// The most radii that a path moves by from one ray to the next.
const LEAP: usize = 2;
/// In pixels of the field. Nothing smaller has a shape.
const LEAST_RADIUS: f32 = 1.25;
/// Frames are alike within one part in so many of their radius: in size, and in place.
const ALIKE: [f32; 2] = [14.0, 6.0];
/// Frames handed to a thread at once.
pub const TASK: usize = 16;

/// The stars that these frames lead to. Frames that come together on the way are followed once.
pub fn stars(
    field: Field,
    mut frames: Vec<Ellipse>,
    stiffness: f32,
    cancel: &Cancel,
) -> Result<Vec<Star>> {
    let [early @ .., (last_span, last_share)] = ROUNDS;
    for (span, share) in early {
        let next = frames.par_iter().with_min_len(TASK).map(|frame| {
            cancel.check()?;
            Ok(vectorised!(next_frame(
                field,
                frame,
                span,
                share * stiffness
            )))
        });
        frames = next.collect::<Result<_>>()?;
        let mut seen = HashSet::with_capacity(frames.len());
        frames.retain(|frame| {
            frame.radius() > LEAST_RADIUS * field.pixel() && seen.insert(likeness(frame))
        });
    }
    let stars = frames.par_iter().with_min_len(TASK).map(|frame| {
        cancel.check()?;
        Ok(vectorised!(best_path(
            field,
            frame,
            last_span,
            last_share * stiffness
        )))
    });
    stars.collect()
}

/// A key that only frames that are alike share.
fn likeness(frame: &Ellipse) -> [i32; 3] {
    let size = (frame.radius().ln() * ALIKE[0]).floor();
    let cell = (size / ALIKE[0]).exp() / ALIKE[1];
    [size, frame.centre[0] / cell, frame.centre[1] / cell].map(|part| part as i32)
}

#[simd]
fn next_frame<S: Simd>(
    simd: S,
    field: Field,
    frame: &Ellipse,
    span: f32,
    stiffness: f32,
) -> Ellipse {
    let mut next = best_path(simd, field, frame, span, stiffness).ellipse(simd);
    // The rays of a cut object must still start where there is data.
    for _ in 0..4 {
        if field.has(next.centre) {
            return next;
        }
        next.centre = [0, 1].map(|axis| 0.5 * (next.centre[axis] + frame.centre[axis]));
    }
    Ellipse {
        centre: frame.centre,
        ..next
    }
}

#[simd]
fn best_path<S: Simd>(simd: S, field: Field, frame: &Ellipse, span: f32, stiffness: f32) -> Star {
    let step = 2.0 * span / (LANES - 1) as f32;
    let (radii, [cosines, sines]) = ((indices(simd) * step - span).exp(), &*DIRECTIONS);
    let (mut rewards, mut total, mut count) = ([zeros(simd); RAYS], 0.0, 0.0);
    for first in (0..RAYS).step_by(LANES) {
        let directions = [load(simd, &cosines[first..]), load(simd, &sines[first..])];
        let ([dx, dy], [nx, ny]) = (frame.stretched(directions), frame.normals(directions));
        let (dx, dy, nx, ny) = (dx.to_array(), dy.to_array(), nx.to_array(), ny.to_array());
        for ray in 0..LANES {
            let points = frame.along([splat(simd, dx[ray]), splat(simd, dy[ray])], radii);
            let [gx, gy] = field.read(points).1;
            let fall = (gx * -nx[ray] - gy * ny[ray]).at_least(0.0);
            let reward = (fall * (fall / (gx * gx + gy * gy + 1e-30)).sqrt()).at_least(0.0);
            let best = reward.reduce_max();
            (total, count) = (total + best, count + f32::from(best > 0.0));
            rewards[first + ray] = reward;
        }
    }
    // The price is in units of the mean best reward, so contrast does not matter.
    let per_radian = step * RAYS as f32 / std::f32::consts::TAU;
    let price = stiffness * per_radian * per_radian * (total / count.max(1.0)).max(1e-20);
    let mut totals = [[f32::MIN; LANES + 2 * LEAP]; RAYS + 2 * RUN_IN];
    rewards[RAYS - RUN_IN].store_slice(&mut totals[0][LEAP..][..LANES]);
    for turn in 1..totals.len() {
        let last = &totals[turn - 1];
        let mut best = load(simd, &last[LEAP..]);
        for leap in 1..=LEAP {
            let either =
                load(simd, &last[LEAP - leap..]).at_least(load(simd, &last[LEAP + leap..]));
            best = best.at_least(either - price * (leap * leap) as f32);
        }
        let sums = best + rewards[(turn + RAYS - RUN_IN) % RAYS];
        sums.store_slice(&mut totals[turn][LEAP..][..LANES]);
    }
    let ends = load(simd, &totals[totals.len() - 1][LEAP..]);
    let mut place = ends.reaches(ends.reduce_max()).bits().trailing_zeros() as usize % LANES;
    let mut path = [0.0; RAYS + 2];
    for turn in (RUN_IN..totals.len() - 1).rev() {
        let (options, mut best) = (&totals[turn][place..][..2 * LEAP + 1], (f32::MIN, LEAP));
        for (option, total) in options.iter().enumerate() {
            let value = total - price * option.abs_diff(LEAP).pow(2) as f32;
            best = if value > best.0 {
                (value, option)
            } else {
                best
            };
        }
        place = place + best.1 - LEAP;
        if turn < RAYS + RUN_IN {
            path[turn - RUN_IN + 1] = place as f32;
        }
    }
    (path[0], path[RAYS + 1]) = (path[RAYS], path[1]);
    let mut star = Star {
        frame: *frame,
        radii: [0.0; RAYS],
    };
    for (radii, first) in star
        .radii
        .as_chunks_mut()
        .0
        .iter_mut()
        .zip((0..).step_by(LANES))
    {
        let sum = load(simd, &path[first..])
            + load(simd, &path[first + 1..]) * 2.0
            + load(simd, &path[first + 2..]);
        (sum * (0.25 * step) - span).exp().store_array(radii);
    }
    star
}
