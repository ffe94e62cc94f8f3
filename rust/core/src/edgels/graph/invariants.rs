//! Slow, direct checks of what compression and cover promise, for tests and fuzz targets. Each
//! returns the first promise that it finds broken.

use std::collections::HashSet;

use super::divergence::{Strip, conflict};
use super::{Arc, Graph, Path, Rule, Space};
use crate::geometry::{Point, between, squared_distance_to_segment};

/// Points at which each arc is measured.
const SAMPLES: u32 = 8;

/// `kept` is exactly what `rule` leaves of the graph, found with no index and no threads.
pub fn check_compression(
    graph: Graph,
    space: Space,
    rule: Rule,
    kept: &[Arc],
) -> Result<(), String> {
    let strips: Vec<Strip> = (0..graph.arcs.len())
        .map(|arc| Strip::new(&graph, arc))
        .collect();
    let diverge = |a: u32, b: u32| conflict(&strips[a as usize], &strips[b as usize], space);
    let mut order: Vec<u32> = (0..graph.arcs.len() as u32).collect();
    order.sort_by_key(|&arc| graph.rank(arc));
    let mut expected: Vec<u32> = Vec::new();
    for &arc in &order {
        let beats = |&other: &u32| {
            other != arc && graph.rank(other).0 <= graph.rank(arc).0 && diverge(arc, other)
        };
        let rivals = if rule == Rule::Greedy {
            &expected
        } else {
            &order
        };
        if !rivals.iter().any(beats) {
            expected.push(arc);
        }
    }
    expected.sort_unstable();
    let expected: Vec<Arc> = expected
        .iter()
        .map(|&arc| graph.arcs[arc as usize])
        .collect();
    match expected == kept {
        true => Ok(()),
        false => Err(format!("compression kept {kept:?}, not {expected:?}")),
    }
}

/// `cover` is made of the graph's arcs, and keeps the covering bound for every walk. The graph must
/// be compressible.
pub fn check_cover(graph: Graph, cover: &[Path]) -> Result<(), String> {
    let cover: Vec<Vec<Arc>> = cover.iter().map(|path| path.arcs().collect()).collect();
    if let Some(step) = cover
        .iter()
        .flatten()
        .find(|step| !graph.arcs.contains(step))
    {
        return Err(format!(
            "the cover takes the step {step:?}, which is no arc"
        ));
    }
    let widest = graph
        .edgels
        .iter()
        .fold(0.0, |widest, edgel| edgel.width.max(widest));
    let chord = |arc: Arc| graph.ends(arc).map(|end| end.at);
    let is_near = |point: Point, path: &[Arc]| {
        let mut chords = path.iter().map(|&step| chord(step));
        chords.any(|[a, b]| squared_distance_to_segment(point, a, b) < widest * widest)
    };
    let covers = |path: usize, arc: Arc| {
        let [a, b] = chord(arc);
        let mut points = (0..=SAMPLES).map(|k| between(a, b, f64::from(k) / f64::from(SAMPLES)));
        cover[path].contains(&arc) || points.all(|point| is_near(point, &cover[path]))
    };

    // A state is the end of a walk, and the paths that cover that walk.
    let everything: Vec<usize> = (0..cover.len()).collect();
    let mut pending: Vec<_> = graph
        .arcs
        .iter()
        .map(|arc| (arc[0], everything.clone()))
        .collect();
    let mut seen = HashSet::new();
    while let Some((end, paths)) = pending.pop() {
        for &arc in graph.arcs.iter().filter(|arc| arc[0] == end) {
            let still: Vec<usize> = paths.iter().copied().filter(|&p| covers(p, arc)).collect();
            if still.is_empty() {
                return Err(format!(
                    "no path covers a walk that ends with the arc {arc:?}"
                ));
            }
            if seen.insert((arc[1], still.clone())) {
                pending.push((arc[1], still));
            }
        }
    }
    Ok(())
}
