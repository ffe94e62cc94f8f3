//! Removing arcs until no pair diverges (sections 5.2 and 8.5).

use rayon::prelude::*;

use super::{Arc, Graph, Space};
use crate::{Cancel, Result};

/// Which arc of a divergent pair goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rule {
    /// Take the arcs best first, by their lesser likelihood, their greater, and their index. Keep
    /// each unless it diverges with one already kept. This keeps all that `Published` does.
    Greedy,
    /// Equations 20 and 44: an arc goes if it diverges with any arc at least as likely, even one
    /// that goes too.
    Published,
}

/// Sorts the best arc first.
pub(super) type Rank = (u64, u64, u32);

impl Graph<'_> {
    /// The arcs of a compressible subgraph, in their order.
    pub fn compress(&self, space: Space, rule: Rule, cancel: &Cancel) -> Result<Vec<Arc>> {
        let arcs = self.arcs.iter().zip(self.kept(space, rule, cancel)?);
        Ok(arcs
            .filter_map(|(&arc, kept)| kept.then_some(arc))
            .collect())
    }

    /// Whether compression keeps each arc.
    pub(super) fn kept(&self, space: Space, rule: Rule, cancel: &Cancel) -> Result<Vec<bool>> {
        let pairs = self.divergent_pairs(space, cancel)?;
        let ranked = pairs.into_par_iter().with_min_len(1024).map(|pair| {
            let [a, b] = pair.map(|arc| self.rank(arc));
            (a.min(b), a.max(b).2, a.0 == b.0)
        });
        let mut conflicts: Vec<(Rank, u32, bool)> = ranked.collect();
        let mut kept = vec![true; self.arcs.len()];
        if rule == Rule::Greedy {
            // An arc's fate is then settled before it is met as the better of a pair.
            conflicts.par_sort_unstable_by_key(|&(better, ..)| better);
        }
        for ((.., better), worse, is_tie) in conflicts {
            let (better, worse) = (better as usize, worse as usize);
            match rule {
                Rule::Greedy => kept[worse] &= !kept[better],
                Rule::Published => (kept[worse], kept[better]) = (false, kept[better] && !is_tie),
            }
        }
        Ok(kept)
    }

    /// Its first part stands for φ_A of equation 22.
    pub(super) fn rank(&self, arc: u32) -> Rank {
        let [a, b] = self
            .ends(self.arcs[arc as usize])
            .map(|end| descending(end.likelihood));
        (a.max(b), a.min(b), arc)
    }
}

/// An integer that falls as `value` rises, and is the same for both zeros.
fn descending(value: f64) -> u64 {
    let bits = (value + 0.0).to_bits();
    !(bits ^ ((bits as i64 >> 63) as u64 | 1 << 63))
}
