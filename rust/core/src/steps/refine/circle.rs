//! Weighted least-squares circles and lines through a window of stations.

use std::ops::Range;

use super::guide::Guide;
use super::series::Series;
use crate::edge_model::bend::shrinkage;
use crate::geometry::Point;
use crate::geometry::fits::{CircleFit, CircleSums};
use crate::runtime::simd::*;

/// Sixteen stations of a window.
pub struct StationBlock<S: Simd> {
    pub start: usize,
    /// Along the window's chord, and across it.
    pub point: [Lanes<S>; 2],
    /// Zero past the window's end.
    pub weight: Lanes<S>,
}

/// Some stations in a frame of their own.
pub struct Window<S: Simd> {
    pub blocks: Vec<StationBlock<S>>,
    frame: Frame,
}

/// The start of each block of a span of stations, and 1 for those of its lanes that are within it.
#[inline(always)]
pub fn blocks_of<S: Simd>(
    guide: &Guide<S>,
    span: Range<usize>,
) -> impl Iterator<Item = (usize, Lanes<S>)> {
    (span.clone().step_by(LANES)).map(
        #[inline(always)]
        move |place| {
            (
                guide.wrapped(place),
                first_lanes(guide.simd, span.end - place),
            )
        },
    )
}

impl<S: Simd> Default for Window<S> {
    fn default() -> Self {
        Self {
            blocks: Vec::new(),
            frame: Frame::default(),
        }
    }
}

impl<S: Simd> Window<S> {
    /// Takes the points at `offset` from a span of stations, which may run on round a closed guide.
    #[inline(always)]
    pub fn take(
        &mut self,
        guide: &Guide<S>,
        offset: &Series<S>,
        weight: &Series<S>,
        span: Range<usize>,
    ) {
        let at = |quarters: usize| guide.wrapped(span.start + quarters * span.len() / 4);
        let chord = [
            guide.x[at(3)] - guide.x[at(1)],
            guide.y[at(3)] - guide.y[at(1)],
        ];
        let norm = (chord[0] * chord[0] + chord[1] * chord[1]).sqrt();
        self.frame = Frame {
            origin: [guide.x[at(2)], guide.y[at(2)]],
            axis: [chord[0] / norm, chord[1] / norm],
        };
        self.blocks.clear();
        for (start, inside) in blocks_of(guide, span) {
            self.blocks.push(StationBlock {
                start,
                point: self.frame.point(guide, offset, start),
                weight: weight.block(start) * inside,
            });
        }
    }

    /// The χ² of the window about a circle.
    #[inline(always)]
    pub fn misfit(&self, simd: S, circle: &Circle) -> f32 {
        let mut sum = zeros(simd);
        for block in &self.blocks {
            let distance = circle.distance(block.point);
            sum += block.weight * distance * distance;
        }
        sum.reduce_sum()
    }
}

#[derive(Clone, Copy, Default)]
pub struct Frame {
    origin: [f32; 2],
    axis: [f32; 2],
}

impl Frame {
    #[inline(always)]
    fn turned<S: Simd>(&self, [x, y]: [Lanes<S>; 2]) -> [Lanes<S>; 2] {
        let [cos, sin] = self.axis;
        [x * cos + y * sin, y * cos - x * sin]
    }

    #[inline(always)]
    pub fn point<S: Simd>(
        &self,
        guide: &Guide<S>,
        offset: &Series<S>,
        start: usize,
    ) -> [Lanes<S>; 2] {
        let origin = [
            splat(guide.simd, self.origin[0]),
            splat(guide.simd, self.origin[1]),
        ];
        self.turned(guide.beside(offset, start, 0, origin))
    }
}

/// A circle or line, fitted in a frame of its own.
#[derive(Clone, Copy)]
pub struct Circle {
    pub frame: Frame,
    pub fit: CircleFit<f32>,
    /// The inverse of the slope of v − a − b·u − c·z, which is the same all around.
    scale: f32,
}

