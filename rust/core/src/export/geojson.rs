//! GeoJSON features (RFC 7946), with every digit of the coordinates.

use super::polygons::{Geometry, Polygon, geometries};
use super::text::{NamedColumn, write_float, write_integer, write_list};
use super::{Chunks, write_all};
use crate::curves::regions::Regions;
use crate::geometry::Point;
use crate::{Cancel, Result, ensure};

/// One feature per shape, between commas. `properties` have a row for each curve, and names that
/// are already escaped.
pub fn features(regions: &Regions, properties: &[NamedColumn], cancel: &Cancel) -> Result<Chunks> {
    ensure!(
        properties
            .iter()
            .all(|(_, column)| column.len() == regions.curves.len()),
        "properties must have one value per curve"
    );
    let (shapes, geometries) = (regions.shapes(), geometries(regions, cancel)?);
    write_all(shapes.len(), cancel, |out, index| {
        let (shape, geometry) = (shapes[index], &geometries[index]);
        out.extend((index > 0).then_some(b','));
        out.extend(b"\n{\"type\":\"Feature\",\"id\":");
        write_integer(out, shape as i64);
        out.extend(b",\"properties\":{");
        for (index, (name, column)) in properties.iter().enumerate() {
            out.extend((index > 0).then_some(b','));
            out.push(b'"');
            out.extend(name.as_bytes());
            out.extend(b"\":");
            column.write(out, shape, b"null");
        }
        out.extend(b"},\"geometry\":{\"type\":\"");
        out.extend(geometry.name().as_bytes());
        out.extend(b"\",\"coordinates\":");
        match geometry {
            Geometry::Point(point) => write_point(out, point),
            Geometry::Line(points) => write_list(out, *points, write_point),
            Geometry::Polygon(polygon) => write_polygon(out, polygon),
            Geometry::Polygons(polygons) => write_list(out, polygons, write_polygon),
        }
        out.extend(b"}}");
    })
}

#[inline]
fn write_point(out: &mut Vec<u8>, point: &Point) {
    write_list(out, *point, write_float);
}

fn write_polygon(out: &mut Vec<u8>, polygon: &Polygon) {
    write_list(out, polygon, |out, ring| {
        write_list(out, ring.iter(), write_point)
    });
}
