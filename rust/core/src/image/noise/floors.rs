//! Noise that the pixels no longer show.
//!
//! Rounding makes steps out of a smooth ramp. A codec or a median filter flattens most of the noise
//! and leaves the rest standing on a flat ground, and clipping does the same. In each case a quiet
//! ground says too little, so the level has a floor. Floors are heights of an edge.

use crate::image::palette::Palette;
use crate::image::survey::{PATCH, Survey};
use crate::runtime::quantile::quantile;

/// In quantisation steps: the floor everywhere, that on a flat ground, which is higher in colour
/// as codecs treat that more coarsely; and the most that a flat or
/// clipped ground hides. They are set on the chains of `benchmarks/false_alarms.py`.
const ROUNDED: f32 = 1.5;
const FLATTENED: [f32; 2] = [2.7, 4.0];
const HIDDEN: f32 = 12.0;
/// The floor everywhere in a JPEG, as a share of the step between its flat blocks.
const OF_BLOCK_STEP: f32 = 0.7;
/// The least share of the survey's patches that noise clipped all over the image leaves partly clipped.
const MIXED: f64 = 0.15;
/// Such noise fades away, where print stops at the grey of its ink. From the median of the excess to its
/// ninth decile, and from that to its last centile, half a Gaussian grows by 2.44 and by 1.57, and less
/// of one by more. These are the least that count.
const FADING: [f64; 2] = [2.25, 1.35];
/// The height that such noise hides, in medians of its excess.
const OF_EXCESS: f32 = 3.0;

/// Those of one plane, in its unit.
#[derive(Debug, Clone, Copy)]
pub struct Floors {
    pub everywhere: f32,
    pub when_flat: f32,
    pub most_hidden: f32,
    /// A value at or beyond these may have been clipped.
    pub clipped: [f32; 2],
}

impl Floors {
    pub fn of(survey: &Survey, palette: &Palette) -> Vec<Self> {
        let planes = palette.axes.iter().zip(palette.read(&survey.patches));
        let floors = planes.map(|(axis, patches)| {
            let [low, high] = axis.range;
            let clipped = [low + 0.3 * axis.step, high - 0.3 * axis.step];
            let excess = |bound: f32, sign: f32| clipped_noise(&patches, bound, sign);
            let excess = excess(clipped[0], 1.0).max(excess(clipped[1], -1.0));
            let when_flat =
                (FLATTENED[usize::from(palette.is_opponent)] * axis.rounding).max(axis.block_step);
            Self {
                everywhere: (ROUNDED * axis.rounding).max(OF_BLOCK_STEP * axis.block_step),
                when_flat,
                most_hidden: (HIDDEN * axis.rounding)
                    .max(when_flat)
                    .max(OF_EXCESS * excess),
                clipped,
            }
        });
        floors.collect()
    }
}

/// The median excess of the values over `bound`, if they are the tail of a clipped noise; else 0.
fn clipped_noise(patches: &[f32], bound: f32, sign: f32) -> f32 {
    let excess = |value: &f32| sign * (value - bound);
    let is_mixed = |patch: &&[f32]| {
        patch.iter().any(|value| excess(value) <= 0.0)
            && patch.iter().any(|value| excess(value) > 0.0)
    };
    let all = patches.chunks(PATCH * PATCH);
    if all.clone().filter(is_mixed).count() as f64 <= MIXED * all.len() as f64 {
        return 0.0;
    }
    let shown = patches.iter().map(excess).filter(|&excess| excess > 0.0);
    let mut shown: Vec<f64> = shown.map(f64::from).collect();
    let [median, decile, centile] = [0.5, 0.9, 0.99].map(|share| quantile(&mut shown, share));
    let fades = decile > FADING[0] * median && centile > FADING[1] * decile;
    if fades { median as f32 } else { 0.0 }
}
