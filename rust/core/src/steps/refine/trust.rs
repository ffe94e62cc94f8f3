//! How far the fitted edge is to be believed at each station, from 0 to 1.
//!
//! A curve in a photograph also crosses texture and shading, where a step is a poor model. There it
//! is better left as it was.

use super::guide::Guide;
use super::series::{Series, blocks};
use super::track::Edge;
use crate::runtime::simd::*;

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
#[simd]
pub fn fill_gaps<S: Simd>(guide: &Guide<S>, edge: &mut Edge<S>) -> Series<S> {
    const RADIUS: usize = 4;
    let (ends, track) = (guide.ends(), &mut edge.track);
    let mut trust = track.known.smoothed(RADIUS, ends);
    let offset = track.offset.smoothed(RADIUS, ends);
    for series in [&mut edge.contrast, &mut edge.blur, &mut edge.misfit] {
        *series = series.smoothed(RADIUS, ends);
    }
    for start in blocks(guide.count()) {
        let (known, share) = (track.known.block(start), trust.block(start));
        let per_share = 1.0 / share.at_least(1e-3);
        let filled = known.pick(track.offset.block(start), offset.block(start) * per_share);
        track.offset.set(start, filled);
        for series in [&mut edge.contrast, &mut edge.blur, &mut edge.misfit] {
            series.set(start, series.block(start) * per_share);
        }
        trust.set(start, ((share - 0.3) * 3.0).at_least(0.0).at_most(1.0));
    }
    track.offset.extend(ends);
    track.error.extend(ends);
    trust
}

/// Whether the edge is clear nearly everywhere, and shows that the guide has the wrong shape.
#[simd]
pub fn is_misguided<S: Simd>(guide: &Guide<S>, edge: &Edge<S>) -> bool {
    let simd = guide.simd;
    let ([mut clear, mut astray], offset) = ([zeros(simd); 2], &edge.track.offset);
    for start in blocks(guide.count()) {
        let known = edge.track.known.block(start);
        let error = edge.track.error.block(start) * edge.misfit.block(start).sqrt();
        let swerve = (offset.shifted(start, 2) - offset.shifted(start, -2)).abs();
        clear += known * splat(simd, CLEAR).reaches(error);
        astray += known * swerve.reaches(error * 3.5 + SWERVE);
    }
    clear.reduce_sum() > 0.8 * guide.count() as f32 && astray.reduce_sum() > 0.0
}

/// Withdraws trust where the finished edge is uncertain or jagged.
#[simd]
pub fn review<S: Simd>(guide: &Guide<S>, edge: &Edge<S>, trust: &mut Series<S>) {
    let (ends, offset) = (guide.ends(), &edge.track.offset);
    let mut jags = Series::filled(guide.simd, 0.0, guide.count());
    for start in blocks(guide.count()) {
        let jag = offset.shifted(start, -1) + offset.shifted(start, 1) - offset.block(start) * 2.0;
        jags.set(start, jag * jag);
    }
    let jags = jags.smoothed(2, ends);
    for start in blocks(guide.count()) {
        let (error, misfit) = (edge.track.error.block(start), edge.misfit.block(start));
        let sound = fading(error * (misfit - 1.0).at_least(0.0).sqrt(), MISFIT)
            .at_most(fading(error, ERROR))
            .at_most(fading(
                jags.block(start)
                    .at_least(0.0)
                    .at_most(error * error * misfit * 12.0)
                    .sqrt(),
                JAGGEDNESS,
            ));
        trust.set(start, trust.block(start).at_most(sound));
    }
    // Trust fades before a doubtful stretch and not within it, so that the curve gets no kink.
    let mean = trust.smoothed(4, ends);
    for start in blocks(guide.count()) {
        trust.set(start, fading(mean.block(start), [0.95, 0.5]));
    }
}

#[inline(always)]
fn fading<S: Simd>(value: Lanes<S>, [whole, none]: [f32; 2]) -> Lanes<S> {
    ((value - none) * (1.0 / (whole - none)))
        .at_least(0.0)
        .at_most(1.0)
}
