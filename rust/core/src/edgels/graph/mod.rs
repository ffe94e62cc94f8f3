//! Edgel graphs, whatever they were made from: validity, compression and cover.

mod component;
mod compress;
mod cover;
mod divergence;
pub mod invariants;
mod paths;

use rayon::prelude::*;

use crate::geometry::Point;
use crate::geometry::predicates::segments_meet;
use crate::{Error, Result, ensure};

pub use compress::Rule;
pub use divergence::Space;
pub use paths::Path;

/// Lengths and coordinates stay below this, where the predicates are exact and boxes are finite.
const LARGEST: f64 = 1e15;

/// A vertex (section 4.1).
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Edgel {
    pub at: Point,
    /// A unit vector.
    pub tangent: [f64; 2],
    /// w, the half-length of the segment τ across the edgel.
    pub width: f64,
    /// The coordinate in scale space, and w_sc, the half-length of the interval around it.
    pub scale: f64,
    pub scale_width: f64,
    /// The likelihood indicator φ of section 6. Only its order matters.
    pub likelihood: f64,
}

impl Edgel {
    /// τ, from p⁻ to p⁺ (equations 3 and 4).
    #[inline]
    pub fn segment(&self) -> [Point; 2] {
        let [x, y] = self.at;
        let (dx, dy) = (-self.width * self.tangent[1], self.width * self.tangent[0]);
        [[x - dx, y - dy], [x + dx, y + dy]]
    }

    /// How far `point` is ahead of this edgel, and to its side.
    #[inline]
    fn frame(&self, point: Point) -> [f64; 2] {
        let (dx, dy) = (point[0] - self.at[0], point[1] - self.at[1]);
        let [tx, ty] = self.tangent;
        [dx * tx + dy * ty, dy * tx - dx * ty]
    }

    fn check(&self, index: usize) -> Result<()> {
        let is_sized = |value: f64| value.abs() < LARGEST;
        let is_positive = |value: f64| value > 0.0 && is_sized(value);
        let is_unit = (self.tangent[0].hypot(self.tangent[1]) - 1.0).abs() < 1e-5;
        let fault = match self {
            _ if !self.at.into_iter().all(is_sized) => "its position xy must be finite, below 1e15",
            _ if !is_unit => "theta must be finite",
            _ if !is_positive(self.width) => "its width must be positive and finite",
            _ if !is_sized(self.scale) => "its scale must be finite",
            _ if !is_positive(self.scale_width) => "its scale_width must be positive and finite",
            _ if self.likelihood.is_nan() => "its likelihood must not be NaN",
            _ => return Ok(()),
        };
        Err(Error::Invalid(format!("edgel {index} is invalid: {fault}")))
    }
}

/// The indices of an arc's first and second edgel.
pub type Arc = [u32; 2];

/// A valid graph (Definition 1). The paper's Θ, L_A and S_A are whatever its arcs make them.
#[derive(Debug, Clone, Copy)]
pub struct Graph<'a> {
    pub(super) edgels: &'a [Edgel],
    pub(super) arcs: &'a [Arc],
}

impl<'a> Graph<'a> {
    /// Checks the edgels, and conditions 6, 8 and 11.
    pub fn new(edgels: &'a [Edgel], arcs: &'a [Arc]) -> Result<Self> {
        ensure!(
            edgels.len().max(arcs.len()) < u32::MAX as usize,
            "a graph must have fewer than 2**32 - 1 edgels and arcs"
        );
        let graph = Self { edgels, arcs };
        let edgel_faults = edgels
            .par_iter()
            .enumerate()
            .map(|(index, edgel)| edgel.check(index));
        edgel_faults.find_first(Result::is_err).unwrap_or(Ok(()))?;
        let least_width = edgels
            .iter()
            .fold(f64::MAX, |least, e| least.min(e.scale_width));
        let arc_faults = (0..arcs.len())
            .into_par_iter()
            .map(|arc| graph.check(arc, least_width));
        arc_faults.find_first(Result::is_err).unwrap_or(Ok(()))?;
        Ok(graph)
    }

    fn check(&self, index: usize, least_scale_width: f64) -> Result<()> {
        let (arc, count) = (self.arcs[index], self.edgels.len());
        ensure!(
            arc.iter().all(|&end| (end as usize) < count),
            "arc {index} is out of range: there are {count} edgels"
        );
        let [first, second] = self.ends(arc);
        ensure!(
            first.frame(second.at)[0] > 0.0 && second.frame(first.at)[0] < 0.0,
            "arc {index} breaks condition 8: it must run forwards along both its edgels' tangents"
        );
        ensure!(
            !segments_meet(first.segment(), second.segment()),
            "arc {index} breaks condition 11: the segments across its two edgels must not meet"
        );
        let change = (first.scale - second.scale).abs();
        ensure!(
            change < least_scale_width,
            "arc {index} breaks condition 6: its change of scale, {change}, must be less than \
             every scale_width, and the least is {least_scale_width}"
        );
        Ok(())
    }

    #[inline]
    fn ends(&self, arc: Arc) -> [&'a Edgel; 2] {
        arc.map(|end| &self.edgels[end as usize])
    }
}
