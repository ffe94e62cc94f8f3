//! How far the fitted edge is to be believed at each station, from 0 to 1.
//!
//! A curve in a photograph also crosses texture and shading, where a step is a poor model. There it
//! is better left as it was.

use super::fit::Edge;
use super::guide::Guide;
use super::series::{Series, blocks};
use crate::runtime::simd::Lanes;

/// Trust is whole up to the first of these, and none from the second: the error of position that
/// the image's noise does not account for, in pixels.
const MISFIT: [f32; 2] = [0.2, 0.45];
/// The same for the whole error.
const ERROR: [f32; 2] = [0.7, 1.2];
/// The same for the offset's second difference, unless that is precise enough to be a real tooth.
const JAGGEDNESS: [f32; 2] = [0.35, 0.6];
/// The greatest error of a clear station, and the least change of offset over four stations that
/// calls for a better guide, noise apart, in pixels.
const CLEAR: f32 = 0.2;
const SWERVE: f32 = 0.25;

/// Bridges short gaps in the edge. Returns the trust that the longer ones leave.
#[multiversion::multiversion(targets = "simd")]
pub fn fill_gaps(guide: &Guide, edge: &mut Edge) -> Series {
    const RADIUS: usize = 4;
    let (ends, track) = (guide.ends(), &mut edge.track);
    let mut trust = track.known.smoothed(RADIUS, ends);
    let offset = track.offset.smoothed(RADIUS, ends);
    for series in [&mut edge.contrast, &mut edge.blur, &mut edge.misfit] {
        *series = series.smoothed(RADIUS, ends);
    }
    for start in blocks(guide.count()) {
        let (known, share) = (track.known.block(start), trust.block(start));
        let per_share = Lanes::from(1.0) / share.max(1e-3);
        let filled = known.pick(track.offset.block(start), offset.block(start) * per_share);
        track.offset.set(start, filled);
        for series in [&mut edge.contrast, &mut edge.blur, &mut edge.misfit] {
            series.set(start, series.block(start) * per_share);
        }
        trust.set(start, ((share - 0.3) * 3.0).max(0.0).min(1.0));
    }
    track.offset.extend(ends);
    track.error.extend(ends);
    trust
}

/// Whether the edge is clear nearly everywhere, and shows that the guide has the wrong shape.
#[multiversion::multiversion(targets = "simd")]
pub fn is_misguided(guide: &Guide, edge: &Edge) -> bool {
    let ([mut clear, mut astray], offset) = ([Lanes::default(); 2], &edge.track.offset);
    for start in blocks(guide.count()) {
        let known = edge.track.known.block(start);
        let error = edge.track.error.block(start) * edge.misfit.block(start).sqrt();
        let swerve = (offset.shifted(start, 2) - offset.shifted(start, -2)).abs();
        clear += known * Lanes::from(CLEAR).at_least(error);
        astray += known * swerve.at_least(error * 3.5 + SWERVE);
    }
    clear.sum() > 0.8 * guide.count() as f32 && astray.sum() > 0.0
}

/// Withdraws trust where the finished edge is uncertain or jagged.
#[multiversion::multiversion(targets = "simd")]
pub fn review(guide: &Guide, edge: &Edge, trust: &mut Series) {
    let (ends, offset) = (guide.ends(), &edge.track.offset);
    let mut jags = Series::filled(0.0, guide.count());
    for start in blocks(guide.count()) {
        let jag = offset.shifted(start, -1) + offset.shifted(start, 1) - offset.block(start) * 2.0;
        jags.set(start, jag * jag);
    }
    let jags = jags.smoothed(2, ends);
    for start in blocks(guide.count()) {
        let (error, misfit) = (edge.track.error.block(start), edge.misfit.block(start));
        let sound = fading(error * (misfit - 1.0).max(0.0).sqrt(), MISFIT)
            .min(fading(error, ERROR))
            .min(fading(
                jags.block(start)
                    .max(0.0)
                    .min(error * error * misfit * 12.0)
                    .sqrt(),
                JAGGEDNESS,
            ));
        trust.set(start, trust.block(start).min(sound));
    }
    // Trust fades before a doubtful stretch and not within it, so that the curve gets no kink.
    let mean = trust.smoothed(4, ends);
    for start in blocks(guide.count()) {
        trust.set(start, fading(mean.block(start), [0.95, 0.5]));
    }
}

#[inline(always)]
fn fading(value: Lanes, [whole, none]: [f32; 2]) -> Lanes {
    ((value - none) * (1.0 / (whole - none))).max(0.0).min(1.0)
}
