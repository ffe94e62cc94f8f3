//! Following level lines from their seeds, by marching squares.
//!
//! A line gives up once it has lost too much since its best, so that in noise it goes a few steps. Only
//! so many lines may pass between two pixels, which keeps the work in proportion to the pixels.

use super::knob;
use super::line::{Crossing, DIRECTIONS, Line, moves};
use super::merit::{Cells, HIDDEN, SEEDS, slope};
use crate::image::Plane;
use crate::{Cancel, Result};

const MOST_VISITS: u8 = 16;
/// The most of a line's length that may be claimed, and that may be claimed or hidden.
const MOST_CLAIMED: f32 = 0.5;
const MOST_BORROWED: f32 = 2.0 / 3.0;

/// The closed lines that have more than the `least` evidence. `ground` is the frame's value.
pub fn closed_lines(
    plane: &Plane,
    cells: &Cells,
    ground: f32,
    least: f32,
    cancel: &Cancel,
) -> Result<Vec<Line>> {
    let k = [
        knob("TURN", 1.0),
        knob("DROP", 6.0),
        knob("DROPS", 0.0),
        knob("BIAS", 0.2),
    ];
    let mut tracer = Tracer {
        plane,
        cells,
        moves: moves(plane),
        visits: vec![0; 2 * plane.values.len()],
        path: Vec::new(),
        k,
    };
    let mut lines = Vec::new();
    for (run, flags) in cells.flags.chunks(64).enumerate() {
        if flags.iter().fold(0, |all, flags| all | flags) < SEEDS[0] {
            continue;
        }
        cancel.check()?;
        for (cell, &flags) in (64 * run..).zip(flags) {
            for axis in (0..2).filter(|&axis| flags & SEEDS[axis] != 0) {
                let line = tracer.seed(cell, axis, ground);
                lines.extend(line.filter(|line| line.evidence > least).map(|line| Line {
                    crossings: tracer.path.clone(),
                    ..line
                }));
            }
        }
    }
    Ok(lines)
}

struct Tracer<'a> {
    plane: &'a Plane,
    cells: &'a Cells,
    moves: [usize; 4],
    /// For each pair of pixels.
    visits: Vec<u8>,
    /// The crossings of the last line.
    path: Vec<Crossing>,
    k: [f32; 4],
}

/// A line did not close. If it met the border or no-data, it may with those on its other side.
struct GaveUp {
    met_cut: bool,
}

/// What a line has gathered so far.
#[derive(Default)]
struct Sums {
    evidence: f32,
    best: f32,
    length: f32,
    flux: f32,
    turning: f32,
    claimed: f32,
    borrowed: f32,
    along_cut: usize,
    area: f64,
}

