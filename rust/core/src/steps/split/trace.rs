//! The outlines of basins.
//!
//! A basin's sides are the segments of the rings beside it, and the *cuts*: its chords with other
//! basins. They link up into simple loops, of which the largest is its outline. Any other is a gap
//! that no cut reached, or surrounds other basins.

use super::basins::Basins;
use super::mesh::Mesh;
use super::rings::{RingVertex, Rings};
use crate::geometry::{Point, between, distance, signed_area};
use crate::runtime::union_find::UnionFind;

/// One closed piece of a region.
pub struct Lobe {
    /// Each with its index among the points of all curves, unless it is new.
    pub points: Vec<(Point, Option<usize>)>,
    pub touches_border: bool,
}

/// It has its basin on the hand that the region is of its rings.
#[derive(Clone, Copy)]
struct Side {
    basin: u32,
    from: usize,
    to: usize,
    /// The index of its chord, if it is a cut.
    cut: Option<usize>,
}

/// One for each basin, in their order.
pub fn lobes(rings: &Rings, mesh: &Mesh, basins: &Basins) -> Vec<Lobe> {
    let all = loops_of_each(rings, mesh, basins);
    all.iter().map(|loops| lobe(rings, &loops[0])).collect()
}

/// Joins to each basin those that it surrounds, so that no piece lies inside another.
pub fn without_enclaves(rings: &Rings, mesh: &Mesh, basins: Basins) -> Basins {
    let mut surrounding = vec![None; mesh.chords.len()];
    for loops in loops_of_each(rings, mesh, &basins) {
        for side in loops[1..].iter().flatten() {
            if let Some(chord) = side.cut {
                surrounding[chord] = Some(side.basin);
            }
        }
    }
    let cuts = (mesh.chords.iter().zip(surrounding))
        .filter_map(|(chord, around)| Some((basins.parted_by(chord)?, around)));
    let cuts: Vec<([u32; 2], Option<u32>)> = cuts.collect();
    // The basins that meet across the other cuts are surrounded together, or not at all.
    let mut groups = UnionFind::new(basins.count);
    for &([a, b], _) in cuts.iter().filter(|cut| cut.1.is_none()) {
        groups.union(a, b);
    }
    let (group_of, groups) = groups.into_labels();
    let mut is_enclave = vec![false; groups];
    for &([a, b], around) in cuts.iter().filter(|cut| cut.1.is_some()) {
        let inner = if around == Some(a) { b } else { a };
        is_enclave[group_of[inner as usize] as usize] = true;
    }
    let mut joined = UnionFind::new(basins.count);
    for ([a, b], around) in cuts {
        if around.is_some() || is_enclave[group_of[a as usize] as usize] {
            joined.union(a, b);
        }
    }
    let (label_of, count) = joined.into_labels();
    let of = basins.of.iter().map(|&b| label_of[b as usize]).collect();
    Basins { of, count }
}

/// For each basin its loops, with the outline first.
fn loops_of_each(rings: &Rings, mesh: &Mesh, basins: &Basins) -> Vec<Vec<Vec<Side>>> {
    let side = |basin, from, to, cut| Side {
        basin,
        from,
        to,
        cut,
    };
    let segments = mesh.beside.iter().enumerate();
    let mut sides: Vec<Side> = segments
        .map(|(from, &triangle)| side(basins.of[triangle as usize], from, rings.next(from), None))
        .collect();
    for (cut, chord) in mesh.chords.iter().enumerate() {
        if let Some([a, b]) = basins.parted_by(chord) {
            let [from, to] = chord.ends;
            sides.extend([side(a, from, to, Some(cut)), side(b, to, from, Some(cut))]);
        }
    }
    sides.sort_by_key(|side| (side.basin, side.from));
    let area = |sides: &[Side]| {
        let corners = sides.iter().chain(&sides[..1]);
        let points: Vec<Point> = corners.map(|side| rings.vertices[side.from].at).collect();
        signed_area(&points).abs()
    };
    let outline_first = |sides| {
        let mut all = loops(sides);
        let areas = all.iter().map(|each| area(each)).enumerate();
        let largest = areas.max_by(|a, b| a.1.total_cmp(&b.1));
        all.swap(0, largest.expect("a basin has sides").0);
        all
    };
    let each = sides.chunk_by(|a, b| a.basin == b.basin);
    each.map(outline_first).collect()
}

/// Follows sides that are sorted by `from`, and closes a loop whenever a vertex comes again.
fn loops(sides: &[Side]) -> Vec<Vec<Side>> {
    // A vertex is known by the first side that leaves it.
    let first_from = |vertex: usize| sides.partition_point(|side| side.from < vertex);
    let mut unused: Vec<usize> = (0..sides.len()).collect();
    let mut place_in_path = vec![None; sides.len()];
    let (mut all, mut path) = (Vec::new(), Vec::new());
    for start in sides {
        let mut at = first_from(start.from);
        while let Some(&side) = sides.get(unused[at])
            && side.from == sides[at].from
        {
            unused[at] += 1;
            place_in_path[at] = Some(path.len());
            path.push(side);
            at = first_from(side.to);
            if let Some(place) = place_in_path[at] {
                let closed = path.split_off(place);
                for side in &closed {
                    place_in_path[first_from(side.from)] = None;
                }
                all.push(closed);
            }
        }
    }
    all
}

fn lobe(rings: &Rings, outline: &[Side]) -> Lobe {
    let mut points = Vec::with_capacity(outline.len() + 1);
    for (side, before) in outline
        .iter()
        .zip(outline.last().into_iter().chain(outline))
    {
        let RingVertex { at, point, .. } = rings.vertices[side.from];
        // Of the vertices that the rings added, only the ends of cuts are needed.
        if point.is_some() || side.cut.or(before.cut).is_some() {
            points.push((at, point));
        }
        if side.cut.is_some() {
            points.extend(along_cut(rings, side.from, side.to).map(|at| (at, None)));
        }
    }
    points.push(points[0]);
    let touches_border = outline.iter().any(|s| rings.vertices[s.from].is_on_border);
    Lobe {
        points,
        touches_border,
    }
}

/// The points between the ends of a cut. The lobes on its two sides get the very same ones.
fn along_cut(rings: &Rings, from: usize, to: usize) -> impl Iterator<Item = Point> {
    let [a, b] = [from.min(to), from.max(to)].map(|end| rings.vertices[end].at);
    let parts = ((distance(a, b) / rings.spacing).ceil() as usize).max(2);
    let places = (1..parts).map(move |k| if from < to { k } else { parts - k });
    places.map(move |k| between(a, b, k as f64 / parts as f64))
}
