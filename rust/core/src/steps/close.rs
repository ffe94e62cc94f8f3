//! Closing open level lines along the border and along no-data.
//!
//! The line is followed on as the outline of the pixels on one of its sides. Where that meets a cell
//! without data, it goes along the cells that have some, and turns back in where the level comes out
//! again. Each state has one successor and one predecessor, so the walk comes back to its start.

use rayon::prelude::*;

use crate::curves::{Curves, Polylines};
use crate::geometry::{Point, between};
use crate::image::Grey;
use crate::level_lines::line::Side;
use crate::level_lines::topography::saddle_value;
use crate::level_lines::vertices::place_between;
use crate::{Cancel, Result};

/// An outline may have so many times the points of the line that it closes. Past that it is not
/// that line's object, and the work would no longer be in proportion to the input.
const MAX_GROWTH: usize = 16;

type Pixel = [i64; 2];

/// The curves, with each open level line that can be closed replaced by its shorter closure.
pub fn close_along_boundary(
    curves: Polylines,
    levels: &[f64],
    grey: &Grey,
    cancel: &Cancel,
) -> Result<Curves> {
    let close = |curve: usize| {
        cancel.check()?;
        let level = levels.get(curve).filter(|_| !curves.is_closed(curve));
        Ok(level.and_then(|&level| closure(curves.curve(curve), grey.to_stored(level), grey)))
    };
    let closures: Vec<_> = (0..curves.len())
        .into_par_iter()
        .map(close)
        .collect::<Result<_>>()?;
    Ok(Curves::of(closures.iter().enumerate().map(
        |(curve, closure)| match closure {
            Some(points) => (&points[..], true),
            None => (curves.curve(curve), curves.is_closed(curve)),
        },
    )))
}

fn closure(line: &[Point], level: f64, grey: &Grey) -> Option<Vec<Point>> {
    let mut most = MAX_GROWTH * line.len();
    let mut shortest = None;
    for side in [Side::Bright, Side::Dark] {
        if let Some(mut outline) = (Outliner { grey, level, side }).from(line[0], most) {
            if side == Side::Dark {
                outline.reverse();
            }
            most = outline.len() - 1;
            shortest = Some(outline);
        }
    }
    shortest
}

/// Goes round the pixels on one side of a level, in the positive sense.
struct Outliner<'a> {
    grey: &'a Grey,
    level: f64,
    side: Side,
}

fn plus([x, y]: Pixel, [dx, dy]: Pixel) -> Pixel {
    [x + dx, y + dy]
}

/// A quarter turn in the positive sense.
fn turned([dx, dy]: Pixel) -> Pixel {
    [-dy, dx]
}

fn turned_back([dx, dy]: Pixel) -> Pixel {
    [dy, -dx]
}

impl Outliner<'_> {
    fn value(&self, [x, y]: Pixel) -> Option<f64> {
        let Grey { width, height, .. } = *self.grey;
        let is_within = (0..width as i64).contains(&x) && (0..height as i64).contains(&y);
        let pixel = is_within.then(|| y as usize * width + x as usize)?;
        self.grey.is_valid(pixel).then(|| self.grey.at(pixel))
    }

    fn is_inside(&self, value: f64) -> bool {
        Side::bright_if(value > self.level) == self.side
    }

    /// The corners, in the positive sense, of the cell that has this side on its positive hand.
    fn cell(&self, pixel: Pixel, along: Pixel) -> Option<[f64; 4]> {
        let (next, across) = (plus(pixel, along), turned(along));
        let value = |pixel| self.value(pixel);
        Some([
            value(pixel)?,
            value(next)?,
            value(plus(next, across))?,
            value(plus(pixel, across))?,
        ])
    }

    /// The vertex on the side that leads from an inside pixel to an outside one.
    fn vertex(&self, pixel: Pixel, outward: Pixel) -> Option<Point> {
        let next = plus(pixel, outward);
        let (from, to) = (self.value(pixel)?, self.value(next)?);
        let t = place_between(from, to, self.level);
        let [a, b] = [pixel, next].map(|pixel| pixel.map(|c| c as f64));
        (self.is_inside(from) && !self.is_inside(to)).then(|| between(a, b, t))
    }

    /// The outline through a vertex, unless that is none of this level or it has too many points.
    fn from(&self, [x, y]: Point, most: usize) -> Option<Vec<Point>> {
        let step = [i64::from(x.fract() != 0.0), i64::from(y.fract() != 0.0)];
        let pixel = [x as i32, y as i32].map(i64::from);
        let both_ways = [(pixel, step), (plus(pixel, step), step.map(|c| -c))];
        let start = both_ways.into_iter().find(|&(pixel, outward)| {
            step[0] + step[1] == 1
                && self.vertex(pixel, outward).is_some()
                && (self
                    .cell(pixel, outward)
                    .or(self.cell(pixel, turned_back(outward))))
                .is_some()
        })?;

        let (mut pixel, mut outward) = start;
        let mut outline = vec![self.vertex(pixel, outward)?];
        while outline.len() < most {
            (pixel, outward) = match self.cell(pixel, outward) {
                Some(corners) => self.through_cell(pixel, outward, corners),
                None => self.along_boundary(pixel, outward, &mut outline, most)?,
            };
            outline.push(self.vertex(pixel, outward)?);
            if (pixel, outward) == start {
                return Some(outline);
            }
        }
        None
    }

    fn through_cell(&self, pixel: Pixel, outward: Pixel, [a, b, d, c]: [f64; 4]) -> (Pixel, Pixel) {
        let ahead = turned(outward);
        match (self.is_inside(c), self.is_inside(d)) {
            (true, false) => (plus(pixel, ahead), outward),
            (is_next_inside, true)
                if is_next_inside || self.is_inside(saddle_value([a, b, c, d])) =>
            {
                (plus(plus(pixel, ahead), outward), turned_back(outward))
            }
            _ => (pixel, ahead),
        }
    }

    /// From a crossing that leads out of the data to the next that leads in.
    fn along_boundary(
        &self,
        mut pixel: Pixel,
        outward: Pixel,
        outline: &mut Vec<Point>,
        most: usize,
    ) -> Option<(Pixel, Pixel)> {
        let mut heading = outward.map(|c| -c);
        while outline.len() < most {
            outline.push(pixel.map(|c| c as f64));
            // The sharpest turn round the data, which lie on the positive hand.
            heading = [turned(heading), heading, turned_back(heading)]
                .into_iter()
                .find(|&next| {
                    self.cell(pixel, next).is_some()
                        && self.cell(pixel, turned_back(next)).is_none()
                })?;
            if !self.is_inside(self.value(plus(pixel, heading))?) {
                return Some((pixel, heading));
            }
            pixel = plus(pixel, heading);
        }
        None
    }
}
