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

    /// Some of these curves, in any order. Each one's parent is its nearest ancestor among them.
    pub fn chosen(self, curves: &[usize]) -> Self {
        if curves.iter().copied().eq(0..self.closed.len()) {
            return self;
        }
        let lines = self.polylines();
        let of_curves = |all: &Vec<f64>| curves.iter().map(|&curve| all[curve]).collect();
        let count = curves.iter().map(|&curve| lines.span(curve).len()).sum();
        let of_points = |all: &Vec<f64>| {
            let mut chosen = Vec::with_capacity(count);
            for &curve in curves {
                chosen.extend_from_slice(&all[lines.span(curve)]);
            }
            chosen
        };
        Self {
            log10_nfa: self.log10_nfa.as_ref().map(of_curves),
            level: self.level.as_ref().map(of_curves),
            parent: self
                .parent
                .clone()
                .map(|parent| parents_among(parent, curves)),
            contrast: self.contrast.as_ref().map(of_points),
            blur: self.blur.as_ref().map(of_points),
            ..Self::of(curves.iter().map(|&c| (lines.curve(c), lines.is_closed(c))))
        }
    }

    pub fn surest_first(self) -> Self {
        let mut order: Vec<usize> = (0..self.closed.len()).collect();
        if let Some(log10_nfa) = &self.log10_nfa {
            order.sort_by(|&a, &b| log10_nfa[a].total_cmp(&log10_nfa[b]));
        }
        self.chosen(&order)
    }

    pub fn polylines(&self) -> Polylines<'_> {
        Polylines {
            points: &self.points,
            offsets: &self.offsets,
            closed: &self.closed,
        }
    }
}

fn parents_among(mut parent: Vec<i64>, chosen: &[usize]) -> Vec<i64> {
    let mut places = vec![-1; parent.len()];
    chosen
        .iter()
        .zip(0..)
        .for_each(|(&curve, place)| places[curve] = place);
    let nearest = |&curve: &usize| {
        let mut above = parent[curve];
        while above >= 0 && places[above as usize] < 0 {
            above = parent[above as usize];
        }
        // Shortening the way keeps a deep tree from being climbed again and again.
        let mut passed = curve as i64;
        while passed != above {
            passed = std::mem::replace(&mut parent[passed as usize], above);
        }
        usize::try_from(above).map_or(-1, |above| places[above])
    };
    chosen.iter().map(nearest).collect()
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
