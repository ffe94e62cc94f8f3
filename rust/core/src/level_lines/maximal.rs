//! Maximal boundaries (Definitions 2 and 3): the best line of each monotone section.
//!
//! A section goes on from a line to its only child of the same polarity. Put in terms of faces,
//! those two lines alone bound a face, which is on the dark side of one and the bright side of the
//! other. That also makes sense where the tree has no say: for the parallel lines of an edge through
//! the middle of the image, which lie on two branches of the root, and for lines cut by no-data.

use super::census::Census;
use super::draw::Verdict;
use super::line::{Line, Side};
use super::nesting::Stance;
use super::trace::Tracer;
use crate::Result;

/// Open lines run side by side if their ends are closer than this share of their crossings.
const SIDE_BY_SIDE: f32 = 0.25;

/// The lines of each monotone section, from its darkest level to its brightest.
pub fn sections(census: &Census, stances: &[Stance]) -> Vec<Vec<usize>> {
    #[derive(Clone, Copy, Default)]
    struct Face {
        lines: usize,
        /// A line that has this face on its dark side.
        brighter: Option<usize>,
    }
    let lines = &census.lines;
    let mut faces = vec![Face::default(); census.face_count];
    for (index, line) in lines.iter().enumerate() {
        faces[line.face(Side::Dark)].lines += 1;
        faces[line.face(Side::Dark)].brighter = Some(index);
        faces[line.face(Side::Bright)].lines += 1;
    }
    let next = |index: usize| {
        let face = faces[lines[index].face(Side::Bright)];
        let next = face
            .brighter
            .filter(|&next| face.lines == 2 && lines[next].level > lines[index].level)?;
        let is_nested = stances[index].inside == stances[next].inside;
        let pair = [index, next].map(|index| (&lines[index], &stances[index]));
        (is_nested || run_side_by_side(pair)).then_some(next)
    };
    let next: Vec<Option<usize>> = (0..lines.len()).map(next).collect();
    let mut is_first = vec![true; lines.len()];
    next.iter()
        .flatten()
        .for_each(|&index| is_first[index] = false);
    let firsts = (0..lines.len()).filter(|&index| is_first[index]);
    firsts
        .map(|first| std::iter::successors(Some(first), |&i| next[i]).collect())
        .collect()
}

/// Tells the lines of one edge from those of a bright and a dark object on the same ground.
fn run_side_by_side([(line, stance), (other, other_stance)]: [(&Line, &Stance); 2]) -> bool {
    let reach = 1.0 + SIDE_BY_SIDE * line.crossings.min(other.crossings) as f32;
    let mut ends = stance.ends.iter().zip(other_stance.ends);
    let is_open = !line.is_closed() && !other.is_closed();
    is_open && ends.all(|(a, b)| (a[0] - b[0]).hypot(a[1] - b[1]) <= reach)
}

/// The longest run of lines at consecutive levels that tie for the least NFA of a section.
pub fn best_run<'a>(section: &'a [usize], lines: &[Line], log10_nfa: &[f64]) -> &'a [usize] {
    let is_run = |&a: &usize, &b: &usize| {
        log10_nfa[a] == log10_nfa[b] && lines[a].level + 1 == lines[b].level
    };
    let order = |a: &&[usize], b: &&[usize]| {
        log10_nfa[a[0]]
            .total_cmp(&log10_nfa[b[0]])
            .then(b.len().cmp(&a.len()))
    };
    section.chunk_by(is_run).min_by(order).unwrap_or_default()
}

/// The member that stands for a run of ties, and the level to draw it at: midway between the values
/// just below and just above the run, so that a hard edge lands midway between its two sides.
pub fn representative(tracer: &Tracer, run: &[usize], lines: &[Line]) -> (usize, Option<f64>) {
    let topography = tracer.topography;
    let level = |index: usize| topography.levels.stored[usize::from(lines[index].level)];
    let [first, .., last] = *run else {
        return (run[0], None);
    };
    let [below, _] = topography.histogram.neighbours(level(first));
    let [_, above] = topography.histogram.neighbours(level(last));
    let midway = below.midpoint(above);
    let distance = |index: usize| {
        // A member that parts the same pixels as the midway level comes before any nearer one.
        let [below, above] = topography.histogram.neighbours(level(index));
        (
            !(below..above).contains(&midway),
            (level(index) - midway).abs(),
        )
    };
    let nearest = run
        .iter()
        .copied()
        .reduce(|a, b| if distance(b) < distance(a) { b } else { a });
    (nearest.unwrap_or(first), Some(midway))
}

/// Keeps each line at its own level if the one that it was moved to parts other pixels.
pub fn confirm_moves(tracer: &Tracer, lines: &[Line], verdicts: &mut [Verdict]) -> Result<()> {
    let moved: Vec<usize> = (0..lines.len())
        .filter(|&i| verdicts[i].moved_to.is_some())
        .collect();
    let moved_lines: Vec<Line> = moved.iter().map(|&index| lines[index]).collect();
    let grey = tracer.topography.grey;
    let confirmed = tracer.gather(&moved_lines, |number, steps, (), confirmed| {
        confirmed.push(verdicts[moved[number]].moved_to.filter(|&level| {
            let is_above = |pixel: usize| grey.at(pixel) > level;
            steps
                .iter()
                .all(|s| is_above(s.pixel()) != is_above(s.other_pixel(grey.width)))
        }));
    })?;
    moved
        .iter()
        .zip(confirmed)
        .for_each(|(&index, level)| verdicts[index].moved_to = level);
    Ok(())
}
