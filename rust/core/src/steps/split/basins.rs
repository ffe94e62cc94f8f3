//! The watershed of the distance to the background, on the triangles of a mesh.
//!
//! The distance to a set of points peaks at the circumcentres of their acute Delaunay triangles,
//! and has its saddles at the middles of Delaunay edges. So a triangle's *peak* is its circumradius
//! if it is acute, and a chord's *neck* is half its length. Highest neck first, the two basins beside
//! each chord are joined, unless the neck is well below both their peaks.
//!
//! The border is not background, so the distance does not fall towards it. Along a chord that ends
//! there, the neck is the greatest of some samples of the distance to the other vertices.

use spade::{DelaunayTriangulation, HierarchyHintGenerator, Point2, Triangulation};

use super::mesh::{Chord, Mesh, coarse_to_fine, position};
use super::rings::Rings;
use crate::geometry::predicates::side;
use crate::geometry::{Point, between, distance, squared_distance};
use crate::runtime::union_find::UnionFind;
use crate::{Cancel, Result};

/// A neck is cut if it is at most this share of the lower peak. Two equal discs have such a neck
/// when their centres are 0.95 of a radius apart. `benchmarks/nuclei.py` scores it.
const NECK_RATIO: f64 = 0.88;
/// It must also be lower by so many pixels. The staircase of a binary mask strays from a straight
/// side by up to √2/2, and is no neck.
pub const LEAST_DEPTH: f64 = 0.75;
/// A peak under this share of its neighbour is a bud on it, not an object. It would not outlast the
/// usual smoothing of the distance, whose deviation is half this share of the higher peak.
const BUD_RATIO: f64 = 0.16;
/// A chord to the border is sampled at the ends of so many equal parts. The distance has a slope
/// of at most 1, so its greatest value is missed by a sixteenth of the chord at worst.
const PARTS: u32 = 8;

/// The basin of each triangle, and how many there are.
pub struct Basins {
    pub of: Vec<u32>,
    pub count: usize,
}

impl Basins {
    /// The basins on the two sides of a chord, if they differ.
    pub fn parted_by(&self, chord: &Chord) -> Option<[u32; 2]> {
        let [a, b] = chord.triangles.map(|triangle| self.of[triangle as usize]);
        (a != b).then_some([a, b])
    }
}

/// The distance to the background, in pixels.
pub struct DistanceRelief<'a> {
    mesh: &'a Mesh,
    /// For each triangle, and for each chord.
    peaks: Vec<f64>,
    necks: Vec<f64>,
    least_depth: f64,
}

impl<'a> DistanceRelief<'a> {
    pub fn new(rings: &Rings, mesh: &'a Mesh, cancel: &Cancel) -> Result<Self> {
        let background = Background::of(rings);
        let neck = |chord: &Chord| {
            cancel.check()?;
            let [a, b] = chord.ends.map(|end| rings.vertices[end]);
            let half = distance(a.at, b.at) / 2.0;
            if !a.is_on_border && !b.is_on_border {
                return Ok(half);
            }
            let samples = (0..=PARTS).map(|k| between(a.at, b.at, f64::from(k) / f64::from(PARTS)));
            Ok(samples
                .map(|at| background.distance(at))
                .fold(half, f64::max))
        };
        let necks = mesh.chords.iter().map(neck).collect::<Result<Vec<f64>>>()?;
        let peak = |corners: &[usize; 3]| acute_circumradius(corners.map(|c| rings.vertices[c].at));
        let mut peaks: Vec<f64> = mesh.triangles.iter().map(peak).collect();
        for (chord, &neck) in mesh.chords.iter().zip(&necks) {
            for triangle in chord.triangles.map(|triangle| triangle as usize) {
                peaks[triangle] = peaks[triangle].max(neck);
            }
        }
        // The distance to the vertices exceeds that to the curve by up to half their spacing.
        let least_depth = LEAST_DEPTH.max(rings.spacing / 2.0);
        Ok(Self {
            mesh,
            peaks,
            necks,
            least_depth,
        })
    }

    /// A barred chord is never cut.
    pub fn basins(&self, is_barred: impl Fn(usize) -> bool) -> Basins {
        let neck = |chord| {
            if is_barred(chord) {
                f64::INFINITY
            } else {
                self.necks[chord]
            }
        };
        let mut order: Vec<_> = (0..self.necks.len())
            .map(neck)
            .zip(&self.mesh.chords)
            .collect();
        order.sort_by(|a, b| b.0.total_cmp(&a.0));
        let (mut basins, mut peaks) = (UnionFind::new(self.peaks.len()), self.peaks.clone());
        for (neck, chord) in order {
            let [a, b] = chord.triangles.map(|triangle| basins.find(triangle));
            let (first, second) = (peaks[a as usize], peaks[b as usize]);
            let (lower, higher) = (first.min(second), first.max(second));
            let is_shallow = neck > NECK_RATIO * lower || neck > lower - self.least_depth;
            if is_shallow || lower < BUD_RATIO * higher {
                basins.union(a, b);
                peaks[a.min(b) as usize] = higher;
            }
        }
        let (of, count) = basins.into_labels();
        Basins { of, count }
    }
}

/// 0 for a triangle that does not hold its circumcentre.
fn acute_circumradius([a, b, c]: [Point; 3]) -> f64 {
    let [p, q, r] = [(a, b), (b, c), (c, a)].map(|(from, to)| squared_distance(from, to));
    if 2.0 * p.max(q).max(r) < p + q + r {
        (p * q * r).sqrt() / (2.0 * side([a, b], c).abs())
    } else {
        0.0
    }
}

/// The vertices that face background, to find the nearest. Left empty if that is all of them.
#[derive(Default)]
struct Background(DelaunayTriangulation<Point2<f64>, (), (), (), HierarchyHintGenerator<f64>>);

impl Background {
    fn of(rings: &Rings) -> Self {
        let facing: Vec<_> = rings.vertices.iter().filter(|v| !v.is_on_border).collect();
        let mut background = Self::default();
        if facing.len() < rings.vertices.len() {
            for vertex in coarse_to_fine(facing.len()) {
                let inserted = background.0.insert(position(facing[vertex].at));
                inserted.expect("the mesh took the same points");
            }
        }
        background
    }

    fn distance(&self, point: Point) -> f64 {
        let nearest = self.0.nearest_neighbor(position(point));
        nearest.map_or(f64::INFINITY, |vertex| {
            distance(point, vertex.position().into())
        })
    }
}
