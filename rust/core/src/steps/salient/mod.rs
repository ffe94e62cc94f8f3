//! Which stretches of a curve a person would draw: those that stand out from their surroundings.
//!
//! 1. [`surround`]: the colour and texture of the image around any point, at two distances.
//! 2. [`pairs`]: how usual it is for two colours to meet.
//! 3. [`score`]: from those on the two sides of a point, its salience and its clarity.
//! 4. Here: the level that salience must reach, and the cuts that keep most of what exceeds it.

mod bilinear;
mod pairs;
mod pixels;
mod score;
mod surround;

use rayon::prelude::*;

use self::score::{Profile, SalienceModel};
use crate::curves::pieces::Pieces;
use crate::curves::{Polylines, split_at_offsets};
use crate::geometry::{Point, distance};
use crate::image::Raster;
use crate::image::statistics::quantile;
use crate::runtime::parallel::PerThread;
use crate::{Cancel, Result};

/// The salience above which a stretch is worth keeping.
const LEVEL: f32 = 2.62;
/// In a picture where little reaches that, the level is this far below its most salient stretches.
const BELOW_THE_BEST: f32 = 2.4;
/// The share of the curves' length that is less salient than "the most salient".
const BEST: f64 = 0.99;
/// The samples in a stretch, when the most salient are sought.
const STRETCH: usize = 8;
/// What a cut must gain, in pixels times salience.
const CUT: f32 = 8.0;
/// The decades of NFA that a pixel earns for each unit of salience above the level.
const DECADES: f64 = 0.25;

/// The salient pieces of some curves that have a log₁₀ NFA below `limit`, surest first, and that
/// of each: its curve's, or what its salience earns if that is more.
pub fn salient(
    curves: Polylines,
    log10_nfa: &[f64],
    limit: f64,
    raster: &Raster,
    cancel: &Cancel,
) -> Result<(Pieces, Vec<f64>)> {
    crate::ensure!(
        log10_nfa.len() == curves.len(),
        "there must be one log10_nfa for each curve"
    );
    crate::ensure!(
        curves
            .points()
            .as_flattened()
            .iter()
            .all(|value| value.abs() < 1e10),
        "the curves must be in the image's pixels, but some points are beyond 1e10"
    );
    let (model, scratch) = (SalienceModel::new(raster, cancel)?, PerThread::default());
    let profiles = (0..curves.len())
        .into_par_iter()
        .with_max_len(8)
        .map(|curve| {
            cancel.check()?;
            let (points, closed) = (curves.curve(curve), curves.is_closed(curve));
            Ok(scratch.with(|scratch| model.profile(points, closed, scratch)))
        });
    let profiles: Vec<Profile> = profiles.collect::<Result<_>>()?;
    // Curves that only a lax ε lets in have no say in the level.
    let is_sure = log10_nfa.iter().map(|&own| own < 0.0 || own.is_nan());
    let level = level(
        profiles
            .iter()
            .zip(is_sure)
            .filter_map(|(profile, sure)| sure.then_some(profile)),
    );

    // For each point, what the segment that starts there gains.
    let mut gains = vec![0.0; curves.points().len()];
    let offsets = (0..curves.len()).map(|curve| curves.span(curve).end as i64);
    let offsets: Vec<i64> = std::iter::once(0).chain(offsets).collect();
    let parts = split_at_offsets(&mut gains, &offsets)
        .into_par_iter()
        .zip(&profiles);
    parts.enumerate().for_each(|(curve, (gains, profile))| {
        spread_gains(profile, level, curves.curve(curve), gains);
    });

    let pieces = Pieces::of(curves, |curve, is_kept: &mut Vec<bool>, pieces| {
        let span = curves.span(curve);
        viterbi(
            &gains[span.start..span.end - 1],
            curves.is_closed(curve),
            is_kept,
        );
        if is_kept.contains(&true) {
            pieces.add_runs(curves, curve, is_kept);
        }
    });
    Ok(ranked(curves, &pieces, limit, |curve, starts| {
        let gain: f64 = starts
            .iter()
            .map(|&point| f64::from(gains[point as usize]))
            .sum();
        log10_nfa[curve].max(-DECADES * gain)
    }))
}

