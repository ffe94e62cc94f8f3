//! Edgels sorted into square cells, to find those near a point.

use std::ops::Range;

use rayon::prelude::*;

use crate::edgels::Fit;
use crate::geometry::Point;
use crate::groups::Groups;

/// The width and height of a cell, in pixels. A row of cells is read in one run, so they are narrow.
const CELL: [usize; 2] = [2, 4];

pub struct Grid {
    pub fits: Vec<Fit>,
    cells: Cells,
    starts: Vec<usize>,
}

/// The numbers of columns and rows.
#[derive(Clone, Copy)]
struct Cells([usize; 2]);

impl Cells {
    #[inline]
    fn along(self, axis: usize, coordinate: f64) -> usize {
        (coordinate as u32 as usize / CELL[axis]).min(self.0[axis] - 1)
    }

    #[inline]
    fn of(self, [x, y]: Point) -> usize {
        self.along(1, y) * self.0[0] + self.along(0, x)
    }
}

impl Grid {
    pub fn new(fits: &[&Fit], [height, width]: [usize; 2]) -> Self {
        let cells = Cells([width.div_ceil(CELL[0]), height.div_ceil(CELL[1])]);
        let keys: Vec<u32> = fits.par_iter().map(|fit| cells.of(fit.at) as u32).collect();
        let count = cells.0[0] * cells.0[1];
        let groups = Groups::new(count, || keys.iter().map(|&key| key as usize).zip(0..));
        let (starts, order) = groups.into_parts();
        Self {
            fits: order
                .par_iter()
                .map(|&index| *fits[index as usize])
                .collect(),
            cells,
            starts,
        }
    }

    /// Keeps the edgels whose index passes the test.
    pub fn retain(&mut self, keep: impl Fn(usize) -> bool) {
        let mut kept_before = Vec::with_capacity(self.fits.len() + 1);
        let mut kept = 0;
        for index in 0..self.fits.len() {
            kept_before.push(kept as u32);
            self.fits[kept] = self.fits[index];
            kept += usize::from(keep(index));
        }
        kept_before.push(kept as u32);
        self.fits.truncate(kept);
        self.starts
            .iter_mut()
            .for_each(|start| *start = kept_before[*start] as usize);
    }

    /// Runs of `fits` that hold all those within `reach` of `centre` along each axis, and others.
    #[inline]
    pub fn near(&self, centre: Point, reach: [f32; 2]) -> impl Iterator<Item = Range<usize>> {
        let span = |axis: usize| {
            let reach = f64::from(reach[axis]);
            self.cells.along(axis, centre[axis] - reach)
                ..self.cells.along(axis, centre[axis] + reach) + 1
        };
        let columns = span(0);
        span(1).map(move |row| {
            let first = row * self.cells.0[0];
            self.starts[first + columns.start]..self.starts[first + columns.end]
        })
    }
}
