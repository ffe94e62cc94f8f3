//! The other edges that a row meets, on either side of its own.

use crate::edge_model::fit::Sample;
use crate::runtime::simd::*;

/// The slope must change by this many deviations of the noise, and this share of its peak, before
/// that is taken for another edge.
const TURN_NOISES: f32 = 6.0;
const TURN_SHARE: f32 = 0.083;
/// The same for how far the grey must fall back, as a share of what the row has risen by.
const FALL_NOISES: f32 = 3.0;
const FALL_SHARE: f32 = 0.2;

/// A step of each row, read roughly from the differences between its pixels.
#[derive(Clone, Copy)]
pub struct Step<S: Simd> {
    /// 0 where there is no such step.
    pub height: Lanes<S>,
    pub offset: Lanes<S>,
}

/// What lies on one side of a row's own edge.
pub struct Side<S: Simd> {
    /// The edge at which the grey falls back, as on the far side of a bar.
    pub neighbour: Step<S>,
    /// The most extreme grey before that.
    pub top: Lanes<S>,
    /// The number of pixels from the middle to the last that belongs to either edge.
    pub extent: Lanes<S>,
    /// Over the row's own rises r, at distances d: Σr², Σr²·d and the greatest.
    pub rises: [Lanes<S>; 3],
}

/// The least fall of the grey that is another edge.
#[inline(always)]
pub fn least_fall<S: Simd>(columns: &[Sample<S>], noise: f32) -> Lanes<S> {
    let half = columns.len() / 2;
    let outer = columns[half + 2].value - columns[half - 2].value;
    let inner = columns[half + 1].value - columns[half - 1].value;
    outer.at_least(inner) * FALL_SHARE + FALL_NOISES * noise
}

/// 1 where the grey falls back by `least` on either side.
#[inline(always)]
pub fn falls_back<S: Simd>(columns: &[Sample<S>], least: Lanes<S>) -> Lanes<S> {
    let (half, mut fall) = (columns.len() / 2, zeros(least.simd));
    let [mut highest, mut lowest] = [fall; 2];
    for away in 1..half + 1 {
        let (before, after) = (columns[half - away], columns[half + away]);
        (lowest, highest) = (lowest.at_most(before.value), highest.at_least(after.value));
        fall = fall
            .at_least((before.value - lowest) * before.weight)
            .at_least((highest - after.value) * after.weight);
    }
    fall.reaches(least)
}

impl<S: Simd> Side<S> {
    /// Walks outwards, backwards if `way` is −1, until the grey has fallen back and rises once more.
    #[inline(always)]
    pub fn of(columns: &[Sample<S>], way: isize, least: Lanes<S>) -> Self {
        let (half, simd, sign) = (columns.len() / 2, least.simd, way as f32);
        let [mut top, mut bottom, mut extent, mut has_fallen] = [zeros(simd); 4];
        let (mut rises, mut falls, mut goes_on) =
            ([zeros(simd); 3], [zeros(simd); 2], splat(simd, 1.0));
        for away in 1..half as isize + 1 {
            let [inner, outer] =
                [away - 1, away].map(|k| columns[half.wrapping_add_signed(way * k)]);
            let (grey, middle) = (outer.value * sign, (inner.distance + outer.distance) * 0.5);
            goes_on *= outer.weight * (1.0 - has_fallen * (grey - bottom).reaches(least));
            let change = (grey - inner.value * sign) * goes_on;
            let (rise, fall) = (
                change.at_least(0.0) * (1.0 - has_fallen),
                change.at_most(0.0),
            );
            rises = [
                rises[0] + rise * rise,
                rises[1] + rise * rise * middle,
                rises[2].at_least(rise),
            ];
            falls = [falls[0] + fall * fall, falls[1] + fall * fall * middle];
            top = (goes_on * (1.0 - has_fallen)).pick(top.at_least(grey), top);
            bottom = goes_on.pick(has_fallen.pick(bottom.at_most(grey), grey), bottom);
            has_fallen = has_fallen.at_least(goes_on * (top - grey).reaches(least));
            extent += goes_on;
        }
        let neighbour = Step {
            height: has_fallen * (top - bottom),
            offset: falls[1] / falls[0].at_least(1e-20),
        };
        Self {
            neighbour,
            top,
            extent,
            rises,
        }
    }
}

/// Drops the pixels of the next edge on either side: from where the grey turns back, or climbs
/// again after it has levelled off.
#[inline(always)]
pub fn stop_short<S: Simd>(columns: &mut [Sample<S>], noise: f32) {
    let half = columns.len() / 2;
    let at_middle = columns[half + 1]
        .value
        .at_least(columns[half - 1].value * -1.0);
    for side in [-1, 1] {
        let (mut peak, mut lowest, mut kept) = (at_middle, at_middle, splat(at_middle.simd, 1.0));
        let mut inner = half;
        for _ in 0..half {
            let outer = inner.wrapping_add_signed(side);
            let rise = (columns[outer].value - columns[inner].value) * side as f32;
            let turn = peak.at_least(0.0) * TURN_SHARE + TURN_NOISES * noise;
            let has_fallen = (peak - lowest).reaches(turn);
            let climbs = has_fallen * (rise - lowest).reaches(turn) * columns[outer].weight;
            kept = climbs.pick(0.0, kept);
            columns[inner].weight *= kept;
            kept = (rise + turn).reaches(0.0) * kept;
            lowest = rise.reaches(peak).pick(rise, lowest.at_most(rise));
            (peak, inner) = (peak.at_least(rise), outer);
        }
        columns[inner].weight *= kept;
    }
}
