//! A few paths that stand for all the paths of a graph (section 7).
//!
//! **The covering bound.** Let W be the greatest width. Every walk of one arc or more, regular or
//! not, and however it winds round the graph's cycles, lies within W of a single path of the cover
//! in the directed Hausdorff distance. Theorem 2 follows from it.
//!
//! The bound holds by construction. The cover starts from the cycles and the heaviest path. A search
//! carries along the graph the set of paths that cover each walk so far; a walk whose set becomes
//! empty is extended and added, until there is none. Compressibility is what keeps the cover small:
//! by Theorem 1 or 3, one path from a source to a sink covers all the regular ones.

use std::collections::HashSet;

use super::component::Component;
use super::paths::Routes;
use super::{Graph, Path, Rule, Space};
use crate::geometry::box_pairs::overlapping_pairs;
use crate::geometry::{Bounds, Point, squared_distance};
use crate::{Cancel, Result};

impl Graph<'_> {
    /// The cover. A graph that is compressible in neither sense can need exponentially many paths,
    /// so it is compressed first.
    pub fn cover(&self, cancel: &Cancel) -> Result<Vec<Path>> {
        if self.is_compressible(Space::Plane, cancel)?
            || self.is_compressible(Space::Scale, cancel)?
        {
            return self.search_components(
                cancel,
                |_| true,
                |component, routes, found| {
                    let paths = cover_component(component, routes, cancel)?;
                    found.extend(paths.into_iter().map(|path| path.in_graph(component)));
                    Ok(())
                },
            );
        }
        let arcs = &self.compress(Space::Plane, Rule::Greedy, cancel)?;
        Graph { arcs, ..*self }.cover(cancel)
    }
}

fn cover_component(
    component: &Component,
    routes: &mut Routes,
    cancel: &Cancel,
) -> Result<Vec<Path>> {
    routes.survey(component, |_| true);
    let mut paths = routes.cycles(component, cancel)?;
    if paths.is_empty() {
        paths.extend(routes.remaining_paths().next());
    }
    let mut coverage = Coverage::new(component);
    for path in &paths {
        coverage.add(path, cancel)?;
    }
    while let Some(walk) = coverage.uncovered_walk(cancel)? {
        let mut visited: HashSet<u32> = walk.iter().copied().collect();
        let mut path = routes.extended(&walk, |vertex| visited.insert(vertex));
        if path.vertices.first() == path.vertices.last() {
            path.closed = path.vertices.pop().is_some();
        }
        coverage.add(&path, cancel)?;
        paths.push(path);
    }
    Ok(paths)
}

/// Which paths cover which arcs of a component.
struct Coverage<'a> {
    component: &'a Component<'a>,
    /// A hair under W, so that rounding cannot break the bound.
    radius: f64,
    /// Sorted by their first vertex.
    arcs: Vec<[u32; 2]>,
    /// For each arc, the paths that the whole of it is within `radius` of, in order.
    covering: Vec<Vec<u32>>,
    paths: u32,
}

impl<'a> Coverage<'a> {
    fn new(component: &'a Component) -> Self {
        let vertices = || 0..component.len() as u32;
        let arcs_from = |from| component.successors(from).iter().map(move |&to| [from, to]);
        let arcs: Vec<[u32; 2]> = vertices().flat_map(arcs_from).collect();
        let widest = vertices()
            .map(|v| component.edgel(v).width)
            .fold(0.0, f64::max);
        Self {
            component,
            radius: widest * (1.0 - 1e-6),
            covering: vec![Vec::new(); arcs.len()],
            arcs,
            paths: 0,
        }
    }

