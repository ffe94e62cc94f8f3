//! Placing the vertices of traced lines, by linear interpolation along the sides that they cross.

use super::topography::Coordinates;
use super::trace::{Step, Tracer};
use crate::geometry::Point;
use crate::runtime::simd::*;
use crate::with_samples;

/// How far a vertex keeps from a pixel whose value equals the level. On the pixel itself, lines
/// would touch themselves and have segments of no length.
const CLEARANCE: f64 = 1e-7;

/// Where a level lies on the way from one pixel's value to the next's.
#[inline(always)]
pub fn place_between(from: f64, to: f64, level: f64) -> f64 {
    ((level - from) / (to - from)).clamp(CLEARANCE, 1.0 - CLEARANCE)
}

impl Tracer<'_> {
    /// Places each step's vertex at its own level.
    pub fn place(&self, steps: &[Step], points: &mut [Point]) {
        let levels = self.topography.levels.stored.as_slice();
        self.place_at(steps, |step| levels[step.level()], points);
    }

    /// Places each step's vertex by linear interpolation, at a stored level between its pixels.
    pub fn place_at(&self, steps: &[Step], level: impl Fn(Step) -> f64, points: &mut [Point]) {
        let grey = self.topography.grey;
        with_samples!(grey.samples(), values => vectorised!(place(values, grey.width, steps, level, points)));
    }

    /// The vertices of these steps, in a buffer that is reused.
    pub fn points<'p>(&self, steps: &[Step], buffer: &'p mut Vec<Point>) -> &'p [Point] {
        if buffer.len() < steps.len() {
            buffer.resize(steps.len(), [0.0; 2]);
        }
        self.place(steps, buffer);
        &buffer[..steps.len()]
    }
}

#[simd]
fn place<S: Simd, T: Copy + Into<f64>, L: Fn(Step) -> f64>(
    simd: S,
    values: &[T],
    width: usize,
    steps: &[Step],
    level: L,
    points: &mut [Point],
) {
    const DIRECTIONS: [Point; 2] = [[0.0, 1.0], [1.0, 0.0]];
    let coordinates = Coordinates::new(width);
    for (point, &step) in points.iter_mut().zip(steps) {
        let (from, to) = (
            values[step.pixel()].into(),
            values[step.other_pixel(width)].into(),
        );
        let t = place_between(from, to, level(step));
        let [x, y] = coordinates.of(step.pixel());
        let [dx, dy] = DIRECTIONS[usize::from(step.is_on_row())];
        *point = [f64::from(x) + t * dx, f64::from(y) + t * dy];
    }
}
