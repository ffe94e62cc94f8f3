//! What must hold of any level lines that are returned. Tests and fuzz targets share these checks,
//! which are slow and read nothing but the image and the result.

use std::collections::HashMap;

use super::border::Border;
use crate::curves::{Curves, Polylines};
use crate::geometry::{Point, signed_area};
use crate::image::Grey;
use crate::{Result, ensure};

/// A side of a cell, as its upper or left pixel and its other one.
type CellSide = [usize; 2];

/// Checks that the curves are level lines of the image with the bright side on the right hand, that
/// none is there twice, and that each one's parent is the smallest line around it.
pub fn check_lines(grey: &Grey, curves: &Curves) -> Result<()> {
    let lines = Polylines::new(&curves.points, &curves.offsets, &curves.closed)?;
    let (levels, parents) = (curves.level.as_deref(), curves.parent.as_deref());
    let (levels, parents) = (levels.unwrap_or_default(), parents.unwrap_or_default());
    ensure!(
        levels.len() == lines.len() && parents.len() == lines.len(),
        "each line must have a level and a parent"
    );
    let mut crossed_by = HashMap::new();
    for line in 0..lines.len() {
        let points = lines.curve(line);
        ensure!(
            points.len() >= 2 && lines.is_closed(line) == (points[0] == points[points.len() - 1]),
            "line {line} is a point, or is wrong about being closed"
        );
        for segment in points.windows(2) {
            let (side, next) = (side_at(grey, segment[0])?, side_at(grey, segment[1])?);
            check_segment(grey, side, next)?;
            let twin = crossed_by.insert(
                (side, segment[0].map(f64::to_bits), levels[line].to_bits()),
                line,
            );
            ensure!(twin.is_none(), "lines {line} and {twin:?} share a vertex");
        }
        ensure!(
            parents[line] < line as i64,
            "line {line} comes before its parent"
        );
    }
    // Next to no-data a line may be cut, and then encloses nothing.
    if grey.valid.is_none() {
        check_tree(grey, lines, parents)?;
    }
    Ok(())
}

/// Checks that the detections keep their promise: each has an NFA below ε.
pub fn check_boundaries(grey: &Grey, curves: &Curves, eps: f64) -> Result<()> {
    let log10_nfa = curves.log10_nfa.as_deref().unwrap_or_default();
    ensure!(
        log10_nfa.len() == curves.closed.len() && log10_nfa.iter().all(|&nfa| nfa < eps.log10()),
        "each boundary must have an NFA below {eps}"
    );
    check_lines(grey, curves)
}

fn side_at(grey: &Grey, [x, y]: Point) -> Result<CellSide> {
    let is_within = |c: f64, size: usize| (0.0..=(size - 1) as f64).contains(&c);
    ensure!(
        is_within(x, grey.width)
            && is_within(y, grey.height)
            && (x.fract() == 0.0) != (y.fract() == 0.0),
        "({x}, {y}) is not inside a side of a cell"
    );
    let pixel = y as usize * grey.width + x as usize;
    Ok([pixel, pixel + if y.fract() == 0.0 { 1 } else { grey.width }])
}

/// Both ends of a segment lie on one cell with data, each with a brighter pixel on the right hand.
fn check_segment(grey: &Grey, side: CellSide, next: CellSide) -> Result<()> {
    let at = |pixel: usize| [(pixel % grey.width) as f64, (pixel / grey.width) as f64];
    let pixels = [side, next].concat();
    let least = |axis: usize| pixels.iter().map(|&p| at(p)[axis]).fold(f64::MAX, f64::min);
    let cell = least(1) as usize * grey.width + least(0) as usize;
    let corners = [0, 1, grey.width, grey.width + 1].map(|corner| cell + corner);
    ensure!(
        side != next && pixels.iter().all(|pixel| corners.contains(pixel)),
        "sides {side:?} and {next:?} are not two of one cell"
    );
    ensure!(
        corners.iter().all(|&pixel| grey.is_valid(pixel)),
        "a line crosses absent cell {cell}"
    );
    let middle = |[p, q]: CellSide| crate::geometry::between(at(p), at(q), 0.5);
    for [p, q] in [side, next] {
        let bright = if grey.at(p) > grey.at(q) { p } else { q };
        ensure!(
            grey.at(p) != grey.at(q)
                && signed_area(&[middle(side), middle(next), at(bright)]) > 0.0,
            "the segment from {side:?} to {next:?} has its bright side on the wrong hand"
        );
    }
    Ok(())
}

/// Compares the pixels inside the lines. Parallel lines may hold the same ones, so this shows that
/// a parent holds all that its child does, and that siblings hold none in common.
fn check_tree(grey: &Grey, lines: Polylines, parents: &[i64]) -> Result<()> {
    let border = Border::of(grey.height, grey.width);
    let mut innermost = vec![-1; grey.pixels()];
    for (line, &parent) in parents.iter().enumerate() {
        let points = lines.curve(line);
        let polygon = match lines.is_closed(line) {
            true => points.to_vec(),
            false => {
                let ends = [points[0], points[points.len() - 1]];
                ensure!(
                    ends.iter().all(|&end| border.holds(end)),
                    "line {line} ends off the border"
                );
                border.around(points, border.inside(points))
            }
        };
        for span in crate::geometry::fill::spans(&polygon, [grey.height, grey.width]) {
            let row = &mut innermost[span.row as usize * grey.width..];
            for owner in &mut row[span.start as usize..span.end as usize] {
                ensure!(
                    *owner == parent,
                    "line {line} lies in {owner}, not in its parent {parent}"
                );
                *owner = line as i64;
            }
        }
    }
    Ok(())
}
