//! The spatial index of points: a counting sort into the cells of a grid.

use std::ops::Range;

use super::point::Point;
use crate::runtime::groups::Groups;

/// Cells `W` wide and `H` high that cover an image. A point beyond it is in the nearest cell.
#[derive(Clone, Copy)]
pub struct Cells<const W: usize, const H: usize>([usize; 2]);

impl<const W: usize, const H: usize> Cells<W, H> {
    pub fn covering([height, width]: [usize; 2]) -> Self {
        Self([width.div_ceil(W), height.div_ceil(H)])
    }

    #[inline(always)]
    fn along(self, axis: usize, coordinate: f64) -> usize {
        ((coordinate as i32).max(0) as usize / [W, H][axis]).min(self.0[axis] - 1)
    }

    #[inline(always)]
    pub fn of(self, [x, y]: Point) -> u32 {
        (self.along(1, y) * self.0[0] + self.along(0, x)) as u32
    }
}

pub struct PointIndex<const W: usize, const H: usize> {
    cells: Cells<W, H>,
    /// Where each cell's points start in the sorted order.
    starts: Vec<usize>,
}

impl<const W: usize, const H: usize> PointIndex<W, H> {
    /// From the cell of each point. Also returns the order that sorts the points.
    pub fn new(cells: Cells<W, H>, cell_of: &[u32]) -> (Self, Vec<u32>) {
        let pairs = || cell_of.iter().map(|&cell| cell as usize).zip(0..);
        let (starts, order) = Groups::new(cells.0[0] * cells.0[1], pairs).into_parts();
        (Self { cells, starts }, order)
    }

    /// Rising runs of the sorted points, which hold all those within `reach` of `centre` along each
    /// axis. There is one run for each row of cells.
    #[inline(always)]
    pub fn near(&self, centre: Point, reach: [f64; 2]) -> impl Iterator<Item = Range<usize>> {
        let side =
            |axis: usize, sign: f64| self.cells.along(axis, centre[axis] + sign * reach[axis]);
        let (left, right, columns) = (side(0, -1.0), side(0, 1.0), self.cells.0[0]);
        let rows = side(1, -1.0)..side(1, 1.0) + 1;
        rows.map(move |y| self.starts[y * columns + left]..self.starts[y * columns + right + 1])
    }
}
