//! Writing the geometry of the lines that a call returns.

use rayon::prelude::*;

use super::line::{Line, Side};
use super::line_table::LineTable;
use super::nesting;
use super::trace::Tracer;
use crate::curves::{Curves, split_at_offsets};
use crate::runtime::memory::try_filled;
use crate::{Result, ensure};

/// 16 GB of coordinates.
pub const MAX_POINTS: u64 = 1_000_000_000;

/// What a detector says of a line that it returns.
#[derive(Debug, Clone, Copy)]
pub struct Verdict {
    pub log10_nfa: f64,
    pub inside: Side,
    /// A stored level to draw the line at, if not its own.
    pub moved_to: Option<f64>,
}

pub fn check_points(points: u64) -> Result<()> {
    ensure!(
        points <= MAX_POINTS,
        "the lines would have {points} points or more, past the limit of {MAX_POINTS}; \
         pass fewer levels, or crop the image"
    );
    Ok(())
}

/// Every line of the line table, with parents before their children.
pub fn draw(
    tracer: &Tracer,
    table: &LineTable,
    insides: &[Side],
    verdicts: Option<&[Verdict]>,
) -> Result<Curves> {
    let (order, parent) = nesting::outside_in(&nesting::parents(table, insides));
    let lines: Vec<Line> = table.lines_at(&order);
    let verdicts: Option<Vec<Verdict>> =
        verdicts.map(|all| order.iter().map(|&i| all[i as usize]).collect());
    let moved_to = |place: usize| verdicts.as_ref().and_then(|all| all[place].moved_to);

    let ends = lines.iter().scan(0, |end, line| {
        *end += line.vertices() as i64;
        Some(*end)
    });
    let mut offsets = Vec::with_capacity(lines.len() + 1);
    offsets.extend([0].into_iter().chain(ends));
    let total = offsets[lines.len()];
    check_points(total as u64)?;

    let mut points = try_filled([0.0; 2], total as usize, "points of level lines")?;
    let batches = Tracer::batches(&lines);
    let batch_offsets: Vec<i64> = batches
        .iter()
        .map(|b| offsets[b.start])
        .chain([total])
        .collect();
    let parts = split_at_offsets(&mut points, &batch_offsets).into_par_iter();
    parts
        .zip(batches)
        .with_max_len(1)
        .try_for_each(|(part, batch)| {
            tracer.with_steps(&lines[batch.clone()], |steps| {
                tracer.place(steps, part);
                let within = |place: usize| (offsets[place] - offsets[batch.start]) as usize;
                for (place, level) in batch.clone().filter_map(|p| Some((p, moved_to(p)?))) {
                    let span = within(place)..within(place + 1);
                    tracer.place_at(&steps[span.clone()], |_| level, &mut part[span]);
                }
            })
        })?;

    let topography = tracer.topography;
    let level = |(place, line): (usize, &Line)| match moved_to(place) {
        Some(stored) => topography.grey.to_caller(stored),
        None => topography.levels.shown[usize::from(line.level)],
    };
    let all_lines = || lines.par_iter().with_min_len(1 << 13);
    Ok(Curves {
        points,
        offsets,
        closed: all_lines().map(Line::is_closed).collect(),
        level: Some(all_lines().enumerate().map(level).collect()),
        parent: Some(parent),
        log10_nfa: verdicts.map(|all| all.iter().map(|verdict| verdict.log10_nfa).collect()),
        ..Curves::default()
    })
}
