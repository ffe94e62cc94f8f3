//! The image simplified to some of its level lines (section 2.3).

use std::borrow::Cow;

use rayon::prelude::*;

use super::border::Border;
use super::line::Side;
use crate::curves::Polylines;
use crate::geometry::{Point, signed_area};
use crate::image::{Image, check_shape};
use crate::{Cancel, Result, ensure};

/// The polygon that a curve encloses and the side that it is on, if the curve is closed or runs
/// from border to border.
fn interior(
    curves: Polylines<'_>,
    curve: usize,
    border: Border,
) -> Option<(Cow<'_, [Point]>, Side)> {
    let points = curves.curve(curve);
    if curves.is_closed(curve) {
        return Some((points.into(), Side::bright_if(signed_area(points) > 0.0)));
    }
    (border.holds(points[0]) && border.holds(points[points.len() - 1])).then(|| {
        let inside = border.inside(points);
        (border.around(points, inside).into(), inside)
    })
}

/// For each pixel, the smallest curve that encloses it, or -1.
pub fn innermost(
    curves: Polylines,
    [height, width]: [usize; 2],
    cancel: &Cancel,
) -> Result<Vec<i32>> {
    check_shape(height, width)?;
    ensure!(
        i32::try_from(curves.len()).is_ok(),
        "there are too many curves to label"
    );
    let border = Border::of(height, width);
    let interiors = (0..curves.len()).into_par_iter().filter_map(|curve| {
        let (polygon, _) = interior(curves, curve, border)?;
        Some((signed_area(&polygon).abs(), polygon, curve as i32))
    });
    let mut interiors: Vec<_> = interiors.collect();
    // Of two with the same area within rounding, the child comes later in a result.
    interiors.par_sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(b.2.cmp(&a.2)));
    let polygons: Vec<_> = interiors
        .iter()
        .map(|(_, polygon, curve)| (&**polygon, *curve))
        .collect();
    let mut labels = crate::runtime::parallel::filled(-1, height * width);
    crate::geometry::fill::paint(&polygons, &mut labels, width, cancel)?;
    Ok(labels)
}

/// For each line, the image's nearest value on the inner side of its level.
pub fn values_inside(curves: Polylines, levels: &[f64], image: Image) -> Result<Vec<f64>> {
    let (grey, histogram) = (image.grey(0)?, image.histogram()?);
    let border = Border::of(grey.height, grey.width);
    let value = |(curve, &level): (usize, &f64)| {
        let [below, above] = histogram
            .neighbours(grey.to_stored(level))
            .map(|v| grey.to_caller(v));
        match interior(curves, curve, border) {
            Some((_, Side::Bright)) => above.max(level.next_up()),
            _ => below.min(level),
        }
    };
    let levels = levels.par_iter().take(curves.len());
    Ok(levels.enumerate().map(value).collect())
}
