//! A smooth copy of a curve, with stations at most a pixel apart.

use super::series::{Ends, MARGIN, Series, blocks};
use super::transects::EdgeLook;
use crate::geometry::{Point, arc_lengths, between};
use crate::runtime::simd::{LANES, Lanes};

/// A shorter curve has too few pixels to itself.
const SHORTEST: f64 = 6.0;
/// Smoothing this wide shortens a rough curve enough to crowd its stations.
const CROWDING_RADIUS: usize = 3;

pub struct Guide {
    pub closed: bool,
    pub x: Series,
    pub y: Series,
    /// The unit normal, on the hand of the brighter side.
    pub normal: [Series; 2],
    /// The length that each station stands for.
    pub spacing: Series,
    /// The stations' x and y before smoothing.
    pub rough: [Series; 2],
    /// Where each point of the curve is, counted in stations.
    pub places: Vec<f64>,
}

impl Guide {
    /// `None` if the curve is too short.
    pub fn new(points: &[Point], closed: bool, look: &EdgeLook) -> Option<Self> {
        let (rough, places) = stations(points, closed)?;
        let radius = look.roughness();
        if radius < CROWDING_RADIUS {
            return Some(Self::smoothing(
                rough,
                places,
                closed,
                radius.max(look.softness),
            ));
        }
        let guide = Self::smoothing(rough, places, closed, radius);
        let uphill = Series::filled(look.uphill, guide.count());
        guide.through(&uphill, look)
    }

    /// The guide to the same curve that runs at `offset` from this one.
    pub fn through(&self, offset: &Series, look: &EdgeLook) -> Option<Self> {
        let walk = 0..self.count() + usize::from(self.closed);
        let points: Vec<Point> = walk.map(|k| self.point(offset, self.wrapped(k))).collect();
        let (rough, moved) = stations(&points, self.closed)?;
        let carried = |&place: &f64| {
            let from = (place as u32 as usize).min(moved.len() - 2);
            moved[from] + (place - from as f64) * (moved[from + 1] - moved[from])
        };
        let places = self.places.iter().map(carried).collect();
        let radius = look.softness.max(look.roughness() / 2);
        Some(Self::smoothing(rough, places, self.closed, radius))
    }

    fn smoothing(mut rough: [Series; 2], places: Vec<f64>, closed: bool, radius: usize) -> Self {
        let count = rough[0].len();
        let radius = radius.min(count / 12).min(MARGIN);
        let ends = Ends::of_line(closed);
        let [x, y] = rough.each_mut().map(|axis| axis.smoothed(radius, ends));
        let zeros = || Series::filled(0.0, count);
        let mut guide = Self {
            closed,
            x,
            y,
            normal: [zeros(), zeros()],
            spacing: zeros(),
            rough,
            places,
        };
        differentiate(&mut guide);
        guide
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.x.len()
    }

    /// A station's index, from one that may have run once round a closed guide.
    #[inline(always)]
    pub fn wrapped(&self, station: usize) -> usize {
        station.checked_sub(self.count()).unwrap_or(station)
    }

    /// The mean curvature within `by` stations: positive where the guide turns towards its normal.
    #[inline(always)]
    pub fn bend(&self, start: usize, by: isize) -> Lanes {
        let [nx, ny] = &self.normal;
        let (dx, dy) = (
            self.x.shifted(start, by) - self.x.shifted(start, -by),
            self.y.shifted(start, by) - self.y.shifted(start, -by),
        );
        let turn = (nx.shifted(start, -by) - nx.shifted(start, by)) * dx
            + (ny.shifted(start, -by) - ny.shifted(start, by)) * dy;
        turn / (dx * dx + dy * dy).max(1.0)
    }

    /// The point at `offset` from a station.
    #[inline(always)]
    pub fn point(&self, offset: &Series, station: usize) -> Point {
        let along = |axis: &Series, normal: &Series| {
            f64::from(axis[station]) + f64::from(offset[station] * normal[station])
        };
        [
            along(&self.x, &self.normal[0]),
            along(&self.y, &self.normal[1]),
        ]
    }

    /// How values at the stations go on past the ends.
    #[inline(always)]
    pub fn ends(&self) -> Ends {
        if self.closed {
            Ends::Joined
        } else {
            Ends::Mirrored
        }
    }

    /// The points at `offset` from the guide, `by` stations on from a block, less `origin`.
    #[inline(always)]
    pub fn beside(
        &self,
        offset: &Series,
        start: usize,
        by: isize,
        origin: [Lanes; 2],
    ) -> [Lanes; 2] {
        let offset = offset.shifted(start, by);
        [
            self.x.shifted(start, by) - origin[0] + offset * self.normal[0].shifted(start, by),
            self.y.shifted(start, by) - origin[1] + offset * self.normal[1].shifted(start, by),
        ]
    }

    #[inline(always)]
    pub fn block(&self, start: usize) -> [Lanes; 2] {
        [self.x.block(start), self.y.block(start)]
    }

    #[inline(always)]
    pub fn normals(&self, start: usize) -> [Lanes; 2] {
        [self.normal[0].block(start), self.normal[1].block(start)]
    }
}

/// Evenly spaced points that fill whole blocks, and the places of the curve's points among them.
fn stations(points: &[Point], closed: bool) -> Option<([Series; 2], Vec<f64>)> {
    let mut places = Vec::new();
    let length = arc_lengths(points, &mut places);
    if length < SHORTEST {
        return None;
    }
    let count = (length as usize + 1).next_multiple_of(LANES);
    let density = (count - usize::from(!closed)) as f64 / length;
    // The last point before each station, found without a branch that could be mispredicted.
    let mut before = vec![0u32; count + 2];
    for (place, point) in places[..points.len() - 1].iter_mut().zip(0..) {
        *place *= density;
        before[*place as u32 as usize + 1] = point;
    }
    places[points.len() - 1] *= density;
    let [mut xs, mut ys] = [(); 2].map(|()| Series::filled(0.0, count));
    let mut from = 0;
    for (((x, y), &point), station) in xs.iter_mut().zip(ys.iter_mut()).zip(&before).zip(0u32..) {
        from = from.max(point as usize);
        let share = (f64::from(station) - places[from]) / (places[from + 1] - places[from] + 1e-12);
        [*x, *y] = between(points[from], points[from + 1], share).map(|value| value as f32);
    }
    Some(([xs, ys], places))
}

#[multiversion::multiversion(targets = "simd")]
fn differentiate(guide: &mut Guide) {
    for start in blocks(guide.count()) {
        let (x, y) = (&guide.x, &guide.y);
        let dx = x.shifted(start, 1) - x.shifted(start, -1);
        let dy = y.shifted(start, 1) - y.shifted(start, -1);
        let chord = (dx * dx + dy * dy).sqrt().max(1e-6);
        let (nx, ny) = (dy / chord * -1.0, dx / chord);
        guide.spacing.set(start, chord * 0.5);
        guide.normal[0].set(start, nx);
        guide.normal[1].set(start, ny);
    }
    let ends = guide.ends();
    guide.normal[0].extend(ends);
    guide.normal[1].extend(ends);
}
