//! Lines, circles and ellipses, as a least-squares fit sees them.

use nalgebra::{SMatrix, SVector};

use crate::geometry::arc::{Scatter, Weighted};
use crate::geometry::{Point, difference, dot, moved, unit};

/// Where a point lies from a shape with `N` parameters.
#[derive(Clone, Copy)]
pub struct Located<const N: usize> {
    /// Signed, along `normal`, which points out of a closed shape.
    pub gap: f64,
    pub normal: Point,
    pub curvature: f64,
    /// How far the shape moves along that normal for a unit of each parameter.
    pub gradient: [f64; N],
}

pub trait Model<const N: usize>: Copy + Send + Sync {
    /// The algebraic fit, which needs no first guess.
    fn through(points: &[Weighted]) -> Option<Self>;
    fn locate(&self, point: Point) -> Located<N>;
    fn stepped(&self, step: [f64; N]) -> Self;
    /// The error of its size or direction, as a share of that.
    fn doubt(&self, covariance: &SMatrix<f64, N, N>) -> f64;
}

#[derive(Debug, Clone, Copy)]
pub struct Line {
    pub origin: Point,
    pub normal: Point,
}

impl Line {
    pub fn of(scatter: &Scatter) -> Self {
        Self {
            origin: scatter.mean,
            normal: scatter.line().locate(scatter.mean).1,
        }
    }

    /// A curve that runs this way has its brighter side along the normal.
    pub fn direction(&self) -> Point {
        [self.normal[1], -self.normal[0]]
    }

    pub fn along(&self, point: Point) -> f64 {
        dot(difference(point, self.origin), self.direction())
    }

    pub fn at(&self, along: f64) -> Point {
        moved(self.origin, self.direction(), along)
    }

    /// The same line, running the way of `direction`.
    pub fn heading(self, direction: Point) -> Self {
        let sign = dot(self.direction(), direction).signum();
        Self {
            normal: self.normal.map(|part| sign * part),
            ..self
        }
    }
}

/// Its parameters are a shift along the normal, and a turn about the origin.
impl Model<2> for Line {
    fn through(points: &[Weighted]) -> Option<Self> {
        Some(Self::of(&Scatter::of(points.iter().copied())))
            .filter(|line| line.normal[0].is_finite())
    }

    #[inline]
    fn locate(&self, point: Point) -> Located<2> {
        let gap = dot(difference(point, self.origin), self.normal);
        Located {
            gap,
            normal: self.normal,
            curvature: 0.0,
            gradient: [1.0, self.along(point)],
        }
    }

    fn stepped(&self, [shift, turn]: [f64; 2]) -> Self {
        Self {
            origin: moved(self.origin, self.normal, shift),
            normal: unit(moved(self.normal, self.direction(), -turn)),
        }
    }

    fn doubt(&self, covariance: &SMatrix<f64, 2, 2>) -> f64 {
        covariance[(1, 1)].sqrt()
    }
}

/// A closed shape: the points centre + M·u, for the unit vectors u and a symmetric matrix M.
pub trait Rim<const N: usize>: Model<N> {
    fn ellipse(&self) -> Ellipse;
    fn parameters(&self) -> [f64; N];
}

#[derive(Debug, Clone, Copy)]
pub struct Circle {
    pub centre: Point,
    pub radius: f64,
}

impl Model<3> for Circle {
    fn through(points: &[Weighted]) -> Option<Self> {
        let arc = Scatter::of(points.iter().copied()).circle();
        Some(Self {
            centre: arc.centre(),
            radius: arc.curvature().abs().recip(),
        })
        .filter(|circle| circle.radius.is_finite())
    }

    #[inline]
    fn locate(&self, point: Point) -> Located<3> {
        let away = difference(point, self.centre);
        let normal @ [nx, ny] = unit(away);
        Located {
            gap: dot(away, normal) - self.radius,
            normal,
            curvature: self.radius.recip(),
            gradient: [nx, ny, 1.0],
        }
    }

    fn stepped(&self, [x, y, radius]: [f64; 3]) -> Self {
        Self {
            centre: moved(self.centre, [x, y], 1.0),
            radius: self.radius + radius,
        }
    }

    fn doubt(&self, covariance: &SMatrix<f64, 3, 3>) -> f64 {
        covariance[(2, 2)].sqrt() / self.radius.max(0.0)
    }
}

impl Rim<3> for Circle {
    fn ellipse(&self) -> Ellipse {
        Ellipse {
            centre: self.centre,
            matrix: [self.radius, 0.0, self.radius],
        }
    }

    fn parameters(&self) -> [f64; 3] {
        [self.centre[0], self.centre[1], self.radius]
    }
}

