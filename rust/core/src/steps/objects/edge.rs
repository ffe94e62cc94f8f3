//! The step in grey across a rim, and the clutter around it.

use super::rim::Rim;
use crate::image::Plane;
use crate::runtime::quantile::quantile;
use crate::runtime::simd::*;

/// The most batches that a median is taken over.
const BATCHES: usize = 2;
const MOST_OCTAVES: usize = 16;

#[derive(Clone, Copy)]
pub struct RimStep {
    /// The step is mostly made within 2^`octave` pixels each way.
    pub octave: usize,
    pub contrast: f64,
    /// Whether the image keeps rising further away.
    pub is_on_slope: bool,
}

pub struct Candidate {
    pub curve: usize,
    pub rim: Rim,
    pub edge: RimStep,
}

pub fn half_width(octave: usize) -> f32 {
    (1u32 << octave) as f32
}

/// The first samples of some batches that share the rim out evenly.
fn spread(rim: &Rim) -> impl Iterator<Item = usize> {
    (0..rim.batches()).step_by(rim.batches().div_ceil(BATCHES))
}

/// The step whose height is greatest for the square root of its width, which picks the width of a
/// blurred edge. A ramp has none: wider is always better.
#[simd]
pub fn edge<S: Simd>(simd: S, rim: &Rim, plane: &Plane) -> Option<RimStep> {
    let widest = (plane.width.min(plane.height) / 16).max(32).ilog2() as usize;
    let widest = widest.min(MOST_OCTAVES - 2);
    let mut steps = [[splat(simd, f32::NAN); BATCHES]; MOST_OCTAVES];
    for (number, first) in spread(rim).enumerate() {
        let batch = rim.batch(simd, plane, first);
        let presence = batch.presence();
        for (octave, steps) in steps[..widest + 2].iter_mut().enumerate() {
            steps[number] = batch.steps(half_width(octave) / 2.0) + presence;
        }
    }
    let mut medians = [0f32; MOST_OCTAVES];
    for (median, steps) in medians.iter_mut().zip(&steps[..widest + 2]) {
        *median = median_of(simd, steps);
    }
    // A pixel each way overshoots a line that is one pixel wide.
    medians[1] = medians[1].max(medians[0]);
    let heights = &medians[1..widest + 2];

    let sharpness = |octave: &usize| heights[*octave] / half_width(*octave).sqrt();
    let octaves = (0..=widest).rev();
    let octave = octaves.max_by(|a, b| sharpness(a).total_cmp(&sharpness(b)))?;
    let contrast = heights[octave].max(*heights.get(octave + 1)?);
    (contrast > 0.0).then(|| RimStep {
        octave,
        contrast: contrast.into(),
        is_on_slope: heights[octave..].iter().any(|&h| h > 1.25 * contrast),
    })
}

/// The greatest value that half of them reach, NaN aside; or 0 if there is none.
#[inline(always)]
fn median_of<S: Simd>(simd: S, values: &[Lanes<S>; BATCHES]) -> f32 {
    let (mut reaching, mut count) = ([zeros(simd); BATCHES], 0.0);
    for value in (values.iter().flat_map(|v| v.to_array())).filter(|v| !v.is_nan()) {
        count += 1.0;
        for (reaching, &values) in reaching.iter_mut().zip(values) {
            *reaching += splat(simd, value).reaches(values);
        }
    }
    let mut best = splat(simd, f32::MIN);
    for (reaching, &values) in reaching.iter().zip(values) {
        best = reaching
            .reaches(count / 2.0)
            .pick(values, best)
            .at_least(best);
    }
    let median = best.reduce_max();
    if count > 0.0 { median } else { 0.0 }
}

/// How much the ground varies just outside the rim. Neighbours of the object's own grey may lie there
/// too, so this is the spread of the third of the values that are furthest from that grey. Neighbours
/// of the opposite polarity would widen that, so it is capped by 2.5 times that of the middle third.
#[simd]
pub fn clutter<S: Simd>(simd: S, rim: &Rim, plane: &Plane, edge: RimStep) -> f64 {
    let (polarity, width) = (rim.signed_area.signum() as f32, half_width(edge.octave));
    let mut around = Vec::with_capacity(4 * BATCHES * LANES);
    for first in spread(rim) {
        let batch = rim.batch(simd, plane, first);
        for [widths, more] in [[2.0, 1.0], [2.0, 2.5], [3.0, 1.0], [3.0, 2.5]] {
            let values = batch.read(-polarity * (widths * width + more)) * polarity;
            around.extend(
                values
                    .to_array()
                    .into_iter()
                    .filter(|v| !v.is_nan())
                    .map(f64::from),
            );
        }
    }
    let [far, third, two_thirds] = [0.05, 0.33, 0.67].map(|share| quantile(&mut around, share));
    (third - far).min(2.5 * (two_thirds - third))
}
