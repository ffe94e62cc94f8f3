//! A closed curve as evenly spaced vertices, each of which faces either background or the border.

use crate::geometry::{Point, between, distance, length};
use crate::image::Raster;

/// The longest segment, in pixels. It is just over a pixel's diagonal, so that detectors' curves
/// need no more points.
const SPACING: f64 = 1.5;
/// A curve gains at most so many vertices, and so many more for each of its points. Past that they
/// are spaced further, so the work is in proportion to the points whatever their coordinates.
const MOST_ADDED: [usize; 2] = [4096, 4];
/// A point this near to the border, in pixels, is on it. That allows for rounding alone.
const ROUNDING: f64 = 1e-6;

#[derive(Clone, Copy)]
pub struct RingVertex {
    pub at: Point,
    /// Its index in the curve, unless it was added.
    pub point: Option<usize>,
    /// Whether the image or its data ends here, and so not necessarily the object.
    pub is_on_border: bool,
}

/// No vertex repeats the one before it, and the last is not the first.
pub struct Ring {
    pub vertices: Vec<RingVertex>,
    /// No two neighbours are further apart, in pixels.
    pub spacing: f64,
}

impl Ring {
    /// No-data counts as border only for a curve that was closed along it.
    pub fn new(curve: &[Point], raster: &Raster, is_truncated: bool) -> Self {
        let most_added = MOST_ADDED[0] + MOST_ADDED[1] * curve.len();
        let spacing = SPACING.max(length(curve) / most_added as f64);
        let mut vertices = Vec::with_capacity(curve.len());
        for (point, ends) in curve.windows(2).enumerate() {
            let parts = (distance(ends[0], ends[1]) / spacing).ceil() as usize;
            vertices.extend((0..parts).map(|part| {
                let at = between(ends[0], ends[1], part as f64 / parts as f64);
                RingVertex {
                    at,
                    point: (part == 0).then_some(point),
                    is_on_border: is_on_frame(at, raster)
                        || (is_truncated && is_by_no_data(at, raster)),
                }
            }));
        }
        Self { vertices, spacing }
    }
}

/// Whether a point lies between the centres of the outermost pixels and their far sides.
fn is_on_frame(point: Point, raster: &Raster) -> bool {
    let last = [raster.width, raster.height].map(|side| (side - 1) as f64);
    let [x, y] = [0, 1].map(|k| point[k].min(last[k] - point[k]));
    (-0.5 - ROUNDING..=ROUNDING).contains(&x.min(y))
}

/// Whether a pixel without data is at most one pixel away along each axis.
fn is_by_no_data(point: Point, raster: &Raster) -> bool {
    let near = |k: usize, side: usize| {
        (point[k] - 1.0 - ROUNDING).ceil() as usize..side.min((point[k] + 2.0 + ROUNDING) as usize)
    };
    let has_gap = |y: usize| near(0, raster.width).any(|x| !raster.has_data(y * raster.width + x));
    raster.valid.is_some() && near(1, raster.height).any(has_gap)
}
