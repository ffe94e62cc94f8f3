//! Maps of the plane, as 3 × 3 matrices on homogeneous points, and the groups that they belong to.
//!
//! Near a point, x ↦ (A x + b)/w with w = c·x + d has the Jacobian J = (A − x′ cᵀ)/w. It takes a
//! tangent t to J t, and so a normal to J t turned by a right angle.

use nalgebra::{Matrix2, Matrix3, Vector2};

pub type Vector = Vector2<f64>;

/// Each group contains the one before.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Motion {
    Rigid,
    Similarity,
    Affine,
    Homography,
}

impl Motion {
    pub(super) fn freedoms(self) -> usize {
        [3, 4, 6, 8][self as usize]
    }

    /// The nearest linear map of this group.
    pub(super) fn nearest(self, linear: Matrix2<f64>) -> Matrix2<f64> {
        let turn = Vector::new(linear.trace(), linear.m21 - linear.m12) / 2.0;
        match self {
            Self::Rigid => turning(turn.normalize()),
            Self::Similarity => turning(turn),
            _ => linear,
        }
    }
}

/// The similarity that takes (1, 0) to this vector.
pub fn turning(to: Vector) -> Matrix2<f64> {
    Matrix2::new(to.x, -to.y, to.y, to.x)
}

pub fn rotation(angle: f64) -> Matrix2<f64> {
    turning(Vector::new(angle.cos(), angle.sin()))
}

/// Turned by a right angle: from a curve's tangent to its brighter side.
#[inline]
pub fn across(tangent: Vector) -> Vector {
    Vector::new(-tangent.y, tangent.x)
}

#[derive(Debug, Clone, Copy)]
pub struct Disc {
    pub centre: Vector,
    pub radius: f64,
}

impl Disc {
    /// The mean of some points, and their root mean square distance from it: at least a pixel.
    pub fn spread_of(points: impl Iterator<Item = Vector> + Clone) -> Self {
        let count = points.clone().count().max(1) as f64;
        let centre = points.clone().sum::<Vector>() / count;
        let squares: f64 = points.map(|point| (point - centre).norm_squared()).sum();
        let radius = (squares / count).sqrt().max(1.0);
        Self { centre, radius }
    }

    #[inline]
    pub fn contains(&self, point: Vector) -> bool {
        (point - self.centre).norm_squared() <= self.radius * self.radius
    }
}

/// Scaled so that w is positive in front of the horizon.
#[derive(Debug, Clone, Copy)]
pub struct Map(pub Matrix3<f64>);

/// A map, to first order about a point.
#[derive(Debug, Clone, Copy)]
pub struct Local {
    pub at: Vector,
    pub jacobian: Matrix2<f64>,
}

impl Map {
    /// The affine map with this linear part that takes `from` to `to`.
    pub fn taking(from: Vector, to: Vector, linear: Matrix2<f64>) -> Self {
        Self(
            linear
                .to_homogeneous()
                .append_translation(&(to - linear * from)),
        )
    }

    /// None beyond the horizon, and where the map is a reflection or not finite.
    #[inline]
    pub fn near(&self, point: Vector) -> Option<Local> {
        let (m, image) = (&self.0, self.0 * point.push(1.0));
        let scale = image.z.recip();
        let at = image.xy() * scale;
        let linear = Matrix2::new(m.m11, m.m12, m.m21, m.m22);
        let jacobian = (linear - at * Vector::new(m.m31, m.m32).transpose()) * scale;
        let local = Local { at, jacobian };
        (scale > 0.0 && local.area() > 0.0 && local.area().is_finite()).then_some(local)
    }
}

impl Local {
    /// The factor on areas.
    #[inline]
    pub fn area(&self) -> f64 {
        self.jacobian.m11 * self.jacobian.m22 - self.jacobian.m12 * self.jacobian.m21
    }

    /// The geometric mean of the factors on lengths.
    pub fn scale(&self) -> f64 {
        self.area().sqrt()
    }

    /// t + 1/t, where the tilt t is the ratio of the greatest factor on lengths to the least.
    #[inline]
    pub fn distortion(&self) -> f64 {
        self.jacobian.norm_squared() / self.area()
    }

    /// What becomes of a unit normal, and the factor on lengths along its curve.
    #[inline]
    pub fn turned(&self, normal: Vector) -> (Vector, f64) {
        let turned = across(self.jacobian * -across(normal));
        let stretch = turned.norm();
        (turned * stretch.recip(), stretch)
    }
}
