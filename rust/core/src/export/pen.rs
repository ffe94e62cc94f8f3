//! Anti-aliased lines. A pixel's share of ink falls off with its distance from the nearest segment.

use std::ops::Range;

use crate::curves::Polylines;
use crate::geometry::fill::{first_after, first_from};
use crate::geometry::{Bounds, Point, distance};

/// Pictures are drawn in parallel, this many rows at a time.
pub(super) const BAND_ROWS: usize = 32;
/// Curves are dealt to the bands in runs of this many segments.
const RUN_SEGMENTS: usize = 8;
/// Pixels inked at once, which for a thin pen and a short segment is the whole row.
const LANES: usize = 4;

#[derive(Debug, Clone, Copy)]
pub struct Pen {
    pub colour: [u8; 3],
    /// In pixels of the picture.
    pub width: f64,
    /// The size of the picture over that of the curves' image, along x and y.
    pub zoom: [f64; 2],
}

impl Pen {
    fn zoomed(&self, point: Point) -> Point {
        [0, 1].map(|axis| (point[axis] + 0.5) * self.zoom[axis] - 0.5)
    }

    /// The distance at which the ink ends. A pen finer than a pixel draws fainter instead.
    fn reach(&self) -> f64 {
        self.width.max(1.0) / 2.0 + 0.5
    }

    /// The indices within reach of the interval from `a` to `b`.
    fn near(&self, a: f64, b: f64, limit: usize) -> Range<usize> {
        let (low, high) = if a < b { (a, b) } else { (b, a) };
        first_after(low - self.reach())..first_from(high + self.reach()).min(limit)
    }

    /// For each band of a picture, the stretches of curve that may ink it.
    pub(super) fn runs_by_band<'a>(
        &self,
        curves: Polylines<'a>,
        height: usize,
    ) -> Vec<Vec<&'a [Point]>> {
        let mut bands = vec![Vec::new(); height.div_ceil(BAND_ROWS)];
        for points in (0..curves.len()).map(|curve| curves.curve(curve)) {
            for start in (0..points.len().max(2) - 1).step_by(RUN_SEGMENTS) {
                let run = &points[start..points.len().min(start + RUN_SEGMENTS + 1)];
                let Bounds { min, max } = Bounds::of(run);
                let rows = self.near(self.zoomed(min)[1], self.zoomed(max)[1], height);
                let reached = bands.iter_mut().take(rows.end.div_ceil(BAND_ROWS));
                reached
                    .skip(rows.start / BAND_ROWS)
                    .for_each(|band| band.push(run));
            }
        }
        bands
    }

    /// Draws on the rows of a picture from `top` down.
    pub(super) fn draw(&self, runs: &[&[Point]], top: usize, pixels: &mut [[u8; 3]], width: usize) {
        let stride = width + LANES;
        let mut ink = vec![0.0; pixels.len() / width * stride];
        let place = |point| {
            let [x, y] = self.zoomed(point);
            [x, y - top as f64]
        };
        for segment in runs.iter().flat_map(|run| run.windows(run.len().min(2))) {
            let (a, b) = (place(segment[0]), place(segment[segment.len() - 1]));
            self.ink_segment(a, b, &mut ink, [pixels.len() / width, width]);
        }
        let opacity = 256.0 * self.width.min(1.0) as f32;
        for (pixels, ink) in pixels.chunks_mut(width).zip(ink.chunks(stride)) {
            for (pixel, ink) in pixels.iter_mut().zip(ink).filter(|(_, ink)| **ink > 0.0) {
                let share = (ink.min(1.0) * opacity) as u32;
                for (sample, colour) in pixel.iter_mut().zip(self.colour) {
                    let mixed = u32::from(*sample) * (256 - share) + u32::from(colour) * share;
                    *sample = ((mixed + 128) / 256) as u8;
                }
            }
        }
    }

    #[inline]
    fn ink_segment(&self, a: Point, b: Point, ink: &mut [f32], [height, width]: [usize; 2]) {
        let (dx, dy, length) = (b[0] - a[0], b[1] - a[1], distance(a, b));
        let [cos, sin] = if length > 0.0 {
            [dx / length, dy / length]
        } else {
            [1.0, 0.0]
        };
        let (reach, mut columns) = (self.reach(), self.near(a[0], b[0], width));
        let is_slanting = columns.len() > 2 * LANES && dy.abs() > reach;
        let larger = |a: f32, b: f32| if a > b { a } else { b };
        for row in self.near(a[1], b[1], height) {
            let y = row as f64 - a[1];
            if is_slanting {
                let [from, to] = [y - reach, y + reach].map(|y| (y / dy).clamp(0.0, 1.0) * dx);
                columns = self.near(a[0] + from, a[0] + to, width);
            }
            let mut column = columns.start;
            while column < columns.end {
                // Single precision is enough from here on, however far away the ends are.
                let x = column as f64 - a[0];
                let (along, across) = (x * cos + y * sin, (y * cos - x * sin) as f32);
                let (before, beyond) = (-along as f32, (along - length) as f32);
                let lanes = &mut ink[row * (width + LANES) + column..][..LANES];
                for (lane, ink) in lanes.iter_mut().enumerate() {
                    let (forward, sideways) = (lane as f32 * cos as f32, lane as f32 * sin as f32);
                    let past = larger(larger(before - forward, beyond + forward), 0.0);
                    let distance = (past * past + (across - sideways).powi(2)).sqrt();
                    *ink = larger(reach as f32 - distance, *ink);
                }
                column += LANES;
            }
        }
    }
}