    fn add(&mut self, path: &Path, cancel: &Cancel) -> Result<()> {
        let all: Vec<[u32; 2]> = self.arcs.iter().copied().chain(path.arcs()).collect();
        let chord = |index: usize| all[index].map(|vertex| self.component.edgel(vertex).at);
        let bounds = |index| Bounds::of(&chord(index)).grown(0.5 * self.radius);
        let mut spans = overlapping_pairs(
            all.len(),
            cancel,
            bounds,
            |index| index,
            |&a, &b| {
                let (arc, step) = (a.min(b), a.max(b));
                if arc >= self.arcs.len() || step < self.arcs.len() {
                    return None;
                }
                let is_own = all[arc] == all[step];
                Some((
                    arc,
                    if is_own {
                        [0.0, 1.0]
                    } else {
                        span_near(chord(arc), chord(step), self.radius)?
                    },
                ))
            },
        )?;
        spans.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1[0].total_cmp(&b.1[0])));
        for of_arc in spans.chunk_by(|a, b| a.0 == b.0) {
            let extend = |end: f64, &(_, [from, to]): &(_, [f64; 2])| {
                if from <= end { end.max(to) } else { end }
            };
            if of_arc.iter().fold(0.0, extend) >= 1.0 {
                self.covering[of_arc[0].0].push(self.paths);
            }
        }
        self.paths += 1;
        Ok(())
    }

    /// The vertices of a shortest walk that no single path covers.
    fn uncovered_walk(&self, cancel: &Cancel) -> Result<Option<Vec<u32>>> {
        /// A walk: its last arc, the walk before that arc, and the paths that cover it all.
        struct Walk(usize, Option<usize>, Vec<u32>);
        let single = |arc| Walk(arc, None, self.covering[arc].clone());
        let mut walks: Vec<Walk> = (0..self.arcs.len()).map(single).collect();
        // For each arc, the walks that end with it.
        let mut ending: Vec<Vec<usize>> = (0..self.arcs.len()).map(|arc| vec![arc]).collect();
        let mut index = 0;
        while let Some(Walk(last, _, paths)) = walks.get(index) {
            cancel.check()?;
            let (end, paths) = (self.arcs[*last][1], paths.clone());
            if paths.is_empty() {
                let back = std::iter::successors(Some(index), |&walk| walks[walk].1);
                let mut vertices = vec![end];
                vertices.extend(back.map(|walk| self.arcs[walks[walk].0][0]));
                vertices.reverse();
                return Ok(Some(vertices));
            }
            let first = self.arcs.partition_point(|arc| arc[0] < end);
            let count = self.component.successors(end).len();
            for (arc, ending) in (first..).zip(&mut ending[first..first + count]) {
                let mut still = paths.clone();
                still.retain(|path| self.covering[arc].contains(path));
                // A walk that fewer paths cover will be uncovered no later than this one.
                let is_harder = |&walk: &usize| walks[walk].2.iter().all(|p| still.contains(p));
                if !ending.iter().any(is_harder) {
                    ending.push(walks.len());
                    walks.push(Walk(arc, Some(index), still));
                }
            }
            index += 1;
        }
        Ok(None)
    }
}

/// The t for which `from + t·(to − from)` is within `radius` of a segment. The set within that
/// radius is convex: two discs and the rectangle between them.
fn span_near([from, to]: [Point; 2], segment: [Point; 2], radius: f64) -> Option<[f64; 2]> {
    let minus = |a: Point, b: Point| [a[0] - b[0], a[1] - b[1]];
    let dot = |a: Point, b: Point| a[0] * b[0] + a[1] * b[1];
    let direction = minus(to, from);
    let in_disc = |centre: Point| {
        let (away, square) = (minus(centre, from), dot(direction, direction));
        let nearest = dot(away, direction) / square;
        let half = (nearest * nearest + (radius * radius - dot(away, away)) / square).sqrt();
        [nearest - half, nearest + half]
    };
    let length = squared_distance(segment[0], segment[1]).sqrt();
    let [ux, uy] = minus(segment[1], segment[0]).map(|side| side / length);
    let in_slab = |axis: Point, low: f64, high: f64| {
        let (start, rate) = (dot(minus(from, segment[0]), axis), dot(direction, axis));
        let (a, b) = ((low - start) / rate, (high - start) / rate);
        [a.min(b), a.max(b)]
    };
    let (along, across) = (
        in_slab([ux, uy], 0.0, length),
        in_slab([-uy, ux], -radius, radius),
    );
    let in_rectangle = [along[0].max(across[0]), along[1].min(across[1])];
    let spans = [in_disc(segment[0]), in_disc(segment[1]), in_rectangle].into_iter();
    spans
        .filter(|[low, high]| low <= high)
        .reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
}