impl Circle {
    #[inline(always)]
    pub fn through<S: Simd>(simd: S, window: &Window<S>) -> Option<Self> {
        let mut sums = CircleSums([zeros(simd); 9]);
        for block in &window.blocks {
            sums.add(block.weight, block.point);
        }
        let mut totals = [0.0; 9];
        for (total, sum) in totals.iter_mut().zip(sums.0) {
            *total = sum.reduce_sum();
        }
        let (frame, fit) = (window.frame, CircleSums(totals).solve());
        let ([a, b, c], [_, per_uu, per_zz]) = (fit.coefficients, fit.variances);
        let scale = 1.0 / (1.0 + b * b - 4.0 * a * c).sqrt();
        (scale > 0.5 && scale < 2.0 && per_uu > 0.0 && per_zz > 0.0).then_some(Self {
            frame,
            fit,
            scale,
        })
    }

    /// The line through the same points, unless the curvature is `deviations` or more from zero.
    pub fn or_line(mut self, deviations: f32) -> Self {
        let ([a, b, c], fit) = (self.fit.coefficients, &mut self.fit);
        if c * c < deviations * deviations * fit.variances[2] {
            let slope = b + c * fit.z_on_u;
            fit.coefficients = [a + c * (fit.mean_z - fit.z_on_u * fit.mean_u), slope, 0.0];
            (fit.variances[2], self.scale) = (0.0, 1.0 / (1.0 + slope * slope).sqrt());
        }
        self
    }

    pub fn curvature(&self) -> f32 {
        2.0 * self.fit.coefficients[2] * self.scale
    }

    /// The circle that this much blur would shrink to this one.
    pub fn before_blur(mut self, blur: f32) -> Self {
        self.fit.coefficients[0] -= shrinkage(2.0 * self.fit.coefficients[2], blur * blur);
        self
    }

    /// The signed distance of a point of the image, and the direction in which that grows.
    pub fn locate(&self, point: Point) -> (f64, Point) {
        let (Frame { origin, axis }, scale) = (self.frame, f64::from(self.scale));
        let ([cos, sin], [a, b, c]) = (axis.map(f64::from), self.fit.coefficients.map(f64::from));
        let [x, y] = [0, 1].map(|k| point[k] - f64::from(origin[k]));
        let (u, v) = (x * cos + y * sin, y * cos - x * sin);
        let (du, dv) = ((-b - 2.0 * c * u) * scale, (1.0 - 2.0 * c * v) * scale);
        let distance = (v - a - b * u - c * (u * u + v * v)) * scale;
        (distance, [du * cos - dv * sin, du * sin + dv * cos])
    }

    /// Signed, and right to first order.
    #[inline(always)]
    pub fn distance<S: Simd>(&self, [u, v]: [Lanes<S>; 2]) -> Lanes<S> {
        let [a, b, c] = self.fit.coefficients;
        (v - a - u * b - (u * u + v * v) * c) * self.scale
    }

    /// What to add to a block of offsets to bring them onto the circle, by one of Newton's steps.
    #[inline(always)]
    pub fn gap<S: Simd>(&self, guide: &Guide<S>, offset: &Series<S>, start: usize) -> Lanes<S> {
        let point @ [u, v] = self.frame.point(guide, offset, start);
        let ([nu, nv], [_, b, c]) = (
            self.frame.turned(guide.normals(start)),
            self.fit.coefficients,
        );
        let slope = (nv - nu * b - (u * nu + v * nv) * (2.0 * c)) * self.scale;
        (self.distance(point) / slope.at_least(0.5) * -1.0).within(3.0)
    }

    /// The variance of the circle's position near these points.
    #[inline(always)]
    pub fn variance<S: Simd>(&self, [u, v]: [Lanes<S>; 2]) -> Lanes<S> {
        let (fit, [per_weight, per_uu, per_zz]) = (self.fit, self.fit.variances);
        let (u, z) = (u - fit.mean_u, u * u + v * v - fit.mean_z);
        let z = z - u * fit.z_on_u;
        (u * u * per_uu + z * z * per_zz + per_weight).at_most(16.0)
    }
}
