//! The valid arcs of Definition 1, from each edgel to the nearest few that continue it.

use rayon::prelude::*;

use super::grid::Grid;
use crate::edgels::graph::Arc;
use crate::edgels::{Fit, SCALE_CHANGE, WIDTH};
use crate::geometry::{Point, between, distance};
use crate::image::Grey;
use crate::{Cancel, Result};

/// Arcs from one edgel. More than one lets a path skip a stray edgel.
const SUCCESSORS: usize = 2;
/// cos Θ for Θ = 60°, with room for rounding. It bounds the chord's angle to both tangents too.
const LEAST_COSINE: f32 = 0.501;
/// Edgels linked by one task.
const TASK: usize = 1024;

/// L_A, which grows with the spacing of the edgels.
fn longest_arc(fit: &Fit) -> f32 {
    1.0 + 3.0 * fit.bin
}

pub fn link(grid: &Grid, grey: &Grey, cancel: &Cancel) -> Result<Vec<Arc>> {
    let fits = &grid.fits;
    let finest = fits
        .iter()
        .fold(f32::MAX, |finest, fit| finest.min(fit.bin));
    let tasks = (0..fits.len().div_ceil(TASK)).into_par_iter().map(|task| {
        cancel.check()?;
        let mut arcs = Vec::with_capacity(SUCCESSORS * TASK);
        let mut found = Vec::new();
        for index in task * TASK..fits.len().min((task + 1) * TASK) {
            // An arc is found from its coarser end, whose reach is the longer.
            let (here, bin) = (index as u32, fits[index].bin);
            let ahead = nearest(grid, grey, index, 1.0, bin, &mut found);
            arcs.extend(ahead.map(|next| [here, next]));
            if bin > finest {
                let behind = nearest(grid, grey, index, -1.0, bin, &mut found);
                let finer = behind.filter(|&other| fits[other as usize].bin < bin);
                arcs.extend(finer.map(|previous| [previous, here]));
            }
        }
        Ok(arcs)
    });
    Ok(tasks.collect::<Result<Vec<_>>>()?.concat())
}

/// The nearest edgels, no coarser than `bin`, that make a valid arc with an edgel: ahead of it if
/// `direction` is 1, behind it if -1.
#[inline]
fn nearest<'a>(
    grid: &Grid,
    grey: &Grey,
    index: usize,
    direction: f32,
    bin: f32,
    found: &'a mut Vec<u64>,
) -> impl Iterator<Item = u32> + 'a {
    let fit = &grid.fits[index];
    let longest = longest_arc(fit);
    // The box around the sector in which the other edgel can lie.
    let sector = |axis: usize| {
        let (main, other) = (direction * fit.tangent[axis], fit.tangent[1 - axis].abs());
        let extent = |main: f32| {
            if main >= 0.5 {
                1.0
            } else {
                (0.5 * main + 0.87 * other).max(0.0)
            }
        };
        let (low, high) = (-longest * extent(-main), longest * extent(main));
        (
            fit.at[axis] + f64::from(0.5 * (low + high)),
            0.5 * (high - low),
        )
    };
    let ((x, reach_x), (y, reach_y)) = (sector(0), sector(1));
    found.clear();
    for run in grid.near([x, y], [reach_x, reach_y]) {
        let mut count = found.len();
        found.resize(count + run.len(), 0);
        for (other, index) in grid.fits[run.clone()].iter().zip(run) {
            let [ahead, aside] = fit.frame(other.at);
            let (ahead, aside) = (ahead * ahead, aside * aside);
            // Sideways steps count for more.
            let cost = ahead + 5.0 * aside;
            found[count] = u64::from(cost.to_bits()) << 32 | index as u64;
            count += usize::from(
                (ahead + aside <= longest * longest)
                    & (other.bin <= bin)
                    & is_valid(fit, other, direction, LEAST_COSINE),
            );
        }
        found.truncate(count);
    }
    if grey.valid.is_some() {
        found.retain(|&other| has_data(grey, fit.at, grid.fits[other as u32 as usize].at));
    }
    if found.len() > SUCCESSORS {
        found.sort_unstable();
    }
    found.iter().take(SUCCESSORS).map(|&other| other as u32)
}

/// Definition 1 but for the length. The chord too must be within Θ of both tangents.
#[inline(always)]
pub fn is_valid_arc(from: &Fit, to: &Fit, least_cosine: f32) -> bool {
    is_valid(from, to, 1.0, least_cosine)
}

#[inline(always)]
fn is_valid(fit: &Fit, other: &Fit, direction: f32, least_cosine: f32) -> bool {
    let [ahead, aside] = fit.frame(other.at);
    let (ahead, behind) = (direction * ahead, -direction * other.frame(fit.at)[0]);
    let progress = if ahead < behind { ahead } else { behind };
    let cosine = fit.alignment(other);
    // Condition 11: the other's segment τ lies wholly ahead of this one's, and conversely.
    let sway = (WIDTH * WIDTH) as f32 * (1.0 - cosine * cosine) + 0.01;
    let (variance, other_variance) = (fit.scale_variance(), other.scale_variance());
    let ratio = (2.0 * SCALE_CHANGE as f32 - 0.01).exp2();
    (cosine >= least_cosine)
        & fit.has_like_contrast(other)
        & (progress > 0.0)
        & (progress * progress >= least_cosine * least_cosine * (ahead * ahead + aside * aside))
        & (progress * progress > sway)
        & (variance <= ratio * other_variance)
        & (other_variance <= ratio * variance)
}

/// Whether a segment stays on pixels that have data.
pub fn has_data(grey: &Grey, from: Point, to: Point) -> bool {
    if grey.valid.is_none() {
        return true;
    }
    let steps = (2.0 * distance(from, to)) as u32 + 1;
    (0..=steps).all(|step| {
        let [x, y] = between(from, to, f64::from(step) / f64::from(steps));
        grey.is_valid((y + 0.5) as usize * grey.width + (x + 0.5) as usize)
    })
}
