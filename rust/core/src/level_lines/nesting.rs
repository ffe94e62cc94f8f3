//! The tree of level lines, read from the faces between them.

use rayon::prelude::*;

use super::census::Census;
use super::line::{Kind, Line, Side};
use super::trace::Tracer;
use crate::Result;
use crate::geometry::Point;
use crate::union_find::UnionFind;

/// Two sides whose areas differ by less than this share of the image are equal.
const AREA_TOLERANCE: f64 = 1e-12;

/// How a line lies in the image.
#[derive(Debug, Clone, Copy)]
pub struct Stance {
    /// The side that it encloses. That of a spanning line is its smaller one, or its brighter one
    /// if they are equal. That of a cut line, which encloses nothing, is the one it bends toward.
    pub inside: Side,
    /// Its first and last point, if it is open.
    pub ends: [[f32; 2]; 2],
}

pub fn stances(tracer: &Tracer, lines: &[Line]) -> Result<Vec<Stance>> {
    let grey = tracer.topography.grey;
    let corner = [grey.width - 1, grey.height - 1].map(|last| last as f64);
    let open: Vec<Line> = lines
        .iter()
        .filter(|line| !line.is_closed())
        .copied()
        .collect();
    let traced = tracer.gather(&open, |index, steps, buffer, stances| {
        let points = tracer.points(steps, buffer);
        stances.push(Stance {
            inside: Side::bright_if(match open[index].kind {
                Kind::Spanning => bright_share(points, corner) <= 0.5 + AREA_TOLERANCE,
                _ => crate::geometry::signed_area(points) >= 0.0,
            }),
            ends: [points[0], points[points.len() - 1]].map(|end| end.map(|c| c as f32)),
        });
    })?;
    let mut traced = traced.into_iter();
    let stance = |line: &Line| match line.kind {
        Kind::Closed(inside) => Some(Stance {
            inside,
            ends: Default::default(),
        }),
        _ => traced.next(),
    };
    let mut stances = Vec::with_capacity(lines.len());
    stances.extend(lines.iter().filter_map(stance));
    Ok(stances)
}

/// The share of the image on the bright side of a spanning line: ∮ x dy along the line, and on
/// along the border back to its start.
fn bright_share(points: &[Point], [width, height]: Point) -> f64 {
    let strips = points
        .windows(2)
        .map(|s| (s[0][0] + s[1][0]) * (s[1][1] - s[0][1]));
    // How far round the border a point is from the origin, and ∫ x dy up to there.
    let on_border = |[x, y]: Point| match y == 0.0 || x == width {
        true => (x + y, width * y),
        false => (2.0 * (width + height) - x - y, width * height),
    };
    let (start, end) = (on_border(points[0]), on_border(points[points.len() - 1]));
    let whole_turns = f64::from(start.0 < end.0);
    (strips.sum::<f64>() / 2.0 + start.1 - end.1) / (width * height) + whole_turns
}

/// The nearest line of the census that encloses each of its lines.
pub fn parents(census: &Census, stances: &[Stance]) -> Vec<Option<u32>> {
    // Neither a cut line nor a gap in the data separates anything.
    let mut regions = UnionFind::new(census.face_count);
    let cut = census.lines.iter().filter(|line| line.kind == Kind::Cut);
    for &[a, b] in cut.map(|line| &line.faces).chain(&census.across_gaps) {
        regions.union(a, b);
    }
    let (region_of, region_count) = regions.into_labels();
    let mut owners = vec![None; region_count];
    for (index, (line, stance)) in (0..).zip(census.lines.iter().zip(stances)) {
        if line.kind != Kind::Cut {
            owners[region_of[line.face(stance.inside)] as usize] = Some(index);
        }
    }
    let lines = census.lines.par_iter().zip(stances).with_min_len(1 << 14);
    let outer_faces = lines.map(|(line, stance)| line.face(stance.inside.other()));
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
    // The census lists most lines before their parents, so backwards there is little to climb.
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
