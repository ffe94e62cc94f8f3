//! Weighted least-squares circles and lines through a window of stations.

use std::ops::Range;

use super::guide::Guide;
use super::series::Series;
use crate::geometry::Point;
use crate::runtime::simd::{LANES, Lanes, in_turn};

/// Sixteen stations of a window.
pub struct StationBlock {
    pub start: usize,
    /// Along the window's chord, and across it.
    pub point: [Lanes; 2],
    /// Zero past the window's end.
    pub weight: Lanes,
}

/// Some stations in a frame of their own.
#[derive(Default)]
pub struct Window {
    pub blocks: Vec<StationBlock>,
    frame: Frame,
}

/// The start of each block of a span of stations, and 1 for those of its lanes that are within it.
#[inline(always)]
pub fn blocks_of(guide: &Guide, span: Range<usize>) -> impl Iterator<Item = (usize, Lanes)> {
    in_turn(span.clone().step_by(LANES)).map(
        #[inline(always)]
        move |place| {
            let inside = Lanes::from((span.end - 1 - place) as f32).at_least(Lanes::INDICES);
            (guide.wrapped(place), inside)
        },
    )
}

impl Window {
    /// Takes the points at `offset` from a span of stations, which may run on round a closed guide.
    #[inline(always)]
    pub fn take(&mut self, guide: &Guide, offset: &Series, weight: &Series, span: Range<usize>) {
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
    pub fn misfit(&self, circle: &Circle) -> f32 {
        let mut sum = Lanes::default();
        for block in in_turn(&self.blocks) {
            let distance = circle.distance(block.point);
            sum += block.weight * distance * distance;
        }
        sum.sum()
    }
}

#[derive(Clone, Copy, Default)]
pub struct Frame {
    origin: [f32; 2],
    axis: [f32; 2],
}

impl Frame {
    #[inline(always)]
    fn turned(&self, [x, y]: [Lanes; 2]) -> [Lanes; 2] {
        let [cos, sin] = self.axis;
        [x * cos + y * sin, y * cos - x * sin]
    }

    #[inline(always)]
    pub fn point(&self, guide: &Guide, offset: &Series, start: usize) -> [Lanes; 2] {
        let origin = [self.origin[0].into(), self.origin[1].into()];
        self.turned(guide.beside(offset, start, 0, origin))
    }
}

/// The circle or line v = a + b·u + c·z, where z = u² + v². That is linear in a, b and c.
#[derive(Clone, Copy)]
pub struct Circle {
    pub frame: Frame,
    coefficients: [f32; 3],
    /// The inverse of the slope of v − a − b·u − c·z, which is the same all around.
    scale: f32,
    /// The regressors u − `mean_u` and z − `mean_z` − `z_on_u`·(u − `mean_u`) are orthogonal.
    mean_u: f32,
    mean_z: f32,
    z_on_u: f32,
    /// The inverse sums of the squares of 1 and of those two.
    pub per_weight: f32,
    per_uu: f32,
    per_zz: f32,
}

impl Circle {
    #[inline(always)]
    pub fn through(window: &Window) -> Option<Self> {
        let [mut w1, mut u1, mut v1, mut z1] = [Lanes::default(); 4];
        let [mut uu, mut uz, mut zz, mut uv, mut zv] = [Lanes::default(); 5];
        for &StationBlock {
            point: [u, v],
            weight,
            ..
        } in in_turn(&window.blocks)
        {
            let z = u * u + v * v;
            let (wu, wz) = (weight * u, weight * z);
            (w1, u1, v1, z1) = (w1 + weight, u1 + wu, v1 + weight * v, z1 + wz);
            (uu, uz, zz) = (uu + wu * u, uz + wu * z, zz + wz * z);
            (uv, zv) = (uv + wu * v, zv + wz * v);
        }
        let (per_weight, u1, z1) = (1.0 / w1.sum(), u1.sum(), z1.sum());
        let [mean_u, mean_v, mean_z] = [u1, v1.sum(), z1].map(|sum| sum * per_weight);
        let (per_uu, uz) = (1.0 / (uu.sum() - u1 * mean_u), uz.sum() - u1 * mean_z);
        let (z_on_u, uv) = (uz * per_uu, uv.sum() - u1 * mean_v);
        let per_zz = 1.0 / (zz.sum() - z1 * mean_z - z_on_u * uz);
        let c = (zv.sum() - z1 * mean_v - z_on_u * uv) * per_zz;
        let b = uv * per_uu - c * z_on_u;
        let a = mean_v - b * mean_u - c * mean_z;
        let scale = 1.0 / (1.0 + b * b - 4.0 * a * c).sqrt();
        (scale > 0.5 && scale < 2.0 && per_uu > 0.0 && per_zz > 0.0).then_some(Self {
            frame: window.frame,
            coefficients: [a, b, c],
            scale,
            mean_u,
            mean_z,
            z_on_u,
            per_weight,
            per_uu,
            per_zz,
        })
    }

