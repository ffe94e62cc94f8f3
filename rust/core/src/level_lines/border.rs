//! The two parts into which a line from border to border cuts the image.

use super::line::Side;
use crate::geometry::{Point, signed_area};

/// Two sides whose areas differ by less than this share of the image are equal.
const AREA_TOLERANCE: f64 = 1e-12;

/// The rectangle through the outer pixel centres.
#[derive(Debug, Clone, Copy)]
pub struct Border {
    right: f64,
    bottom: f64,
}

impl Border {
    pub fn of(height: usize, width: usize) -> Self {
        Self {
            right: (width - 1) as f64,
            bottom: (height - 1) as f64,
        }
    }

    pub fn holds(self, [x, y]: Point) -> bool {
        x == 0.0 || y == 0.0 || x == self.right || y == self.bottom
    }

    /// The smaller side of a line, or its brighter one if they are equal, so that flips agree.
    pub fn inside(self, line: &[Point]) -> Side {
        let (first, last) = (line[0], line[line.len() - 1]);
        let back: Vec<Point> = [last]
            .into_iter()
            .chain(self.corners(last, first))
            .chain([first])
            .collect();
        let bright_area = signed_area(line) + signed_area(&back);
        Side::bright_if(bright_area <= (0.5 + AREA_TOLERANCE) * self.right * self.bottom)
    }

    /// The closed curve around one side of a line, with positive area.
    pub fn around(self, line: &[Point], side: Side) -> Vec<Point> {
        let mut polygon = line.to_vec();
        if side == Side::Dark {
            polygon.reverse();
        }
        let (first, last) = (polygon[0], polygon[line.len() - 1]);
        polygon.extend(self.corners(last, first).chain([first]));
        polygon
    }

    /// The corners passed on the way round from one point to another, in the positive sense.
    fn corners(self, from: Point, to: Point) -> impl Iterator<Item = Point> {
        let Self { right, bottom } = self;
        let lap = 2.0 * (right + bottom);
        let place = move |[x, y]: Point| {
            if y == 0.0 || x == right {
                x + y
            } else {
                lap - x - y
            }
        };
        let (start, end) = (place(from), place(to));
        let end = if end < start { end + lap } else { end };
        let corners = [[0.0, 0.0], [right, 0.0], [right, bottom], [0.0, bottom]];
        let two_laps = [0.0, lap]
            .into_iter()
            .flat_map(move |done| corners.map(|c| (done + place(c), c)));
        two_laps.filter_map(move |(place, corner)| (start < place && place < end).then_some(corner))
    }
}
