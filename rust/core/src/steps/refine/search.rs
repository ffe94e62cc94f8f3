//! Brings a drawn curve onto an edge that may lie some way off.
//!
//! Among the paths that keep within the search and move aside by at most a pixel a step, Viterbi's
//! algorithm finds the one with the greatest sum of slopes across the curve.

use super::measure::Pixels;
use crate::geometry::{Point, between, difference, distance, moved, unit};
use crate::{Cancel, Result};

/// What a step aside costs, in the usual slope of the steepest edge within the search.
const STEP_PRICE: f32 = 0.4;
/// An edge at the limit of the search counts this much less than one on the curve.
const REMOTE: f32 = 0.3;
/// A closed curve is followed this many points past its start both ways, so that its ends agree.
const OVERLAP: usize = 48;
/// Tangents and shifts are averaged over this many points each way.
const SMOOTHING: isize = 3;

/// The same polyline with points about a pixel apart at most, and where its own are among them.
pub fn divided(points: &[Point]) -> (Vec<Point>, Vec<usize>) {
    let (mut dense, mut places) = (vec![points[0]], vec![0]);
    for pair in points.windows(2) {
        let parts = distance(pair[0], pair[1]).round().max(1.0) as u32;
        dense.extend(
            (1..parts).map(|part| between(pair[0], pair[1], f64::from(part) / f64::from(parts))),
        );
        places.push(dense.len());
        dense.push(pair[1]);
    }
    (dense, places)
}

pub fn snap(
    pixels: &Pixels,
    points: &mut [Point],
    closed: bool,
    search: f64,
    cancel: &Cancel,
) -> Result<()> {
    let (count, reach) = (points.len() - usize::from(closed), search.ceil() as usize);
    let index = |k: isize| if closed { k.rem_euclid(count as isize) } else { k.clamp(0, count as isize - 1) } as usize;
    let normal = |k: isize| {
        let [x, y] = unit(difference(
            points[index(k + SMOOTHING)],
            points[index(k - SMOOTHING)],
        ));
        [-y, x]
    };
    let normals: Vec<Point> = (0..count as isize).map(normal).collect();
    let width = 2 * reach + 1;
    let mut slopes = Vec::with_capacity(count * width);
    for (&point, &normal) in points.iter().zip(&normals) {
        cancel.check()?;
        slopes.extend((0..width).map(|k| {
            let aside = k as f64 - reach as f64;
            slope(pixels, moved(point, normal, aside), normal)
                * (1.0 - REMOTE * (aside.abs() / reach as f64) as f32)
        }));
    }
    let steepest = |row: &[f32]| row.iter().copied().fold(0.0, f32::max);
    let price = STEP_PRICE * slopes.chunks(width).map(steepest).sum::<f32>() / count as f32;

    let overlap = if closed { OVERLAP as isize } else { 0 };
    let (mut sums, mut choices) = (vec![0.0f32; width], Vec::new());
    for k in -overlap..count as isize + overlap {
        let top = steepest(&sums);
        let best = |to: usize| {
            let paid = |from: usize| (sums[from] - top - price * f32::from(from != to), from);
            [to.saturating_sub(1), (to + 1).min(width - 1)]
                .into_iter()
                .map(paid)
                .fold(paid(to), |a, b| if b.0 > a.0 { b } else { a })
        };
        let (before, from): (Vec<f32>, Vec<usize>) = (0..width).map(best).unzip();
        choices.extend(from.into_iter().map(|from| from as u16));
        sums = before
            .iter()
            .zip(&slopes[index(k) * width..])
            .map(|(sum, slope)| sum + slope)
            .collect();
    }
    let mut state = (0..width).fold(reach, |best, k| if sums[k] > sums[best] { k } else { best });
    let mut shifts = vec![0.0; count];
    for (row, k) in choices
        .chunks(width)
        .rev()
        .zip((0..count as isize + overlap).rev())
    {
        shifts[index(k)] = state as f64 - reach as f64;
        state = row[state].into();
    }
    for k in 0..count {
        let sum: f64 = (-SMOOTHING..=SMOOTHING)
            .map(|by| shifts[index(k as isize + by)])
            .sum();
        let shifted = moved(points[k], normals[k], sum / (2 * SMOOTHING + 1) as f64);
        points[k] = if pixels.surrounds(shifted) {
            shifted
        } else {
            points[k]
        };
    }
    if closed {
        points[count] = points[0];
    }
    Ok(())
}

/// The size of the rise across a point, from two pixels on each side, over all channels.
fn slope(pixels: &Pixels, point: Point, normal: Point) -> f32 {
    let pixel = |aside: f64| {
        pixels.index(moved(point, normal, aside).map(|place| (place + 0.5).floor() as isize))
    };
    let [Some(a), Some(b), Some(c), Some(d)] = [-1.75, -0.75, 0.75, 1.75].map(pixel) else {
        return 0.0;
    };
    let rise = |channel: usize| {
        let [a, b, c, d] = [a, b, c, d].map(|index| pixels.value(index, channel));
        (2.0 * (c - b) + (d - a)).powi(2)
    };
    (0..pixels.palette.mixing.len())
        .map(rise)
        .sum::<f64>()
        .sqrt() as f32
}
