//! The heaviest paths and the tightest cycles of a graph.
//!
//! A depth-first search sets aside the arcs that close cycles. On the rest, one pass each way finds
//! the heaviest path through every vertex. Cycles come from Dijkstra's algorithm.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::component::Component;
use super::{Arc, Edgel, Graph, Rule, Space};
use crate::geometry::distance;
use crate::{Cancel, Result};

const NONE: u32 = u32::MAX;

/// Edgels joined by arcs. A closed path does not repeat its first, to which its last is joined.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Path {
    pub vertices: Vec<u32>,
    pub closed: bool,
}

impl Path {
    /// The vertices as a polyline has them, with the first repeated if the path is closed.
    pub fn walk(&self) -> impl Iterator<Item = u32> {
        self.vertices
            .iter()
            .copied()
            .chain(self.closed.then(|| self.vertices[0]))
    }

    pub fn arcs(&self) -> impl Iterator<Item = Arc> {
        self.walk().zip(self.walk().skip(1)).map(Arc::from)
    }

    /// From a component's numbering to its graph's.
    pub(super) fn in_graph(mut self, component: &Component) -> Self {
        self.vertices
            .iter_mut()
            .for_each(|v| *v = component.members[*v as usize]);
        self
    }
}

impl Graph<'_> {
    /// Paths that share no vertex: cycles first, then the heaviest of what is left. They are the
    /// paths of the cover without the stretches that those have in common. Components whose
    /// members are not `wanted` are skipped.
    ///
    /// With a `space`, each component is first compressed on its own. That is all that Theorems 1
    /// and 3 need, since paths with the same ends are in the same component.
    pub fn disjoint_paths(
        &self,
        space: Option<Space>,
        wanted: impl Fn(&[u32]) -> bool + Sync,
        cancel: &Cancel,
    ) -> Result<Vec<Path>> {
        self.search_components(cancel, wanted, |component, routes: &mut Routes, found| {
            // A component of fewer arcs than vertices has one path at most between two of them.
            let arcs = space.map(|space| (space, component.arcs()));
            match arcs.filter(|(_, arcs)| arcs.len() >= component.len()) {
                Some((space, arcs)) => {
                    let kept = Graph {
                        arcs: &arcs,
                        ..*self
                    }
                    .kept(space, Rule::Greedy, cancel)?;
                    routes.survey(component, |arc| kept[arc]);
                }
                None => routes.survey(component, |_| true),
            }
            let cycles = routes.cycles(component, cancel)?;
            let paths = cycles.into_iter().chain(routes.remaining_paths());
            found.extend(paths.map(|path| path.in_graph(component)));
            Ok(())
        })
    }
}

/// An arc's weight: its progress along the tangents, less a price on swerving and
/// a small one on skipping edgels.
#[inline]
fn weight(first: &Edgel, second: &Edgel) -> f64 {
    let ([ahead, aside], [behind, beside]) = (first.frame(second.at), second.frame(first.at));
    let length = distance(first.at, second.at);
    let skipping = 0.2 * length * length / (length + 10.0 * first.width);
    0.5 * (ahead - behind) - 0.25 * (aside.abs() + beside.abs()) - skipping
}

#[derive(Clone, Copy)]
struct Node {
    /// The weights of the heaviest paths to and from here, and the vertices next to this on them.
    before: f64,
    after: f64,
    previous: u32,
    next: u32,
    /// Where its arcs start and end in [`Routes::arcs`].
    arcs: [u32; 2],
    /// When the search left this vertex. An arc closes a cycle unless this falls along it.
    finish: u32,
    is_seen: bool,
    is_taken: bool,
}

impl Node {
    #[inline]
    fn arcs(&self) -> std::ops::Range<usize> {
        self.arcs[0] as usize..self.arcs[1] as usize
    }
}

/// The heaviest routes through one component.
#[derive(Default)]
pub(super) struct Routes {
    nodes: Vec<Node>,
    /// Vertices in the order in which the search left them.
    order: Vec<u32>,
    stack: Vec<(u32, u32)>,
    /// Where each arc leads, and its weight.
    arcs: Vec<(u32, f64)>,
    /// The vertices that the arcs which close cycles lead to.
    returns: Vec<u32>,
}

impl Routes {
    /// Only the arcs count that are kept, by their place in [`Component::arcs`].
    pub fn survey(&mut self, component: &Component, is_kept: impl Fn(usize) -> bool) {
        self.load(component, is_kept);
        self.search();
        let nodes = &mut self.nodes;
        for &from in self.order.iter().rev() {
            let here = nodes[from as usize];
            for &(to, weight) in &self.arcs[here.arcs()] {
                let (there, before) = (&mut nodes[to as usize], here.before + weight);
                if there.finish < here.finish && (there.previous == NONE || before > there.before) {
                    (there.before, there.previous) = (before, from);
                }
            }
        }
    }

    /// Copies the arcs, so that the searches stay within a little memory.
    fn load(&mut self, component: &Component, is_kept: impl Fn(usize) -> bool) {
        let mut arc = 0;
        self.nodes.clear();
        self.arcs.clear();
        for vertex in 0..component.len() as u32 {
            let (edgel, first) = (component.edgel(vertex), self.arcs.len() as u32);
            for &to in component.successors(vertex) {
                if is_kept(arc) {
                    self.arcs.push((to, weight(edgel, component.edgel(to))));
                }
                arc += 1;
            }
            self.nodes.push(Node {
                before: 0.0,
                after: 0.0,
                previous: NONE,
                next: NONE,
                arcs: [first, self.arcs.len() as u32],
                finish: NONE,
                is_seen: false,
                is_taken: false,
            });
        }
    }

