//! Compact SVG paths of lines and Béziers, in whole tenths of a pixel from the image's corner.

use super::text::write_integer;
use super::{Chunks, write_all};
use crate::curves::regions::Regions;
use crate::geometry::bezier::{Piece, fitted};
use crate::geometry::{Point, distance, length, signed_area};
use crate::{Cancel, Result};

/// How many points to each side are looked at to tell how sharply a ring turns.
const CORNER_REACH: usize = 3;

/// One `<path>` for each shape that shows. A region within another adds nothing in one colour.
pub fn paths(regions: &Regions, tolerance: f64, cancel: &Cancel) -> Result<Chunks> {
    let mut shapes = regions.shapes();
    shapes.retain(|&shape| regions.beneath[shape] < 0);
    write_all(shapes.len(), cancel, |out, index| {
        let is_region = regions.has_inside(shapes[index]);
        out.extend(match is_region {
            true => b"<path d=\"".as_slice(),
            false => b"<path fill=\"none\" stroke=\"currentColor\" d=\"",
        });
        let mut path = Path::new(out);
        for curve in regions.outlines(shapes[index]) {
            match regions.curves.curve(curve) {
                points if is_region => path.ring(points, tolerance),
                points => path.line(points, tolerance),
            }
        }
        out.extend(b"\"/>\n");
    })
}

/// A ring that starts at its sharpest turn, where a joint is needed anyway.
fn from_sharpest(ring: &[Point]) -> Vec<Point> {
    let count = ring.len() - 1;
    let reach = CORNER_REACH.min(count / 3).max(1);
    let straightness = |index: usize| {
        let [a, b, c] = [count - reach, 0, reach].map(|step| ring[(index + step) % count]);
        distance(a, c) / (distance(a, b) + distance(b, c)).max(f64::MIN_POSITIVE)
    };
    let sharpest = (0..count).min_by(|&a, &b| straightness(a).total_cmp(&straightness(b)));
    let start = sharpest.unwrap_or(0);
    [&ring[start..count], &ring[..=start]].concat()
}

/// Writes relative commands. Positions are rounded, not steps, so errors do not add up.
struct Path<'a> {
    out: &'a mut Vec<u8>,
    at: [i64; 2],
    last_verb: u8,
}

impl<'a> Path<'a> {
    fn new(out: &'a mut Vec<u8>) -> Self {
        Self {
            out,
            at: [0, 0],
            last_verb: b'z',
        }
    }

    fn ring(&mut self, ring: &[Point], tolerance: f64) {
        let ring = from_sharpest(ring);
        // A thin ring is held closer, or it could collapse to a line.
        let quarter_width = signed_area(&ring).abs() / length(&ring) / 2.0;
        let mut pieces = fitted(&ring, quarter_width.max(tolerance / 10.0).min(tolerance));
        pieces.pop_if(|last| matches!(last, Piece::Line(_)));
        self.command(b'm', &ring[..1]);
        let start = self.at;
        self.pieces(&pieces);
        self.command(b'z', &[]);
        self.at = start;
    }

    fn line(&mut self, points: &[Point], tolerance: f64) {
        self.command(b'm', &points[..1]);
        self.pieces(&fitted(points, tolerance));
    }

    fn pieces(&mut self, pieces: &[Piece]) {
        for piece in pieces {
            match piece {
                Piece::Line(end) => self.command(b'l', &[*end]),
                Piece::Cubic(points) => self.command(b'c', points),
            }
        }
    }

    fn command(&mut self, verb: u8, points: &[Point]) {
        // A verb holds until the next, and a move goes on as lines.
        if verb != self.last_verb {
            self.out.push(verb);
        }
        self.last_verb = if verb == b'm' { b'l' } else { verb };
        let from = self.at;
        for point in points {
            self.at = point.map(|coordinate| ((coordinate + 0.5) * 10.0).round() as i64);
            for step in [0, 1].map(|axis| self.at[axis].saturating_sub(from[axis])) {
                if step >= 0 && self.out.last().is_some_and(u8::is_ascii_digit) {
                    self.out.push(b' ');
                }
                write_integer(self.out, step);
            }
        }
    }
}
