//! The tree of level lines, read from the faces between them.

use rayon::prelude::*;

use super::border::Border;
use super::line::{Kind, Line, Side};
use super::line_table::LineTable;
use super::trace::Tracer;
use crate::Result;
use crate::geometry::{Point, signed_area};
use crate::image::Grey;
use crate::runtime::union_find::UnionFind;

/// The side that a line encloses. That of a cut line, which encloses nothing, is the one it bends
/// toward.
pub fn inside(grey: &Grey, line: &Line, points: &[Point]) -> Side {
    match line.kind {
        Kind::Closed(inside) => inside,
        Kind::Spanning => Border::of(grey.height, grey.width).inside(points),
        Kind::Cut => Side::bright_if(signed_area(points) >= 0.0),
    }
}

/// Traces only the open lines.
pub fn insides(tracer: &Tracer, lines: &[Line]) -> Result<Vec<Side>> {
    let grey = tracer.topography.grey;
    let open: Vec<Line> = lines.iter().filter(|l| !l.is_closed()).copied().collect();
    let traced = tracer.gather(&open, |index, steps, buffer, insides| {
        insides.push(inside(grey, &open[index], tracer.points(steps, buffer)));
    })?;
    let mut traced = traced.into_iter();
    let mut insides = Vec::with_capacity(lines.len());
    insides.extend(lines.iter().filter_map(|line| match line.kind {
        Kind::Closed(inside) => Some(inside),
        _ => traced.next(),
    }));
    Ok(insides)
}

/// The nearest line of the line table that encloses each of its lines.
pub fn parents(table: &LineTable, insides: &[Side]) -> Vec<Option<u32>> {
    // Neither a cut line nor a gap in the data separates anything.
    let mut regions = UnionFind::new(table.face_count);
    let cut = table.lines.iter().filter(|line| line.kind == Kind::Cut);
    for &[a, b] in cut.map(|line| &line.faces).chain(&table.across_gaps) {
        regions.union(a, b);
    }
    let (region_of, region_count) = regions.into_labels();
    let mut owners = vec![None; region_count];
    for (index, (line, &inside)) in (0..).zip(table.lines.iter().zip(insides)) {
        if line.kind != Kind::Cut {
            owners[region_of[line.face(inside)] as usize] = Some(index);
        }
    }
    let lines = table.lines.par_iter().zip(insides).with_min_len(1 << 14);
    let outer_faces = lines.map(|(line, inside)| line.face(inside.other()));
    outer_faces
        .map(|face| owners[region_of[face] as usize])
        .collect()
}

/// An order of the lines with parents before their children, and the parents in it, or -1.
pub fn outside_in(parents: &[Option<u32>]) -> (Vec<u32>, Vec<i64>) {
    const UNPLACED: u32 = u32::MAX;
    let mut order = Vec::with_capacity(parents.len());
    let mut new_parents = Vec::with_capacity(parents.len());
    let (mut places, mut path) = (vec![UNPLACED; parents.len()], Vec::new());
    // The line table lists most lines before their parents, so backwards there is little to climb.
    for line in (0..parents.len() as u32).rev() {
        let mut ancestor = Some(line);
        while let Some(line) = ancestor.filter(|&line| places[line as usize] == UNPLACED) {
            path.push(line);
            ancestor = parents[line as usize];
        }
        let mut parent = ancestor.map_or(-1, |line| places[line as usize].into());
        while let Some(line) = path.pop() {
            places[line as usize] = order.len() as u32;
            new_parents.push(std::mem::replace(&mut parent, order.len() as i64));
            order.push(line);
        }
    }
    (order, new_parents)
}

/// An order in which each line is followed at once by those it encloses; and for each place in
/// that order, the place after the last of them.
pub fn depth_first(parents: &[Option<u32>]) -> (Vec<u32>, Vec<u32>) {
    let (outside_in, parents) = outside_in(parents);
    let count = parents.len();
    // Slot 0 is the root's, so that a parent of -1 needs no branch.
    let slot = |line: usize| (parents[line] + 1) as usize;
    let mut sizes = vec![1; count + 1];
    (0..count)
        .rev()
        .for_each(|line| sizes[slot(line)] += sizes[line + 1]);
    let mut next_free = vec![0; count + 1];
    let (mut order, mut ends) = (vec![0; count], vec![0; count]);
    for line in 0..count {
        let place = next_free[slot(line)];
        next_free[slot(line)] += sizes[line + 1];
        next_free[line + 1] = place + 1;
        order[place as usize] = outside_in[line];
        ends[place as usize] = place + sizes[line + 1];
    }
    (order, ends)
}
