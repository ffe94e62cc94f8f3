//! From pairs of codes to guesses.
//!
//! One pair of frames is a whole affine map, so nothing is drawn at random: each pair is a seed, the
//! most distinctive first. A seed gathers the pairs that its map explains, is fitted to them, and
//! gathers again. The guesses that gathered most come first.

use super::codes::{EXTENT, Pair};
use super::fit::{Constraint, Fit};
use super::motion::{Disc, Map, Motion, Vector};
use super::register::Guess;
use crate::{Cancel, Result};

/// A map explains a pair if it takes one's axes to the other's to within this, in their own units.
const AXES_TOLERANCE: f64 = 0.8;
/// And the centre to within one unit, plus these shares of its distance from the pairs so far: one
/// for each round. A single frame gives its map to about a fifth.
const DRIFTS: [f64; 4] = [0.2, 0.08, 0.03, 0.01];
/// The fewest pairs that a homography is fitted to.
const FEWEST_FOR_HOMOGRAPHY: usize = 8;
/// A guess from so many pairs needs no second seed among them.
const FEWEST_TO_CONSUME: usize = 4;
/// The weight of a frame's axes, against that of its centre.
const AXES_WEIGHT: f64 = 0.5;
/// A frame is read at the octave where its size is about this many pixels.
const FRAME_PIXELS: f64 = 2.5;

pub fn guesses(pairs: &[Pair], motion: Motion, cancel: &Cancel) -> Result<Vec<Guess>> {
    let mut guesses = Vec::new();
    let mut is_used = vec![false; pairs.len()];
    for (number, seed) in pairs.iter().enumerate() {
        cancel.check()?;
        if is_used[number] {
            continue;
        }
        let linear = motion.nearest(seed.target.axes * seed.source.inverse);
        let mut map = Map::taking(seed.source.centre, seed.target.centre, linear);
        if !explains(map, seed, 0.0) {
            continue;
        }
        let mut members = vec![number];
        for drift in DRIFTS {
            let centre = spread(pairs, &members).centre;
            let slack =
                |pair: &Pair| drift * (pair.source.centre - centre).norm() / pair.source.size;
            let gathered = (0..pairs.len()).filter(|&k| explains(map, &pairs[k], slack(&pairs[k])));
            let gathered: Vec<usize> = gathered.collect();
            let is_few = places(pairs, &gathered) < FEWEST_FOR_HOMOGRAPHY;
            let motion = if is_few {
                motion.min(Motion::Affine)
            } else {
                motion
            };
            let Some(fitted) = fitted(map, pairs, &gathered, motion).filter(|_| gathered.len() > 1)
            else {
                break;
            };
            (map, members) = (fitted, gathered);
            if is_known(&members, &is_used) {
                break;
            }
        }
        if is_known(&members, &is_used) {
            continue;
        }
        let support = places(pairs, &members);
        if support >= FEWEST_TO_CONSUME {
            members.iter().for_each(|&member| is_used[member] = true);
        }
        let size =
            members.iter().map(|&k| pairs[k].source.size).sum::<f64>() / members.len() as f64;
        let Disc { centre, radius } = spread(pairs, &members);
        let disc = Disc {
            centre,
            radius: radius + (EXTENT + 1.0) * size,
        };
        guesses.push(Guess {
            map,
            disc,
            grain: size / FRAME_PIXELS,
            support,
        });
    }
    guesses.sort_by_key(|guess| std::cmp::Reverse(guess.support));
    Ok(guesses)
}

/// Whether most of some pairs belong to earlier guesses.
fn is_known(members: &[usize], is_used: &[bool]) -> bool {
    4 * members.iter().filter(|&&member| is_used[member]).count() > 3 * members.len()
}

#[inline]
fn explains(map: Map, pair: &Pair, slack: f64) -> bool {
    map.near(pair.source.centre).is_some_and(|local| {
        let is_near = (local.at - pair.target.centre).norm_squared()
            < ((1.0 + slack) * pair.target.size).powi(2);
        is_near
            && pair
                .target
                .distances(local.at, local.jacobian * pair.source.axes)[1]
                < AXES_TOLERANCE
    })
}

fn spread(pairs: &[Pair], members: &[usize]) -> Disc {
    Disc::spread_of(members.iter().map(|&k| pairs[k].source.centre))
}

/// How many places some pairs come from. Those of one place are right or wrong together.
fn places(pairs: &[Pair], members: &[usize]) -> usize {
    let is_new = |k: usize| {
        let frame = &pairs[members[k]].source;
        let disc = Disc {
            centre: frame.centre,
            radius: 2.0 * frame.size,
        };
        !members[..k]
            .iter()
            .any(|&other| disc.contains(pairs[other].source.centre))
    };
    (0..members.len()).filter(|&k| is_new(k)).count()
}

/// Two steps towards taking each frame's centre, and the ends of its axes, to those of its partner.
fn fitted(mut map: Map, pairs: &[Pair], members: &[usize], motion: Motion) -> Option<Map> {
    let mut constraints = Vec::new();
    for _ in 0..2 {
        constraints.clear();
        for Pair { source, target, .. } in members.iter().map(|&k| &pairs[k]) {
            for (u, weight) in [
                (Vector::zeros(), 1.0),
                (Vector::x(), AXES_WEIGHT),
                (Vector::y(), AXES_WEIGHT),
            ] {
                let (from, to) = (
                    source.centre + source.axes * u,
                    target.centre + target.axes * u,
                );
                let local = map.near(from)?;
                let axes = [Vector::x(), Vector::y()];
                constraints
                    .extend(axes.map(|axis| Constraint::new(from, &local, to, axis, weight)));
            }
        }
        map = Fit::new(&constraints, motion, false)?.applied_to(map);
    }
    Some(map)
}
