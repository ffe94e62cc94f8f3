//! Adaptive-window smoothing: offsets are averaged along a curve, as far as its shape allows.
//!
//! Circles are fitted to windows of 16, 32, 64, … stations that overlap by half, up to the whole
//! curve. A circle takes over from the estimate of the shorter windows to the degree that their
//! difference could be noise. So lines and arcs are smoothed from end to end without bias, and the
//! windows shorten towards a corner or a tooth.

use std::ops::Range;

use super::circle::{Circle, StationBlock, Window, blocks_of};
use super::guide::Guide;
use super::series::{Series, blocks};
use super::track::{Edge, Track};
use crate::runtime::simd::*;
use crate::{Cancel, Result};

/// Half the shortest window. All windows start on its multiples.
const STRIDE: usize = LANES / 2;
/// A circle is taken whole up to the first of these, and not at all from the second: the excess of
/// its χ² against the shorter windows, in deviations.
const EXCESS: [f32; 2] = [1.5, 4.0];
/// The same for its greatest distance from a hard edge, in pixels.
const STRAY: [f32; 2] = [0.6, 0.75];
/// Blending two overlapping fits leaves this share of their error.
const BLENDED_ERROR: f32 = 0.92;

/// What can make a measured offset differ from the true one.
#[derive(Clone, Copy, PartialEq)]
pub enum Scatter {
    Noise,
    /// The edge may be anywhere between two pixels. No window spans an unknown station.
    Grid,
}

/// Moves towards the parabola through the seven nearest stations, where the change could be noise.
/// Returns how far each station went along with that, from 0 to 1.
#[simd]
pub fn smooth_locally<S: Simd>(guide: &Guide<S>, edge: &mut Edge<S>) -> Series<S> {
    const SAVITZKY_GOLAY: [f32; 3] = [6.0 / 21.0, 3.0 / 21.0, -2.0 / 21.0];
    let (ends, track) = (guide.ends(), &mut edge.track);
    let mut change = Series::filled(guide.simd, 0.0, guide.count());
    let mut chi_square = change.clone();
    for start in blocks(guide.count()) {
        let ([nx, ny], origin) = (guide.normals(start), guide.block(start));
        let mut sum = track.offset.block(start) * (-2.0 / 3.0);
        for (tap, by) in SAVITZKY_GOLAY.into_iter().zip(1..) {
            let [ax, ay] = guide.beside(&track.offset, start, -by, origin);
            let [bx, by] = guide.beside(&track.offset, start, by, origin);
            sum += ((ax + bx) * nx + (ay + by) * ny) * tap;
        }
        let error = track.error.block(start);
        let expected = error * error * edge.misfit.block(start).at_least(1.0) * 0.6;
        change.set(start, sum);
        chi_square.set(start, sum * sum / expected.at_least(1e-12));
    }
    let mut taken = chi_square.smoothed(9, ends);
    for start in blocks(guide.count()) {
        let share = 1.4 / taken.block(start).at_least(1.4);
        let share = share * share;
        let offset = track.offset.block(start) + change.block(start) * share;
        track.offset.set(start, offset);
        let error = track.error.block(start) * (share * -0.38 + 1.0);
        track.error.set(start, error);
        taken.set(start, (share * 1.5).at_most(1.0));
    }
    taken.extend(ends);
    taken
}

/// Improves `estimate` with circles through `measured`, where enough of it was `taken` from a
/// shorter fit. Returns the share that the shortest circles took over.
#[simd]
pub fn over_windows<S: Simd>(
    guide: &Guide<S>,
    measured: &Track<S>,
    estimate: &mut Track<S>,
    taken: Series<S>,
    scatter: Scatter,
    cancel: &Cancel,
) -> Result<Series<S>> {
    let (count, ends) = (guide.count(), guide.ends());
    let mut level = Level {
        guide,
        measured,
        weight: measured.weights(ends),
        scatter,
        window: Window::default(),
        taken,
    };
    let mut first = None;
    let mut knots = count / STRIDE;
    loop {
        cancel.check()?;
        estimate.offset.extend(ends);
        estimate.error.extend(ends);
        let goes_on = level.improve(estimate, knots) && knots > 2;
        let first = first.get_or_insert_with(|| level.taken.clone());
        if !goes_on {
            estimate.offset.extend(ends);
            return Ok(first.clone());
        }
        knots = knots.div_ceil(2);
    }
}

/// The windows of one length.
struct Level<'a, S: Simd> {
    guide: &'a Guide<S>,
    measured: &'a Track<S>,
    weight: Series<S>,
    scatter: Scatter,
    window: Window<S>,
    /// The share of each station that the last level took over.
    taken: Series<S>,
}

