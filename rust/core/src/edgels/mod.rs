//! Compressible edgel graphs, after Casadei and Mitter, "Multiscale estimation of regular image
//! contours via a graph of local edgel hypotheses" (1998). Sections and equations are that paper's.
//!
//! The stages, each of which leaves its input as it is:
//!
//! 1. [`Estimate`]: edgels fitted to the image at several scales, and the valid arcs between them.
//! 2. [`graph`]: compression, then paths. It knows nothing of images.
//! 3. `select`: the a-contrario test of each path.
//! 4. `trace`: the curve of each path that passes.

mod estimate;
mod fit;
pub mod graph;
mod join;
mod select;
mod trace;

use rayon::prelude::*;

use self::graph::{Graph, Rule, Space};
use self::select::Test;
use self::trace::{Vertex, trace};
use crate::curves::Curves;
use crate::image::Raster;
use crate::nesting::enclosing;
use crate::{Cancel, Result, ensure};

pub use estimate::{Estimate, MAX_SCALE};
pub use fit::{Fit, SCALE_CHANGE, SCALE_WIDTH, WIDTH};

/// The contours of an image whose number of false alarms is below `eps`, surest first.
pub fn contours(
    raster: &Raster,
    scales: &[usize],
    space: Space,
    eps: f64,
    cancel: &Cancel,
) -> Result<Curves> {
    ensure!(eps > 0.0, "eps must be positive, not {eps}");
    let mut estimate = Estimate::new(raster, scales, cancel)?;
    if space == Space::Scale {
        estimate = estimate.bridged();
    }
    let test = Test::new(estimate.fits(), estimate.places);
    let paths = {
        let edgels = &estimate.edgels();
        let valid = Graph {
            edgels,
            arcs: &estimate.arcs,
        };
        let arcs = &valid.compress(space, Rule::Greedy, cancel)?;
        let regular =
            Graph { edgels, arcs }.disjoint_paths(|all| test.is_promising(all), cancel)?;
        let arcs = &join::joined_arcs(&estimate, &test.promising(regular));
        Graph { edgels, arcs }.disjoint_paths(|all| test.could_pass(all, eps), cancel)?
    };
    let contours = test.select(paths, eps, cancel)?;

    let corner = [raster.width - 1, raster.height - 1].map(|last| last as f64);
    let traced = contours.par_iter().map(|contour| {
        cancel.check()?;
        Ok(trace(estimate.fits(), &contour.path, corner))
    });
    let traced: Vec<Vec<Vertex>> = traced.collect::<Result<_>>()?;
    let mut curves = Curves {
        closed: contours.iter().map(|contour| contour.path.closed).collect(),
        log10_nfa: Some(
            contours
                .iter()
                .map(|contour| test.log10_nfa(contour))
                .collect(),
        ),
        ..Curves::default()
    };
    let total = traced.iter().map(Vec::len).sum();
    let (mut blur, mut contrast) = (Vec::with_capacity(total), Vec::with_capacity(total));
    curves.points.reserve_exact(total);
    for vertices in traced {
        curves
            .points
            .extend(vertices.iter().map(|vertex| vertex.at));
        blur.extend(vertices.iter().map(|vertex| f64::from(vertex.blur)));
        contrast.extend(
            vertices
                .iter()
                .map(|vertex| f64::from(vertex.contrast) * estimate.unit),
        );
        curves.offsets.push(curves.points.len() as i64);
    }
    (curves.blur, curves.contrast) = (Some(blur), Some(contrast));
    curves.parent = Some(enclosing(curves.polylines(), cancel)?);
    Ok(curves)
}
