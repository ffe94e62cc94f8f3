//! Cutting outlines so that none overlaps another or leaves the frame.
//!
//! Two that meet are parted by a straight line, with each one's centre on its own side. A half-plane
//! that holds the centre of a star-shaped polygon leaves it star-shaped, and so simple. Cuts only take
//! away, so pairs that are apart stay apart.

use rayon::prelude::*;

use super::settle::Outline;
use crate::geometry::box_pairs::overlapping_pairs;
use crate::geometry::{Bounds, Point, between, distance, signed_area, squared_distance};
use crate::{Cancel, Result};

/// In pixels: how far each of two neighbours stays from the line, so that no rounding makes them cross.
const CLEARANCE: f64 = 1e-4;

/// The points p with `normal`·p ≤ `offset`.
#[derive(Clone, Copy)]
struct HalfPlane {
    normal: Point,
    offset: f64,
}

pub fn part(outlines: &mut [Outline], [height, width]: [usize; 2], cancel: &Cancel) -> Result<()> {
    let mut cuts = overlapping_pairs(
        outlines.len(),
        cancel,
        |index| Bounds::of(&outlines[index].points),
        |index| index,
        |&a, &b| {
            let (a, b) = (a.min(b), a.max(b));
            divide(&outlines[a], &outlines[b]).map(|line| [(a, b, line), (b, a, line.opposite())])
        },
    )?
    .into_flattened();
    cuts.sort_unstable_by_key(|&(own, other, _)| (own, other));
    let frame = [
        ([-1.0, 0.0], 0.5),
        ([0.0, -1.0], 0.5),
        ([1.0, 0.0], width as f64 - 0.5),
        ([0.0, 1.0], height as f64 - 0.5),
    ];
    outlines
        .par_iter_mut()
        .enumerate()
        .with_min_len(64)
        .for_each(|(index, outline)| {
            let first = cuts.partition_point(|cut| cut.0 < index);
            for (_, _, line) in cuts[first..].iter().take_while(|cut| cut.0 == index) {
                outline.points = HalfPlane {
                    offset: line.offset - CLEARANCE,
                    ..*line
                }
                .clip(&outline.points);
            }
            for side in frame.map(|(normal, offset)| HalfPlane { normal, offset }) {
                if outline.points.iter().any(|&point| side.excess(point) > 0.0) {
                    (outline.points, outline.is_cut) = (side.clip(&outline.points), true);
                }
            }
            for [x, y] in &mut outline.points {
                (*x, *y) = (x.clamp(-0.5, frame[2].1), y.clamp(-0.5, frame[3].1));
            }
        });
    Ok(())
}

/// The side of `a`, if the two overlap. The line is their common chord, or one across the line of their
/// centres if that takes less from them.
fn divide(a: &Outline, b: &Outline) -> Option<HalfPlane> {
    let crossings = crossings(&a.points, &b.points);
    if crossings.is_empty() && !encloses(&a.points, b.centre) && !encloses(&b.points, a.centre) {
        return None;
    }
    let [own, other] = [a, b].map(|outline| signed_area(&outline.points).sqrt());
    let towards = [b.centre[0] - a.centre[0], b.centre[1] - a.centre[1]];
    let across = HalfPlane::through(between(a.centre, b.centre, own / (own + other)), towards);
    let furthest = |from: Point| {
        let nearer = |p: &Point, q: &Point| {
            squared_distance(*p, from).total_cmp(&squared_distance(*q, from))
        };
        crossings.iter().copied().max_by(nearer)
    };
    let chord = furthest(a.centre).and_then(|start| {
        let end = furthest(start)?;
        let line = HalfPlane::through(start, [end[1] - start[1], start[0] - end[0]]);
        let line = if line.excess(a.centre) > 0.0 {
            line.opposite()
        } else {
            line
        };
        (line.excess(a.centre) < -0.5 && line.excess(b.centre) > 0.5).then_some(line)
    });
    let left = |line: &HalfPlane| {
        signed_area(&line.clip(&a.points)) + signed_area(&line.opposite().clip(&b.points))
    };
    Some(
        chord
            .filter(|chord| left(chord) >= left(&across))
            .unwrap_or(across),
    )
}

fn crossings(a: &[Point], b: &[Point]) -> Vec<Point> {
    let near = |own: &[Point], other: &[Point]| -> Vec<[Point; 2]> {
        let Bounds { min, max } = Bounds::of(other);
        let reaches = |[p, q]: &[Point; 2]| {
            (0..2).all(|k| p[k].max(q[k]) >= min[k] && p[k].min(q[k]) <= max[k])
        };
        own.array_windows().copied().filter(reaches).collect()
    };
    let side = |p: Point, q: Point, r: Point| {
        (q[0] - p[0]) * (r[1] - p[1]) - (q[1] - p[1]) * (r[0] - p[0])
    };
    let (others, mut found) = (near(b, a), Vec::new());
    for [p, q] in near(a, b) {
        for &[r, s] in &others {
            let (from, to) = (side(r, s, p), side(r, s, q));
            if from * to <= 0.0 && from != to && side(p, q, r) * side(p, q, s) <= 0.0 {
                found.push(between(p, q, from / (from - to)));
            }
        }
    }
    found
}

fn encloses(polygon: &[Point], [x, y]: Point) -> bool {
    let passes_right = |[p, q]: &&[Point; 2]| {
        (p[1] > y) != (q[1] > y) && between(*p, *q, (y - p[1]) / (q[1] - p[1]))[0] > x
    };
    polygon.array_windows().filter(passes_right).count() % 2 == 1
}

impl HalfPlane {
    fn through(point: Point, normal: Point) -> Self {
        let length = distance([0.0; 2], normal);
        let normal = if length > 0.0 {
            normal.map(|part| part / length)
        } else {
            [1.0, 0.0]
        };
        Self {
            normal,
            offset: normal[0] * point[0] + normal[1] * point[1],
        }
    }

    fn opposite(self) -> Self {
        Self {
            normal: self.normal.map(|part| -part),
            offset: -self.offset,
        }
    }

    fn excess(&self, [x, y]: Point) -> f64 {
        self.normal[0] * x + self.normal[1] * y - self.offset
    }

    /// One pass of Sutherland and Hodgman's, on a closed polygon.
    fn clip(&self, polygon: &[Point]) -> Vec<Point> {
        let mut kept = Vec::with_capacity(polygon.len() + 2);
        for &[p, q] in polygon.array_windows() {
            let (from, to) = (self.excess(p), self.excess(q));
            kept.extend((from <= 0.0).then_some(p));
            kept.extend((from * to < 0.0).then(|| between(p, q, from / (from - to))));
        }
        kept.extend(kept.first().copied());
        kept
    }
}
