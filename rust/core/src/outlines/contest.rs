//! One line for each edge.
//!
//! Many level lines run along one slope. From the smallest up, each meets the living lines on its
//! slope, and whichever side gathers more of ∮(slope − τ) ds stays, with τ half the new line's mean
//! slope. So a whole outline beats its fragments, and an edge beats its skirt. A slope ends where the
//! image levels off, so nested edges never meet, and nor do the two sides of a ring.
//!
//! Holes go last, so that the gaps between packed objects do not take those objects' edges.

use super::line::{Crossing, Line, moves};
use crate::image::Plane;
use crate::{Cancel, Result};

/// A slope is followed for so many pairs of pixels, while they fall by this share of the line's own.
pub const WALK: usize = 6;
const SLOPING: f32 = 1.0 / 3.0;
/// A line is a rival if this share of its crossings lie on the new line's slope.
const RIVAL: f32 = 1.0 / 3.0;
/// The most of a new line that may run along lines that it cannot replace.
const MOST_SHARED: f32 = 0.6;
/// The larger line's advantage.
const HOLD: f32 = 1.07;
/// What a radian of turning costs, in pixels at the mean slope. Else a line gains by being ragged.
const RAGGED: f32 = 0.5;

pub fn winners(plane: &Plane, mut lines: Vec<Line>, cancel: &Cancel) -> Result<Vec<Line>> {
    if lines.len() < 2 {
        return Ok(lines);
    }
    let (values, moves) = (&plane.values[..], moves(plane));
    lines.sort_by(|a, b| a.is_hole.cmp(&b.is_hole).then(a.area.total_cmp(&b.area)));
    // For each pair of pixels, one more than the number of the last winner to pass between them.
    let mut owners = vec![0u32; 2 * values.len()];
    let (mut lives, mut met) = (vec![false; lines.len()], Vec::new());
    let [mut shared, mut sizes] = [(); 2].map(|()| vec![0.0f32; lines.len()]);
    for (new, line) in lines.iter().enumerate() {
        cancel.check()?;
        let inner = || {
            line.crossings
                .iter()
                .filter(|crossing| !crossing.fall(values, &moves).is_nan())
        };
        for &crossing in inner() {
            sizes[new] += 1.0;
            on_slope(crossing, values, &moves, |pair| {
                if let Some(other) = (owners[pair] as usize).checked_sub(1)
                    && lives[other]
                {
                    met.extend((shared[other] == 0.0).then_some(other));
                    shared[other] += 1.0;
                }
            });
        }
        // The shares of the line that others keep: of the other polarity, and of its own.
        let mut taken = [0.0; 2];
        met.retain(|&other| {
            let count = std::mem::take(&mut shared[other]);
            let is_alike = lines[other].is_bright == line.is_bright;
            let is_rival = is_alike && count >= RIVAL * sizes[other];
            taken[usize::from(is_alike)] += if is_rival { 0.0 } else { count / sizes[new] };
            is_rival
        });
        let mean = line.flux / line.length;
        let gathered = |line: &Line| {
            let price = (0.5 * line.length + RAGGED * line.turning).min(0.9 * line.length);
            line.flux.min(2.0 * mean * line.length) - mean * price
        };
        let theirs: f32 = met.iter().map(|&other| gathered(&lines[other])).sum();
        if taken[0] + taken[1] <= MOST_SHARED && HOLD * (1.0 - taken[1]) * gathered(line) >= theirs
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

/// Visits the pairs of pixels up and down the slope from a crossing, and the first beyond each end.
#[inline(always)]
fn on_slope(crossing: Crossing, values: &[f32], moves: &[usize; 4], mut visit: impl FnMut(usize)) {
    let least = SLOPING * crossing.fall(values, moves);
    for counts in [[0, 1], [-1, -1]]
        .map(|[first, way]| (0..WALK as isize + first).map(move |k| first + way * k))
    {
        for at in counts.map(|count| crossing.shifted(count, moves)) {
            let fall = at.fall(values, moves);
            if fall > 0.0 {
                visit(at.pair(moves));
            }
            if fall.is_nan() || fall <= least {
                break;
            }
        }
    }
}