impl Tracer<'_> {
    /// The line through the steepest point between two pixels. Its crossings are left in `path`.
    fn seed(&mut self, cell: usize, axis: usize, ground: f32) -> Option<Line> {
        let (values, next) = (&self.plane.values, cell + self.moves[axis]);
        let start = match values[cell] > values[next] {
            true => Crossing {
                bright: cell,
                direction: axis,
            },
            false => Crossing {
                bright: next,
                direction: axis + 2,
            },
        };
        if self.visits[2 * cell + axis] > 0 || self.cells.flags[cell] >> start.direction & 1 == 1 {
            return None;
        }
        // The peak of the parabola through the falls before, at and after the seed.
        let step = self.moves[start.direction];
        let fall_from = |bright: usize| {
            Crossing { bright, ..start }
                .fall(values, &self.moves)
                .max(0.0)
        };
        let [before, fall, after] = [
            start.bright.wrapping_sub(step),
            start.bright,
            start.bright.wrapping_add(step),
        ]
        .map(fall_from);
        let share = 0.5 + 0.5 * (after - before) / (2.0 * fall - before - after).max(0.1 * fall);
        let (high, low) = (values[start.bright], values[start.dark(&self.moves)]);
        let level = high - share * fall;
        // The pixels are parted a little towards the object, so that objects do not join at a corner.
        let is_dark = level < ground;
        let parting = (share + if is_dark { self.k[3] } else { -self.k[3] }).clamp(0.02, 0.98);
        let parting = (high - parting * fall).min(high.next_down()).max(low);
        let closed = match self.follow(start, parting, is_dark) {
            Err(GaveUp { met_cut: true }) => self.follow(start, parting, !is_dark),
            first => first,
        };
        let sums = closed.ok()?;
        let is_own = sums.claimed <= MOST_CLAIMED * sums.length
            && sums.borrowed <= MOST_BORROWED * sums.length;
        is_own.then_some(Line {
            crossings: Vec::new(),
            level,
            evidence: sums.evidence,
            length: sums.length,
            flux: sums.flux,
            turning: sums.turning,
            area: sums.area.abs(),
            is_hole: (sums.area > 0.0) == is_dark,
        })
    }

    fn follow(
        &mut self,
        start: Crossing,
        level: f32,
        cut_is_bright: bool,
    ) -> std::result::Result<Sums, GaveUp> {
        let (values, moves, stride) = (&self.plane.values[..], self.moves, self.plane.stride());
        let is_bright = |value: f32| {
            if value.is_nan() {
                cut_is_bright
            } else {
                value > level
            }
        };
        let vertex = |crossing: Crossing, [x, y]: [i32; 2]| {
            let share = (values[crossing.bright] - level) / crossing.fall(values, &moves);
            let ([dx, dy], share) = (
                DIRECTIONS[crossing.direction % 4],
                if share.is_nan() { 0.5 } else { share },
            );
            [x as f32 + share * dx as f32, y as f32 + share * dy as f32]
        };
        let (mut sums, mut here, mut pixel) = (Sums::default(), start, [0; 2]);
        let (mut last, mut tangent) = (vertex(start, pixel), None);
        self.path.clear();
        loop {
            let visits = &mut self.visits[here.pair(&moves)];
            if *visits == MOST_VISITS {
                return Err(GaveUp { met_cut: false });
            }
            *visits += 1;
            self.path.push(here);

            let (direction, ahead) = (here.direction % 4, (here.direction + 1) % 4);
            let [p, q] = [here.bright, here.dark(&moves)];
            let [next_p, next_q] = [p, q].map(|pixel| pixel.wrapping_add(moves[ahead]));
            let (p_is_bright, mut q_is_bright) =
                (is_bright(values[next_p]), is_bright(values[next_q]));
            if q_is_bright && !p_is_bright {
                // The sign of the bilinear saddle.
                let [a, b, c, d] = [p, q, next_p, next_q].map(|pixel| values[pixel] - level);
                let saddle = a * d - b * c;
                q_is_bright = if saddle.is_nan() {
                    cut_is_bright
                } else {
                    saddle > 0.0
                };
            }
            let (forward, aside) = (i32::from(p_is_bright | q_is_bright), i32::from(q_is_bright));
            pixel = [0, 1].map(|axis| {
                pixel[axis]
                    + forward * DIRECTIONS[ahead][axis]
                    + aside * DIRECTIONS[direction][axis]
            });
            here = Crossing {
                bright: [p, next_p, next_q][(forward + aside) as usize],
                direction: (ahead + 4 - (forward + aside) as usize) % 4,
            };

            let (cell, point) = (p.min(q).min(next_p.min(next_q)), vertex(here, pixel));
            let (dx, dy, slope) = (
                point[0] - last[0],
                point[1] - last[1],
                slope(values, cell, stride),
            );
            let step = (dx * dx + dy * dy).sqrt();
            sums.area += 0.5 * f64::from(last[0] * dy - last[1] * dx);
            last = point;
            if slope.is_nan() {
                // Further than half the way round, the line is the ground's and not an object's.
                sums.along_cut += 1;
                if sums.along_cut > self.plane.width + self.plane.height {
                    return Err(GaveUp { met_cut: true });
                }
            } else if step > 1e-3 {
                let unit = [dx / step, dy / step];
                let [x, y] = tangent.replace(unit).unwrap_or(unit);
                let turn = ((unit[0] - x).powi(2) + (unit[1] - y).powi(2)).sqrt();
                let mut gain = step * self.cells.merit(cell) - self.k[0] * turn;
                let flags = self.cells.flags[cell];
                if flags & (HIDDEN | 1 << here.direction) != 0 {
                    gain = gain.min(0.0);
                    sums.borrowed += step;
                    sums.claimed += step * f32::from(flags >> here.direction & 1);
                }
                (sums.length, sums.flux) = (sums.length + step, sums.flux + step * slope);
                sums.turning += turn;
                sums.evidence += gain;
                sums.best = sums.best.max(sums.evidence);
                if sums.evidence < sums.best - self.k[1] - self.k[2] * sums.best.sqrt() {
                    return Err(GaveUp {
                        met_cut: sums.along_cut > 0,
                    });
                }
            }
            if here == start {
                return Ok(sums);
            }
        }
    }
}
