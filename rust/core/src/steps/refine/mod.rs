//! Moves curves onto the edges that they follow, by fitting a blurred step to the pixels.
//!
//! Each curve is cut where it runs along the border or along no-data. Then, for each piece:
//!
//! 1. `transects`: a few of its points tell the noise, and whether the edge is hard.
//! 2. `guide`: a smooth copy, with a station about every pixel. All else is offsets from it.
//! 3. `rows` and `fit`: the step is fitted to the row or column of pixels through each station.
//! 4. `smooth`: arcs of circles replace those offsets, as long as the noise cannot tell them apart.
//!    `teeth` puts back the regular ripples that this flattens.
//! 5. `corners`: where blur alone explains a bend, its two sides are extended until they meet.
//! 6. `trust`: stretches where a step is a poor model are left as they were.
//! 7. `place`: the shrinking caused by blur is undone, and the curve's own points are moved.
//!
//! A hard edge has no greys to fit: `hard` stands in for step 3, and keeps each pixel on its side.
//! Once the image has its planes, the cost is in proportion to the length of the curves.

mod circle;
mod corners;

mod fit;
mod guide;
mod hard;
mod noise;
mod pixels;
mod place;
mod rows;
mod series;
mod smooth;
mod teeth;
mod track;
mod transects;
mod trust;

use rayon::prelude::*;

use self::guide::Guide;
use self::pixels::Pixels;
use self::place::Piece;
use self::smooth::Scatter;
use self::transects::Transects;
use crate::curves::{Polylines, split_at_offsets};
use crate::geometry::{Point, signed_area};
use crate::image::Image;

use crate::runtime::parallel::filled;
use crate::runtime::simd::*;
use crate::{Cancel, Result};

/// One entry for each point of the curves. Where no step fits, the point is as it was, and the rest
/// is NaN.
pub struct Refined {
    pub points: Vec<Point>,
    pub contrast: Vec<f64>,
    pub blur: Vec<f64>,
    pub position_error: Vec<f64>,
}

pub fn refine(image: Image, curves: Polylines, cancel: &Cancel) -> Result<Refined> {
    let pixels = Pixels::new(image.despiked()?)?;
    let unknown = || filled(f64::NAN, curves.points().len());
    let mut refined = Refined {
        points: curves.points().par_iter().copied().collect(),
        contrast: unknown(),
        blur: unknown(),
        position_error: unknown(),
    };
    let offsets = curves.offsets();
    let parts = (
        split_at_offsets(&mut refined.points, offsets),
        split_at_offsets(&mut refined.contrast, offsets),
        split_at_offsets(&mut refined.blur, offsets),
        split_at_offsets(&mut refined.position_error, offsets),
    );
    let parts = parts.into_par_iter().enumerate().with_max_len(8);
    parts.try_for_each(|(curve, (points, contrast, blur, error))| {
        let mut whole = Piece {
            points,
            estimates: [contrast, blur, error],
            closed: curves.is_closed(curve),
        };
        refine_curve(&pixels, &mut whole, cancel)?;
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

fn refine_curve(pixels: &Pixels, curve: &mut Piece, cancel: &Cancel) -> Result<()> {
    let first_pinned = |points: &[Point]| points.windows(2).position(|s| pixels.pins(s[0], s[1]));
    let Some(first) = first_pinned(curve.points) else {
        return vectorised!(refine_piece(pixels, curve, cancel));
    };
    // Starting on a pinned segment keeps the rest of a closed curve in one piece.
    let (count, turn) = (curve.points.len(), if curve.closed { first } else { 0 });
    curve.start_at(turn);
    let mut start = 0;
    while start < count {
        let end = first_pinned(&curve.points[start..]).map_or(count, |pinned| start + pinned + 1);
        if end - start > 1 {
            let ends = [start, end - 1].map(|end| curve.points[end]);
            vectorised!(refine_piece(pixels, &mut curve.part(start..end), cancel))?;
            [curve.points[start], curve.points[end - 1]] = ends;
        }
        start = end;
    }
    curve.start_at(if turn > 0 { count - 1 - turn } else { 0 });
    Ok(())
}

#[simd]
fn refine_piece<S: Simd>(
    simd: S,
    pixels: &Pixels,
    piece: &mut Piece,
    cancel: &Cancel,
) -> Result<()> {
    cancel.check()?;
    let Some(transects) = Transects::along(pixels, piece.points) else {
        return Ok(());
    };
    let Some(mut guide) = Guide::new(simd, piece.points, piece.closed, &transects) else {
        return Ok(());
    };
    if transects.is_hard {
        return hard::refine(pixels, &guide, piece, cancel);
    }
    let mut edge = fit::along(&guide, pixels, &transects, cancel)?;
    let mut trust = trust::fill_gaps(&guide, &mut edge);
    if trust::is_misguided(&guide, &edge)
        && let Some(better) = guide.through(&edge.track.offset, &transects)
    {
        guide = better;
        edge = fit::along(&guide, pixels, &transects, cancel)?;
        trust = trust::fill_gaps(&guide, &mut edge);
    }
    let measured = edge.track.clone();
    let taken = smooth::smooth_locally(&guide, &mut edge);
    smooth::over_windows(
        &guide,
        &measured,
        &mut edge.track,
        taken,
        Scatter::Noise,
        cancel,
    )?;
    teeth::restore(&guide, &measured, &mut edge.track);

    let corners = corners::find(&guide, measured, &edge, &trust);
    place::unshrink(&guide, &mut edge);
    trust::review(&guide, &edge, &mut trust);
    corners
        .iter()
        .for_each(|corner| corner.straighten(&guide, &mut edge.track, &mut trust));
    piece.move_onto(pixels, &guide, &edge.track.offset, &trust);
    corners
        .iter()
        .for_each(|corner| corner.sharpen(pixels, &guide, &edge.track, piece));
    piece.describe(&guide, &edge, &trust, transects.slope * pixels.palette.unit);
    Ok(())
}
