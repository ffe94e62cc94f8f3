//! Reading nested curves as regions with holes.
//!
//! Going inwards, closed curves pair up like brackets. One of the same polarity as the innermost
//! region around it, or with no region around it, starts a region. One of the other polarity is a
//! hole in that region, and uncovers whatever lay beneath. For level lines, the regions are then
//! exactly the connected components of the level sets.

use crate::curves::Polylines;
use crate::geometry::signed_area;
use crate::{Result, ensure};

pub struct Regions<'a> {
    pub curves: Polylines<'a>,
    /// The shoelace area. Zero for an open curve, which bounds nothing.
    pub areas: Vec<f64>,
    /// How many curves enclose each.
    pub depth: Vec<i64>,
    /// The curve that each is a hole of, or -1.
    pub hole_of: Vec<i64>,
    /// The outer curve of the innermost region just inside each curve, or -1.
    pub cover: Vec<i64>,
    /// The outer curve of the innermost region around each curve that is not a hole, or -1.
    pub beneath: Vec<i64>,
    holes: Vec<Vec<usize>>,
}

impl<'a> Regions<'a> {
    pub fn new(curves: Polylines<'a>, parent: &[i64]) -> Result<Self> {
        let count = curves.len();
        ensure!(parent.len() == count, "each curve must have a parent or -1");
        let depth = depths(parent)?;
        let mut areas = curves.measure(signed_area);
        let mut inwards: Vec<usize> = (0..count).collect();
        inwards.sort_by_key(|&curve| depth[curve]);

        let (mut hole_of, mut cover) = (vec![-1; count], vec![-1; count]);
        let mut beneath = vec![-1; count];
        let mut holes = vec![Vec::new(); count];
        for curve in inwards {
            let around = usize::try_from(parent[curve]).map_or(-1, |parent| cover[parent]);
            if !curves.is_closed(curve) || !areas[curve].is_normal() {
                (areas[curve], beneath[curve], cover[curve]) = (0.0, around, around);
            } else if around >= 0 && (areas[around as usize] > 0.0) != (areas[curve] > 0.0) {
                (hole_of[curve], cover[curve]) = (around, beneath[around as usize]);
                holes[around as usize].push(curve);
            } else {
                (beneath[curve], cover[curve]) = (around, curve as i64);
            }
        }
        Ok(Self {
            curves,
            areas,
            depth,
            hole_of,
            cover,
            beneath,
            holes,
        })
    }

    /// The curves that are not holes. Each is one shape in an export.
    pub fn shapes(&self) -> Vec<usize> {
        let curves = 0..self.curves.len();
        curves.filter(|&curve| self.hole_of[curve] < 0).collect()
    }

    pub fn has_inside(&self, curve: usize) -> bool {
        self.areas[curve] != 0.0
    }

    pub fn holes(&self, curve: usize) -> &[usize] {
        &self.holes[curve]
    }

    /// A curve, then its holes.
    pub fn outlines(&self, curve: usize) -> impl Iterator<Item = usize> {
        std::iter::once(curve).chain(self.holes[curve].iter().copied())
    }
}

/// Parents may come after their children, so each unknown chain is climbed once.
fn depths(parent: &[i64]) -> Result<Vec<i64>> {
    let mut depth = vec![-1; parent.len()];
    let mut chain = Vec::new();
    for start in 0..parent.len() {
        let mut above = start as i64;
        while above >= 0 && depth.get(above as usize).is_none_or(|&depth| depth < 0) {
            ensure!(
                (above as usize) < parent.len() && chain.len() < parent.len(),
                "parent must hold indices of curves, without cycles"
            );
            chain.push(above as usize);
            above = parent[above as usize];
        }
        let known = usize::try_from(above).map_or(-1, |above| depth[above]);
        for (curve, found) in chain.drain(..).rev().zip(known + 1..) {
            depth[curve] = found;
        }
    }
    Ok(depth)
}
