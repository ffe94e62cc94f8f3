//! From a star, which lies where the edge is steepest, to the outline that people draw.
//!
//! Each vertex moves along its ray to a level between the object's ground and its inside. It stops
//! early where the field ceases to fall, which is where a neighbour begins.

use super::candidate::Candidate;
use super::field::{Field, is_known};
use super::star::{RAYS, directions};
use crate::geometry::{Point, between, distance};
use crate::image::Plane;
use crate::runtime::quantile::quantile;
use crate::runtime::simd::*;

/// The level, as a share of the way from the ground to the inside. It is lower in an object that is
/// brighter than usual, by this power of their ratio, and higher in a dimmer one.
const LEVEL: f32 = 0.4;
const TOWARDS_USUAL: f32 = 0.25;
const HIGHEST_LEVEL: f32 = 0.6;
/// Where the inside is read, as a share of the way to the star.
const INSIDE: f32 = 0.65;
/// Each in radii, and at least in pixels of the field: how far beyond the star the ground is read, and
/// the furthest that a vertex moves outward.
const BEYOND: [f32; 2] = [0.5, 3.0];
const REACH: [f32; 2] = [0.6, 2.0];
/// The ground is a low quantile of what is round the object, as much of that may be neighbours.
const GROUND_QUANTILE: f32 = 0.25;
/// The field has ceased to fall where it would lose less than this share of the height over the reach.
const LEAST_FALL: f32 = 0.1;
/// In heights above the level: where the field is still that of the inside.
const PLATEAU: f32 = 0.45;
/// The places tried along a ray: so many inward, and the rest of sixteen outward.
const INWARD: usize = 4;
const OUTWARD: usize = LANES - INWARD - 1;

/// A closed polygon of positive area, all of which its centre can see.
pub struct Outline {
    pub centre: Point,
    pub points: Vec<Point>,
    pub is_cut: bool,
    /// The value of the field round it.
    pub ground: f32,
}

/// `usual` is the contrast of the kind. `pixels` is any plane of the image itself, to show where it has data.
#[simd]
pub fn settled<S: Simd>(
    simd: S,
    field: Field,
    candidate: &Candidate,
    usual: f32,
    pixels: &Plane,
) -> Outline {
    let (star, radius) = (&candidate.star, candidate.ellipse.radius());
    let (frame, pixel) = (&star.frame, field.pixel());
    // Vertices about a pixel and a half of the field apart.
    let count = RAYS * ((radius / pixel / 8.0).round() as usize).clamp(1, 4);
    let [cosines, sines] = directions(count);
    let mut radii: Vec<f32> = (0..count).map(|ray| star.radius_at(ray, count)).collect();
    let mut rays = [(); 5].map(|()| Vec::with_capacity(count));
    for first in (0..count).step_by(LANES) {
        let directions = [load(simd, &cosines[first..]), load(simd, &sines[first..])];
        let (along @ [dx, dy], [nx, ny]) = (frame.stretched(directions), frame.normals(directions));
        // The change of radius that moves a vertex one pixel along the frame's normal.
        let (per_pixel, own) = (1.0 / (dx * nx + dy * ny), load(simd, &radii[first..]));
        let beyond = own + per_pixel * (BEYOND[0] * radius).max(BEYOND[1] * pixel);
        let (top, ground) = (
            field.values(frame.along(along, own * INSIDE)),
            field.values(frame.along(along, beyond)),
        );
        for (all, some) in rays.iter_mut().zip([dx, dy, per_pixel, top, ground]) {
            all.extend(some.to_array());
        }
    }
    let [dx, dy, per_pixel, mut tops, grounds] = rays;
    let typical = |values: &[f32], share: f32| {
        let mut known: Vec<f64> = values
            .iter()
            .filter(|v| !v.is_nan())
            .map(|&v| v.into())
            .collect();
        (!known.is_empty()).then(|| quantile(&mut known, share.into()) as f32)
    };
    let ground = typical(&grounds, GROUND_QUANTILE).unwrap_or(candidate.ground);
    let top = typical(&tops, 0.5).unwrap_or(ground + candidate.contrast);
    tops.iter_mut()
        .filter(|own| own.is_nan())
        .for_each(|own| *own = top);
    smooth(&mut tops, 3 * (count / RAYS).pow(2));
    let step = (REACH[0] * radius).max(REACH[1] * pixel) / OUTWARD as f32;
    let level = (LEVEL * (usual / candidate.contrast).powf(TOWARDS_USUAL)).min(HIGHEST_LEVEL);
    let mut is_open = vec![false; count];
    for ray in 0..count {
        let height = 0.5 * (top + tops[ray]) - ground;
        let places = (indices(simd) - INWARD as f32) * (step * per_pixel[ray]) + radii[ray];
        let values =
            field.values(frame.along([splat(simd, dx[ray]), splat(simd, dy[ray])], places));
        let above = is_known(values).pick((values - ground) / height.max(1e-20) - level, f32::NAN);
        let (steps, runs_out) = walk(above.to_array());
        let own = radii[ray] + steps * step * per_pixel[ray];
        radii[ray] = own.max(0.5 * radii[ray]);
        is_open[ray] = runs_out;
    }
    smooth(&mut radii, (count / RAYS).pow(2));
    let centre = frame.centre.map(f64::from);
    let mut outline = Outline {
        centre,
        ground,
        points: Vec::with_capacity(count + 1),
        is_cut: false,
    };
    for ray in 0..count {
        // The field ends up to a pixel and a half short of the data, and the cut is made later.
        let radius = radii[ray]
            + if is_open[ray] {
                1.5 * pixel * per_pixel[ray]
            } else {
                0.0
            };
        let end = [0, 1].map(|axis| centre[axis] + f64::from(radius * [dx[ray], dy[ray]][axis]));
        let known = last_known(pixels, centre, end);
        outline.is_cut |= known != end;
        outline.points.push(known);
    }
    outline.points.push(outline.points[0]);
    outline
}

