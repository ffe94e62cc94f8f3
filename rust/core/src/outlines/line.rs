//! A closed level line in a plane, and the outline that it becomes in the image.

use crate::geometry::{Point, signed_area};
use crate::image::{Image, Palette, Plane};

/// East, south, west and north.
pub const DIRECTIONS: [[i32; 2]; 4] = [[1, 0], [0, 1], [-1, 0], [0, -1]];

/// Where a line passes between a bright pixel and its dark neighbour.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Crossing {
    /// In the plane's values.
    pub bright: usize,
    /// Towards the dark pixel, among [`DIRECTIONS`].
    pub direction: usize,
}

/// What each of [`DIRECTIONS`] adds to a place in a plane's values, by wrapping round.
pub fn moves(plane: &Plane) -> [usize; 4] {
    [
        1,
        plane.stride(),
        1usize.wrapping_neg(),
        plane.stride().wrapping_neg(),
    ]
}

impl Crossing {
    #[inline(always)]
    pub fn dark(self, moves: &[usize; 4]) -> usize {
        self.bright.wrapping_add(moves[self.direction % 4])
    }

    /// A number for the pair of pixels, below twice the number of the plane's values.
    #[inline(always)]
    pub fn pair(self, moves: &[usize; 4]) -> usize {
        2 * self.bright.min(self.dark(moves)) + self.direction % 2
    }

    /// The pair of pixels so many further down the same row or column.
    #[inline(always)]
    pub fn shifted(self, count: isize, moves: &[usize; 4]) -> Self {
        let step = moves[self.direction % 4].wrapping_mul(count as usize);
        Self {
            bright: self.bright.wrapping_add(step),
            ..self
        }
    }

    /// NaN if either pixel has no data.
    #[inline(always)]
    pub fn fall(self, values: &[f32], moves: &[usize; 4]) -> f32 {
        values[self.bright] - values[self.dark(moves)]
    }
}

pub struct Line {
    /// With the bright side on the positive hand.
    pub crossings: Vec<Crossing>,
    /// The level at which its vertices are placed.
    pub level: f32,
    pub evidence: f32,
    /// Where it has data: its length, and the integral of the slope along that.
    pub length: f32,
    pub flux: f32,
    /// In radians, each way alike.
    pub turning: f32,
    pub area: f64,
    pub is_bright: bool,
    /// Whether its inside is on the side of the level that the frame is.
    pub is_hole: bool,
}

pub struct Outline {
    /// The last is the first again.
    pub points: Vec<Point>,
    /// For each point, the direction in which its plane falls; none along the border or no-data.
    pub directions: Vec<Option<u8>>,
    pub plane: usize,
    pub evidence: f32,
    /// In the caller's luminance, or NaN if that is not its plane.
    pub level: f64,
    pub area: f64,
    pub is_cut: bool,
    /// Whether the channel that shows it best falls where its plane rises.
    is_reversed: bool,
}

impl Outline {
    /// `line` was traced on `plane`, which is a smoother copy of `planes[index]`, or that itself.
    pub fn of(
        line: &Line,
        plane: &Plane,
        index: usize,
        planes: &[Plane],
        image: Image,
        palette: &Palette,
    ) -> Self {
        let (moves, values) = (moves(plane), &plane.values);
        let (mut points, mut directions) = (Vec::new(), Vec::new());
        let size = [
            [plane.width, image.raster.width],
            [plane.height, image.raster.height],
        ];
        // Binning leaves a few pixels over, which belong to the last block.
        let in_image = |point: Point| {
            [0, 1].map(|axis| match point[axis] + 0.5 {
                edge if edge >= size[axis][0] as f64 => size[axis][1] as f64 - 0.5,
                edge => edge * plane.bin as f64 - 0.5,
            })
        };
        let vertex = |crossing: &Crossing| {
            let fall = crossing.fall(values, &moves);
            let share = match fall.is_nan() {
                true => 0.5,
                false => f64::from((values[crossing.bright] - line.level) / fall).clamp(0.02, 0.98),
            };
            let pixel = plane.pixel(crossing.bright);
            let towards = DIRECTIONS[crossing.direction];
            let along = |axis: usize| pixel[axis] as f64 + share * f64::from(towards[axis]);
            (
                [along(0), along(1)],
                (!fall.is_nan()).then_some(crossing.direction as u8),
                crossing.direction % 2,
            )
        };
        let mut last = vertex(&line.crossings[0]);
        for crossing in line.crossings[1..].iter().chain(&line.crossings[..1]) {
            let next = vertex(crossing);
            points.push(in_image(last.0));
            directions.push(last.1);
            // A cut runs along the pixels' sides, so it turns by right angles, and the line meets it so.
            if (last.1.is_none() || next.1.is_none()) && last.2 != next.2 {
                let mut corner = next.0;
                corner[last.2] = last.0[last.2];
                points.push(in_image(corner));
                directions.push(None);
            }
            last = next;
        }
        points.push(points[0]);
        let is_luminance = index == 0 && (planes.len() == 1 || palette.is_opponent);
        Self {
            area: signed_area(&points).abs(),
            is_cut: directions.contains(&None),
            points,
            directions,
            plane: index,
            evidence: line.evidence,
            level: if is_luminance {
                palette.origin + palette.unit * f64::from(line.level)
            } else {
                f64::NAN
            },
            is_reversed: planes.len() > 1 && clearest_fall(line, planes, palette) < 0.0,
        }
    }

    /// Puts the bright side of the channel that shows it best on the positive hand.
    pub fn orient(&mut self) {
        if self.is_reversed {
            self.points.reverse();
        }
    }
}

/// The sum of the falls across a line, in the channel where that is greatest in size.
fn clearest_fall(line: &Line, planes: &[Plane], palette: &Palette) -> f32 {
    let moves = moves(&planes[0]);
    let sum = |plane: &Plane| -> f32 {
        let falls = line
            .crossings
            .iter()
            .map(|crossing| crossing.fall(&plane.values, &moves));
        falls.filter(|fall| !fall.is_nan()).sum()
    };
    let sums: Vec<f32> = planes.iter().map(sum).collect();
    let channels = palette.mixing.iter().map(|parts| {
        parts
            .iter()
            .map(|&(plane, weight)| weight * sums[plane])
            .sum()
    });
    channels.fold(
        0.0,
        |best: f32, fall: f32| if fall.abs() > best.abs() { fall } else { best },
    )
}