    /// The line through the same points, unless the curvature is `deviations` or more from zero.
    pub fn or_line(self, deviations: f32) -> Self {
        let [a, b, c] = self.coefficients;
        if c * c >= deviations * deviations * self.per_zz {
            return self;
        }
        let slope = b + c * self.z_on_u;
        Self {
            coefficients: [
                a + c * (self.mean_z - self.z_on_u * self.mean_u),
                slope,
                0.0,
            ],
            scale: 1.0 / (1.0 + slope * slope).sqrt(),
            per_zz: 0.0,
            ..self
        }
    }

    pub fn curvature(&self) -> f32 {
        2.0 * self.coefficients[2] * self.scale
    }

    /// The circle that this much blur would shrink to this one.
    pub fn before_blur(mut self, blur: f32) -> Self {
        self.coefficients[0] -= self.coefficients[2] * blur * blur;
        self
    }

    /// The signed distance of a point of the image, and the direction in which that grows.
    pub fn locate(&self, point: Point) -> (f64, Point) {
        let (Frame { origin, axis }, scale) = (self.frame, f64::from(self.scale));
        let ([cos, sin], [a, b, c]) = (axis.map(f64::from), self.coefficients.map(f64::from));
        let [x, y] = [0, 1].map(|k| point[k] - f64::from(origin[k]));
        let (u, v) = (x * cos + y * sin, y * cos - x * sin);
        let (du, dv) = ((-b - 2.0 * c * u) * scale, (1.0 - 2.0 * c * v) * scale);
        let distance = (v - a - b * u - c * (u * u + v * v)) * scale;
        (distance, [du * cos - dv * sin, du * sin + dv * cos])
    }

    /// Signed, and right to first order.
    #[inline(always)]
    pub fn distance(&self, [u, v]: [Lanes; 2]) -> Lanes {
        let [a, b, c] = self.coefficients;
        (v - a - u * b - (u * u + v * v) * c) * self.scale
    }

    /// What to add to a block of offsets to bring them onto the circle, by one of Newton's steps.
    #[inline(always)]
    pub fn gap(&self, guide: &Guide, offset: &Series, start: usize) -> Lanes {
        let point @ [u, v] = self.frame.point(guide, offset, start);
        let ([nu, nv], [_, b, c]) = (self.frame.turned(guide.normals(start)), self.coefficients);
        let slope = (nv - nu * b - (u * nu + v * nv) * (2.0 * c)) * self.scale;
        (self.distance(point) / slope.max(0.5) * -1.0).within(3.0)
    }

    /// The variance of the circle's position near these points.
    #[inline(always)]
    pub fn variance(&self, [u, v]: [Lanes; 2]) -> Lanes {
        let z = u * u + v * v - self.mean_z;
        let u = u - self.mean_u;
        let z = z - u * self.z_on_u;
        (u * u * self.per_uu + z * z * self.per_zz + self.per_weight).min(16.0)
    }
}
