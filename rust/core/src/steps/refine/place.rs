//! Moves a curve's own points onto the edge that was found along its guide.

use std::ops::Range;

use super::measure::{Edge, Ends, Guide, Pixels, Series, blocks};
use crate::edge_model::bend::shrinkage;
use crate::geometry::{Point, between};
use crate::runtime::simd::*;

/// An offset may go this share of the way to the guide's centre of curvature, where normals cross.
const SHORT_OF_CENTRE: f32 = 0.6;
/// A station that is less sure than this, in pixels, is no better than the curve that was given. Its share
/// fades from half of it on.
const MOST_ERROR: f32 = 1.0;

/// Blur s draws the middle grey of an edge of curvature κ inwards by κ·s²/2. This undoes that.
#[simd]
pub fn unshrink<S: Simd>(guide: &Guide<S>, edge: &mut Edge<S>) {
    let mut offsets = edge.offset.clone();
    edge.offset.extend(Ends::of_line(guide.closed));
    for start in blocks(guide.count()) {
        let (offset, blur) = (&edge.offset, edge.blur.block(start));
        // The curvature of the circle through three points, far enough apart to add little noise.
        let by = (1.2 * blur.reduce_sum() / 16.0 + 1.2).min(8.0) as isize;
        let ([x, y], [nx, ny]) = (guide.block(start), guide.normals(start));
        let [mx, my] = [offset.block(start) * nx, offset.block(start) * ny];
        let [ax, ay] = guide.beside(offset, start, -by, [x, y]);
        let [bx, by] = guide.beside(offset, start, by, [x, y]);
        let (ax, ay, bx, by) = (mx - ax, my - ay, bx - mx, by - my);
        let chord = (ax + bx) * (ax + bx) + (ay + by) * (ay + by);
        let sides = ((ax * ax + ay * ay) * (bx * bx + by * by) * chord).sqrt();
        let curvature = (ax * by - ay * bx) * 2.0 / sides.at_least(1e-6);
        let moved = offset.block(start)
            - shrinkage(curvature, blur * blur)
                .at_least(blur * -0.5)
                .at_most(blur * 0.5);

        let inwards = moved * guide.bend(start, 1);
        let share = SHORT_OF_CENTRE / inwards.at_least(SHORT_OF_CENTRE);
        offsets.set(start, moved * share);
    }
    offsets.extend(guide.ends());
    edge.offset = offsets;
}

/// How much of its move each station makes. A curve in a photograph also crosses texture and shading,
/// where no step fits, and there it stays as it was. The share fades before such a stretch and not
/// within it, so that the curve gets no kink.
#[simd]
pub fn shares<S: Simd>(guide: &Guide<S>, edge: &Edge<S>, density: &Series<S>) -> Series<S> {
    let mut share = density.clone();
    for start in blocks(guide.count()) {
        let sure = (edge.error.block(start) * (-2.0 / MOST_ERROR) + 2.0).at_most(1.0);
        share.set(
            start,
            ((density.block(start) - 0.3) * 3.0)
                .at_most(sure)
                .at_least(0.0),
        );
    }
    let mean = share.smoothed(4, guide.ends());
    for start in blocks(guide.count()) {
        share.set(
            start,
            ((mean.block(start) - 0.5) / 0.45)
                .at_least(0.0)
                .at_most(1.0),
        );
    }
    share
}

/// A curve or a part of one, to be refined in place.
pub struct Piece<'a> {
    pub points: &'a mut [Point],
    /// As in [`super::Refined`].
    pub estimates: [&'a mut [f64]; 5],
    pub closed: bool,
}

