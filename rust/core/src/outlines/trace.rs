//! Following one level line by marching squares, and adding up what it earns.
//!
//! A line gives up once it has lost too much since its best, so that in noise it goes a few steps. Only
//! so many lines may pass between two pixels, which keeps the work in proportion to the pixels.

use super::line::{Crossing, DIRECTIONS, Line, moves};
use super::merit::{Cells, HIDDEN, slope};
use crate::image::Plane;

const MOST_VISITS: u8 = 16;
/// In nats: the price of a radian of turning, and the most that a line may lose.
const TURN_PRICE: f32 = 0.85;
const MOST_LOSS: f32 = 6.0;
/// A long line is likelier to have a weak stretch, so it may lose this much more for each pixel so far.
const LOSS_PER_PIXEL: f32 = 0.03;
/// The most of a line's length that may be claimed, and that may be claimed or hidden.
const MOST_CLAIMED: f32 = 0.5;
const MOST_BORROWED: f32 = 2.0 / 3.0;

pub struct Tracer<'a> {
    pub plane: &'a Plane,
    pub cells: &'a Cells,
    pub moves: [usize; 4],
    /// The frame's value.
    ground: f32,
    /// The evidence that a line must exceed.
    least: f32,
    /// For each pair of pixels.
    visits: Vec<u8>,
    /// The crossings of the last line.
    path: Vec<Crossing>,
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

impl<'a> Tracer<'a> {
    pub fn new(plane: &'a Plane, cells: &'a Cells, ground: f32, least: f32) -> Self {
        Self {
            plane,
            cells,
            moves: moves(plane),
            ground,
            least,
            visits: vec![0; 2 * plane.values.len()],
            path: Vec::new(),
        }
    }

    pub fn has_passed(&self, crossing: Crossing) -> bool {
        self.visits[crossing.pair(&self.moves)] > 0
    }

    /// 1 if the objects that this level outlines are bright, and −1 if they are dark.
    pub fn towards_object(&self, level: f32) -> f32 {
        if level < self.ground { -1.0 } else { 1.0 }
    }

    /// The line through `start` that parts the pixels at `parting`, if it closes and passes the test.
    pub fn line(&mut self, start: Crossing, parting: f32, level: f32) -> Option<Line> {
        let is_dark = self.towards_object(level) < 0.0;
        let closed = match self.follow(start, parting, is_dark) {
            Err(GaveUp { met_cut: true }) => self.follow(start, parting, !is_dark),
            first => first,
        };
        let sums = closed.ok()?;
        let is_own = sums.claimed <= MOST_CLAIMED * sums.length
            && sums.borrowed <= MOST_BORROWED * sums.length;
        (is_own && sums.evidence > self.least).then(|| Line {
            crossings: self.path.clone(),
            level,
            evidence: sums.evidence,
            length: sums.length,
            flux: sums.flux,
            turning: sums.turning,
            area: sums.area.abs(),
            is_bright: sums.area > 0.0,
            is_hole: (sums.area > 0.0) == is_dark,
        })
    }

    fn follow(&mut self, start: Crossing, level: f32, cut_is_bright: bool) -> Result<Sums, GaveUp> {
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
            let (next_p, next_q) = (p.wrapping_add(moves[ahead]), q.wrapping_add(moves[ahead]));
            let (p_is_bright, mut q_is_bright) =
                (is_bright(values[next_p]), is_bright(values[next_q]));
            if q_is_bright && !p_is_bright {
                // The sign of the bilinear saddle.
                let above = |pixel: usize| values[pixel] - level;
                let saddle = above(p) * above(next_q) - above(q) * above(next_p);
                q_is_bright = if saddle.is_nan() {
                    cut_is_bright
                } else {
                    saddle > 0.0
                };
            }
            let (forward, aside) = (i32::from(p_is_bright | q_is_bright), i32::from(q_is_bright));
            let ([fx, fy], [ax, ay]) = (DIRECTIONS[ahead], DIRECTIONS[direction]);
            pixel = [
                pixel[0] + forward * fx + aside * ax,
                pixel[1] + forward * fy + aside * ay,
            ];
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
                let mut gain = step * self.cells.merit(cell) - TURN_PRICE * turn;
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
                if sums.evidence < sums.best - MOST_LOSS - LOSS_PER_PIXEL * sums.length {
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
