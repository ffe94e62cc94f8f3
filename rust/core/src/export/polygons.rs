//! Shapes as geometry that is valid under the OGC's simple-feature rules.

use std::borrow::Cow;

use i_overlay::core::fill_rule::FillRule;
use i_overlay::core::overlay_rule::OverlayRule;
use i_overlay::core::solver::Solver;
use i_overlay::float::overlay::{FloatOverlay, OverlayOptions};

use crate::geometry::Point;
use crate::regions::Regions;
use crate::rings::Rings;

/// The exterior, with positive shoelace area, then the holes, with negative. All are closed.
pub type Polygon<'a> = Vec<Cow<'a, [Point]>>;

pub enum Geometry<'a> {
    Point(Point),
    Line(&'a [Point]),
    /// More than one where a region was pinched in two.
    Polygons(Vec<Polygon<'a>>),
}

impl<'a> Geometry<'a> {
    pub fn of(regions: &Regions<'a>, shape: usize) -> Self {
        let points = regions.curves.curve(shape);
        if regions.has_inside(shape) {
            let polygon = oriented(regions, shape);
            let polygons = if is_plainly_valid(&polygon) {
                vec![polygon]
            } else {
                repaired(&polygon)
            };
            if !polygons.is_empty() {
                return Self::Polygons(polygons);
            }
        }
        if points.iter().all(|&point| point == points[0]) {
            Self::Point(points[0])
        } else {
            Self::Line(points)
        }
    }
}

fn oriented<'a>(regions: &Regions<'a>, shape: usize) -> Polygon<'a> {
    // Holes turn the other way from their exterior, so all rings are reversed or none.
    let ring = |curve| match regions.curves.curve(curve) {
        points if regions.areas[shape] > 0.0 => Cow::Borrowed(points),
        points => points.iter().rev().copied().collect(),
    };
    regions.outlines(shape).map(ring).collect()
}

/// No ring touches any, and each hole is inside the exterior and outside the other holes.
fn is_plainly_valid(polygon: &Polygon) -> bool {
    let rings = Rings::new(polygon.iter().map(AsRef::as_ref));
    let is_in_place = |hole: usize| rings.surround(polygon[hole][0], Some(hole)) == Some(true);
    !rings.touch() && (1..polygon.len()).all(is_in_place)
}

/// What the exterior winds around, less what the holes do. Points move to a grid of about a
/// billionth of the polygon's size.
fn repaired(polygon: &Polygon) -> Vec<Polygon<'static>> {
    let rings: Vec<Vec<Point>> = polygon.iter().map(|ring| ring.to_vec()).collect();
    let (exterior, holes) = rings.split_at(1);
    let options = OverlayOptions::<f64, i32>::ogc();
    let pieces = FloatOverlay::from_subj_and_clip_custom(exterior, holes, options, Solver::AUTO)
        .overlay(OverlayRule::Difference, FillRule::NonZero);
    let close = |ring: Vec<Point>| ring.iter().chain(ring.first()).copied().collect();
    let polygons = pieces.into_iter();
    polygons
        .map(|rings| rings.into_iter().map(close).collect())
        .collect()
}
