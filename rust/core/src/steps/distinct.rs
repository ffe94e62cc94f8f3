//! Each stretch of contour once, from the surest curve that runs along it.
//!
//! Curves are taken surest first. What is kept of each is stamped on a grid, with its direction, and
//! a later curve loses the segments that lie on stamps of a like direction. So curves that cross
//! stay whole, and so do the two sides of a thin line, which run opposite ways.

use crate::curves::Polylines;
use crate::curves::pieces::{Pieces, flip_short_runs};
use crate::geometry::{Point, between};
use crate::{Cancel, Result};

/// Directions are read from the chord over so many vertices each way, to even out noise.
const CHORD: usize = 3;
/// In tolerances: a shorter overlap is a mere touch, and a shorter remainder is a crumb.
const SHORTEST_OVERLAP: f64 = 2.0;
const SHORTEST_PIECE: f64 = 3.0;

/// Cells half a tolerance wide, each with a bit for each of 16 directions.
struct Stamps {
    directions: Vec<u16>,
    size: [usize; 2],
    per_pixel: f64,
}

/// Cells of the grid that a stamp reaches on each side.
const RADIUS: usize = 2;

impl Stamps {
    fn new([height, width]: [usize; 2], tolerance: f64) -> Self {
        let per_pixel = RADIUS as f64 / tolerance;
        let size = [width, height].map(|side| (side as f64 * per_pixel) as usize + 2 + 2 * RADIUS);
        Self {
            directions: vec![0; size[0] * size[1]],
            size,
            per_pixel,
        }
    }

    /// The cells at both ends of a segment, and along it if it is long.
    #[inline]
    fn cells(&self, from: Point, to: Point) -> impl Iterator<Item = usize> + use<> {
        let (size, per_pixel) = (self.size, self.per_pixel);
        let extent = (to[0] - from[0]).abs().max((to[1] - from[1]).abs()) * per_pixel;
        let parts = ((extent / RADIUS as f64) as usize + 1).min(size[0] + size[1]);
        (0..=parts).map(move |part| {
            let point = between(from, to, part as f64 / parts as f64);
            let index = |axis: usize| {
                ((point[axis] * per_pixel + 0.5) as usize).min(size[axis] - 1 - 2 * RADIUS) + RADIUS
            };
            index(1) * size[0] + index(0)
        })
    }

    /// Marks a disc with this direction and the two next to it on each side.
    #[inline]
    fn stamp(&mut self, cell: usize, direction: u32) {
        let bits = 0b11111u16.rotate_right(2).rotate_left(direction);
        let width = self.size[0];
        for (row, reach) in [1, 2, 2, 2, 1].into_iter().enumerate() {
            let centre = cell + row * width - RADIUS * width;
            self.directions[centre - reach..=centre + reach]
                .iter_mut()
                .for_each(|c| *c |= bits);
        }
    }
}

/// `tolerance` is at least a pixel. Curves without an NFA come last.
pub fn distinct(
    curves: Polylines,
    log10_nfa: &[f64],
    shape: [usize; 2],
    tolerance: f64,
    cancel: &Cancel,
) -> Result<Pieces> {
    let mut order: Vec<usize> = (0..curves.len()).collect();
    let rank = |curve: usize| {
        log10_nfa
            .get(curve)
            .map_or(f64::INFINITY, |nfa| nfa.min(f64::INFINITY))
    };
    order.sort_by(|&a, &b| rank(a).total_cmp(&rank(b)));

    let mut stamps = Stamps::new(shape, tolerance);
    let mut is_kept = vec![false; curves.points().len()];
    let segments_of = |curve: usize| curves.span(curve).start..curves.span(curve).end - 1;
    let mut directions = Vec::new();
    for curve in order {
        cancel.check()?;
        let (points, closed) = (curves.curve(curve), curves.is_closed(curve));
        let is_kept = &mut is_kept[segments_of(curve)];
        directions.clear();
        directions.extend((0..is_kept.len()).map(|segment| direction(points, closed, segment)));
        let segments = || points.windows(2).zip(&directions);
        for (is_kept, (ends, &direction)) in is_kept.iter_mut().zip(segments()) {
            let mut cells = stamps.cells(ends[0], ends[1]);
            *is_kept = cells.any(|cell| stamps.directions[cell] >> direction & 1 == 0);
        }
        flip_short_runs(points, closed, is_kept, false, SHORTEST_OVERLAP * tolerance);
        flip_short_runs(points, closed, is_kept, true, SHORTEST_PIECE * tolerance);
        let mut last = None;
        for (_, (ends, &direction)) in is_kept.iter().zip(segments()).filter(|(kept, _)| **kept) {
            for cell in stamps.cells(ends[0], ends[1]) {
                if last.replace((cell, direction)) != Some((cell, direction)) {
                    stamps.stamp(cell, direction);
                }
            }
        }
    }
    Ok(Pieces::of(curves, |curve, (), pieces| {
        pieces.add_runs(curves, curve, &is_kept[segments_of(curve)]);
    }))
}

/// Which sixteenth of a turn a curve heads in, around one of its segments.
#[inline]
fn direction(points: &[Point], closed: bool, segment: usize) -> u32 {
    let count = points.len() - 1;
    let is_long = crate::geometry::squared_distance(points[segment], points[segment + 1]) > 4.0;
    let chord = if is_long { 0 } else { CHORD.min(count / 8) };
    let (mut from, mut to) = (segment.wrapping_sub(chord), segment + 1 + chord);
    if segment < chord {
        from = if closed { from.wrapping_add(count) } else { 0 };
    }
    if to > count {
        to = if closed { to - count } else { count };
    }
    let [dx, dy] = [0, 1].map(|axis| points[to][axis] - points[from][axis]);
    // tan(π/8) parts each eighth of a turn in two. Reflections then give the other fourteen.
    let (across, down) = (dx.abs(), dy.abs());
    let tan = std::f64::consts::SQRT_2 - 1.0;
    let sector =
        u32::from(down > tan * across) + u32::from(down > across) + u32::from(tan * down > across);
    let sector = if dx < 0.0 { 7 - sector } else { sector };
    if dy < 0.0 { 15 - sector } else { sector }
}
