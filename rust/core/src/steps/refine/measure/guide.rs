//! A smooth copy of a curve, with stations at most a pixel apart.

use super::series::{Ends, MARGIN, Series, blocks};
use super::transects::Transects;
use crate::geometry::{Point, arc_lengths, resample};
use crate::runtime::simd::*;

/// A shorter curve has too few pixels to itself.
const SHORTEST: f64 = 6.0;
/// Smoothing this wide shortens a rough curve enough to crowd its stations.
const CROWDING_RADIUS: usize = 3;

pub struct Guide<S: Simd> {
    pub simd: S,
    pub closed: bool,
    pub x: Series<S>,
    pub y: Series<S>,
    /// The unit normal, on the hand of the brighter side.
    pub normal: [Series<S>; 2],
    /// The length that each station stands for.
    pub spacing: Series<S>,
    /// The stations' x and y before smoothing.
    pub rough: [Series<S>; 2],
    /// Where each point of the curve is, counted in stations.
    pub places: Vec<f64>,
}

impl<S: Simd> Guide<S> {
    /// `None` if the curve is too short.
    #[simd]
    pub fn new(simd: S, points: &[Point], closed: bool, transects: &Transects) -> Option<Self> {
        let (rough, places) = stations(simd, points, closed)?;
        let radius = transects.roughness();
        if radius < CROWDING_RADIUS {
            return Some(Self::smoothing(
                rough,
                places,
                closed,
                radius.max(transects.softness),
            ));
        }
        let guide = Self::smoothing(rough, places, closed, radius);
        let uphill = Series::filled(simd, transects.uphill, guide.count());
        guide.through(&uphill, transects)
    }

    /// The guide to the same curve that runs at `offset` from this one.
    pub fn through(&self, offset: &Series<S>, transects: &Transects) -> Option<Self> {
        let walk = 0..self.count() + usize::from(self.closed);
        let points: Vec<Point> = walk.map(|k| self.point(offset, self.wrapped(k))).collect();
        let (rough, moved) = stations(self.simd, &points, self.closed)?;
        let carried = |&place: &f64| {
            let from = (place as u32 as usize).min(moved.len() - 2);
            moved[from] + (place - from as f64) * (moved[from + 1] - moved[from])
        };
        let places = self.places.iter().map(carried).collect();
        let radius = transects.softness.max(transects.roughness() / 2);
        Some(Self::smoothing(rough, places, self.closed, radius))
    }

    fn smoothing(mut rough: [Series<S>; 2], places: Vec<f64>, closed: bool, radius: usize) -> Self {
        let (simd, count) = (rough[0].1, rough[0].len());
        let radius = radius.min(count / 12).min(MARGIN);
        let ends = Ends::of_line(closed);
        let [x, y] = rough.each_mut().map(|axis| axis.smoothed(radius, ends));
        let blank = || Series::filled(simd, 0.0, count);
        let mut guide = Self {
            simd,
            closed,
            x,
            y,
            normal: [blank(), blank()],
            spacing: blank(),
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
    pub fn bend(&self, start: usize, by: isize) -> Lanes<S> {
        let [nx, ny] = &self.normal;
        let (dx, dy) = (
            self.x.shifted(start, by) - self.x.shifted(start, -by),
            self.y.shifted(start, by) - self.y.shifted(start, -by),
        );
        let turn = (nx.shifted(start, -by) - nx.shifted(start, by)) * dx
            + (ny.shifted(start, -by) - ny.shifted(start, by)) * dy;
        turn / (dx * dx + dy * dy).at_least(1.0)
    }

    /// The point at `offset` from a station.
    #[inline(always)]
    pub fn point(&self, offset: &Series<S>, station: usize) -> Point {
        let along = |axis: &Series<S>, normal: &Series<S>| {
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
        offset: &Series<S>,
        start: usize,
        by: isize,
        origin: [Lanes<S>; 2],
    ) -> [Lanes<S>; 2] {
        let offset = offset.shifted(start, by);
        [
            self.x.shifted(start, by) - origin[0] + offset * self.normal[0].shifted(start, by),
            self.y.shifted(start, by) - origin[1] + offset * self.normal[1].shifted(start, by),
        ]
    }

    #[inline(always)]
    pub fn block(&self, start: usize) -> [Lanes<S>; 2] {
        [self.x.block(start), self.y.block(start)]
    }

    #[inline(always)]
    pub fn normals(&self, start: usize) -> [Lanes<S>; 2] {
        [self.normal[0].block(start), self.normal[1].block(start)]
    }
}

/// Lets a guide be the first argument of a `#[simd]` function.
impl<S: Simd> ExtractToken for Guide<S> {
    type S = S;

    #[inline(always)]
    fn token(&self) -> S {
        self.simd
    }
}

/// Evenly spaced points that fill whole blocks, and the places of the curve's points among them.
fn stations<S: Simd>(
    simd: S,
    points: &[Point],
    closed: bool,
) -> Option<([Series<S>; 2], Vec<f64>)> {
    let mut places = Vec::new();
    let length = arc_lengths(points, &mut places);
    if length < SHORTEST {
        return None;
    }
    let count = (length as usize + 1).next_multiple_of(LANES);
    let [mut xs, mut ys] = [(); 2].map(|()| Series::filled(simd, 0.0, count));
    let even = resample(points, &mut places, count - usize::from(!closed));
    for ((x, y), point) in xs.iter_mut().zip(ys.iter_mut()).zip(even) {
        [*x, *y] = point.map(|value| value as f32);
    }
    Some(([xs, ys], places))
}

#[simd]
fn differentiate<S: Simd>(guide: &mut Guide<S>) {
    for start in blocks(guide.count()) {
        let (x, y) = (&guide.x, &guide.y);
        let dx = x.shifted(start, 1) - x.shifted(start, -1);
        let dy = y.shifted(start, 1) - y.shifted(start, -1);
        let chord = (dx * dx + dy * dy).sqrt().at_least(1e-6);
        let (nx, ny) = (dy / chord * -1.0, dx / chord);
        guide.spacing.set(start, chord * 0.5);
        guide.normal[0].set(start, nx);
        guide.normal[1].set(start, ny);
    }
    let ends = guide.ends();
    guide.normal[0].extend(ends);
    guide.normal[1].extend(ends);
}
