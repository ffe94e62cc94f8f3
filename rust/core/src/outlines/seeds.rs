//! Where lines start, and at which level.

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
/// A line parts the pixels this far towards its object, in pixels, so that in a mask, objects that meet at
/// a corner are not joined.
const INSET: f32 = 0.01;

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
        let inset = (share - INSET * tracer.towards_object(level)).clamp(0.0, 1.0);
        lines.extend(tracer.line(
            start,
            (high - inset * fall).min(high.next_down()).max(low),
            level,
        ));
    }
    Ok(lines)
}
