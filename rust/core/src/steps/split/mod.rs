//! Parting closed curves at their necks.
//!
//! The distance from a point inside a curve to the background has a peak in each lobe, and a saddle
//! in each neck. The curve is cut straight across every neck that is well below the peaks on both
//! sides. That is the watershed of the distance transform, but it is taken on a triangulation of the
//! curve, not on pixels. So n points cost O(n log n) whatever the area, the pieces keep the curve's
//! own points, and they tile it exactly.
//!
//! `clump.rs` decides which holes are background. No cut meets any other closed curve inside the
//! region: the narrowest that passes clear is taken, if that is still a neck.

mod basins;
mod clump;
mod concavity;
mod mesh;
mod rings;
mod trace;

use rayon::prelude::*;

use self::clump::{Clump, Division};
use crate::curves::regions::Regions;
use crate::curves::{Curves, Polylines};
use crate::image::Raster;
use crate::runtime::groups::Groups;
use crate::{Cancel, Result, ensure};

/// All the curves in their order, with each that was split replaced by its pieces, and
/// without the gaps between those.
#[derive(Default)]
pub struct Parted {
    /// With their `parent`.
    pub curves: Curves,
    pub truncated: Vec<bool>,
    /// The curve that each came from.
    pub origins: Vec<i64>,
    /// For each point, the one that it was, or -1 on a cut.
    pub indices: Vec<i64>,
}

/// Open curves, holes, and curves that touch or cross themselves are left as they are.
pub fn split(
    curves: Polylines,
    parent: &[i64],
    truncated: &[bool],
    raster: Raster,
    cancel: &Cancel,
) -> Result<Parted> {
    ensure!(
        truncated.len() == curves.len(),
        "each curve must say whether it is truncated"
    );
    let regions = Regions::new(curves, parent)?;
    let children = Groups::new(curves.len(), || {
        let pairs = parent.iter().zip(0..).filter(|pair| *pair.0 >= 0);
        pairs.map(|(&parent, child)| (parent as usize, child))
    });
    let divided = (0..curves.len()).into_par_iter().map(|curve| {
        cancel.check()?;
        let clump = Clump {
            regions: &regions,
            truncated,
            raster,
            outer: curve,
            children: children.of(curve),
        };
        clump.divide(cancel)
    });
    let divisions = divided.collect::<Result<Vec<_>>>()?;
    let mut is_kept = vec![true; curves.len()];
    for (curve, division) in divisions.iter().enumerate() {
        let holders = division.iter().flat_map(|division| &division.holders);
        for (&child, holder) in children.of(curve).iter().zip(holders) {
            is_kept[child as usize] = holder.is_some();
        }
    }
    let mut parted = gathered(curves, truncated, &divisions, &is_kept);
    let parents = parents(&parted.origins, &regions.depth, &children, &divisions);
    parted.curves.parent = Some(parents);
    Ok(parted)
}

fn gathered(
    curves: Polylines,
    truncated: &[bool],
    divisions: &[Option<Division>],
    is_kept: &[bool],
) -> Parted {
    let mut all = Parted::default();
    all.curves.offsets.push(0);
    for (curve, division) in divisions.iter().enumerate().filter(|each| is_kept[each.0]) {
        let span = curves.span(curve);
        let end_curve = |all: &mut Parted, is_truncated: bool| {
            all.curves.offsets.push(all.indices.len() as i64);
            all.curves.closed.push(curves.is_closed(curve));
            all.truncated.push(is_truncated);
            all.origins.push(curve as i64);
        };
        let Some(Division { lobes, .. }) = division else {
            all.curves.points.extend(curves.curve(curve));
            all.indices.extend(span.start as i64..span.end as i64);
            end_curve(&mut all, truncated[curve]);
            continue;
        };
        // Without the mask that cut a curve, any of its pieces may be the truncated one.
        let is_unknown = !lobes.iter().any(|lobe| lobe.touches_border);
        for lobe in lobes {
            for &(at, point) in &lobe.points {
                all.curves.points.push(at);
                all.indices.push(point.map_or(-1, |point| point as i64));
            }
            end_curve(
                &mut all,
                truncated[curve] && (lobe.touches_border || is_unknown),
            );
        }
    }
    all
}

/// The parent of each new curve: the piece of its origin's parent that holds its origin. What lay
/// in a gap that is gone has the parent of the pieces round it.
fn parents(
    origins: &[i64],
    depth: &[i64],
    children: &Groups,
    divisions: &[Option<Division>],
) -> Vec<i64> {
    let mut first_piece = vec![None; divisions.len()];
    for (piece, &origin) in (0..).zip(origins) {
        first_piece[origin as usize].get_or_insert(piece);
    }
    let mut inwards: Vec<usize> = (0..divisions.len()).collect();
    inwards.sort_by_key(|&curve| depth[curve]);
    let mut holder_of = vec![-1; divisions.len()];
    for curve in inwards {
        for (k, &child) in children.of(curve).iter().enumerate() {
            let piece = divisions[curve].as_ref().map_or(Some(0), |d| d.holders[k]);
            holder_of[child as usize] = match (first_piece[curve], piece) {
                (Some(first), Some(piece)) => first + i64::from(piece),
                _ => holder_of[curve],
            };
        }
    }
    origins
        .iter()
        .map(|&origin| holder_of[origin as usize])
        .collect()
}
