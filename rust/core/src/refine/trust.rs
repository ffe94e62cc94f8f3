//! How far the fitted edge is to be believed at each station, from 0 to 1.
//!
//! A curve in a photograph also crosses texture and shading, where a step is a poor model. There it
//! is better left as it was.

use super::fit::Edge;
use super::guide::Guide;
use super::series::{Series, blocks};
use crate::lanes::Lanes;

/// Trust is whole up to the first of these, and none from the second: the error of position that
/// the image's noise does not account for, in pixels.
const MISFIT: [f32; 2] = [0.2, 0.45];
/// The same for the whole error.
const ERROR: [f32; 2] = [0.7, 1.2];
/// The same for the offset's second difference, unless that is precise enough to be a real tooth.
const JAGGEDNESS: [f32; 2] = [0.35, 0.6];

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
                    .min(error * error * misfit * 25.0)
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