/// How many steps outward the level lies, given the heights above it; and whether the data end first.
#[inline(always)]
fn walk(above: [f32; LANES]) -> (f32, bool) {
    let mut last = above[INWARD];
    if last.is_nan() {
        let inner = above[..INWARD].iter().rposition(|height| !height.is_nan());
        return (0.0, inner.is_none_or(|place| above[place] > 0.0));
    }
    let (sign, most) = if last > 0.0 {
        (1, OUTWARD)
    } else {
        (-1, INWARD)
    };
    let way = sign as f32;
    // Where the field first ceased to fall. If that is still high inside, the level may lie further on.
    let mut halt = None;
    for steps in 0..most {
        let next = above[INWARD.wrapping_add_signed(sign * (steps as isize + 1))];
        if next.is_nan() {
            return (
                halt.unwrap_or(way * steps as f32),
                halt.is_none() && sign > 0,
            );
        }
        if way * (last - next) < LEAST_FALL / OUTWARD as f32 {
            let halt = *halt.get_or_insert(way * steps as f32);
            if last < PLATEAU || next - last > LEAST_FALL / OUTWARD as f32 {
                return (halt, false);
            }
        }
        if way * next <= 0.0 {
            return (way * (steps as f32 + last / (last - next)), false);
        }
        last = next;
    }
    (halt.unwrap_or(way * most as f32), false)
}

/// Filters a cycle of values by [1, 2, 1]/4, so many times.
fn smooth(values: &mut [f32], times: usize) {
    for _ in 0..times {
        let (first, mut before) = (values[0], values[values.len() - 1]);
        for place in 0..values.len() {
            let (own, after) = (
                values[place],
                values.get(place + 1).copied().unwrap_or(first),
            );
            (values[place], before) = (0.25 * (before + after) + 0.5 * own, own);
        }
    }
}

/// The last point on the way from `centre` to `end` whose pixel has data. The frame is no limit here.
fn last_known(pixels: &Plane, centre: Point, end: Point) -> Point {
    let has = |share: f64| {
        let [x, y] = between(centre, end, share).map(|along| (along + 0.5) as usize);
        !pixels.row(y.min(pixels.height - 1))[x.min(pixels.width - 1)].is_nan()
    };
    if has(1.0) {
        return end;
    }
    let step = (0.5 / distance(centre, end)).min(0.1);
    let mut known = 1.0;
    while known > 1.5 * step && !has(known) {
        known -= step;
    }
    for halving in 1..8 {
        let further = known + step / f64::from(1 << halving);
        known = if has(further) { further } else { known };
    }
    between(centre, end, known)
}
