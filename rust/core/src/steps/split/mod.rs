//! Parting closed curves at their necks.
//!
//! The distance from a point inside a curve to the background has a peak in each lobe, and a saddle
//! in each neck. The curve is cut straight across every neck that is well below the peaks on both
//! sides. That is the watershed of the distance transform, but it is taken on a triangulation of the
//! curve, not on pixels. So n points cost O(n log n) whatever the area, the pieces keep the curve's
//! own points, and they tile it exactly.
//!
//! A region is judged by its outer curve, so a dark spot in a nucleus makes no neck. No cut meets a
//! closed curve inside it: the narrowest that passes clear is taken, if that is still a neck.

mod basins;
mod concavity;
mod mesh;
mod ring;
mod trace;

use rayon::prelude::*;

use self::basins::{DistanceRelief, LEAST_DEPTH};
use self::concavity::concavity;
use self::mesh::Mesh;
use self::ring::Ring;
use self::trace::{Lobe, lobes};
use crate::curves::regions::Regions;
use crate::curves::{Curves, Polylines};
use crate::geometry::Point;
use crate::image::Raster;
use crate::runtime::groups::Groups;
use crate::{Cancel, Result, ensure};

/// A curve with a greater coordinate is left alone: `f64` would not hold it to an eighth of a pixel.
const FARTHEST: f64 = 1e15;

/// All the curves in their order, with each that was split replaced by its pieces.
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

/// One curve's pieces, and the piece that holds each of its children.
struct Division {
    lobes: Vec<Lobe>,
    holders: Vec<u32>,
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
        let points = curves.curve(curve);
        let is_region = regions.has_inside(curve) && regions.hole_of[curve] < 0;
        if !is_region || !is_in_range(points) || concavity(points) <= LEAST_DEPTH {
            return Ok(None);
        }
        let ring = Ring::new(points, &raster, truncated[curve]);
        divide(
            &ring,
            regions.areas[curve] > 0.0,
            curves,
            children.of(curve),
            cancel,
        )
    });
    let divisions = divided.collect::<Result<Vec<_>>>()?;
    let mut parted = gathered(curves, truncated, &divisions);
    parted.curves.parent = Some(parents(&parted.origins, &children, &divisions));
    Ok(parted)
}

fn is_in_range(points: &[Point]) -> bool {
    points
        .as_flattened()
        .iter()
        .all(|coordinate| coordinate.abs() <= FARTHEST)
}

fn divide(
    ring: &Ring,
    is_positive: bool,
    curves: Polylines,
    children: &[u32],
    cancel: &Cancel,
) -> Result<Option<Division>> {
    let Some(mesh) = Mesh::new(ring, is_positive, cancel)? else {
        return Ok(None);
    };
    let relief = DistanceRelief::new(ring, &mesh, cancel)?;
    let (mut basin_of, mut basins) = relief.basins(|_| false);
    let points_of = |&child: &u32| Some(curves.curve(child as usize)).filter(|p| is_in_range(p));
    if basins > 1 && !children.is_empty() {
        let closed = children
            .iter()
            .filter(|&&child| curves.is_closed(child as usize));
        let is_met = mesh.chords_meeting(closed.filter_map(points_of), cancel)?;
        (basin_of, basins) = relief.basins(|chord| is_met[chord]);
    }
    // A child that lies outside its parent, as a user's may, stays under the first piece.
    let holder = |child: &u32| {
        let triangle =
            points_of(child).and_then(|all| all.iter().find_map(|&p| mesh.triangle_at(p)));
        triangle.map_or(0, |triangle| basin_of[triangle as usize])
    };
    Ok((basins > 1).then(|| Division {
        lobes: lobes(ring, &mesh, &basin_of, basins),
        holders: children.iter().map(holder).collect(),
    }))
}

fn gathered(curves: Polylines, truncated: &[bool], divisions: &[Option<Division>]) -> Parted {
    let mut all = Parted::default();
    all.curves.offsets.push(0);
    for (curve, division) in divisions.iter().enumerate() {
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
                all.indices
                    .push(point.map_or(-1, |point| (span.start + point) as i64));
            }
            end_curve(
                &mut all,
                truncated[curve] && (lobe.touches_border || is_unknown),
            );
        }
    }
    all
}

/// The parent of each new curve: the piece of its origin's parent that holds its origin.
fn parents(origins: &[i64], children: &Groups, divisions: &[Option<Division>]) -> Vec<i64> {
    let (mut holder_of, mut first) = (vec![-1; divisions.len()], 0);
    for (curve, division) in divisions.iter().enumerate() {
        for (k, &child) in children.of(curve).iter().enumerate() {
            let piece = division.as_ref().map_or(0, |division| division.holders[k]);
            holder_of[child as usize] = first + i64::from(piece);
        }
        first += division.as_ref().map_or(1, |d| d.lobes.len() as i64);
    }
    origins
        .iter()
        .map(|&origin| holder_of[origin as usize])
        .collect()
}