impl Piece<'_> {
    pub fn part(&mut self, span: Range<usize>) -> Piece<'_> {
        Piece {
            points: &mut self.points[span.clone()],
            estimates: self.estimates.each_mut().map(|all| &mut all[span.clone()]),
            closed: false,
        }
    }

    /// Makes a closed curve start at another of its points.
    pub fn start_at(&mut self, first: usize) {
        fn turn<T: Copy>(ring: &mut [T], first: usize) {
            let last = ring.len() - 1;
            ring[..last].rotate_left(first);
            ring[last] = ring[0];
        }
        if self.closed {
            turn(self.points, first);
            self.estimates.iter_mut().for_each(|all| turn(all, first));
        }
    }

    /// Takes each point its `share` of the way to its place at `offset` from the guide.
    pub fn move_onto<S: Simd>(
        &mut self,
        pixels: &Pixels,
        guide: &Guide<S>,
        offset: &Series<S>,
        share: &Series<S>,
    ) {
        let last = self.points.len() - 1;
        let ends = [self.points[0], self.points[last]];
        let shifts = shifts(guide, offset);
        for (point, &place) in self.points.iter_mut().zip(&guide.places) {
            let (station, t) = nearest(guide, place);

            let along = |axis: &Series<S>, [shift, slope, bend]: &[Series<S>; 3]| {
                let shift = shift[station] + t * (slope[station] + t * bend[station]);
                f64::from(axis[station]) + f64::from(shift)
            };
            let target = [along(&guide.x, &shifts[0]), along(&guide.y, &shifts[1])];
            let moved = between(*point, target, share[station].into());
            if pixels.surrounds(moved) {
                *point = moved;
            }
        }
        if self.closed {
            self.points[last] = self.points[0];
            return;
        }
        // An end on the border, or on the rim of no-data, may only slide along it.
        for (end, was) in [0, last].into_iter().zip(ends) {
            if !pixels.surrounds(was) {
                let (station, _) = nearest(guide, guide.places[end]);
                let normal = [0, 1].map(|axis| f64::from(guide.normal[axis][station]));
                let axis = usize::from(was[0].fract() == 0.0);
                let target = guide.point(offset, station);
                let gap = (target[0] - was[0]) * normal[0] + (target[1] - was[1]) * normal[1];
                let mut slid = was;
                slid[axis] += gap * f64::from(share[station]) / normal[axis];
                let may_slide = was[1 - axis].fract() == 0.0
                    && (slid[axis] - was[axis]).abs() < 1.0
                    && pixels.has_data_at(slid);
                self.points[end] = if may_slide { slid } else { was };
            }
        }
    }

    /// Gives each point that has moved the estimates of its station. `unit` is that of the contrast, and
    /// `measured` has the errors before pooling.
    pub fn describe<S: Simd>(
        &mut self,
        guide: &Guide<S>,
        edge: &Edge<S>,
        [measured, share]: [&Series<S>; 2],
        unit: f64,
    ) {
        let [contrast, blur, error, sample_error, bias] = &mut self.estimates;
        let crowding = (guide.places.len() as f32 / guide.count() as f32).sqrt();
        for (point, &place) in guide.places.iter().enumerate() {
            let (station, _) = nearest(guide, place);
            let known = if share[station] > 0.5 { 1.0 } else { f32::NAN };
            let (own, shared) = (edge.error[station] * known, edge.bias[station] * known);
            error[point] = (own * own + shared * shared).sqrt().into();
            sample_error[point] = ((measured[station] * crowding).max(own) * known).into();
            bias[point] = shared.into();
            // The tip of a corner is placed by its sides, though no step may fit there.
            let known = if edge.blur[station] > 0.1 {
                known
            } else {
                f32::NAN
            };
            contrast[point] = f64::from(edge.contrast[station] * known) * unit;
            blur[point] = f64::from(edge.blur[station] * known);
        }
    }
}

/// The station nearest to a place, and how far beyond it the place is.
#[inline(always)]
fn nearest<S: Simd>(guide: &Guide<S>, place: f64) -> (usize, f32) {
    let station = (place + 0.5) as u32;
    let t = (place - f64::from(station)) as f32;
    (guide.wrapped(station as usize), t)
}

/// For x and for y, the parabola through the edge at each station and its two neighbours.
#[simd]
fn shifts<S: Simd>(guide: &Guide<S>, offset: &Series<S>) -> [[Series<S>; 3]; 2] {
    let mut shifts =
        [(); 2].map(|()| [(); 3].map(|()| Series::filled(guide.simd, 0.0, guide.count())));
    for start in blocks(guide.count()) {
        let origin = guide.block(start);
        let before = guide.beside(offset, start, -1, origin);
        let middle = guide.beside(offset, start, 0, origin);
        let after = guide.beside(offset, start, 1, origin);
        for (axis, [shift, slope, bend]) in shifts.iter_mut().enumerate() {
            shift.set(start, middle[axis]);
            slope.set(start, (after[axis] - before[axis]) * 0.5);
            bend.set(start, (after[axis] + before[axis]) * 0.5 - middle[axis]);
        }
    }
    shifts
}
