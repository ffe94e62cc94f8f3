//! Monotone sections (Definition 2), and the line that stands for each.
//!
//! A section goes on from a line to its only child of the same polarity. Put in terms of faces,
//! those two lines alone bound a face, which is on the dark side of one and the bright side of the
//! other. That also makes sense where the tree has no say: for the parallel lines of an edge through
//! the middle of the image, which lie on two branches of the root, and for lines cut by no-data.

use super::draw::Verdict;
use super::line::{Kind, Line, Side};
use super::line_table::LineTable;
use super::nesting;
use super::topography::Topography;
use super::trace::Tracer;
use crate::Result;
use crate::geometry::distance;

/// Open lines run side by side if their ends are closer than this share of their crossings.
const SIDE_BY_SIDE: f64 = 0.25;
const NONE: u32 = u32::MAX;

/// A partition of a line table's lines. Each section runs from its darkest level to its brightest.
pub struct Sections {
    lines: Vec<u32>,
    starts: Vec<usize>,
}

impl Sections {
    /// `goes_on` has the last word on two lines that alone bound a face.
    pub fn new(table: &LineTable, goes_on: impl Fn(usize, usize) -> bool) -> Self {
        let lines = &table.lines;
        // For each face, how many lines bound it, and one that has it on its dark side.
        let mut faces = vec![(0u32, NONE); table.face_count];
        for (index, line) in (0..).zip(lines) {
            faces[line.face(Side::Dark)].0 += 1;
            faces[line.face(Side::Dark)].1 = index;
            faces[line.face(Side::Bright)].0 += 1;
        }
        let (mut next, mut is_first) = (vec![NONE; lines.len()], vec![true; lines.len()]);
        for (index, line) in lines.iter().enumerate() {
            if let (2, brighter) = faces[line.face(Side::Bright)]
                && brighter != NONE
                && lines[brighter as usize].level > line.level
                && goes_on(index, brighter as usize)
            {
                next[index] = brighter;
                is_first[brighter as usize] = false;
            }
        }
        let (mut order, mut starts) = (Vec::with_capacity(lines.len()), vec![0]);
        for mut line in (0..lines.len() as u32).filter(|&line| is_first[line as usize]) {
            while line != NONE {
                order.push(line);
                line = next[line as usize];
            }
            starts.push(order.len());
        }
        Self {
            lines: order,
            starts,
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u32]> {
        self.starts
            .windows(2)
            .map(|span| &self.lines[span[0]..span[1]])
    }

    /// The number of each line's section.
    pub fn labels(&self) -> Vec<u32> {
        let mut labels = vec![0; self.lines.len()];
        for (label, section) in (0..).zip(self.iter()) {
            section
                .iter()
                .for_each(|&line| labels[line as usize] = label);
        }
        labels
    }
}

/// Whether two lines around a face surely belong to one section, as far as is known untraced.
pub fn are_parallel(line: &Line, other: &Line, width: usize) -> bool {
    match (line.kind, other.kind) {
        (Kind::Closed(inside), Kind::Closed(other_inside)) => inside == other_inside,
        _ => run_side_by_side(line, other, width),
    }
}

/// How far the ends of a line that runs beside this one can be from its own.
pub fn reach(line: &Line) -> f64 {
    1.0 + SIDE_BY_SIDE * f64::from(line.crossings)
}

/// Tells the open lines of one edge from those of a bright and a dark object on the same ground.
pub fn run_side_by_side(line: &Line, other: &Line, width: usize) -> bool {
    let reach = reach(line).min(reach(other));
    let ends = [(line.start, other.start), (line.end, other.end)];
    !line.is_closed()
        && !other.is_closed()
        && ends
            .iter()
            .all(|(a, b)| distance(a.middle(width), b.middle(width)) <= reach)
}

/// A section's line of least cost, and any other stored level to draw it at.
///
/// Of lines at consecutive levels that tie, the middle one stands for all, and is drawn midway
/// between the values just below and just above them, so that a hard edge lands midway between its
/// two sides. Of several such runs, the longest wins.
pub fn best(
    topography: &Topography,
    lines: &[Line],
    section: &[u32],
    cost: impl Fn(u32) -> f64,
) -> Option<(u32, Option<f64>)> {
    let level_index = |line: u32| usize::from(lines[line as usize].level);
    let is_run = |&a: &u32, &b: &u32| cost(a) == cost(b) && level_index(a) + 1 >= level_index(b);
    let run = section.chunk_by(is_run).min_by(|a, b| {
        cost(a[0])
            .total_cmp(&cost(b[0]))
            .then(b.len().cmp(&a.len()))
    })?;
    let [first, .., last] = *run else {
        return Some((run[0], None));
    };
    let level = |line: u32| topography.levels.stored[level_index(line)];
    let around = |line: u32| topography.histogram.neighbours(level(line));
    let midway = around(first)[0].midpoint(around(last)[1]);
    // A member that parts the same pixels as the midway level comes before any nearer one.
    let remoteness = |line: u32| {
        let [below, above] = around(line);
        (
            !(below..above).contains(&midway),
            (level(line) - midway).abs(),
        )
    };
    let nearer = |a, b| if remoteness(b) < remoteness(a) { b } else { a };
    Some((run.iter().copied().reduce(nearer)?, Some(midway)))
}

/// Keeps each line at its own level if the one that it was moved to parts other pixels.
pub fn confirm_moves(tracer: &Tracer, table: &LineTable, verdicts: &mut [Verdict]) -> Result<()> {
    let moved: Vec<u32> = (0..verdicts.len() as u32)
        .filter(|&line| verdicts[line as usize].moved_to.is_some())
        .collect();
    let grey = tracer.topography.grey;
    let lines = table.lines_at(&moved);
    let confirmed = tracer.gather(&lines, |number, steps, points: &mut Vec<_>, confirmed| {
        let mut verdict = verdicts[moved[number] as usize];
        verdict.moved_to = verdict.moved_to.filter(|&level| {
            let is_above = |pixel: usize| grey.at(pixel) > level;
            steps
                .iter()
                .all(|s| is_above(s.pixel()) != is_above(s.other_pixel(grey.width)))
        });
        // Moving a line that halves the image can change which side is the smaller.
        if let Some(level) = verdict.moved_to.filter(|_| !lines[number].is_closed()) {
            points.resize(steps.len(), [0.0; 2]);
            tracer.place_at(steps, |_| level, points);
            verdict.inside = nesting::inside(grey, &lines[number], points);
        }
        confirmed.push(verdict);
    })?;
    for (&line, verdict) in moved.iter().zip(confirmed) {
        verdicts[line as usize] = verdict;
    }
    Ok(())
}
