//! Reading a grid between its nodes.

use crate::geometry::Point;

/// Where a point lies in a grid, for bilinear interpolation.
pub struct Bilinear {
    /// The node above it and to its left.
    pub at: [usize; 2],
    /// 1, or 0 in the last column or row.
    next: [usize; 2],
    share: [f32; 2],
}

impl Bilinear {
    #[inline(always)]
    pub fn new(point: Point, shape: [usize; 2]) -> Self {
        let along = |axis: usize| {
            let last = shape[axis] as i32 - 1;
            let at = (point[axis] as i32).clamp(0, last);
            let share = ((point[axis] - f64::from(at)) as f32).clamp(0.0, 1.0);
            (at as usize, usize::from(at < last), share)
        };
        let (x, y) = (along(0), along(1));
        Self {
            at: [x.0, y.0],
            next: [x.1, y.1],
            share: [x.2, y.2],
        }
    }

    /// `read` gives the value at so many columns and rows from [`Self::at`].
    #[inline(always)]
    pub fn mix<T>(&self, read: impl Fn(usize, usize) -> T) -> T
    where
        T: std::ops::Add<Output = T> + std::ops::Mul<f32, Output = T>,
    {
        let ([dx, dy], [u, v]) = (self.next, self.share);
        (read(0, 0) * (1.0 - u) + read(dx, 0) * u) * (1.0 - v)
            + (read(0, dy) * (1.0 - u) + read(dx, dy) * u) * v
    }
}
