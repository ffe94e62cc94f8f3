//! Where lines start, and at which level.

use super::frame::side_by_vote;
use super::line::{Crossing, Line};
use super::merit::SEEDS;
use super::trace::Tracer;
use crate::runtime::groups::Groups;
use crate::runtime::simd::ones;
use crate::{Cancel, Result};

/// The steepest seeds go first, as they know their edge's level best. They are sorted by the leading
/// bits of their fall, four classes to an octave.
const STEEPNESS_SHIFT: u32 = 21;
const CLASSES: usize = 1 << (31 - STEEPNESS_SHIFT);
/// A line parts the pixels this far towards its object, in pixels, so that objects that meet at a
/// corner are not joined. Its vertices are still placed at the edge's own level.
const INSET: f32 = 0.2;
/// Noise and aliasing join some all the same, so a line that may hold several is tried these far in.
pub const FURTHER_INSETS: [f32; 2] = [0.5, 0.9];
/// It may if its area is so many pixels for each of its length, unlike print's, and its length squared
/// is so many times its area: that is 16 for a square, and 32 for two.
const THICK: f64 = 1.5;
const SPRAWLING: f64 = 20.0;
/// Its pieces replace it if together they have this share of its length, and none has it alone.
const WHOLE: f32 = 0.8;

/// The lines through the steepest point of each edge that close, and pass the test.
pub fn lines(mut tracer: Tracer, cancel: &Cancel) -> Result<Vec<Line>> {
    let (values, moves) = (&tracer.plane.values, tracer.moves);
    let mut seeds: Vec<(u16, u32)> = Vec::new();
    for (run, flags) in tracer.cells.flags.chunks(64).enumerate() {
        for (axis, bit) in SEEDS.into_iter().enumerate() {
            let hits = flags
                .iter()
                .rev()
                .fold(0, |hits, flags| hits << 1 | u64::from(flags & bit != 0));
            for cell in ones(hits).map(|place| 64 * run + place) {
                let fall = (values[cell] - values[cell + moves[axis]]).abs();
                seeds.push((
                    (fall.to_bits() >> STEEPNESS_SHIFT) as u16,
                    (2 * cell + axis) as u32,
                ));
            }
        }
    }
    let by_steepness = Groups::new(CLASSES, || {
        seeds.iter().map(|&(class, pair)| (class.into(), pair))
    });
    drop(seeds);
    let mut lines = Vec::new();
    for &pair in (0..CLASSES).rev().flat_map(|class| by_steepness.of(class)) {
        let (cell, axis) = (pair as usize / 2, pair as usize % 2);
        let start = match values[cell] > values[cell + moves[axis]] {
            true => Crossing {
                bright: cell,
                direction: axis,
            },
            false => Crossing {
                bright: cell + moves[axis],
                direction: axis + 2,
            },
        };
        if tracer.has_passed(start) || tracer.cells.flags[cell] >> start.direction & 1 == 1 {
            continue;
        }
        cancel.check()?;
        // The peak of the parabola through the falls before, at and after the seed.
        let [before, fall, after] =
            [-1, 0, 1].map(|count| start.shifted(count, &moves).fall(values, &moves).max(0.0));
        let share = 0.5 + 0.5 * (after - before) / (2.0 * fall - before - after).max(0.1 * fall);
        let (high, low) = (values[start.bright], values[start.dark(&moves)]);
        let level = high - share * fall;
        let inset = (share
            - INSET
                * side_by_vote(tracer.plane, cell, level).unwrap_or(tracer.towards_object(level)))
        .clamp(0.02, 0.98);
        lines.extend(tracer.line(
            start,
            (high - inset * fall).min(high.next_down()).max(low),
            level,
        ));
    }
    Ok(lines)
}

/// Replaces the lines that go round several objects, which meet only at corners, by one for each.
/// Returns whether there were any.
pub fn part_at_corners(
    mut tracer: Tracer,
    lines: &mut Vec<Line>,
    inset: f32,
    cancel: &Cancel,
) -> Result<bool> {
    let (values, moves, mut parts) = (&tracer.plane.values, tracer.moves, Vec::new());
    lines.retain(|line| {
        let length = f64::from(line.length);
        if line.is_hole
            || line.area < THICK * length
            || length * length < SPRAWLING * line.area
            || cancel.check().is_err()
        {
            return true;
        }
        let inwards = tracer.towards_object(line.level);
        let parting = line.level + inwards * inset * line.flux / line.length;
        let mut pieces = Vec::new();
        for crossing in line
            .crossings
            .iter()
            .filter(|crossing| crossing.fall(values, &moves) > 0.0)
        {
            let straddles =
                |at: &Crossing| values[at.bright] > parting && values[at.dark(&moves)] <= parting;
            let start = [0, -inwards as isize]
                .map(|count| crossing.shifted(count, &moves))
                .into_iter()
                .find(straddles);
            if let Some(start) = start
                && !tracer.has_passed(start)
            {
                pieces.extend(
                    tracer
                        .line(start, parting, line.level)
                        .filter(|piece| !piece.is_hole),
                );
            }
        }
        let lengths = || pieces.iter().map(|piece| piece.length / line.length);
        let is_parted = lengths().sum::<f32>() >= WHOLE && lengths().all(|share| share < WHOLE);
        parts.extend(pieces.into_iter().filter(|_| is_parted));
        !is_parted
    });
    let any = !parts.is_empty();
    lines.extend(parts);
    cancel.check().map(|()| any)
}
