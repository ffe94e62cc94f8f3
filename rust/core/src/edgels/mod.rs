//! Compressible edgel graphs, after Casadei and Mitter, "Multiscale estimation of regular image
//! contours via a graph of local edgel hypotheses" (1998). Sections and equations are that paper's.
//!
//! The stages, each of which leaves its input as it is:
//!
//! 1. [`Estimate`]: edgels fitted at several scales where the noise allows, and the valid arcs between them.
//! 2. [`graph`]: compression, then paths. It knows nothing of images.
//! 3. `join`: the arcs that carry paths round corners, across gaps and into junctions.
//! 4. `select`: the a-contrario test of each path, on its `evidence`.
//! 5. `trace`: the curve of each path that passes.

mod duplicates;
mod estimate;
mod evidence;
pub mod graph;
mod join;
mod measured;
mod neighbours;
mod select;
mod smooth;
mod trace;

use rayon::prelude::*;

use self::graph::{Graph, Space};
use self::select::Test;
use self::smooth::Vertex;
use self::trace::trace;
use crate::curves::Curves;
use crate::curves::nesting::enclosing;
use crate::image::Image;
use crate::image::noise::Null;
use crate::runtime::parallel::PerThread;
use crate::{Cancel, Result, ensure};

pub use estimate::{Estimate, MAX_SCALE};
pub use measured::{EdgelFit, SCALE_CHANGE, SCALE_WIDTH, Steepness, WIDTH};

/// What an open path pays, in nats, once gaps are bridged and its rivals are screened out. It is set
/// on dense impulses, as in `tests/detectors/edgels/test_false_alarms.py`.
const COMPLETION_PRICE: f64 = 2.5;

/// The contours of an image whose number of false alarms is below `eps`, surest first.
pub fn contours(
    image: Image,
    scales: &[usize],
    space: Space,
    eps: f64,
    null: Null,
    cancel: &Cancel,
) -> Result<Curves> {
    ensure!(eps > 0.0, "eps must be positive, not {eps}");
    let mut estimate = Estimate::new(image, scales, null, cancel)?;
    if space == Space::Scale {
        estimate = estimate.bridged(cancel)?;
    }
    let test = Test::new(&estimate, eps);
    let paths = {
        let edgels = &estimate.edgels();
        let valid = Graph {
            edgels,
            arcs: &estimate.arcs,
        };
        // Paths that share no edgel agree with people as well without compression, which takes a fifth of
        // the time. So only the paper's own model and scale space have it.
        let space = (null == Null::Independent || space == Space::Scale).then_some(space);
        let regular = valid.disjoint_paths(space, |all| test.is_promising(all), cancel)?;
        let promising = test.promising(regular);
        let arcs = &join::joined_arcs(&estimate, &promising);
        Graph { edgels, arcs }.disjoint_paths(None, |all| test.could_pass(all), cancel)?
    };
    let mut contours = test.select(&estimate.grid, paths);
    if estimate.completes {
        for contour in contours.iter_mut().filter(|contour| !contour.path.closed) {
            contour.evidence -= COMPLETION_PRICE;
        }
        contours.retain(|contour| test.log10_nfa(contour) < eps.log10());
        contours.sort_by(|a, b| b.evidence.total_cmp(&a.evidence));
    }

    let smoothers = PerThread::default();
    let traced = contours.par_iter().with_max_len(8).map(|contour| {
        cancel.check()?;
        Ok(smoothers.with(|smoother| trace(&estimate, &contour.path, smoother)))
    });
    let traced: Vec<Vec<Vertex>> = traced.collect::<Result<_>>()?;
    let mut offsets = vec![0];
    for curve in &traced {
        offsets.push(offsets[offsets.len() - 1] + curve.len() as i64);
    }
    let (count, unit) = (offsets[traced.len()] as usize, estimate.palette.unit);
    let room = || Vec::with_capacity(count);
    let mut columns = (Vec::with_capacity(count), room(), room());
    let row = |v: Vertex| (v.at, f64::from(v.blur), f64::from(v.contrast) * unit);
    columns.extend(traced.into_iter().flatten().map(row));
    let mut curves = Curves {
        points: columns.0,
        offsets,
        closed: contours.iter().map(|contour| contour.path.closed).collect(),
        log10_nfa: Some(contours.iter().map(|c| test.log10_nfa(c)).collect()),
        blur: Some(columns.1),
        contrast: Some(columns.2),
        ..Curves::default()
    };
    curves.parent = Some(enclosing(curves.polylines(), cancel)?);
    Ok(curves)
}
