//! Which stretches of a curve a person would draw: those that stand out from their surroundings.
//!
//! 1. [`surround`]: the colour and texture of the image around any point, at two distances.
//! 2. [`pairs`]: how usual it is for two colours to meet.
//! 3. [`regions`]: the region that each point lies in, which makes closure count.
//! 4. [`score`]: from those on the two sides of a point, its salience and its clarity.
//! 5. Here: the cuts that keep most of what is salient.
//!
//! Beyond the survey, nothing is read further than about 80 pixels from a curve.

mod pairs;
mod pixels;
mod regions;
mod score;
mod surround;

use rayon::prelude::*;

use self::score::{Profile, ProfileScratch, SalienceModel, TERMS};
use crate::curves::pieces::Pieces;
use crate::curves::{Polylines, split_at_offsets};
use crate::geometry::{Point, between, distance};
use crate::image::Image;
use crate::runtime::parallel::PerThread;

use crate::{Cancel, Result};

/// The number of terms in a row of [`salience_terms`].
pub const SALIENCE_TERMS: usize = TERMS;
/// What a cut must gain, in pixels times salience.
const CUT: f32 = 5.0;
/// The salience of a piece, for each pixel of its length and each unit by which that exceeds the level.
const PER_PIXEL: f64 = 0.25;

/// The pieces of some curves whose salience exceeds `threshold`, highest first, and that of each.
pub fn salient(
    curves: Polylines,
    threshold: f64,
    image: Image,
    cancel: &Cancel,
) -> Result<(Pieces, Vec<f64>)> {
    let mut coordinates = curves.points().as_flattened().iter();
    crate::ensure!(
        coordinates.all(|value| value.abs() < 1e10),
        "the curves must be in the image's pixels, but some points are beyond 1e10"
    );
    let (model, scratch) = (SalienceModel::new(image, cancel)?, PerThread::default());
    let profiles = (0..curves.len())
        .into_par_iter()
        .with_max_len(8)
        .map(|curve| {
            cancel.check()?;
            let (points, closed) = (curves.curve(curve), curves.is_closed(curve));
            Ok(scratch.with(|scratch| model.profile(points, closed, scratch)))
        });
    let profiles: Vec<Profile> = profiles.collect::<Result<_>>()?;

    let level = model.level();

    // For each point, what the segment that starts there gains.
    let mut gains = vec![0.0; curves.points().len()];
    let parts = split_at_offsets(&mut gains, curves.offsets()).into_par_iter();
    let parts = parts.zip(&profiles);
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
    let salience = |piece: usize| {
        let starts = pieces.points(piece).iter().rev().skip(1);
        PER_PIXEL
            * starts
                .map(|&point| f64::from(gains[point as usize]))
                .sum::<f64>()
    };
    let mut ranked: Vec<(usize, f64)> =
        (0..pieces.closed.len()).map(|p| (p, salience(p))).collect();
    ranked.retain(|&(_, salience)| salience > threshold);
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    let (order, saliences): (Vec<usize>, Vec<f64>) = ranked.into_iter().unzip();
    Ok((pieces.chosen(&order), saliences))
}

/// The x, the y and the terms of salience of every sample of some curves, end to end.
pub fn salience_terms(curves: Polylines, image: Image, cancel: &Cancel) -> Result<Vec<f32>> {
    let (mut model, mut scratch) = (
        SalienceModel::new(image, cancel)?,
        ProfileScratch::default(),
    );
    let mut rows = Vec::new();
    for curve in 0..curves.len() {
        let terms: [Profile; TERMS] = std::array::from_fn(|term| {
            model.weights = std::array::from_fn(|other| f32::from(other == term));
            model.profile(curves.curve(curve), curves.is_closed(curve), &mut scratch)
        });
        for (sample, ends) in scratch.joints.windows(2).enumerate() {
            rows.extend(between(ends[0], ends[1], 0.5).map(|place| place as f32));
            rows.extend(terms.iter().map(|term| term.salience[sample]));
        }
    }
    Ok(rows)
}

/// Integrates a profile's excess over each segment. The last point gets the first one's gain.
fn spread_gains(profile: &Profile, level: f32, points: &[Point], gains: &mut [f32]) {
    let is_clear = profile.clarity > 0.0;
    let least = if is_clear { profile.clarity } else { f32::MIN };
    let mut samples = profile.salience.iter().map(|own| (own - level).max(least));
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

/// Flags the segments whose gains, less [`CUT`] for each cut, add up to the most, by Viterbi's algorithm.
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
