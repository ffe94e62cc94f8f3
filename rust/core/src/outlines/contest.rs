//! One line for each edge.
//!
//! Many level lines run along one slope. From the smallest up, each meets the living lines on its
//! slope, and whichever side gathers more of ∮(slope − τ) ds stays, with τ half the new line's mean
//! slope. So a whole outline beats its fragments, and an edge beats its skirt. A slope ends where the
//! image levels off, so nested edges never meet, and nor do the two sides of a ring.

use super::knob;
use super::line::{Crossing, Line, moves};
use crate::image::Plane;
use crate::{Cancel, Result};

/// A slope is followed for so many pairs of pixels, while they fall by this share of the line's own.
pub const WALK: usize = 6;
const SLOPING: f32 = 1.0 / 3.0;
/// A line is a rival if this share of its crossings lie on the new line's slope.
const RIVAL: f32 = 1.0 / 3.0;

pub fn winners(plane: &Plane, mut lines: Vec<Line>, cancel: &Cancel) -> Result<Vec<Line>> {
    let (values, moves) = (&plane.values[..], moves(plane));
    let hold = [knob("HOLD", 1.05), knob("HOLDS", 0.97), knob("SAME", 0.8)];
    let (bend, apart, copy) = (knob("BEND", 0.0), knob("APART", 0.3), knob("COPY", 0.6));
    let mut order: Vec<usize> = (0..lines.len()).collect();
    order.sort_by(|&a, &b| {
        (lines[a].is_hole.cmp(&lines[b].is_hole)).then(lines[a].area.total_cmp(&lines[b].area))
    });
    // For each pair of pixels, one more than the number of the last winner to pass between them.
    let mut owners = vec![
        0u32;
        if lines.is_empty() {
            0
        } else {
            2 * values.len()
        }
    ];
    let (mut lives, mut shared, mut sizes) = (
        vec![false; lines.len()],
        vec![0u32; lines.len()],
        vec![0u32; lines.len()],
    );
    let mut met = Vec::new();
    for new in order {
        cancel.check()?;
        let inner = || {
            lines[new]
                .crossings
                .iter()
                .filter(|crossing| !crossing.fall(values, &moves).is_nan())
        };
        for &crossing in inner() {
            sizes[new] += 1;
            let (least, down) = (
                SLOPING * crossing.fall(values, &moves),
                moves[crossing.direction],
            );
            for (step, skipped) in [(down, 0), (down.wrapping_neg(), 1)] {
                for count in skipped..WALK {
                    let at = Crossing {
                        bright: crossing.bright.wrapping_add(step.wrapping_mul(count)),
                        ..crossing
                    };
                    let fall = at.fall(values, &moves);
                    let owner = (owners[at.pair(&moves)] as usize).checked_sub(1);
                    if let Some(other) = owner.filter(|&other| fall > 0.0 && lives[other]) {
                        met.extend((shared[other] == 0).then_some(other));
                        shared[other] += 1;
                    }
                    if fall.is_nan() || fall <= least {
                        break;
                    }
                }
            }
        }
        let mut along_others = 0;
        met.retain(|&other| {
            let count = std::mem::take(&mut shared[other]);
            let is_rival = count as f32 >= RIVAL * sizes[other] as f32;
            along_others += if lines[new].is_hole && !lines[other].is_hole {
                count
            } else {
                0
            };
            is_rival
        });
        let mean = lines[new].flux / lines[new].length;
        let gathered = |line: &Line| {
            line.flux.min(2.0 * mean * line.length)
                - mean * (0.5 * line.length + bend * line.turning).min(0.9 * line.length)
        };
        let theirs: f32 = met.iter().map(|&other| gathered(&lines[other])).sum();
        let lengths: f32 = met.iter().map(|&other| lines[other].length).sum();
        let offset: f32 = met
            .iter()
            .map(|&other| lines[other].length * (lines[other].level - lines[new].level))
            .sum();
        let kind = if met.len() < 2 {
            0
        } else if offset.abs() < apart * mean * lengths {
            2
        } else {
            1
        };
        if hold[kind] * gathered(&lines[new]) >= theirs
            && along_others as f32 <= copy * sizes[new] as f32
        {
            met.iter().for_each(|&other| lives[other] = false);
            lives[new] = true;
            inner().for_each(|crossing| owners[crossing.pair(&moves)] = new as u32 + 1);
        }
        met.clear();
    }
    let mut lives = lives.into_iter();
    lines.retain(|_| lives.next() == Some(true));
    Ok(lines)
}
