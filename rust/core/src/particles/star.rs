//! An outline as radii along rays, in the frame of an ellipse.

use std::sync::LazyLock;

use super::field::Points;
use crate::geometry::{Bounds, Point};
use crate::runtime::simd::*;

pub const RAYS: usize = 32;

/// The cosines and the sines of `count` equal steps round the circle.
pub fn directions(count: usize) -> [Vec<f32>; 2] {
    let angles = (0..count).map(|ray| ray as f64 * std::f64::consts::TAU / count as f64);
    [f64::cos, f64::sin].map(|part| angles.clone().map(|angle| part(angle) as f32).collect())
}

pub static DIRECTIONS: LazyLock<[Vec<f32>; 2]> = LazyLock::new(|| directions(RAYS));

/// The image of the unit disc under a symmetric matrix, about a centre.
#[derive(Debug, Clone, Copy)]
pub struct Ellipse {
    pub centre: [f32; 2],
    /// xx, xy and yy.
    pub matrix: [f32; 3],
}

impl Ellipse {
    pub fn circle(centre: [f32; 2], radius: f32) -> Self {
        let matrix = [radius, 0.0, radius];
        Self { centre, matrix }
    }

    /// That of the circle of equal area.
    #[inline(always)]
    pub fn radius(&self) -> f32 {
        let [a, b, c] = self.matrix;
        (a * c - b * b).max(1e-6).sqrt()
    }

    /// The semi-axes, major first, and the direction of the major one.
    #[inline(always)]
    pub fn axes(&self) -> ([f32; 2], [f32; 2]) {
        let [a, b, c] = self.matrix;
        let (mean, half) = (0.5 * (a + c), 0.5 * (a - c));
        let excess = (half * half + b * b).sqrt();
        let [x, y] = if half >= 0.0 {
            [excess + half + 1e-9, b]
        } else {
            [b, excess - half]
        };
        let length = (x * x + y * y).sqrt().max(1e-12);
        (
            [mean + excess, (mean - excess).max(1e-3)],
            [x / length, y / length],
        )
    }

    /// What the matrix makes of sixteen vectors.
    #[inline(always)]
    pub fn stretched<S: Simd>(&self, [x, y]: Points<S>) -> Points<S> {
        let [a, b, c] = self.matrix;
        [x * a + y * b, x * b + y * c]
    }

    /// The outward unit normals where these directions meet the ellipse.
    #[inline(always)]
    pub fn normals<S: Simd>(&self, [x, y]: Points<S>) -> Points<S> {
        let [a, b, c] = self.matrix;
        unit([x * c - y * b, y * a - x * b])
    }

    /// The squares of the distances of points from the centre, with the ellipse at 1.
    #[inline(always)]
    pub fn squared_depths<S: Simd>(&self, [x, y]: Points<S>) -> Lanes<S> {
        let ([a, b, c], x, y) = (self.matrix, x - self.centre[0], y - self.centre[1]);
        let (u, v) = (x * c - y * b, y * a - x * b);
        (u * u + v * v) * self.radius().powi(4).recip()
    }

    /// The centre plus these multiples of these vectors.
    #[inline(always)]
    pub fn along<S: Simd>(&self, [x, y]: Points<S>, times: Lanes<S>) -> Points<S> {
        [x * times + self.centre[0], y * times + self.centre[1]]
    }

    pub fn bounds(&self) -> Bounds {
        let [a, b, c] = self.matrix;
        let reach = [(a * a + b * b).sqrt(), (b * b + c * c).sqrt()];
        let corner = |sign: f32| [0, 1].map(|k| f64::from(self.centre[k] + sign * reach[k]));
        Bounds {
            min: corner(-1.0),
            max: corner(1.0),
        }
    }
}

#[inline(always)]
pub fn unit<S: Simd>([x, y]: Points<S>) -> Points<S> {
    let inverse = 1.0 / (x * x + y * y + 1e-20).sqrt();
    [x * inverse, y * inverse]
}

#[derive(Debug, Clone, Copy)]
pub struct Star {
    pub frame: Ellipse,
    /// Along [`DIRECTIONS`], with the frame at 1.
    pub radii: [f32; RAYS],
}

/// A star's vertices from its frame's centre: x and y, each with the first ones again at the end.
pub type Ring = [[f32; RAYS + LANES]; 2];

impl Star {
    #[inline(always)]
    pub fn ring<S: Simd>(&self, simd: S) -> Ring {
        let (mut ring, [cosines, sines]) = ([[0.0; RAYS + LANES]; 2], &*DIRECTIONS);
        for first in (0..RAYS + LANES).step_by(LANES) {
            let ray = first % RAYS;
            let rays = self
                .frame
                .stretched([load(simd, &cosines[ray..]), load(simd, &sines[ray..])]);
            for (axis, rays) in ring.iter_mut().zip(rays) {
                (rays * load(simd, &self.radii[ray..])).store_slice(&mut axis[first..][..LANES]);
            }
        }
        ring
    }

    /// The radius at one of `count` equal steps round the circle.
    #[inline(always)]
    pub fn radius_at(&self, step: usize, count: usize) -> f32 {
        let (ray, share) = (
            step * RAYS / count,
            (step * RAYS % count) as f32 / count as f32,
        );
        self.radii[ray % RAYS] * (1.0 - share) + self.radii[(ray + 1) % RAYS] * share
    }

    /// The vertices, with the first again at the end.
    pub fn polygon(&self) -> Vec<Point> {
        let ([x, y], [left, top]) = (vectorised!(simd => self.ring(simd)), self.frame.centre);
        (0..=RAYS)
            .map(|k| [x[k] + left, y[k] + top].map(f64::from))
            .collect()
    }

    /// The ellipse with the same centroid and second moments.
    #[inline(always)]
    pub fn ellipse<S: Simd>(&self, simd: S) -> Ellipse {
        let (ring, mut sums) = (self.ring(simd), [zeros(simd); 6]);
        for first in (0..RAYS).step_by(LANES) {
            let ([x, y], [u, v]) = (
                vertices(simd, &ring, first),
                vertices(simd, &ring, first + 1),
            );
            let (cross, p, q) = (x * v - u * y, x + u, y + v);
            sums[0] += cross;
            sums[1] += cross * p;
            sums[2] += cross * q;
            sums[3] += cross * (x * x + u * u + p * p);
            sums[4] += cross * (x * y + u * v + p * q);
            sums[5] += cross * (y * y + v * v + q * q);
        }
        let total = sums[0].reduce_sum().max(1e-9);
        let mut means = [0.0; 6];
        for (mean, sum) in means.iter_mut().zip(sums) {
            *mean = sum.reduce_sum() / (3.0 * total);
        }
        let [_, x, y, xx, xy, yy] = means;
        // Four times the covariance, whose square root is the matrix.
        let (xx, xy, yy) = (xx - 4.0 * x * x, xy - 4.0 * x * y, yy - 4.0 * y * y);
        let root = (xx * yy - xy * xy).max(1e-9).sqrt();
        let trace = (xx + yy + 2.0 * root).max(1e-9).sqrt();
        Ellipse {
            centre: [self.frame.centre[0] + x, self.frame.centre[1] + y],
            matrix: [(xx + root) / trace, xy / trace, (yy + root) / trace],
        }
    }
}

/// Sixteen vertices from the `first`, which may be any number.
#[inline(always)]
pub fn vertices<S: Simd>(simd: S, [x, y]: &Ring, first: usize) -> Points<S> {
    [
        load(simd, &x[first % RAYS..]),
        load(simd, &y[first % RAYS..]),
    ]
}
