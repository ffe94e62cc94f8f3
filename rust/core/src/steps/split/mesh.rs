//! The constrained Delaunay triangulation of a region, by `spade`.
//!
//! The triangles inside are those that can be reached from the region's side of its rings without
//! crossing one. With n vertices and g gaps there are n + 2g − 2, by Euler's formula.

use spade::handles::{
    FixedDirectedEdgeHandle, FixedFaceHandle, FixedVertexHandle, PossiblyOuterTag,
};
use spade::{
    ConstrainedDelaunayTriangulation, HasPosition, HierarchyHintGenerator, Intersection,
    LineIntersectionIterator, Point2, PositionInTriangulation, Triangulation, mitigate_underflow,
};

use super::rings::Rings;
use crate::geometry::Point;
use crate::{Cancel, Result};

/// The points along a cut are rounded, so it must also clear curves that are moved so far either
/// way, in pixels. The slope is the golden ratio, which no chord between pixels has.
const SHIFT: Point = [1e-6, 1.618_033_988_75e-6];

/// A vertex as `spade` holds it, with its index among those of the rings.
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

/// A side that two triangles inside the region share.
pub struct Chord {
    /// Indices of vertices.
    pub ends: [usize; 2],
    /// From the first end to the second, the first is on the hand that the region is of its rings.
    pub triangles: [u32; 2],
    edge: usize,
}

type Cdt = ConstrainedDelaunayTriangulation<Numbered, (), (), (), HierarchyHintGenerator<f64>>;

pub struct Mesh {
    /// The corners of those inside, as indices of vertices.
    pub triangles: Vec<[usize; 3]>,
    pub chords: Vec<Chord>,
    /// The triangle beside the segment that starts at each vertex.
    pub beside: Vec<u32>,
    /// For each face of `all`, its index among `triangles`.
    inside: Vec<Option<u32>>,
    all: Cdt,
}

impl Mesh {
    /// None if the rings touch or cross, or if a gap is not in the region.
    pub fn new(rings: &Rings, cancel: &Cancel) -> Result<Option<Self>> {
        let count = rings.vertices.len();
        let mut all = Cdt::with_capacity(count, 3 * count, 2 * count);
        let mut handles = vec![FixedVertexHandle::from_index(0); count];
        for (before, vertex) in coarse_to_fine(count).enumerate() {
            cancel.check()?;
            let numbered = Numbered(position(rings.vertices[vertex].at), vertex);
            match all.insert(numbered) {
                Ok(handle) if all.num_vertices() > before => handles[vertex] = handle,
                _ => return Ok(None),
            }
        }
        let mut segments = Vec::with_capacity(count);
        for from in 0..count {
            cancel.check()?;
            // A segment that crosses another gets no edge, and one through a vertex gets several.
            match all.try_add_constraint(handles[from], handles[rings.next(from)])[..] {
                [edge] if rings.is_positive => segments.push(edge),
                [edge] => segments.push(edge.rev()),
                _ => return Ok(None),
            }
        }
        Ok(Self::within(all, rings, &segments))
    }

    /// Each of `segments` has the region on its left.
    fn within(all: Cdt, rings: &Rings, segments: &[FixedDirectedEdgeHandle]) -> Option<Self> {
        let (mut triangles, mut inside) = (Vec::new(), vec![None; all.num_all_faces()]);
        let segments = segments.iter().map(|&edge| all.directed_edge(edge));
        let mut reached: Vec<_> = segments.clone().map(|edge| edge.face()).collect();
        while let Some(face) = reached.pop() {
            let face = face.as_inner()?;
            if inside[face.index()].is_none() {
                inside[face.index()] = Some(triangles.len() as u32);
                triangles.push(face.vertices().map(|vertex| vertex.data().1));
                let sides = face.adjacent_edges().into_iter();
                let open = sides.filter(|side| !side.is_constraint_edge());
                reached.extend(open.map(|side| side.rev().face()));
            }
        }
        if triangles.len() + 2 != rings.vertices.len() + 2 * rings.gaps() {
            return None;
        }
        let chords = all.undirected_edges().filter_map(|edge| {
            let side = edge.as_directed();
            let [left, right] = [side, side.rev()].map(|side| inside[side.face().index()]);
            let ends = if rings.is_positive { side } else { side.rev() }.vertices();
            Some(Chord {
                ends: ends.map(|vertex| vertex.data().1),
                triangles: [left?, right?],
                edge: edge.index(),
            })
        });
        Some(Self {
            triangles,
            chords: chords.collect(),
            beside: (segments.map(|edge| inside[edge.face().index()])).collect::<Option<_>>()?,
            inside,
            all,
        })
    }

    /// Whether each chord crosses one of these curves, or all but touches it.
    pub fn chords_meeting<'a>(
        &self,
        curves: impl Iterator<Item = &'a [Point]>,
        cancel: &Cancel,
    ) -> Result<Vec<bool>> {
        let mut is_met = vec![false; self.all.num_undirected_edges()];
        let shifted = |ends: &[Point; 2]| {
            [0.0, 1.0, -1.0].map(|by| ends.map(|[x, y]| [x + by * SHIFT[0], y + by * SHIFT[1]]))
        };
        for ends in curves.flat_map(<[Point]>::array_windows).flat_map(shifted) {
            cancel.check()?;
            let [from, to] = ends.map(position);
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

    /// A triangle inside the region that holds the point, or has it on its outline.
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
