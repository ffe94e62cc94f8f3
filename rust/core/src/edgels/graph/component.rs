//! The connected parts of a graph, which are searched for paths one by one, in parallel.

use rayon::prelude::*;

use super::{Edgel, Graph};
use crate::groups::Groups;
use crate::{Cancel, Result};

/// A weakly connected component. Its vertices are numbered from zero.
pub(super) struct Component<'a> {
    edgels: &'a [Edgel],
    /// The graph's index of each vertex.
    pub members: &'a [u32],
    /// By the graph's index, the vertices that each leads to, in their component's numbering.
    successors: &'a Groups,
}

impl Component<'_> {
    pub fn len(&self) -> usize {
        self.members.len()
    }

    #[inline]
    pub fn edgel(&self, vertex: u32) -> &Edgel {
        &self.edgels[self.members[vertex as usize] as usize]
    }

    #[inline]
    pub fn successors(&self, vertex: u32) -> &[u32] {
        self.successors.of(self.members[vertex as usize] as usize)
    }
}

impl Graph<'_> {
    /// All that `search` finds in the components that are `wanted`, given their members. It is lent
    /// scratch space, and a list to add to.
    pub(super) fn search_components<S: Default + Send, T: Send>(
        &self,
        cancel: &Cancel,
        wanted: impl Fn(&[u32]) -> bool + Sync,
        search: impl Fn(&Component, &mut S, &mut Vec<T>) -> Result<()> + Sync,
    ) -> Result<Vec<T>> {
        let (labels, count) = self.label_components();
        cancel.check()?;
        let mut sizes = vec![0; count];
        let number = |&label: &u32| {
            sizes[label as usize] += 1;
            sizes[label as usize] - 1
        };
        let numbers: Vec<u32> = labels.iter().map(number).collect();
        let arcs = || {
            self.arcs
                .iter()
                .map(|&[a, b]| (a as usize, numbers[b as usize]))
        };
        let (members, successors) = rayon::join(
            || {
                Groups::new(count, || {
                    labels.iter().map(|&label| label as usize).zip(0..)
                })
            },
            || Groups::new(self.edgels.len(), arcs),
        );
        let all = (0..count)
            .into_par_iter()
            .with_max_len(256)
            .map(|label| members.of(label));
        let found = all
            .filter(|members| members.len() > 1 && wanted(members))
            .try_fold(
                <(S, Vec<T>)>::default,
                |(mut scratch, mut found), members| {
                    cancel.check()?;
                    let component = Component {
                        edgels: self.edgels,
                        members,
                        successors: &successors,
                    };
                    search(&component, &mut scratch, &mut found)?;
                    Ok((scratch, found))
                },
            );
        let found: Vec<Vec<T>> = found.map(|task| task.map(|t| t.1)).collect::<Result<_>>()?;
        Ok(found.into_iter().flatten().collect())
    }

    /// Each edgel's component, and their number: union-find, in which the least index is the root.
    fn label_components(&self) -> (Vec<u32>, usize) {
        let mut parent: Vec<u32> = (0..self.edgels.len() as u32).collect();
        for &[mut a, mut b] in self.arcs {
            // Rem's algorithm: climb from both ends, splicing the higher branch onto the lower.
            while parent[a as usize] != parent[b as usize] {
                if parent[a as usize] < parent[b as usize] {
                    (a, b) = (b, a);
                }
                let above = parent[a as usize];
                parent[a as usize] = parent[b as usize];
                a = above;
            }
        }
        let mut count = 0;
        for vertex in 0..parent.len() {
            let is_root = parent[vertex] as usize == vertex;
            parent[vertex] = if is_root {
                count
            } else {
                parent[parent[vertex] as usize]
            };
            count += u32::from(is_root);
        }
        (parent, count as usize)
    }
}
