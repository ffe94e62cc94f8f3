//! Lines and circles through weighted points, from sums that merge in constant time.
//!
//! Both are the zeros of P = a·z + b·x + c·y + d, where z = x² + y², and a line has a = 0. Taubin's
//! fit (1991) minimises Σ w·P² while the mean of |∇P|² is 1. Then P is the distance to first order,
//! and the least sum is the least eigenvalue of a 3 × 3 matrix of moments.

use super::point::{Point, cross, difference, dot};

/// A point, with the inverse variance of its place across the curve: 0 if that is unknown.
#[derive(Debug, Clone, Copy)]
pub struct Weighted {
    pub at: Point,
    pub weight: f64,
}

/// Weighted sums of products of x, y and z, about the mean so that they keep their precision.
#[derive(Debug, Clone, Copy, Default)]
pub struct Scatter {
    pub weight: f64,
    pub mean: Point,
    /// xx, xy, yy, xz, yz and zz.
    sums: [f64; 6],
}

impl Scatter {
    #[inline]
    pub fn of(points: impl Iterator<Item = Weighted> + Clone) -> Self {
        let (mut weight, mut sum) = (0.0, [0.0; 2]);
        for Weighted { at, weight: own } in points.clone() {
            (weight, sum) = (weight + own, [sum[0] + own * at[0], sum[1] + own * at[1]]);
        }
        let per_weight = 1.0 / f64::max(weight, 1e-200);
        let (mean, mut sums) = (sum.map(|sum| sum * per_weight), [0.0; 6]);
        for point in points {
            let ([x, y], w) = (difference(point.at, mean), point.weight);
            let (wx, wy, z) = (w * x, w * y, x * x + y * y);
            let terms = [wx * x, wx * y, wy * y, wx * z, wy * z, w * z * z];
            sums = std::array::from_fn(|k| sums[k] + terms[k]);
        }
        Self { weight, mean, sums }
    }

    #[inline]
    pub fn merged(&self, other: &Self) -> Self {
        let weight = self.weight + other.weight;
        let mean = super::between(self.mean, other.mean, other.weight / weight.max(1e-200));
        let (own, others) = (self.about(mean), other.about(mean));
        let sums = std::array::from_fn(|k| own[k] + others[k]);
        Self { weight, mean, sums }
    }

    #[inline]
    fn about(&self, origin: Point) -> [f64; 6] {
        let ([xx, xy, yy, xz, yz, zz], w) = (self.sums, self.weight);
        let [a, b] = difference(self.mean, origin);
        let (square, u, v) = (a * a + b * b, a * xx + b * xy, a * xy + b * yy);
        let z = xx + yy + w * square;
        [
            xx + w * a * a,
            xy + w * a * b,
            yy + w * b * b,
            xz + 2.0 * u + a * z,
            yz + 2.0 * v + b * z,
            zz + 4.0 * (a * (u + xz) + b * (v + yz)) + square * (z + xx + yy),
        ]
    }

    /// The χ² of the best line.
    #[inline]
    pub fn line_misfit(&self) -> f64 {
        let [xx, xy, yy, ..] = self.sums;
        (0.5 * (xx + yy) - (0.25 * (xx - yy) * (xx - yy) + xy * xy).sqrt()).max(0.0)
    }

    /// The mean of z, and the variance of z over four times that.
    #[inline]
    fn radial(&self) -> (f64, f64) {
        let [xx, _, yy, _, _, zz] = self.sums;
        let mean = (xx + yy) / self.weight;
        (mean, (zz - mean * (xx + yy)) / (4.0 * mean))
    }

    /// The χ² of the best circle. From 0, Newton's steps rise to the least root of the cubic.
    #[inline]
    pub fn circle_misfit(&self) -> f64 {
        let ([xx, xy, yy, xz, yz, _], (mean, zz)) = (self.sums, self.radial());
        let (minor, scale) = (xx * yy - xy * xy, 0.25 / mean);
        let constant = zz * minor - scale * (xz * (xz * yy - yz * xy) + yz * (yz * xx - xz * xy));
        let linear = minor + zz * (xx + yy) - scale * (xz * xz + yz * yz);
        let (trace, mut root) = (xx + yy + zz, constant / linear);
        for _ in 0..2 {
            let value = constant - root * (linear - root * (trace - root));
            root += value / (linear - root * (2.0 * trace - 3.0 * root));
        }
        root.max(0.0)
    }

    pub fn line(&self) -> Arc {
        let ([xx, xy, yy, ..], least) = (self.sums, self.line_misfit());
        let normal = if xx > yy {
            [xy, least - xx]
        } else {
            [least - yy, xy]
        };
        Arc::scaled(self.mean, 0.0, normal, 0.0)
    }

    pub fn circle(&self) -> Arc {
        let ([xx, xy, yy, xz, yz, _], (mean, zz)) = (self.sums, self.radial());
        let least = self.circle_misfit();
        // The eigenvector is the greatest cross product of two rows, which for a line has a = 0.
        let (xx, yy, zz, root) = (xx - least, yy - least, zz - least, 2.0 * mean.sqrt());
        let (xz, yz) = (xz / root, yz / root);
        let (zx, zy, both) = (xy * yz - xz * yy, xy * xz - yz * xx, xz * yz - zz * xy);
        let minors = [xx * yy - xy * xy, zz * yy - yz * yz, zz * xx - xz * xz];
        let [a, b, c] = match minors {
            [first, second, third] if first >= second.max(third) => [first, zx, zy],
            [_, second, third] if second >= third => [zx, second, both],
            [.., third] => [zy, both, third],
        };
        Arc::scaled(self.mean, a / root, [b, c], -a / root * mean)
    }
}

