//! A region's outer curve and its gaps, as closely spaced vertices that face background or border.

use crate::curves::Polylines;
use crate::geometry::predicates::side;
use crate::geometry::{Point, between, distance, length, signed_area};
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
    /// Its index among the points of all curves, unless it was added.
    pub point: Option<usize>,
    /// 0 on the outer curve, and k on the k-th gap.
    pub ring: usize,
    /// Whether the image or its data ends here, and so not necessarily the object.
    pub is_on_border: bool,
}

/// Ring after ring. No vertex repeats the one before it, and a ring's last is not its first.
pub struct Rings {
    pub vertices: Vec<RingVertex>,
    /// No two neighbours are further apart, in pixels.
    pub spacing: f64,
    /// The sign of the outer curve's area. The region is on the same hand of every ring.
    pub is_positive: bool,
    /// Where each ring starts, and the last one ends.
    starts: Vec<usize>,
    outer_length: f64,
}

impl Rings {
    /// No-data counts as border only for an outer curve that was closed along it.
    pub fn new(
        curves: Polylines,
        outer: usize,
        gaps: &[usize],
        raster: &Raster,
        is_truncated: bool,
    ) -> Self {
        let members = || std::iter::once(outer).chain(gaps.iter().copied());
        let points: usize = members().map(|curve| curves.span(curve).len()).sum();
        let total: f64 = members().map(|curve| length(curves.curve(curve))).sum();
        let spacing = SPACING.max(total / (MOST_ADDED[0] + MOST_ADDED[1] * points) as f64);
        let (mut vertices, mut starts) = (Vec::with_capacity(points), vec![0]);
        for (ring, curve) in members().enumerate() {
            for (point, &[from, to]) in curves.span(curve).zip(curves.curve(curve).array_windows())
            {
                let parts = (distance(from, to) / spacing).ceil() as usize;
                vertices.extend((0..parts).map(|part| {
                    let at = between(from, to, part as f64 / parts as f64);
                    RingVertex {
                        at,
                        point: (part == 0).then_some(point),
                        ring,
                        is_on_border: is_on_frame(at, raster)
                            || (ring == 0 && is_truncated && is_by_no_data(at, raster)),
                    }
                }));
            }
            starts.push(vertices.len());
        }
        Self {
            vertices,
            spacing,
            is_positive: signed_area(curves.curve(outer)) > 0.0,
            starts,
            outer_length: length(curves.curve(outer)),
        }
    }

    pub fn gaps(&self) -> usize {
        self.starts.len() - 2
    }

    /// The vertex after this one, round its own ring.
    pub fn next(&self, vertex: usize) -> usize {
        let ring = self.vertices[vertex].ring;
        if vertex + 1 < self.starts[ring + 1] {
            vertex + 1
        } else {
            self.starts[ring]
        }
    }

    /// How far a vertex of the outer curve is sunk below the line between the two that are about
    /// `reach` along from it. It is negative where the curve is convex.
    pub fn indentation(&self, vertex: usize, reach: f64) -> f64 {
        let count = self.starts[1];
        let steps = ((reach / self.outer_length).min(0.25) * count as f64).ceil() as usize;
        let lid = [count - steps, steps].map(|by| self.vertices[(vertex + by) % count].at);
        let depth = side(lid, self.vertices[vertex].at) / distance(lid[0], lid[1]);
        if self.is_positive { depth } else { -depth }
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
