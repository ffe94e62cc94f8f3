//! Dividing one region, and telling the gaps between its objects from the spots in them.
//!
//! A *gap* is a hole that objects enclose. It is background, and cuts end on it. A *spot*, such as a
//! nucleolus, is part of its object: it makes no neck, and no cut meets it. Two facts about convex
//! objects tell them apart. It takes three to enclose a gap, so three cuts end on one. And where two
//! meet, the outer curve has a notch, so a cut from a gap to that curve ends in a notch.
//!
//! Every hole is first tried as a gap. Those that get too few cuts become spots, and the region is
//! divided again.

use super::basins::{Basins, DistanceRelief, LEAST_DEPTH};
use super::concavity::concavity;
use super::mesh::{Chord, Mesh};
use super::rings::Rings;
use super::trace::{Lobe, lobes, without_enclaves};
use crate::curves::regions::Regions;
use crate::geometry::{Point, distance};
use crate::image::Raster;
use crate::{Cancel, Result};

/// A curve with a greater coordinate is left alone: `f64` would not hold it to an eighth of a pixel.
const FARTHEST: f64 = 1e15;
/// So many cuts end on a gap, at least.
const CUTS_AT_A_GAP: usize = 3;
/// Holes become spots so many times at most, which keeps the work in proportion to the points.
const REVISIONS: usize = 3;
/// A notch is looked for over half a cut's length each way, and over so many pixels at least. That
/// shows one of [`LEAST_DEPTH`] if its sides slope by 15°.
const LEAST_REACH: f64 = 4.0 * LEAST_DEPTH;

/// One region's pieces.
pub struct Division {
    pub lobes: Vec<Lobe>,
    /// The piece that holds each child. None for a gap whose curve the pieces have shared out.
    pub holders: Vec<Option<u32>>,
}

/// A curve and what lies directly inside it.
pub struct Clump<'a> {
    pub regions: &'a Regions<'a>,
    pub truncated: &'a [bool],
    pub raster: Raster<'a>,
    pub outer: usize,
    /// In rising order.
    pub children: &'a [u32],
}

/// The basins of a region, when some of its holes are taken for gaps.
struct Flooded {
    rings: Rings,
    mesh: Mesh,
    basins: Basins,
}

impl Clump<'_> {
    /// None if it stays whole.
    pub fn divide(&self, cancel: &Cancel) -> Result<Option<Division>> {
        let is_region = self.regions.has_inside(self.outer) && self.regions.hole_of[self.outer] < 0;
        let points = self.points_of(self.outer);
        if !is_region || points.is_none_or(|points| concavity(points) <= LEAST_DEPTH) {
            return Ok(None);
        }
        // A hole that was closed along no-data is not known to be background.
        let could_be_gap = |&child: &usize| {
            self.regions.hole_of[child] == self.outer as i64
                && !self.truncated[child]
                && self.points_of(child).is_some()
        };
        let mut gaps: Vec<usize> = self.children().filter(could_be_gap).collect();
        let mut revisions = 0;
        loop {
            let Some(flooded) = self.flood(&gaps, cancel)? else {
                if gaps.is_empty() {
                    return Ok(None);
                }
                gaps.clear();
                continue;
            };
            let ends = gaps.iter().copied().zip(flooded.cuts_at_gaps());
            let with_cuts = |least: usize| -> Vec<usize> {
                let enough = ends.clone().filter(|&(_, cuts)| cuts >= least);
                enough.map(|(gap, _)| gap).collect()
            };
            let upheld = with_cuts(CUTS_AT_A_GAP);
            if upheld.len() == gaps.len() || revisions == REVISIONS {
                return Ok(
                    (flooded.basins.count > 1).then(|| self.division(&flooded, &with_cuts(1)))
                );
            }
            (gaps, revisions) = (upheld, revisions + 1);
        }
    }

    fn children(&self) -> impl Iterator<Item = usize> {
        self.children.iter().map(|&child| child as usize)
    }

    /// None for a curve that is too far out.
    fn points_of(&self, curve: usize) -> Option<&[Point]> {
        let points = self.regions.curves.curve(curve);
        let is_in_range = points.as_flattened().iter().all(|c| c.abs() <= FARTHEST);
        is_in_range.then_some(points)
    }

    /// None if the outer curve and these gaps do not bound a region.
    fn flood(&self, gaps: &[usize], cancel: &Cancel) -> Result<Option<Flooded>> {
        let (curves, is_truncated) = (self.regions.curves, self.truncated[self.outer]);
        let rings = Rings::new(curves, self.outer, gaps, &self.raster, is_truncated);
        let Some(mesh) = Mesh::new(&rings, cancel)? else {
            return Ok(None);
        };
        let relief = DistanceRelief::new(&rings, &mesh, cancel)?;
        let is_barred = |chord: usize| lacks_notch(&rings, &mesh.chords[chord]);
        let mut basins = relief.basins(is_barred);
        let obstacles: Vec<&[Point]> = (self.children())
            .filter(|child| curves.is_closed(*child) && gaps.binary_search(child).is_err())
            .filter_map(|child| self.points_of(child))
            .collect();
        if basins.count > 1 && !obstacles.is_empty() {
            let is_met = mesh.chords_meeting(obstacles.into_iter(), cancel)?;
            basins = relief.basins(|chord| is_met[chord] || is_barred(chord));
        }
        if !gaps.is_empty() {
            basins = without_enclaves(&rings, &mesh, basins);
        }
        Ok(Some(Flooded {
            rings,
            mesh,
            basins,
        }))
    }

    /// `opened` has the gaps that a cut ends on.
    fn division(&self, flooded: &Flooded, opened: &[usize]) -> Division {
        // A child that lies outside its parent, as a user's may, stays under the first piece.
        let holder = |child: usize| {
            let mut points = self.points_of(child).into_iter().flatten();
            let triangle = points.find_map(|&point| flooded.mesh.triangle_at(point));
            triangle.map_or(0, |triangle| flooded.basins.of[triangle as usize])
        };
        let holders = (self.children())
            .map(|child| opened.binary_search(&child).is_err().then(|| holder(child)));
        Division {
            lobes: lobes(&flooded.rings, &flooded.mesh, &flooded.basins),
            holders: holders.collect(),
        }
    }
}

impl Flooded {
    /// How many ends of cuts each gap has.
    fn cuts_at_gaps(&self) -> Vec<usize> {
        let mut counts = vec![0; 1 + self.rings.gaps()];
        let cuts = (self.mesh.chords.iter()).filter(|chord| self.basins.parted_by(chord).is_some());
        for end in cuts.flat_map(|chord| chord.ends) {
            counts[self.rings.vertices[end].ring] += 1;
        }
        counts.split_off(1)
    }
}

/// Whether a chord runs from a gap to where the outer curve faces background, and has no notch.
fn lacks_notch(rings: &Rings, chord: &Chord) -> bool {
    let [a, b] = chord.ends;
    let (outer, inner) = (rings.vertices[a.min(b)], rings.vertices[a.max(b)]);
    let reach = LEAST_REACH.max(distance(outer.at, inner.at) / 2.0);
    outer.ring == 0
        && inner.ring > 0
        && !outer.is_on_border
        && rings.indentation(a.min(b), reach) <= LEAST_DEPTH
}