/// A circle or a line, with two sides. It is all NaN if its points did not settle it.
#[derive(Debug, Clone, Copy)]
pub struct Arc {
    origin: Point,
    a: f64,
    linear: Point,
    d: f64,
}

impl Arc {
    /// So that |∇P| = 1 all along it.
    fn scaled(origin: Point, a: f64, linear: Point, d: f64) -> Self {
        let scale = (dot(linear, linear) - 4.0 * a * d).sqrt().recip();
        Self {
            origin,
            a: a * scale,
            linear: linear.map(|part| part * scale),
            d: d * scale,
        }
    }

    pub fn is_line(&self) -> bool {
        self.a == 0.0
    }

    /// Positive if the centre is on the side of negative distances.
    pub fn curvature(&self) -> f64 {
        2.0 * self.a
    }

    pub fn centre(&self) -> Point {
        [0, 1].map(|axis| self.origin[axis] - self.linear[axis] / (2.0 * self.a))
    }

    /// The signed distance of a point, right to first order.
    #[inline]
    pub fn gap(&self, point: Point) -> f64 {
        let away = difference(point, self.origin);
        self.a * dot(away, away) + dot(self.linear, away) + self.d
    }

    /// The signed distance of a point, and the unit vector along which that grows.
    #[inline]
    pub fn locate(&self, point: Point) -> (f64, Point) {
        let away = difference(point, self.origin);
        let gradient = [0, 1].map(|axis| 2.0 * self.a * away[axis] + self.linear[axis]);
        let norm = dot(gradient, gradient).sqrt();
        (
            2.0 * self.gap(point) / (1.0 + norm),
            gradient.map(|part| part / norm),
        )
    }

    /// Its point that is nearest to another.
    pub fn foot(&self, point: Point) -> Point {
        let (gap, normal) = self.locate(point);
        [0, 1].map(|axis| point[axis] - gap * normal[axis])
    }

    /// The same arc, with its distances growing along `normal` at `point`.
    pub fn facing(self, point: Point, normal: Point) -> Self {
        let sign = dot(self.locate(point).1, normal).signum();
        let linear = self.linear.map(|part| sign * part);
        Self {
            a: sign * self.a,
            linear,
            d: sign * self.d,
            ..self
        }
    }

    /// The parallel arc that lies `by` further from the centre.
    pub fn widened(self, by: f64) -> Self {
        let by = by * self.a.signum();
        Self::scaled(
            self.origin,
            self.a,
            self.linear,
            self.d - by * (1.0 + self.a * by),
        )
    }

    /// Where it meets another near `start`, by Newton's method; and the cosine between their normals.
    pub fn meeting(&self, other: &Self, start: Point) -> (Point, f64) {
        let (mut point, mut cosine) = (start, 1.0);
        for _ in 0..3 {
            let ((own, m), (others, n)) = (self.locate(point), other.locate(point));
            let step = [own * n[1] - others * m[1], others * m[0] - own * n[0]];
            point = difference(point, step.map(|part| part / cross(m, n)));
            cosine = dot(m, n);
        }
        (point, cosine)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::distance;

    fn rim(radius: f64, turn: f64, random: &mut fastrand::Rng) -> Vec<Weighted> {
        let point = |k: i32| {
            let (angle, radius) = (
                1.0 + turn * f64::from(k) / 60.0,
                radius + 0.02 * (random.f64() - 0.5),
            );
            let at = [9000.0 + radius * angle.cos(), -400.0 + radius * angle.sin()];
            Weighted {
                at,
                weight: 1.0 + random.f64(),
            }
        };
        (0..60).map(point).collect()
    }

    #[test]
    fn merged_sums_give_the_circle_and_its_true_misfit() {
        let mut random = fastrand::Rng::with_seed(0);
        for (radius, turn) in [(3.0, 6.2), (40.0, 2.0), (500.0, 0.5)] {
            let points = rim(radius, turn, &mut random);
            let [first, rest] =
                [&points[..17], &points[17..]].map(|part| Scatter::of(part.iter().copied()));
            let scatter = first.merged(&rest);
            for (arc, misfit) in [
                (scatter.circle(), scatter.circle_misfit()),
                (scatter.line(), scatter.line_misfit()),
            ] {
                let sum: f64 = points
                    .iter()
                    .map(|p| p.weight * arc.locate(p.at).0.powi(2))
                    .sum();
                assert!((sum / misfit - 1.0).abs() < 0.01, "{sum} {misfit}");
            }
            let circle = scatter.circle();
            assert!(distance(circle.centre(), [9000.0, -400.0]) < 1e-3 * radius);
            let widened = circle.widened(0.5).curvature().abs().recip();
            assert!((widened - circle.curvature().abs().recip() - 0.5).abs() < 1e-9);
        }
    }
}
