//! Parting objects that meet only at a corner, as the squares of a chessboard do.
//!
//! The edge's own level runs through the saddle there, so noise decides whether they join. A line that
//! may hold several is traced again a little further in. Its vertices keep the edge's level.

use std::collections::HashSet;

use super::line::{Crossing, Line};
use super::trace::Tracer;
use crate::{Cancel, Result};

/// How far in, in pixels, at the first try and at the second.
pub const INSETS: [f32; 2] = [0.5, 0.9];
/// A line may hold several if its area is so many pixels for each of its length, unlike print's, and
/// its length squared is so many times its area: that is 16 for a square, and 32 for two.
const THICK: f64 = 1.5;
const SPRAWLING: f64 = 20.0;
/// Its pieces replace it if together they have this share of its length, and none has it alone.
const WHOLE: f32 = 0.8;
/// How many times the holes are gone over, forwards and backwards in turn.
const SWEEPS: usize = 4;

/// Replaces such lines by one for each object, and returns whether there were any. The holes between
/// the objects are left for the contest to drop.
pub fn part(
    mut tracer: Tracer,
    lines: &mut Vec<Line>,
    inset: f32,
    cancel: &Cancel,
) -> Result<bool> {
    let (mut parts, is_thick) = (Vec::new(), |line: &Line| {
        line.area >= THICK * f64::from(line.length)
    });
    lines.retain(|line| {
        let sprawls = f64::from(line.length).powi(2) >= SPRAWLING * line.area;
        if line.is_hole || !is_thick(line) || !sprawls || cancel.check().is_err() {
            return true;
        }
        let pieces = pieces(&mut tracer, line, inset);
        let lengths = || pieces.iter().map(|piece| piece.length / line.length);
        let is_parted = lengths().sum::<f32>() >= WHOLE && lengths().all(|share| share < WHOLE);
        parts.extend(pieces.into_iter().filter(|_| is_parted));
        !is_parted
    });
    if parts.is_empty() {
        return cancel.check().map(|()| false);
    }
    // An object in the midst of others touches only holes, so the search spreads from hole to hole.
    let moves = tracer.moves;
    let pairs = |line: &Line| {
        line.crossings
            .iter()
            .map(|crossing| crossing.pair(&moves))
            .collect::<Vec<_>>()
    };
    let mut taken: HashSet<usize> = parts.iter().flat_map(pairs).collect();
    let mut holes: Vec<&Line> = lines
        .iter()
        .filter(|line| line.is_hole && is_thick(line))
        .collect();
    holes.sort_by_key(|hole| hole.crossings[0].bright);
    for _ in 0..SWEEPS {
        cancel.check()?;
        holes.retain(|hole| {
            let is_reached = starts(&tracer, hole, inset)
                .1
                .iter()
                .any(|start| taken.contains(&start.pair(&moves)));
            for piece in if is_reached {
                pieces(&mut tracer, hole, inset)
            } else {
                Vec::new()
            } {
                taken.extend(pairs(&piece));
                parts.push(piece);
            }
            !is_reached
        });
        holes.reverse();
    }
    lines.extend(parts);
    Ok(true)
}

/// The objects' lines that run so far inside this one, and have not been traced yet.
fn pieces(tracer: &mut Tracer, line: &Line, inset: f32) -> Vec<Line> {
    let (parting, starts) = starts(tracer, line, inset);
    let traced = starts
        .into_iter()
        .filter_map(|start| match tracer.has_passed(start) {
            true => None,
            false => tracer.line(start, parting, line.level),
        });
    traced.filter(|piece| !piece.is_hole).collect()
}

/// The level that lies so far inside a line, and its crossings next to the line's own.
fn starts(tracer: &Tracer, line: &Line, inset: f32) -> (f32, Vec<Crossing>) {
    let (values, moves) = (&tracer.plane.values, &tracer.moves);
    let inwards = tracer.towards_object(line.level);
    let parting = line.level + inwards * inset * line.flux / line.length;
    let straddles =
        |at: &Crossing| values[at.bright] > parting && values[at.dark(moves)] <= parting;
    let inner = line
        .crossings
        .iter()
        .filter(|crossing| crossing.fall(values, moves) > 0.0);
    let starts = inner.filter_map(|own| {
        [*own, own.shifted(-inwards as isize, moves)]
            .into_iter()
            .find(straddles)
    });
    (parting, starts.collect())
}
