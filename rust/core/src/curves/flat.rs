//! Curves as flat arrays: what detectors return and steps read.

use rayon::prelude::*;

use crate::geometry::Point;
use crate::{Result, ensure};

/// Curve `i` is `points[offsets[i]..offsets[i + 1]]`. An attribute that does not apply is `None`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Curves {
    pub points: Vec<Point>,
    pub offsets: Vec<i64>,
    pub closed: Vec<bool>,
    pub log10_nfa: Option<Vec<f64>>,
    pub level: Option<Vec<f64>>,
    /// The nearest enclosing curve, or -1.
    pub parent: Option<Vec<i64>>,
    /// Per point, in the image's unit.
    pub contrast: Option<Vec<f64>>,
    /// Per point, in pixels.
    pub blur: Option<Vec<f64>>,
}

impl Curves {
    /// Of some polylines, each with whether it is closed.
    pub fn of<'a>(lines: impl IntoIterator<Item = (&'a [Point], bool)>) -> Self {
        let mut curves = Self::default();
        curves.offsets.push(0);
        for (points, closed) in lines {
            curves.points.extend_from_slice(points);
            curves.offsets.push(curves.points.len() as i64);
            curves.closed.push(closed);
        }
        curves
    }

    pub fn polylines(&self) -> Polylines<'_> {
        Polylines {
            points: &self.points,
            offsets: &self.offsets,
            closed: &self.closed,
        }
    }
}

/// The geometry of some curves, borrowed and checked.
#[derive(Debug, Clone, Copy)]
pub struct Polylines<'a> {
    points: &'a [Point],
    offsets: &'a [i64],
    closed: &'a [bool],
}

impl<'a> Polylines<'a> {
    pub fn new(points: &'a [Point], offsets: &'a [i64], closed: &'a [bool]) -> Result<Self> {
        ensure!(
            offsets.len() == closed.len() + 1
                && offsets[0] == 0
                && offsets[closed.len()] == points.len() as i64
                && offsets.is_sorted_by(|a, b| a < b),
            "offsets must rise from 0 to the number of points, with one more entry than curves"
        );
        Ok(Self {
            points,
            offsets,
            closed,
        })
    }

    pub fn len(&self) -> usize {
        self.closed.len()
    }

    pub fn is_empty(&self) -> bool {
        self.closed.is_empty()
    }

    /// The points of all the curves.
    pub fn points(&self) -> &'a [Point] {
        self.points
    }

    pub fn offsets(&self) -> &'a [i64] {
        self.offsets
    }

    /// Where a curve lies in [`Self::points`].
    pub fn span(&self, curve: usize) -> std::ops::Range<usize> {
        self.offsets[curve] as usize..self.offsets[curve + 1] as usize
    }

    pub fn curve(&self, curve: usize) -> &'a [Point] {
        &self.points[self.span(curve)]
    }

    pub fn is_closed(&self, curve: usize) -> bool {
        self.closed[curve]
    }

    /// One measurement of each curve, taken in parallel.
    pub fn measure<T: Send>(&self, measure: impl Fn(&[Point]) -> T + Sync) -> Vec<T> {
        (0..self.len())
            .into_par_iter()
            .map(|curve| measure(self.curve(curve)))
            .collect()
    }
}

/// Splits `items` into the consecutive parts that `offsets` delimit, to be filled in parallel.
pub fn split_at_offsets<'a, T>(mut items: &'a mut [T], offsets: &[i64]) -> Vec<&'a mut [T]> {
    let parts = offsets.windows(2).map(|span| {
        let (part, rest) = std::mem::take(&mut items).split_at_mut((span[1] - span[0]) as usize);
        items = rest;
        part
    });
    parts.collect()
}
