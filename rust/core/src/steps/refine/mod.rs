//! Moves curves onto the edges that they follow, by fitting a blurred step to the pixels.
//!
//! Each curve is cut where it runs along the border or along no-data. Then, for each piece:
//!
//! 1. `search`, if asked for, brings it near the edge.
//! 2. `measure` finds the edge about every pixel along it.
//! 3. `pool` splits those stations into lines, arcs and free stretches, and finds each `corner`.
//! 4. `place` undoes the shrinking caused by blur, and moves the curve's own points.
//!
//! A `hard` edge has no greys to fit, and keeps each pixel on its side.
//! Once the image has its planes, the cost is about in proportion to the length of the curves.

mod corner;
mod hard;
mod measure;
mod place;
mod pool;
mod samples;
mod search;
mod wiener;

use rayon::prelude::*;

pub use self::measure::Pixels;
use self::measure::{Measured, measure};
use self::place::Piece;
pub use self::samples::{EdgeSample, EdgeSamples};
use crate::curves::{Polylines, split_at_offsets};
use crate::geometry::{Point, distance, signed_area};
use crate::image::Image;
use crate::runtime::parallel::filled;
use crate::runtime::simd::*;
use crate::{Cancel, Result, ensure};

/// In pixels.
pub const MAX_SEARCH: f64 = 1000.0;

/// One entry for each point of the curves. Where no step fits, the point is as it was, and the rest
/// is NaN.
pub struct Refined {
    pub points: Vec<Point>,
    /// The contrast, the blur and the standard error. Then, for fits: the error that the point would have
    /// if nothing had been pooled, and the part of its error that it shares with its neighbours.
    pub estimates: [Vec<f64>; 5],
}

pub fn refine(
    image: Image,
    curves: Polylines,
    search: Option<f64>,
    cancel: &Cancel,
) -> Result<Refined> {
    ensure!(
        search.is_none_or(|far| far > 0.0 && far <= MAX_SEARCH),
        "search must be above 0 and at most {MAX_SEARCH} pixels"
    );
    let pixels = Pixels::new(image.despiked()?)?;
    let mut refined = Refined {
        points: curves.points().par_iter().copied().collect(),
        estimates: [(); 5].map(|()| filled(f64::NAN, curves.points().len())),
    };
    let offsets = curves.offsets();
    let estimates = refined
        .estimates
        .each_mut()
        .map(|all| split_at_offsets(all, offsets));
    let parts = (
        split_at_offsets(&mut refined.points, offsets),
        <(_, _, _, _, _)>::from(estimates),
    );
    let parts = parts.into_par_iter().enumerate().with_max_len(8);
    parts.try_for_each(|(curve, (points, estimates))| {
        let mut whole = Piece {
            points,
            estimates: estimates.into(),
            closed: curves.is_closed(curve),
        };
        refine_curve(&pixels, &mut whole, search, cancel)?;
        // A sliver whose sides have passed each other would change from bright to dark.
        let given = curves.curve(curve);
        if whole.closed && signed_area(whole.points) * signed_area(given) <= 0.0 {
            whole.points.copy_from_slice(given);
            whole
                .estimates
                .into_iter()
                .for_each(|all| all.fill(f64::NAN));
        }
        Ok(())
    })?;
    Ok(refined)
}

fn refine_curve(
    pixels: &Pixels,
    curve: &mut Piece,
    search: Option<f64>,
    cancel: &Cancel,
) -> Result<()> {
    let first_pinned = |points: &[Point]| points.windows(2).position(|s| pixels.pins(s[0], s[1]));
    let Some(first) = first_pinned(curve.points) else {
        return find_piece(pixels, curve, search, cancel);
    };
    // Starting on a pinned segment keeps the rest of a closed curve in one piece.
    let (count, turn) = (curve.points.len(), if curve.closed { first } else { 0 });
    curve.start_at(turn);
    let mut start = 0;
    while start < count {
        let end = first_pinned(&curve.points[start..]).map_or(count, |pinned| start + pinned + 1);
        if end - start > 1 {
            let ends = [start, end - 1].map(|end| curve.points[end]);
            find_piece(pixels, &mut curve.part(start..end), search, cancel)?;
            [curve.points[start], curve.points[end - 1]] = ends;
        }
        start = end;
    }
    curve.start_at(if turn > 0 { count - 1 - turn } else { 0 });
    Ok(())
}

/// With a search, a dense copy is refined, and the piece's points that find an edge within it follow.
fn find_piece(
    pixels: &Pixels,
    piece: &mut Piece,
    search: Option<f64>,
    cancel: &Cancel,
) -> Result<()> {
    let Some(search) = search.filter(|_| piece.points.len() > 1) else {
        return vectorised!(refine_piece(pixels, piece, cancel));
    };
    let (mut points, places) = search::divided(piece.points);
    search::snap(pixels, &mut points, piece.closed, search, cancel)?;
    let mut estimates = [(); 5].map(|()| vec![f64::NAN; points.len()]);
    let mut dense = Piece {
        points: &mut points,
        estimates: estimates.each_mut().map(|all| &mut all[..]),
        closed: piece.closed,
    };
    vectorised!(refine_piece(pixels, &mut dense, cancel))?;
    let thinning = (places.len() as f64 / points.len() as f64).sqrt();
    for (point, place) in places.into_iter().enumerate() {
        let [contrast, blur, error, sample_error, bias] =
            estimates.each_ref().map(|all| all[place]);
        if error > 0.0 && distance(points[place], piece.points[point]) <= search {
            piece.points[point] = points[place];
            let found = [
                contrast,
                blur,
                error,
                error.max(sample_error * thinning),
                bias,
            ];
            piece
                .estimates
                .iter_mut()
                .zip(found)
                .for_each(|(all, value)| all[point] = value);
        }
    }
    Ok(())
}

#[simd]
fn refine_piece<S: Simd>(
    simd: S,
    pixels: &Pixels,
    piece: &mut Piece,
    cancel: &Cancel,
) -> Result<()> {
    let Some(measured) = measure(simd, pixels, piece.points, piece.closed, cancel)? else {
        return Ok(());
    };
    if measured.transects.is_hard {
        return hard::refine(pixels, measured, piece, cancel);
    }
    let Measured {
        guide,
        transects,
        mut edge,
        mut density,
    } = measured;
    let errors = edge.error.clone();
    let corners = pool::pool(&guide, &mut edge, &mut density);
    for corner in &corners {
        corner.lend_error(&guide, &mut edge);
        corner
            .stations(&guide)
            .for_each(|station| density[station] = 1.0);
    }
    place::unshrink(&guide, &mut edge);
    let shares = place::shares(&guide, &edge, &density);
    piece.move_onto(pixels, &guide, &edge.offset, &shares);
    corners
        .iter()
        .for_each(|corner| corner.sharpen(pixels, &guide, piece));
    piece.describe(
        &guide,
        &edge,
        [&errors, &shares],
        transects.slope * pixels.palette.unit,
    );
    Ok(())
}
