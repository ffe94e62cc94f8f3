//! The candidates that do not overlap and have a great sum of gains.
//!
//! They are taken best first. Then each gives way to those that it alone kept out, if together they gain
//! more. Overlap is that of their ellipses, counted on 32 points spread evenly over each.

use std::sync::LazyLock;

use super::k;
use super::star::Ellipse;
use crate::geometry::box_pairs::overlapping_pairs;
use crate::runtime::groups::Groups;
use crate::runtime::simd::*;
use crate::{Cancel, Result};

const POINTS: usize = 2 * LANES;

/// Vogel's spiral in the unit disc: x, then y.
static SPIRAL: LazyLock<[[f32; POINTS]; 2]> = LazyLock::new(|| {
    let golden = std::f64::consts::PI * (3.0 - 5f64.sqrt());
    let radius = |point: usize| ((point as f64 + 0.5) / POINTS as f64).sqrt();
    [f64::cos, f64::sin].map(|part| std::array::from_fn(|k| (radius(k) * part(k as f64 * golden)) as f32))
});

/// The numbers of those chosen, best first. None is whose gain is not positive.
pub fn choose(ellipses: &[Ellipse], gains: &[f32], exchanges: bool, cancel: &Cancel) -> Result<Vec<usize>> {
    let mut order: Vec<usize> = (0..gains.len()).filter(|&c| gains[c] > 0.0).collect();
    order.sort_by(|&a, &b| gains[b].total_cmp(&gains[a]));
    // From here on a candidate is known by its rank.
    let mut pairs = overlapping_pairs(
        order.len(),
        cancel,
        |rank| ellipses[order[rank]].bounds(),
        |rank| (rank as u32, ellipses[order[rank]]),
        |a, b| {
            let (small, large) = if (a.1.radius(), a.0) < (b.1.radius(), b.0) { (a, b) } else { (b, a) };
            ((exchanges || large.1.radius() < k(65, 14.0) * small.1.radius()) && vectorised!(share_inside(&small.1, &large.1)) > k(5, 0.25)).then_some([a.0.min(b.0), a.0.max(b.0)])
        },
    )?;
    pairs.sort_unstable();
    let rivals = Groups::new(order.len(), || pairs.iter().flat_map(|&[a, b]| [(a as usize, b), (b as usize, a)]));
    let rivals = |rank: usize| rivals.of(rank).iter().map(|&rival| rival as usize);
    // How many of each one's rivals are chosen.
    let (mut is_chosen, mut blocks) = (vec![false; order.len()], vec![0; order.len()]);
    for rank in 0..order.len() {
        if blocks[rank] == 0 {
            is_chosen[rank] = true;
            rivals(rank).for_each(|rival| blocks[rival] += 1);
        }
    }
    for rank in 0..order.len() {
        if !is_chosen[rank] || !exchanges {
            continue;
        }
        cancel.check()?;
        let waiting: Vec<usize> = rivals(rank).filter(|&rival| blocks[rival] == 1).collect();
        let gain = |rank: usize| gains[order[rank]];
        let (mut best, mut most) = (Vec::new(), gain(rank));
        for start in 0..waiting.len() {
            let mut heirs = vec![waiting[start]];
            for &next in &waiting[start + 1..] {
                if heirs.iter().all(|&heir| pairs.binary_search(&[heir.min(next) as u32, heir.max(next) as u32]).is_err()) {
                    heirs.push(next);
                }
            }
            let sum = heirs.iter().map(|&heir| gain(heir)).sum::<f32>() - k(6, 0.2) * (heirs.len() - 1) as f32;
            if sum > most {
                (best, most) = (heirs, sum);
            }
        }
        if !best.is_empty() {
            is_chosen[rank] = false;
            rivals(rank).for_each(|rival| blocks[rival] -= 1);
        }
        for heir in best {
            is_chosen[heir] = true;
            rivals(heir).for_each(|rival| blocks[rival] += 1);
        }
    }
    Ok((0..order.len()).filter(|&rank| is_chosen[rank]).map(|rank| order[rank]).collect())
}

#[simd]
fn share_inside<S: Simd>(simd: S, own: &Ellipse, other: &Ellipse) -> f32 {
    let ([x, y], one, mut inside) = (&*SPIRAL, splat(simd, 1.0), zeros(simd));
    for first in (0..POINTS).step_by(LANES) {
        let offsets = own.stretched([load(simd, &x[first..]), load(simd, &y[first..])]);
        inside += one.reaches(other.squared_depths(own.along(offsets, one)));
    }
    inside.reduce_sum() / POINTS as f32
}