impl<S: Simd> Level<'_, S> {
    /// Blends in the circles of windows that span two of `knots` parts. Returns whether any held.
    #[inline(always)]
    fn improve(&mut self, estimate: &mut Track<S>, knots: usize) -> bool {
        let simd = self.guide.simd;
        let (count, closed) = (self.guide.count(), self.guide.closed && knots > 2);
        let knot = |index: usize| (index * (count / STRIDE) + knots / 2) / knots * STRIDE;
        let blank = || Series::filled(simd, 0.0, count);
        let (mut taken, mut shift, mut error) = (blank(), blank(), blank());
        let mut any = false;
        let mut bounds = [0, 0, knot(1)];
        for index in 0..if closed { knots } else { knots - 1 } {
            bounds = [bounds[1], bounds[2], knot(index + 2)];
            let [from, peak, to] = bounds.map(|bound| bound as f32);
            let Some(circle) = self.fit(estimate, bounds[0]..bounds[2]) else {
                continue;
            };
            let (share, bias) = self.judge(&circle, estimate);
            if share <= 0.0 || share.is_nan() {
                continue;
            }
            any = true;
            // The tapers add up to 1, so the first and last of an open curve do not fall off.
            let rise = if closed || index > 0 { 0.0 } else { peak };
            let fall = if closed || index + 2 < knots { 0.0 } else { to };
            for (block, place) in self.window.blocks.iter().zip((bounds[0]..).step_by(LANES)) {
                let place = indices(simd) + (place as f32 + 0.5);
                let taper = ((place + (rise - from)) * (1.0 / (peak - from)))
                    .at_most((place * -1.0 + (to + fall)) * (1.0 / (to - peak)));
                let part = taper.at_most(1.0) * splat(simd, to).reaches(place) * share;
                let (start, spread) = (block.start, circle.variance(block.point) + bias);
                let gap = circle.gap(self.guide, &estimate.offset, start);
                taken.set(start, taken.block(start) + part);
                shift.set(start, shift.block(start) + part * gap);
                error.set(start, error.block(start) + part * spread.sqrt());
            }
        }
        let blended = if knots > 2 { BLENDED_ERROR } else { 1.0 };
        for series in [&mut taken, &mut shift, &mut error] {
            series.fold();
        }
        for start in blocks(count) {
            let offset = estimate.offset.block(start) + shift.block(start);
            let left = estimate.error.block(start) * (taken.block(start) * -1.0 + 1.0);
            estimate.offset.set(start, offset);
            estimate
                .error
                .set(start, left + error.block(start) * blended);
        }
        taken.extend(self.guide.ends());
        self.taken = taken;
        any
    }

    /// The circle through a window, unless too much of it is unknown or has resisted shorter ones.
    #[inline(always)]
    fn fit(&mut self, estimate: &Track<S>, span: Range<usize>) -> Option<Circle> {
        let ([mut support, mut gaps], guide) = ([zeros(self.guide.simd); 2], self.guide);
        for (start, inside) in blocks_of(guide, span.clone()) {
            let known = estimate.known.block(start) * inside;
            support += known * self.taken.block(start);
            gaps += inside - known;
        }
        let spans_corner = self.scatter == Scatter::Grid && gaps.reduce_sum() > 0.0;
        if support.reduce_sum() < 0.55 * span.len() as f32 || spans_corner {
            return None;
        }
        self.window
            .take(guide, &self.measured.offset, &self.weight, span);
        Circle::through(guide.simd, &self.window)
    }

    /// How much of a circle to take, and the square of the bias that its misfit suggests.
    #[inline(always)]
    fn judge(&self, circle: &Circle, estimate: &Track<S>) -> (f32, f32) {
        let simd = self.guide.simd;
        if self.scatter == Scatter::Grid {
            let mut furthest = zeros(simd);
            for block in &self.window.blocks {
                furthest =
                    furthest.at_least(block.weight.pick(circle.distance(block.point).abs(), 0.0));
            }
            return (fading(furthest.reduce_max(), STRAY), 0.0);
        }
        let [mut misfit, mut expected] = [zeros(simd); 2];
        for &StationBlock { start, weight, .. } in &self.window.blocks {
            let gap = circle.distance(circle.frame.point(self.guide, &estimate.offset, start));
            let error = estimate.error.block(start);
            misfit += weight * gap * gap;
            expected += weight * error * error;
        }
        // The circle has used up nearly three of the estimate's degrees of freedom.
        let freedom = (expected.reduce_sum() - 2.5).max(1.5);
        let (excess, deviation) = (misfit.reduce_sum() - freedom, (2.0 * freedom).sqrt());
        let share = fading(excess / deviation, EXCESS);
        (share, excess.max(0.0) * circle.fit.variances[0])
    }
}

/// 1 up to `whole`, and 0 from `none` on.
#[inline(always)]
fn fading(value: f32, [whole, none]: [f32; 2]) -> f32 {
    ((none - value) / (none - whole)).clamp(0.0, 1.0)
}
