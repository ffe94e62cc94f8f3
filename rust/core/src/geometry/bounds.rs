//! Bounding boxes.

use super::point::Point;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bounds {
    pub min: Point,
    pub max: Point,
}

impl Bounds {
    /// `points` must not be empty.
    #[inline]
    pub fn of(points: &[Point]) -> Self {
        let at = |&point: &Point| Self {
            min: point,
            max: point,
        };
        points[1..].iter().map(at).fold(at(&points[0]), Self::join)
    }

    #[inline]
    pub fn join(self, other: Self) -> Self {
        Self {
            min: [0, 1].map(|axis| self.min[axis].min(other.min[axis])),
            max: [0, 1].map(|axis| self.max[axis].max(other.max[axis])),
        }
    }

    #[inline]
    pub fn grown(self, margin: f64) -> Self {
        Self {
            min: self.min.map(|side| side - margin),
            max: self.max.map(|side| side + margin),
        }
    }

    #[inline]
    pub fn contains(&self, other: &Self) -> bool {
        self.join(*other) == *self
    }
}
