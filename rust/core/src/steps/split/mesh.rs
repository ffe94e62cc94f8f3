//! The constrained Delaunay triangulation of a ring, by `spade`.
//!
//! The triangles inside a simple ring, joined across the *chords* that they share, form a tree. A
//! triangle is inside if its corners come in the ring's own order.

use spade::handles::{FixedFaceHandle, FixedVertexHandle, PossiblyOuterTag};
use spade::{
    ConstrainedDelaunayTriangulation, HasPosition, HierarchyHintGenerator, Intersection,
    LineIntersectionIterator, Point2, PositionInTriangulation, Triangulation, mitigate_underflow,
};

use super::ring::Ring;
use crate::geometry::Point;
use crate::{Cancel, Result};

/// A vertex as `spade` holds it, with its index in the ring.
struct Numbered(Point2<f64>, usize);

impl HasPosition for Numbered {
    type Scalar = f64;

    fn position(&self) -> Point2<f64> {
        self.0
    }
}

pub fn position([x, y]: Point) -> Point2<f64> {
    mitigate_underflow(Point2::new(x, y))
}

/// `0..count` from coarse to fine: 0, the middle, the quarters, and so on. Inserting the points of
/// a curve in their plain order can take quadratic time.
pub fn coarse_to_fine(count: usize) -> impl Iterator<Item = usize> {
    let strides = (0..count.next_power_of_two().ilog2()).rev().map(|k| 1 << k);
    (0..count.min(1)).chain(strides.flat_map(move |stride| (stride..count).step_by(2 * stride)))
}

/// A side that two triangles inside the ring share.
pub struct Chord {
    /// Indices in the ring.
    pub ends: [usize; 2],
    pub triangles: [u32; 2],
    edge: usize,
}

pub struct Mesh {
    /// The corners of those inside, as indices in the ring.
    pub triangles: Vec<[usize; 3]>,
    pub chords: Vec<Chord>,
    /// For each face of `all`, its index among `triangles`.
    inside: Vec<Option<u32>>,
    all: ConstrainedDelaunayTriangulation<Numbered, (), (), (), HierarchyHintGenerator<f64>>,
}

impl Mesh {
    /// None if the ring touches or crosses itself. `is_positive` is the sign of its area.
    pub fn new(ring: &Ring, is_positive: bool, cancel: &Cancel) -> Result<Option<Self>> {
        let count = ring.vertices.len();
        let mut all = ConstrainedDelaunayTriangulation::with_capacity(count, 3 * count, 2 * count);
        let mut handles = vec![FixedVertexHandle::from_index(0); count];
        for (before, vertex) in coarse_to_fine(count).enumerate() {
            cancel.check()?;
            let numbered = Numbered(position(ring.vertices[vertex].at), vertex);
            match all.insert(numbered) {
                Ok(handle) if all.num_vertices() > before => handles[vertex] = handle,
                _ => return Ok(None),
            }
        }
        for (from, to) in (0..count).map(|from| (from, (from + 1) % count)) {
            cancel.check()?;
            // A segment that crosses another gets no edge, and one through a vertex gets several.
            if all.try_add_constraint(handles[from], handles[to]).len() != 1 {
                return Ok(None);
            }
        }

        let (mut triangles, mut inside) = (Vec::new(), vec![None; all.num_all_faces()]);
        for face in all.inner_faces() {
            let [a, b, c] = face.vertices().map(|vertex| vertex.data().1);
            if ((a < b) ^ (b < c) ^ (c < a)) != is_positive {
                inside[face.index()] = Some(triangles.len() as u32);
                triangles.push([a, b, c]);
            }
        }
        let chords = all.undirected_edges().filter_map(|edge| {
            let side = edge.as_directed();
            Some(Chord {
                ends: edge.vertices().map(|vertex| vertex.data().1),
                triangles: [
                    inside[side.face().index()]?,
                    inside[side.rev().face().index()]?,
                ],
                edge: edge.index(),
            })
        });
        let chords = chords.collect();
        Ok((triangles.len() + 2 == count).then_some(Self {
            triangles,
            chords,
            inside,
            all,
        }))
    }

    /// Whether each chord touches or crosses one of these curves.
    pub fn chords_meeting<'a>(
        &self,
        curves: impl Iterator<Item = &'a [Point]>,
        cancel: &Cancel,
    ) -> Result<Vec<bool>> {
        let mut is_met = vec![false; self.all.num_undirected_edges()];
        for ends in curves.flat_map(|curve| curve.windows(2)) {
            cancel.check()?;
            let (from, to) = (position(ends[0]), position(ends[1]));
            if from == to {
                continue;
            }
            for met in LineIntersectionIterator::new(&self.all, from, to) {
                match met {
                    Intersection::EdgeIntersection(edge) | Intersection::EdgeOverlap(edge) => {
                        is_met[edge.as_undirected().index()] = true;
                    }
                    Intersection::VertexIntersection(vertex) => {
                        (vertex.out_edges())
                            .for_each(|edge| is_met[edge.as_undirected().index()] = true);
                    }
                }
            }
        }
        Ok(self.chords.iter().map(|chord| is_met[chord.edge]).collect())
    }

    /// A triangle inside the ring that holds the point, or has it on its outline.
    pub fn triangle_at(&self, point: Point) -> Option<u32> {
        let inside = |face: FixedFaceHandle<PossiblyOuterTag>| self.inside[face.index()];
        match self.all.locate(position(point)) {
            PositionInTriangulation::OnFace(face) => self.inside[face.index()],
            PositionInTriangulation::OnEdge(edge) => {
                let edge = self.all.directed_edge(edge);
                inside(edge.face().fix()).or(inside(edge.rev().face().fix()))
            }
            PositionInTriangulation::OnVertex(vertex) => {
                (self.all.vertex(vertex).out_edges()).find_map(|edge| inside(edge.face().fix()))
            }
            _ => None,
        }
    }
}
