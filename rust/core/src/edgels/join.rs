//! Joining paths across corners and junctions, which the paper's regular contours stop short of.
//!
//! Each loose end gets an arc: to a loose end that faces it, at any angle, or else to a path that
//! it runs into at a shallow one. The paths and these arcs make a small graph, whose cycles and
//! heaviest paths are found anew.
//!
//! Screening and texture also leave gaps in a contour. Ends that are in line are joined across such a
//! gap if the edge goes on through it, however faintly. So a weak stretch is tested together with the
//! contour that it belongs to. A contour that still ends is drawn on to the edge that it runs into.

use rayon::prelude::*;

use super::estimate::link::are_alike;
use super::graph::{Arc, Path};
use super::{EdgelFit, Estimate};
use crate::geometry::{Point, between};
use crate::image::Plane;
use crate::runtime::simd::*;

/// What running into a path costs more than meeting an end, in pixels.
const JUNCTION_COST: f32 = 3.0;
/// What a join costs for each unit that the cosine of its turn falls, in pixels.
const TURN_COST: f32 = 1.8;
/// Joins whose costs differ by less are as good as each other.
const AS_GOOD: f32 = 0.7;
/// The cosine of the widest turn at a junction.
const LEAST_COSINE: f32 = 0.5;
/// How much further apart two ends may be, in pixels, if their tangents are within this cosine of the
/// chord between them, and the step there is still this share of theirs.
const GAP: f32 = 7.0;
const IN_LINE: f32 = 0.7;
const FAINTEST: f32 = 0.15;
/// How far ahead a junction may be, in pixels beyond two bins, and the sine of its narrowest angle.
const JUNCTION: f32 = 5.0;
const LEAST_SINE: f32 = 0.4;
/// The fewest edgels of a loop that a path makes with itself.
const SHORTEST_LOOP: u32 = 6;

/// Where an edgel is on the paths.
#[derive(Clone, Copy, Default)]
struct Place {
    /// Counts from 1 along one path after another; 0 for an edgel on none.
    rank: u32,
    /// Whether it is the first, and the last, of an open path, and loose.
    is_end: [bool; 2],
}

/// The arcs of `paths`, which share no edgel, and the arcs that join them.
pub fn joined_arcs(estimate: &Estimate, paths: &[Path]) -> Vec<Arc> {
    let (places, mut arcs) = rayon::join(
        || places(estimate, paths),
        || paths.iter().flat_map(Path::arcs).collect::<Vec<Arc>>(),
    );
    let open = paths.par_iter().filter(|path| !path.closed);
    arcs.par_extend(open.flat_map_iter(|path| {
        let (first, last) = (path.vertices[0], path.vertices[path.vertices.len() - 1]);
        let join = |end, is_last| {
            vectorised!(simd => best_joins(simd, estimate, &places, end, is_last))
                .into_iter()
                .flatten()
        };
        let before = join(first, false).map(move |from| [from, first]);
        before.chain(join(last, true).map(move |to| [last, to]))
    }));
    arcs
}

fn places(estimate: &Estimate, paths: &[Path]) -> Vec<Place> {
    let (mut places, mut rank) = (vec![Place::default(); estimate.grid.fits.len()], 0);
    for path in paths {
        for (index, &vertex) in path.vertices.iter().enumerate() {
            rank += 1;
            let is_loose = |end: usize, direction: f32| {
                index == end && !path.closed && !leaves_image(estimate, vertex, direction)
            };
            let is_end = [is_loose(0, -1.0), is_loose(path.vertices.len() - 1, 1.0)];
            places[vertex as usize] = Place { rank, is_end };
        }
        rank += SHORTEST_LOOP;
    }
    places
}

/// Whether an edgel is on the border, and crosses it ahead if `direction` is 1, behind if -1.
fn leaves_image(estimate: &Estimate, edgel: u32, direction: f32) -> bool {
    let fit = &estimate.grid.fits[edgel as usize];
    (0..2).any(|axis| {
        let next = fit.at[axis] + f64::from(direction * fit.tangent[axis]);
        !(-0.25..estimate.corner[axis] + 0.25).contains(&next)
    })
}

