//! The outlines of a ring's basins.
//!
//! A basin is a connected set of triangles, so its outline is its corners in the ring's own order.
//! Where two of them are not neighbours in the ring, the side between them is a cut.

use super::mesh::Mesh;
use super::ring::{Ring, RingVertex};
use crate::geometry::{Point, between, distance};
use crate::runtime::groups::Groups;

/// One closed piece of a curve.
pub struct Lobe {
    /// Each with its index in the curve, unless it is new.
    pub points: Vec<(Point, Option<usize>)>,
    pub touches_border: bool,
}

pub fn lobes(ring: &Ring, mesh: &Mesh, basin_of: &[u32], basins: usize) -> Vec<Lobe> {
    let corners = Groups::new(basins, || {
        let triangles = mesh.triangles.iter().zip(basin_of);
        triangles.flat_map(|(corners, &basin)| corners.map(|c| (basin as usize, c as u32)))
    });
    let lobe = |basin: usize| {
        let mut corners: Vec<usize> = corners.of(basin).iter().map(|&c| c as usize).collect();
        corners.sort_unstable();
        corners.dedup();
        outline(ring, &corners)
    };
    (0..basins).map(lobe).collect()
}

fn outline(ring: &Ring, corners: &[usize]) -> Lobe {
    let corner = |k: usize| corners[k % corners.len()];
    let is_cut = |k: usize| (corner(k) + 1) % ring.vertices.len() != corner(k + 1);
    let mut points = Vec::with_capacity(corners.len() + 1);
    for k in 0..corners.len() {
        let RingVertex { at, point, .. } = ring.vertices[corner(k)];
        // Of the vertices that the ring added, only the ends of cuts are needed.
        if point.is_some() || is_cut(k) || is_cut(k + corners.len() - 1) {
            points.push((at, point));
        }
        if is_cut(k) {
            points.extend(along_cut(ring, corner(k), corner(k + 1)).map(|at| (at, None)));
        }
    }
    points.push(points[0]);
    let touches_border = corners.iter().any(|&c| ring.vertices[c].is_on_border);
    Lobe {
        points,
        touches_border,
    }
}

/// The points between the ends of a cut. The lobes on its two sides get the very same ones.
fn along_cut(ring: &Ring, from: usize, to: usize) -> impl Iterator<Item = Point> {
    let [a, b] = [from.min(to), from.max(to)].map(|end| ring.vertices[end].at);
    let parts = ((distance(a, b) / ring.spacing).ceil() as usize).max(2);
    let places = (1..parts).map(move |k| if from < to { k } else { parts - k });
    places.map(move |k| between(a, b, k as f64 / parts as f64))
}
