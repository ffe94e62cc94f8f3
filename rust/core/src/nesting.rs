//! Which curve encloses which, read from their geometry alone.

use std::sync::OnceLock;

use rayon::prelude::*;

use crate::boxes::{Bounds, BoxTree};
use crate::curves::Polylines;
use crate::geometry::signed_area;
use crate::rings::Rings;
use crate::{Cancel, Result};

/// How many points of a curve are tried against one that may enclose it.
const SAMPLES: usize = 16;

/// For each curve, the smallest closed curve around it, or -1.
///
/// Exact for curves that do not cross. One that crosses another counts as inside it only if its
/// box is, and none of its sampled points is outside.
pub fn parents(curves: Polylines, cancel: &Cancel) -> Result<Vec<i64>> {
    let bounds = curves.measure(Bounds::of);
    let mut areas = curves.measure(|points| signed_area(points).abs());
    for curve in (0..curves.len()).filter(|&curve| !curves.is_closed(curve)) {
        areas[curve] = 0.0;
    }
    let mut closed: Vec<usize> = (0..curves.len()).filter(|&c| areas[c] > 0.0).collect();
    sort_into_tiles(&mut closed, &bounds);
    let tree = BoxTree::new(closed.iter().map(|&curve| bounds[curve]).collect());
    let rings: Vec<OnceLock<Rings>> = closed.iter().map(|_| OnceLock::new()).collect();

    let parent_of = |curve: usize| {
        cancel.check()?;
        let mut larger = Vec::new();
        tree.search(|b| b.contains(&bounds[curve]), |leaf| larger.push(leaf));
        larger.retain(|&leaf| areas[closed[leaf]] > areas[curve]);
        larger.sort_by(|&a, &b| areas[closed[a]].total_cmp(&areas[closed[b]]));
        let points = curves.curve(curve);
        let samples = points.iter().step_by(points.len().div_ceil(SAMPLES));
        let parent = larger.into_iter().find(|&leaf| {
            let ring = rings[leaf].get_or_init(|| Rings::new([curves.curve(closed[leaf])]));
            let mut sides = samples.clone().map(|&point| ring.surround(point, None));
            sides.all(|is_inside| is_inside != Some(false))
        });
        Ok(parent.map_or(-1, |leaf| closed[leaf] as i64))
    };
    (0..curves.len()).into_par_iter().map(parent_of).collect()
}

/// Orders curves strip by strip, so that neighbours in the order are neighbours in the plane.
fn sort_into_tiles(curves: &mut [usize], bounds: &[Bounds]) {
    let along = |axis: usize| {
        move |a: &usize, b: &usize| bounds[*a].min[axis].total_cmp(&bounds[*b].min[axis])
    };
    curves.sort_by(along(1));
    let strip = curves.len().isqrt().next_power_of_two();
    for strip in curves.chunks_mut(strip) {
        strip.sort_by(along(0));
    }
}