/// The pieces whose score is below `limit`, lowest first. `score` is given a piece's curve, and the
/// points at which its segments start.
fn ranked(
    curves: Polylines,
    pieces: &Pieces,
    limit: f64,
    score: impl Fn(usize, &[i64]) -> f64,
) -> (Pieces, Vec<f64>) {
    let points = |piece: usize| {
        &pieces.indices[pieces.offsets[piece] as usize..pieces.offsets[piece + 1] as usize]
    };
    let scores = pieces.origins.iter().enumerate().map(|(piece, &curve)| {
        (
            score(curve as usize, &points(piece)[..points(piece).len() - 1]),
            piece,
        )
    });
    let mut order: Vec<(f64, usize)> = scores.filter(|&(score, _)| score < limit).collect();
    order.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut sorted = Pieces {
        offsets: vec![0],
        ..Pieces::default()
    };
    for &(_, piece) in &order {
        let curve = pieces.origins[piece] as usize;
        let first = curves.span(curve).start;
        let own = points(piece).iter().map(|&point| point as usize - first);
        sorted.add(curves, curve, own, pieces.closed[piece]);
    }
    (sorted, order.into_iter().map(|(score, _)| score).collect())
}

fn level<'a>(profiles: impl Iterator<Item = &'a Profile>) -> f32 {
    let mut means = Vec::new();
    for stretch in profiles.flat_map(|profile| profile.salience.chunks(STRETCH)) {
        if 2 * stretch.len() >= STRETCH {
            means.push(f64::from(stretch.iter().sum::<f32>()) / stretch.len() as f64);
        }
    }
    LEVEL.min(quantile(&mut means, BEST) as f32 - BELOW_THE_BEST)
}

/// Integrates a profile's excess over each segment. The last point gets the first one's gain.
fn spread_gains(profile: &Profile, level: f32, points: &[Point], gains: &mut [f32]) {
    let least = if profile.clarity > 0.0 {
        profile.clarity
    } else {
        f32::MIN
    };
    let mut samples = profile
        .salience
        .iter()
        .map(|salience| (salience - level).max(least));
    let (mut excess, mut left) = (0.0, 0.0);
    for (gain, segment) in gains.iter_mut().zip(points.windows(2)) {
        let mut length = distance(segment[0], segment[1]) as f32;
        while length > left
            && let Some(next) = samples.next()
        {
            *gain += excess * left;
            (length, excess, left) = (length - left, next, profile.step);
        }
        *gain += excess * length;
        left -= length;
    }
    gains[gains.len() - 1] = gains[0];
}

/// Flags the segments whose gains, less [`CUT`] for each cut, add up to the most.
fn viterbi(gains: &[f32], closed: bool, is_kept: &mut Vec<bool>) {
    let mut best = f32::MIN;
    // A closed curve ends in the state that it starts in. States are dropped and kept.
    let starts: &[[f32; 2]] = if closed {
        &[[0.0, f32::MIN], [f32::MIN, 0.0]]
    } else {
        &[[0.0; 2]]
    };
    let mut switched = Vec::with_capacity(gains.len());
    for &start in starts {
        let [mut dropped, mut kept] = start;
        switched.clear();
        switched.extend(gains.iter().map(|gain| {
            let switches = [kept - CUT > dropped, dropped - CUT > kept];
            dropped = if switches[0] { kept - CUT } else { dropped };
            kept = gain + if switches[1] { dropped - CUT } else { kept };
            switches
        }));
        let (dropped, kept) = (dropped + start[0], kept + start[1]);
        if dropped.max(kept) > best {
            best = dropped.max(kept);
            let mut state = kept > dropped;
            is_kept.resize(gains.len(), false);
            for (is_kept, switches) in is_kept.iter_mut().zip(&switched).rev() {
                *is_kept = state;
                state ^= switches[usize::from(state)];
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_choice_is_the_best_of_all() {
        let mut seed = 1u32;
        for case in 0..400 {
            let (count, closed) = (1 + case % 9, case % 2 == 0);
            let gains: Vec<f32> = (0..count)
                .map(|_| {
                    seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
                    (seed >> 27) as f32 - 15.0
                })
                .collect();
            let worth = |is_kept: &dyn Fn(usize) -> bool| {
                let joints = 0..count - usize::from(!closed);
                let cuts = joints.filter(|&k| is_kept(k) != is_kept((k + 1) % count));
                let kept = (0..count).filter(|&k| is_kept(k)).map(|k| gains[k]);
                kept.sum::<f32>() - CUT * cuts.count() as f32
            };
            let all = (0..1 << count).map(|bits| worth(&|k| bits >> k & 1 == 1));
            let mut chosen = Vec::new();
            viterbi(&gains, closed, &mut chosen);
            assert_eq!(worth(&|k| chosen[k]), all.fold(f32::MIN, f32::max));
        }
    }
}
