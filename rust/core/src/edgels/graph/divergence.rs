//! Which pairs of arcs cannot both stay in a compressible graph (sections 5.1 and 8.4).
//!
//! Every test is exact, and all sets are closed.

use super::{Edgel, Graph};
use crate::geometry::box_pairs::overlapping_pairs;
use crate::geometry::predicates::{any_meet, polygon_contains, segments_meet};
use crate::geometry::{Bounds, Point};
use crate::runtime::simd::*;
use crate::{Cancel, Result};

/// Where arcs must not diverge.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Space {
    /// Condition 18.
    Plane,
    /// Conditions 42 and 43: contours of unlike scales may cross.
    Scale,
}

impl Graph<'_> {
    /// The pairs of arcs of which one diverges from the other: `div` in equations 21 and 45–46.
    pub fn divergent_pairs(&self, space: Space, cancel: &Cancel) -> Result<Vec<[u32; 2]>> {
        let bounds = |arc| Bounds::of(&Strip::new(self, arc).corners());
        let load = |arc| (arc as u32, Strip::new(self, arc));
        overlapping_pairs(self.arcs.len(), cancel, bounds, load, |a, b| {
            conflict(&a.1, &b.1, space).then_some([a.0, b.0])
        })
    }

    /// Whether no pair of arcs diverges, so that Theorem 1 or Theorem 3 applies.
    pub fn is_compressible(&self, space: Space, cancel: &Cancel) -> Result<bool> {
        Ok(self.divergent_pairs(space, cancel)?.is_empty())
    }
}

#[inline]
pub(super) fn conflict(a: &Strip, b: &Strip, space: Space) -> bool {
    match space {
        Space::Plane => vectorised!(diverge_in_space(a, b)),
        Space::Scale => [(a, b), (b, a)].into_iter().any(|(a, b)| {
            (a.diverges_in_space(b) && a.overlaps_in_scale(b))
                || (a.diverges_in_scale(b) && a.overlaps_in_space(b))
        }),
    }
}

/// Equation 38, denied one way round or the other.
#[simd]
fn diverge_in_space<S: Simd>(simd: S, a: &Strip, b: &Strip) -> bool {
    let sides = [a.sides[0], a.sides[1], b.sides[0], b.sides[1]];
    any_meet(sides, [b.chord, b.chord, a.chord, a.chord])
}

/// An arc with its region R.
pub(super) struct Strip<'a> {
    ends: [&'a Edgel; 2],
    /// σ
    chord: [Point; 2],
    /// β⁻ and β⁺
    sides: [[Point; 2]; 2],
}

impl<'a> Strip<'a> {
    #[inline]
    pub fn new(graph: &Graph<'a>, index: usize) -> Self {
        let ends = graph.ends(graph.arcs[index]);
        let [first, second] = [ends[0].segment(), ends[1].segment()];
        Self {
            ends,
            chord: [ends[0].at, ends[1].at],
            sides: [[first[0], second[0]], [first[1], second[1]]],
        }
    }

    #[inline]
    fn corners(&self) -> [Point; 4] {
        let [minus, plus] = self.sides;
        [minus[0], minus[1], plus[1], plus[0]]
    }

    /// Equation 38, denied.
    #[inline]
    fn diverges_in_space(&self, from: &Self) -> bool {
        any_meet(from.sides, [self.chord; 2])
    }

    /// Equation 40.
    fn overlaps_in_space(&self, other: &Self) -> bool {
        self.chord
            .iter()
            .any(|&end| polygon_contains(&other.corners(), end))
            || other
                .ends
                .iter()
                .all(|end| segments_meet(end.segment(), self.chord))
    }

    /// The interval between the two edgels' scales, each moved by `side` times its w_sc: σ_sc for
    /// 0, β⁻_sc for -1 and β⁺_sc for 1.
    #[inline]
    fn scales(&self, side: f64) -> [f64; 2] {
        let [a, b] = self.ends.map(|end| end.scale + side * end.scale_width);
        if a < b { [a, b] } else { [b, a] }
    }

    /// Equation 39, denied.
    #[inline]
    fn diverges_in_scale(&self, from: &Self) -> bool {
        let [low, high] = self.scales(0.0);
        [from.scales(-1.0), from.scales(1.0)]
            .iter()
            .any(|side| low <= side[1] && side[0] <= high)
    }

    /// Equation 41.
    fn overlaps_in_scale(&self, other: &Self) -> bool {
        let [low, high] = self.scales(0.0);
        other.scales(-1.0)[0] <= low && high <= other.scales(1.0)[1]
    }
}
