//! The connected parts of a graph, which are searched for paths one by one, in parallel.

use rayon::prelude::*;

use super::{Arc, Edgel, Graph};
use crate::runtime::groups::Groups;
use crate::runtime::union_find::UnionFind;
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

    /// In the graph's numbering, and in the order of the vertices' successors.
    pub fn arcs(&self) -> Vec<Arc> {
        let mut arcs = Vec::with_capacity(2 * self.len());
        for &from in self.members {
            for &to in self.successors.of(from as usize) {
                arcs.push([from, self.members[to as usize]]);
            }
        }
        arcs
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
            .with_max_len(128)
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

    /// Each edgel's component, and their number.
    fn label_components(&self) -> (Vec<u32>, usize) {
        let mut sets = UnionFind::new(self.edgels.len());
        self.arcs.iter().for_each(|&[a, b]| sets.union(a, b));
        sets.into_labels()
    }
}