/// The edgel that best continues a path beyond its last edgel, or before its first; and the next
/// best, if it is as good, as it is where four regions meet.
#[inline(always)]
fn best_joins<S: Simd>(
    simd: S,
    estimate: &Estimate,
    places: &[Place],
    end: u32,
    is_last: bool,
) -> [Option<u32>; 2] {
    let (grid, here) = (&estimate.grid, places[end as usize]);
    if !here.is_end[usize::from(is_last)] {
        return [None; 2];
    }
    let fit = &grid.fits[end as usize];
    let (near, direction) = (2.5 + 2.0 * fit.bin, if is_last { 1.0 } else { -1.0 });
    let reach = near + if estimate.completes { GAP } else { 0.0 };
    let [mut best, mut next] = [(f32::INFINITY, None); 2];
    for first in grid.near(fit.at, [reach; 2]) {
        let seen = grid.seen_from(simd, fit, first);
        let (ahead, behind) = (seen.ahead * direction, seen.behind * direction);
        let length = (seen.ahead * seen.ahead + seen.aside * seen.aside).sqrt();
        let faces = length.simd_le(reach) & (ahead + behind).simd_gt(-0.5) & are_alike(fit, &seen);
        let is_shallow =
            seen.cosine.simd_ge(LEAST_COSINE) & ahead.min(behind).simd_ge(length * LEAST_COSINE);
        let is_in_line = ahead.min(behind).simd_ge(length * IN_LINE);
        let faces = faces & (length.simd_le(near) | is_in_line);
        let is_shallow = is_shallow & length.simd_le(near);
        let (costs, shallow) = (length - seen.cosine * TURN_COST, is_shallow.to_bitmask());
        for lane in ones(faces.to_bitmask()) {
            let other = first + lane;
            let there = places[other];
            let is_end = there.is_end[usize::from(!is_last)];
            let cost = costs[lane] + if is_end { 0.0 } else { JUNCTION_COST };
            let can_join = (there.rank != 0)
                & (there.rank.abs_diff(here.rank) >= SHORTEST_LOOP)
                & (is_end | (shallow >> lane & 1 == 1));
            if can_join
                && cost < next.0
                && estimate.raster.has_data_along(fit.at, grid.fits[other].at)
                && (length[lane] <= near || goes_on(estimate.planes, [fit, &grid.fits[other]]))
            {
                let found = (cost, Some(other as u32));
                (best, next) = if cost < best.0 {
                    (found, best)
                } else {
                    (best, found)
                };
            }
        }
    }
    [best.1, next.1.filter(|_| next.0 < best.0 + AS_GOOD)]
}

/// Whether there is a step like that of two edgels midway between them.
fn goes_on(planes: &[Plane], [from, to]: [&EdgelFit; 2]) -> bool {
    let ([x, y], away) = (between(from.at, to.at, 0.5), 0.5 + from.bin.max(to.bin));
    let [tx, ty] =
        [0, 1].map(|axis| f64::from(away * from.tangent[axis].midpoint(to.tangent[axis])));
    let [brighter, darker] = [[x - ty, y + tx], [x + ty, y - tx]].map(|point| {
        let [x, y] = planes[0].cell([point[0] + 0.5, point[1] + 0.5]);
        planes[0].index(x as usize, y as usize)
    });
    let rises = planes.iter().enumerate().map(|(index, plane)| {
        (plane.values[brighter] - plane.values[darker]) * f32::from(from.colour[index % 3])
    });
    rises.sum::<f32>() > FAINTEST * EdgelFit::COLOUR_LENGTH * from.contrast.min(to.contrast)
}

/// Where the edge ends that a path follows as far as `end`: ahead of its edgel if `direction` is 1,
/// behind it if -1. Windows stop fitting a few pixels short of a junction, so it is where the path
/// would run into another edge, if that is near. Otherwise it is where the edgel's window ends.
pub fn end_ahead(estimate: &Estimate, end: Point, fit: &EdgelFit, direction: f32) -> Point {
    let (grid, reach) = (&estimate.grid, JUNCTION + 2.0 * fit.bin);

    let travels = grid.all_near(end, reach).filter_map(|other| {
        let other = &grid.fits[other];
        let sine = fit.tangent[0] * other.tangent[1] - fit.tangent[1] * other.tangent[0];
        let [ahead, aside] = other.frame(end);
        let travel = direction * aside / sine;
        let along = ahead + direction * travel * fit.alignment(other);
        let meets = (sine.abs() > LEAST_SINE) & (along.abs() < other.spacing());
        (meets & (0.5 < travel) & (travel < reach)).then_some(travel)
    });
    let travel = travels
        .reduce(f32::min)
        .unwrap_or(1.5 * fit.spacing().min(3.0));
    [0, 1].map(|axis| end[axis] + f64::from(direction * travel * fit.tangent[axis]))
}
