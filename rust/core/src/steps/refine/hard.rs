//! Edges with no greys between their sides, as in a binary image.
//!
//! The pixels say only that such an edge passes between them. Its staircase gives way to the lines
//! and arcs that could have made it, its corners stay, and no pixel changes side.

use super::measure::{GRID_ERROR, Measured, Pixels, Series, Transect, steepest};
use super::place::Piece;
use super::pool::lay;
use crate::geometry::arc::Weighted;
use crate::geometry::fill::spans;
use crate::geometry::stretches::{Prices, Splitter, Stretch};
use crate::geometry::{Point, between, squared_distance};
use crate::image::Plane;
use crate::runtime::simd::*;
use crate::{Cancel, Result};

/// The shares of its move that a point is left with, in turn, while it would pass over a pixel.
const RETREATS: [f64; 7] = [1.0, 0.85, 0.7, 0.55, 0.4, 0.2, 0.0];

pub fn refine<S: Simd>(
    pixels: &Pixels,
    Measured {
        guide, mut edge, ..
    }: Measured<S>,
    piece: &mut Piece,
    cancel: &Cancel,
) -> Result<()> {
    let stretches = between_corners(&edge.points(&guide, GRID_ERROR), guide.closed);
    lay(&guide, &mut edge, &stretches);
    let mut share = Series::filled(guide.simd, 0.0, guide.count());
    for station in stretches.into_iter().flat_map(|stretch| stretch.span) {
        share[guide.wrapped(station)] = 1.0;
    }
    let given = piece.points.to_vec();
    piece.move_onto(pixels, &guide, &edge.offset, &share);
    keep_sides(&given, piece, &pixels.planes[0], cancel)?;

    let [contrast, blur, error, sample_error, bias] = &mut piece.estimates;
    for point in 0..given.len() {
        let first = if piece.closed && point + 1 == given.len() {
            0
        } else {
            point
        };
        if let Some(rises) = Transect::at(&given, first, 0.0).rises(pixels) {
            contrast[point] = steepest(rises) * pixels.palette.unit;
            (blur[point], bias[point]) = (0.0, 0.0);
            (error[point], sample_error[point]) = (GRID_ERROR.into(), GRID_ERROR.into());
        }
    }
    Ok(())
}

/// The lines and arcs of each run of known points.
fn between_corners(points: &[Weighted], closed: bool) -> Vec<Stretch> {
    let corner = points.iter().position(|point| point.weight == 0.0);
    let (closed, mut start) = (
        closed && corner.is_none(),
        corner.filter(|_| closed).unwrap_or(0),
    );
    let (turned, mut all) = ([&points[start..], &points[..start]].concat(), Vec::new());
    for run in turned.split(|point| point.weight == 0.0) {
        for stretch in (Splitter {
            points: run,
            closed,
            prices: Prices::OF_TOLERANCE,
        })
        .stretches()
        {
            let first = (start + stretch.span.start) % points.len();
            all.push(Stretch {
                span: first..first + stretch.span.len(),
                ..stretch
            });
        }
        start += run.len() + 1;
    }
    all
}

/// Draws points back towards where they were until no segment has passed over a pixel's centre.
fn keep_sides(given: &[Point], piece: &mut Piece, plane: &Plane, cancel: &Cancel) -> Result<()> {
    let (points, last) = (&mut *piece.points, given.len() - 1);
    let (wanted, mut retreats) = (points.to_vec(), vec![0; given.len()]);
    let mut pending: Vec<usize> = (0..last).collect();
    while let Some(a) = pending.pop() {
        cancel.check()?;
        let swept = [given[a], given[a + 1], points[a + 1], points[a], given[a]];
        let has_moved =
            squared_distance(swept[0], swept[3]) + squared_distance(swept[1], swept[2]) > 0.0;
        if !has_moved || spans(&swept, [plane.height, plane.width]).is_empty() {
            continue;
        }
        for end in [a, a + 1] {
            let is_seam = piece.closed && end % last == 0;
            for point in if is_seam { 0..last + 1 } else { end..end + 1 }.step_by(last) {
                retreats[point] = (retreats[point] + 1).min(RETREATS.len() - 1);
                points[point] = between(given[point], wanted[point], RETREATS[retreats[point]]);
                pending.extend(point.saturating_sub(1)..(point + 1).min(last));
            }
        }
    }
    Ok(())
}
