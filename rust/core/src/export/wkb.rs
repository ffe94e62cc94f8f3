//! Well-known binary, which GEOS reads.

use std::borrow::Cow;

use rayon::prelude::*;

use super::polygons::{Geometry, Polygon};
use crate::curves::regions::Regions;
use crate::geometry::Point;
use crate::{Cancel, Result};

const LITTLE_ENDIAN: u8 = 1;
const POINT: u32 = 1;
const LINE_STRING: u32 = 2;
const POLYGON: u32 = 3;
const MULTI_POLYGON: u32 = 6;

/// One geometry per shape.
pub fn geometries(regions: &Regions, cancel: &Cancel) -> Result<Vec<Vec<u8>>> {
    let encode = |shape: usize| {
        let mut out = Vec::new();
        write_geometry(&mut out, &Geometry::of(regions, shape, cancel)?);
        Ok(out)
    };
    regions.shapes().into_par_iter().map(encode).collect()
}

fn write_geometry(out: &mut Vec<u8>, geometry: &Geometry) {
    match geometry {
        Geometry::Point(point) => write_point(headed(out, POINT), point),
        Geometry::Line(points) => write_all(headed(out, LINE_STRING), points, write_point),
        Geometry::Polygon(polygon) => write_polygon(out, polygon),
        Geometry::Polygons(all) => write_all(headed(out, MULTI_POLYGON), all, write_polygon),
    }
}

fn headed(out: &mut Vec<u8>, kind: u32) -> &mut Vec<u8> {
    out.push(LITTLE_ENDIAN);
    out.extend(kind.to_le_bytes());
    out
}

fn write_polygon(out: &mut Vec<u8>, polygon: &Polygon) {
    let write_ring = |out: &mut _, ring: &Cow<[Point]>| write_all(out, ring, write_point);
    write_all(headed(out, POLYGON), polygon, write_ring);
}

fn write_point(out: &mut Vec<u8>, point: &Point) {
    out.extend_from_slice(point.map(f64::to_le_bytes).as_flattened());
}

/// Writes the number of items, then each.
fn write_all<T>(out: &mut Vec<u8>, items: &[T], write: impl Fn(&mut Vec<u8>, &T)) {
    out.extend((items.len() as u32).to_le_bytes());
    items.iter().for_each(|item| write(out, item));
}