/// Unlike axes and an angle, the matrix stays well defined as the ellipse becomes a circle.
#[derive(Debug, Clone, Copy)]
pub struct Ellipse {
    pub centre: Point,
    /// xx, xy and yy. Its eigenvalues are the semi-axes.
    pub matrix: [f64; 3],
}

impl Ellipse {
    #[inline]
    pub fn times(&self, [x, y]: Point) -> Point {
        let [xx, xy, yy] = self.matrix;
        [xx * x + xy * y, xy * x + yy * y]
    }

    /// By the adjugate, which is the inverse times the determinant.
    #[inline]
    pub fn over(&self, [x, y]: Point) -> Point {
        let [xx, xy, yy] = self.matrix;
        [yy * x - xy * y, xx * y - xy * x]
    }

    /// The major one first.
    pub fn semi_axes(&self) -> [f64; 2] {
        let [xx, xy, yy] = self.matrix;
        let spread = (0.25 * (xx - yy) * (xx - yy) + xy * xy).sqrt();
        [xx.midpoint(yy) + spread, xx.midpoint(yy) - spread]
    }

    /// By Ramanujan's first formula.
    pub fn perimeter(&self) -> f64 {
        let [a, b] = self.semi_axes();
        std::f64::consts::PI * (3.0 * (a + b) - ((3.0 * a + b) * (a + 3.0 * b)).sqrt())
    }
}

impl Model<5> for Ellipse {
    /// The regression x² + y² = a·(x² − y²) + 2b·xy + 2c·x + 2d·y + e, about the mean.
    fn through(points: &[Weighted]) -> Option<Self> {
        let mean = Scatter::of(points.iter().copied()).mean;
        let (mut left, mut right) = (SMatrix::<f64, 5, 5>::zeros(), SVector::<f64, 5>::zeros());
        for point in points {
            let [x, y] = difference(point.at, mean);
            let row = SVector::from([x * x - y * y, 2.0 * x * y, 2.0 * x, 2.0 * y, 1.0]);
            left += row * point.weight * row.transpose();
            right += row * (point.weight * (x * x + y * y));
        }
        let [a, b, c, d, e] = left.cholesky()?.solve(&right).into();
        let (form, determinant) = (
            Self {
                centre: mean,
                matrix: [1.0 - a, -b, 1.0 + a],
            },
            1.0 - a * a - b * b,
        );
        let shift = form.over([c, d]).map(|part| part / determinant);
        // M² is the inverse of the form, over the level. A 2 × 2 matrix has its root in closed form.
        let root = determinant.sqrt();
        let scale = ((e + dot(shift, [c, d])) / (determinant * (2.0 + 2.0 * root))).sqrt();
        let matrix = [1.0 + a + root, b, 1.0 - a + root].map(|part| part * scale);
        scale.is_normal().then_some(Self {
            centre: moved(mean, shift, 1.0),
            matrix,
        })
    }

    /// The foot is found by one step from the point of the rim that is on the way to the centre.
    #[inline]
    fn locate(&self, point: Point) -> Located<5> {
        let (away, mut gap, mut normal) = (difference(point, self.centre), 0.0, [0.0; 2]);
        let (mut u, mut across) = ([0.0; 2], [0.0; 2]);
        for _ in 0..2 {
            u = unit(self.over(moved(away, normal, -gap)));
            across = self.over(u);
            normal = unit(across);
            gap = dot(normal, difference(away, self.times(u)));
            // The step would change the distance by a share of about its own over the size.
            if gap.abs() < 0.01 * self.matrix[0].min(self.matrix[2]) {
                break;
            }
        }
        let ([xx, xy, yy], [nx, ny]) = (self.matrix, normal);
        let gradient = [nx, ny, nx * u[0], nx * u[1] + ny * u[0], ny * u[1]];
        Located {
            gap,
            normal,
            curvature: (xx * yy - xy * xy) / dot(across, normal).powi(3),
            gradient,
        }
    }

    fn stepped(&self, [x, y, rest @ ..]: [f64; 5]) -> Self {
        Self {
            centre: moved(self.centre, [x, y], 1.0),
            matrix: [0, 1, 2].map(|k| self.matrix[k] + rest[k]),
        }
    }

    fn doubt(&self, covariance: &SMatrix<f64, 5, 5>) -> f64 {
        covariance[(2, 2)].midpoint(covariance[(4, 4)]).sqrt() / self.semi_axes()[1].max(0.0)
    }
}

impl Rim<5> for Ellipse {
    fn ellipse(&self) -> Ellipse {
        *self
    }

    fn parameters(&self) -> [f64; 5] {
        let ([x, y], [xx, xy, yy]) = (self.centre, self.matrix);
        [x, y, xx, xy, yy]
    }
}