    /// Orders the vertices, and finds the heaviest path from each as the search leaves it.
    fn search(&mut self) {
        self.order.clear();
        self.returns.clear();
        let nodes = &mut self.nodes[..];
        for root in 0..nodes.len() as u32 {
            if std::mem::replace(&mut nodes[root as usize].is_seen, true) {
                continue;
            }
            let mut current = Some((root, nodes[root as usize].arcs[0]));
            while let Some((vertex, arc)) = current {
                if arc == nodes[vertex as usize].arcs[1] {
                    nodes[vertex as usize].finish = self.order.len() as u32;
                    self.order.push(vertex);
                    current = self.stack.pop();
                    continue;
                }
                let (to, weight) = self.arcs[arc as usize];
                let there = &mut nodes[to as usize];
                if !std::mem::replace(&mut there.is_seen, true) {
                    // The search comes back to this arc once it has left `to`.
                    self.stack.push((vertex, arc));
                    current = Some((to, there.arcs[0]));
                    continue;
                }
                let (is_left, after) = (there.finish != NONE, there.after + weight);
                let here = &mut nodes[vertex as usize];
                if !is_left {
                    self.returns.push(to);
                } else if here.next == NONE || after > here.after {
                    (here.after, here.next) = (after, to);
                }
                current = Some((vertex, arc + 1));
            }
        }
    }

    /// Takes cycles that share no vertex, until none is left.
    pub fn cycles(&mut self, component: &Component, cancel: &Cancel) -> Result<Vec<Path>> {
        let mut cycles = Vec::new();
        if self.returns.is_empty() {
            return Ok(cycles);
        }
        let mut reached = vec![(NONE, NONE); component.len()];
        for (attempt, &start) in (0..).zip(&self.returns) {
            cancel.check()?;
            if let Some(vertices) = self.tightest_cycle(component, start, attempt, &mut reached) {
                vertices
                    .iter()
                    .for_each(|&v| self.nodes[v as usize].is_taken = true);
                cycles.push(Path {
                    vertices,
                    closed: true,
                });
            }
        }
        Ok(cycles)
    }

    /// The heaviest cycle would go round many times, so an arc costs what its weight falls short of
    /// 1.2 lengths. `reached` holds the last attempt that reached each vertex, and from where.
    fn tightest_cycle(
        &self,
        component: &Component,
        start: u32,
        attempt: u32,
        reached: &mut [(u32, u32)],
    ) -> Option<Vec<u32>> {
        // The bits of a positive float sort as it does.
        let mut queue = BinaryHeap::from([Reverse((0, start, NONE))]);
        loop {
            let Reverse((cost, vertex, from)) = queue.pop()?;
            if vertex == start && from != NONE {
                let back = |&vertex: &u32| (vertex != start).then(|| reached[vertex as usize].1);
                let mut vertices: Vec<u32> = std::iter::successors(Some(from), back).collect();
                vertices.reverse();
                return Some(vertices);
            }
            if reached[vertex as usize].0 == attempt || self.nodes[vertex as usize].is_taken {
                continue;
            }
            reached[vertex as usize] = (attempt, from);
            for &(to, weight) in &self.arcs[self.nodes[vertex as usize].arcs()] {
                let length = distance(component.edgel(vertex).at, component.edgel(to).at);
                let cost = f64::from_bits(cost) + 1.2 * length - weight;
                queue.push(Reverse((cost.to_bits(), to, vertex)));
            }
        }
    }

    /// The heaviest path through each vertex in turn, as far as it is not yet taken.
    pub fn remaining_paths(&mut self) -> impl Iterator<Item = Path> {
        let weight =
            |&vertex: &u32| self.nodes[vertex as usize].before + self.nodes[vertex as usize].after;
        let heaviest = self
            .order
            .iter()
            .copied()
            .max_by(|a, b| weight(a).total_cmp(&weight(b)));
        // The heaviest path takes most of the vertices, which leaves few to sort.
        let first = heaviest.and_then(|vertex| self.take_through(vertex));
        let mut rest = std::mem::take(&mut self.order);
        rest.retain(|&vertex| !self.nodes[vertex as usize].is_taken);
        let weight =
            |&vertex: &u32| self.nodes[vertex as usize].before + self.nodes[vertex as usize].after;
        rest.sort_unstable_by(|a, b| weight(b).total_cmp(&weight(a)));
        self.order = rest;
        let others = (0..self.order.len()).filter_map(|rank| self.take_through(self.order[rank]));
        first.into_iter().chain(others)
    }

    fn take_through(&mut self, vertex: u32) -> Option<Path> {
        let is_free = |vertex: u32| vertex != NONE && !self.nodes[vertex as usize].is_taken;
        let node = &self.nodes[vertex as usize];
        if !is_free(vertex) || !(is_free(node.previous) || is_free(node.next)) {
            return None;
        }
        let path = self.extended(&[vertex], is_free);
        path.vertices
            .iter()
            .for_each(|&v| self.nodes[v as usize].is_taken = true);
        Some(path)
    }

    /// `middle`, continued both ways by the heaviest routes for as long as `admits` their vertices.
    pub fn extended(&self, middle: &[u32], mut admits: impl FnMut(u32) -> bool) -> Path {
        let mut vertices = Vec::with_capacity(self.nodes.len().min(64));
        let mut vertex = self.nodes[middle[0] as usize].previous;
        while vertex != NONE && admits(vertex) {
            vertices.push(vertex);
            vertex = self.nodes[vertex as usize].previous;
        }
        vertices.reverse();
        vertices.extend(middle);
        vertex = self.nodes[middle[middle.len() - 1] as usize].next;
        while vertex != NONE && admits(vertex) {
            vertices.push(vertex);
            vertex = self.nodes[vertex as usize].next;
        }
        Path {
            vertices,
            closed: false,
        }
    }
}
