//! SVG paths. SVG puts the centre of the first pixel at (0.5, 0.5).

use super::text::{write_hundredths, write_integer};
use super::{Chunks, write_all};
use crate::curves::regions::Regions;
use crate::geometry::Point;
use crate::{Cancel, Result};

/// XML parsers refuse an attribute of 10 MB, so a path goes on in a new element after this much.
const LONGEST_PATH: usize = 4_000_000;

/// One `<path>` per shape, whose holes are further subpaths.
pub fn paths(regions: &Regions, cancel: &Cancel) -> Result<Chunks> {
    let shapes = regions.shapes();
    write_all(shapes.len(), cancel, |out, shape| {
        out.extend(b"<path id=\"curve-");
        write_integer(out, shapes[shape] as i64);
        out.extend(b"\" d=\"");
        let mut limit = out.len() + LONGEST_PATH;
        for curve in regions.outlines(shapes[shape]) {
            let points = regions.curves.curve(curve);
            // Closing a lone point is what makes a renderer draw it.
            let closes = regions.curves.is_closed(curve) || points.len() == 1;
            let drawn = (points.len() - usize::from(closes)).max(1);
            let (mut verbs, mut is_whole) = (b"ML".iter(), true);
            for &point in &points[..drawn] {
                write_point(out, verbs.next(), point);
                if out.len() > limit {
                    out.extend(b"\"/>\n<path d=\"");
                    (verbs, is_whole, limit) = (b"ML".iter(), false, out.len() + LONGEST_PATH);
                    write_point(out, verbs.next(), point);
                }
            }
            match (closes, is_whole) {
                (true, true) => out.push(b'Z'),
                (true, false) => write_point(out, verbs.next(), points[0]),
                (false, _) => {}
            }
        }
        out.extend(b"\"/>\n");
    })
}

#[inline]
fn write_point(out: &mut Vec<u8>, verb: Option<&u8>, [x, y]: Point) {
    out.push(*verb.unwrap_or(&b' '));
    write_hundredths(out, x + 0.5);
    out.push(b',');
    write_hundredths(out, y + 0.5);
}
