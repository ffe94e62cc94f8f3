//! SVG paths. SVG puts the centre of the first pixel at (0.5, 0.5).

use super::text::{write_hundredths, write_integer};
use super::{Chunks, write_all};
use crate::curves::regions::Regions;
use crate::{Cancel, Result};

/// One `<path>` per shape, whose holes are further subpaths.
pub fn paths(regions: &Regions, cancel: &Cancel) -> Result<Chunks> {
    let shapes = regions.shapes();
    write_all(shapes.len(), cancel, |out, shape| {
        out.extend(b"<path id=\"curve-");
        write_integer(out, shapes[shape] as i64);
        out.extend(b"\" d=\"");
        for curve in regions.outlines(shapes[shape]) {
            let points = regions.curves.curve(curve);
            // Closing a lone point is what makes a renderer draw it.
            let closes = regions.curves.is_closed(curve) || points.len() == 1;
            let drawn = (points.len() - usize::from(closes)).max(1);
            for (index, point) in points[..drawn].iter().enumerate() {
                out.push(*b"ML".get(index).unwrap_or(&b' '));
                write_hundredths(out, point[0] + 0.5);
                out.push(b',');
                write_hundredths(out, point[1] + 0.5);
            }
            out.extend(closes.then_some(b'Z'));
        }
        out.extend(b"\"/>\n");
    })
}
