//! Edges with no greys between their sides, as in a binary image.
//!
//! The pixels say only that such an edge passes between them. Its staircase gives way to the lines
//! and arcs that could have made it, its corners stay, and no pixel changes side.

use super::guide::Guide;
use super::pixels::Pixels;
use super::place::Piece;
use super::series::{Series, blocks};
use super::smooth::{Scatter, over_windows};
use super::track::Track;
use super::transects::{Transect, steepest};
use crate::geometry::fill::spans;
use crate::geometry::{Point, between, squared_distance};
use crate::image::Plane;
use crate::runtime::simd::*;
use crate::{Cancel, Result};

/// The standard error of a position spread evenly between two pixels: 1/√12.
const ERROR: f64 = 0.288_675;
/// The cosine of the least turn, within three stations each way, that is a corner.
const CORNER: f32 = 0.35;
/// The shares of its move that a point is left with, in turn, while it would pass over a pixel.
const RETREATS: [f64; 7] = [1.0, 0.85, 0.7, 0.55, 0.4, 0.2, 0.0];

pub fn refine<S: Simd>(
    pixels: &Pixels,
    guide: &Guide<S>,
    piece: &mut Piece,
    cancel: &Cancel,
) -> Result<()> {
    let measured = staircase(guide);
    let mut track = measured.clone();
    let taken = Series::filled(guide.simd, 1.0, guide.count());
    let mut trust = over_windows(guide, &measured, &mut track, taken, Scatter::Grid, cancel)?;
    trust.iter_mut().for_each(|t| *t = (4.0 * *t).min(1.0));
    let given = piece.points.to_vec();
    piece.move_onto(pixels, guide, &track.offset, &trust);
    keep_sides(&given, piece, &pixels.planes[0], cancel)?;

    let [contrast, blur, error] = &mut piece.estimates;
    for point in 0..given.len() {
        let first = if piece.closed && point + 1 == given.len() {
            0
        } else {
            point
        };
        if let Some(rises) = Transect::at(&given, first, 0.0).rises(pixels) {
            contrast[point] = steepest(rises) * pixels.palette.unit;
            (blur[point], error[point]) = (0.0, ERROR);
        }
    }
    Ok(())
}

/// The curve itself, as offsets from its guide. Corners are unknown.
#[simd]
fn staircase<S: Simd>(guide: &Guide<S>) -> Track<S> {
    let simd = guide.simd;
    let mut offset = Series::filled(simd, 0.0, guide.count());
    let mut known = offset.clone();
    let ([rough_x, rough_y], [nx, ny]) = (&guide.rough, &guide.normal);
    for start in blocks(guide.count()) {
        let [x, y] = guide.block(start);
        let (dx, dy) = (rough_x.block(start) - x, rough_y.block(start) - y);
        offset.set(start, dx * nx.block(start) + dy * ny.block(start));
        let turn: Lanes<S> = nx.shifted(start, -3) * nx.shifted(start, 3)
            + ny.shifted(start, -3) * ny.shifted(start, 3);
        known.set(start, turn.reaches(CORNER));
    }
    offset.extend(guide.ends());
    known.extend(guide.ends());
    Track {
        offset,
        error: Series::filled(simd, ERROR as f32, guide.count()),
        known,
    }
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
