//! Shapes as geometry that is valid under the OGC's simple-feature rules.

use std::borrow::Cow;

use i_overlay::core::fill_rule::FillRule;
use i_overlay::core::overlay_rule::OverlayRule;
use i_overlay::core::solver::Solver;
use i_overlay::float::overlay::{FloatOverlay, OverlayOptions};
use rayon::prelude::*;

use crate::curves::regions::Regions;
use crate::curves::{Curves, nesting};
use crate::geometry::{Point, rings};
use crate::{Cancel, Result};

/// The exterior, with positive shoelace area, then the holes, with negative. All are closed.
pub type Polygon<'a> = Vec<Cow<'a, [Point]>>;

pub enum Geometry<'a> {
    Point(Point),
    Line(&'a [Point]),
    Polygon(Polygon<'a>),
    /// A region that was pinched into several.
    Polygons(Vec<Polygon<'a>>),
}

impl<'a> Geometry<'a> {
    /// Its type in GeoJSON.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Point(_) => "Point",
            Self::Line(_) => "LineString",
            Self::Polygon(_) => "Polygon",
            Self::Polygons(_) => "MultiPolygon",
        }
    }

    pub fn of(regions: &Regions<'a>, shape: usize, cancel: &Cancel) -> Result<Self> {
        cancel.check()?;
        let mut pieces = Vec::new();
        if regions.has_inside(shape) {
            let polygon = oriented(regions, shape);
            if is_plainly_valid(&polygon, cancel)? {
                return Ok(Self::Polygon(polygon));
            }
            pieces = repaired(&polygon);
        }
        let points = regions.curves.curve(shape);
        Ok(match pieces.len() {
            0 if points.iter().all(|&point| point == points[0]) => Self::Point(points[0]),
            0 => Self::Line(points),
            1 => Self::Polygon(pieces.remove(0)),
            _ => Self::Polygons(pieces),
        })
    }
}

/// The geometry of each shape.
pub fn geometries<'a>(regions: &Regions<'a>, cancel: &Cancel) -> Result<Vec<Geometry<'a>>> {
    let geometry = |shape| Geometry::of(regions, shape, cancel);
    regions.shapes().into_par_iter().map(geometry).collect()
}

fn oriented<'a>(regions: &Regions<'a>, shape: usize) -> Polygon<'a> {
    // Holes turn the other way from their exterior, so all rings are reversed or none.
    let ring = |curve| match regions.curves.curve(curve) {
        points if regions.areas[shape] > 0.0 => Cow::Borrowed(points),
        points => points.iter().rev().copied().collect(),
    };
    regions.outlines(shape).map(ring).collect()
}

/// No ring touches any, and each hole lies directly inside the exterior.
fn is_plainly_valid(polygon: &Polygon, cancel: &Cancel) -> Result<bool> {
    let rings: Vec<&[Point]> = polygon.iter().map(AsRef::as_ref).collect();
    if rings::touch(&rings, cancel)? {
        return Ok(false);
    }
    if rings.len() == 1 {
        return Ok(true);
    }
    let curves = Curves::of(rings.into_iter().map(|ring| (ring, true)));
    let parents = nesting::enclosing(curves.polylines(), cancel)?;
    Ok(parents[1..].iter().all(|&parent| parent == 0))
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
