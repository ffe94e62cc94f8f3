//! Well-known binary, which GEOS reads.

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
        Geometry::Point(point) => {
            write_kind(out, POINT);
            out.extend(point.map(f64::to_le_bytes).as_flattened());
        }
        Geometry::Line(points) => {
            write_kind(out, LINE_STRING);
            write_points(out, points);
        }
        Geometry::Polygon(polygon) => write_polygon(out, polygon),
        Geometry::Polygons(polygons) => {
            write_kind(out, MULTI_POLYGON);
            out.extend((polygons.len() as u32).to_le_bytes());
            polygons
                .iter()
                .for_each(|polygon| write_polygon(out, polygon));
        }
    }
}

fn write_kind(out: &mut Vec<u8>, kind: u32) {
    out.push(LITTLE_ENDIAN);
    out.extend(kind.to_le_bytes());
}

fn write_polygon(out: &mut Vec<u8>, polygon: &Polygon) {
    write_kind(out, POLYGON);
    out.extend((polygon.len() as u32).to_le_bytes());
    polygon.iter().for_each(|ring| write_points(out, ring));
}

fn write_points(out: &mut Vec<u8>, points: &[Point]) {
    out.extend((points.len() as u32).to_le_bytes());
    out.extend(
        points
            .as_flattened()
            .iter()
            .flat_map(|value| value.to_le_bytes()),
    );
}
