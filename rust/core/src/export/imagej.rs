//! ImageJ's ROI sets: a zip archive with one big-endian `.roi` file for each shape.
//!
//! ImageJ measures areas from the corner of the first pixel, and lines from its centre.

use std::io::Write;

use rayon::prelude::*;

use crate::curves::regions::Regions;
use crate::geometry::Bounds;
use crate::geometry::Point;
use crate::{Cancel, Error, Result};

const VERSION: u16 = 228;
const HEADER_SIZE: usize = 64;

// Places in the header.
const AT_VERSION: usize = 4;
const AT_KIND: usize = 6;
const AT_BOUNDS: usize = 8;
const AT_COUNT: usize = 16;
const AT_LONG_COUNT: usize = 18;
const AT_PATH_SIZE: usize = 36;
const AT_OPTIONS: usize = 50;
const AT_SECOND_HEADER: usize = 60;
// And in the second header, which follows the points.
const AT_NAME: usize = 16;
const AT_NAME_LENGTH: usize = 20;

const POLYGON: u8 = 0;
/// A rectangle that carries a path is a composite shape.
const COMPOSITE: u8 = 1;
const POLYLINE: u8 = 5;
const SUB_PIXEL: u16 = 128;

const MOVE_TO: f64 = 0.0;
const LINE_TO: f64 = 1.0;
const CLOSE: f64 = 4.0;

pub fn roi_set(regions: &Regions, cancel: &Cancel) -> Result<Vec<u8>> {
    let named_roi = |shape: usize| {
        cancel.check()?;
        let name = format!("curve-{shape}");
        Ok((roi(regions, shape, &name), name))
    };
    let rois = regions.shapes().into_par_iter().map(named_roi);
    archive(&rois.collect::<Result<Vec<_>>>()?)
        .map_err(|error| Error::Invalid(format!("cannot write a zip archive: {error}")))
}

fn archive(rois: &[(Vec<u8>, String)]) -> std::result::Result<Vec<u8>, rawzip::Error> {
    let mut archive = rawzip::ZipArchiveWriter::new(Vec::new());
    for (roi, name) in rois {
        // Java reads an entry whose size comes after its data only if it is deflated.
        let name = format!("{name}.roi");
        let file = archive
            .new_file(&name)
            .compression_method(rawzip::CompressionMethod::DEFLATE);
        let (mut entry, config) = file.start()?;
        write_uncompressed_blocks(&mut entry, roi)?;
        let mut checksum = config.wrap(std::io::sink());
        checksum.write_all(roi)?;
        let (_, descriptor) = checksum.finish()?;
        entry.finish(descriptor)?;
    }
    archive.finish()
}

/// A deflate stream that only stores (RFC 1951, 3.2.4). Setting up an encoder for each small
/// entry would take longer than all the rest.
fn write_uncompressed_blocks(out: &mut impl Write, bytes: &[u8]) -> std::io::Result<()> {
    let blocks = bytes.chunks(u16::MAX.into());
    for (left, block) in (0..blocks.len()).rev().zip(blocks) {
        let [low, high] = (block.len() as u16).to_le_bytes();
        out.write_all(&[u8::from(left == 0), low, high, !low, !high])?;
        out.write_all(block)?;
    }
    Ok(())
}

fn roi(regions: &Regions, shape: usize, name: &str) -> Vec<u8> {
    let from_corner = |curve: usize| -> Vec<Point> {
        let points = regions.curves.curve(curve);
        let distinct = points[..points.len() - 1].iter();
        distinct
            .map(|point| point.map(|value| value + 0.5))
            .collect()
    };
    let mut out = vec![0; HEADER_SIZE];
    put(&mut out, 0, *b"Iout");
    put(&mut out, AT_VERSION, VERSION.to_be_bytes());
    if !regions.has_inside(shape) {
        write_vertices(&mut out, POLYLINE, regions.curves.curve(shape));
    } else if regions.holes(shape).is_empty() {
        write_vertices(&mut out, POLYGON, &from_corner(shape));
    } else {
        let rings: Vec<_> = regions.outlines(shape).map(from_corner).collect();
        write_path(&mut out, &rings);
    }
    write_name(&mut out, name);
    out
}

fn put<const N: usize>(out: &mut [u8], at: usize, bytes: [u8; N]) {
    out[at..at + N].copy_from_slice(&bytes);
}

fn single(value: f64) -> [u8; 4] {
    (value as f32).to_be_bytes()
}

/// Whole coordinates wrap around, as ImageJ's own do. It reads the sub-pixel ones.
fn short(value: f64) -> [u8; 2] {
    (value as i32 as i16).to_be_bytes()
}

/// Returns the top left corner.
fn write_kind_and_bounds(out: &mut [u8], kind: u8, points: &[Point]) -> Point {
    out[AT_KIND] = kind;
    let bounds = Bounds::of(points);
    let ([left, top], [right, bottom]) = (bounds.min.map(f64::floor), bounds.max.map(f64::ceil));
    for (index, side) in [top, left, bottom, right].into_iter().enumerate() {
        put(out, AT_BOUNDS + 2 * index, short(side));
    }
    [left, top]
}

fn write_vertices(out: &mut Vec<u8>, kind: u8, points: &[Point]) {
    let corner = write_kind_and_bounds(out, kind, points);
    put(out, AT_OPTIONS, SUB_PIXEL.to_be_bytes());
    match u16::try_from(points.len()) {
        Ok(count) => put(out, AT_COUNT, count.to_be_bytes()),
        Err(_) => put(out, AT_LONG_COUNT, (points.len() as u32).to_be_bytes()),
    }
    for axis in [0, 1] {
        out.extend(
            points
                .iter()
                .flat_map(|point| short(point[axis] - corner[axis])),
        );
    }
    for axis in [0, 1] {
        out.extend(points.iter().flat_map(|point| single(point[axis])));
    }
}

fn write_path(out: &mut Vec<u8>, rings: &[Vec<Point>]) {
    write_kind_and_bounds(out, COMPOSITE, &rings[0]);
    for ring in rings {
        for (index, &[x, y]) in ring.iter().enumerate() {
            let verb = if index == 0 { MOVE_TO } else { LINE_TO };
            out.extend([verb, x, y].map(single).as_flattened());
        }
        out.extend(single(CLOSE));
    }
    let size = (out.len() - HEADER_SIZE) / size_of::<f32>();
    put(out, AT_PATH_SIZE, (size as u32).to_be_bytes());
}

fn write_name(out: &mut Vec<u8>, name: &str) {
    let header = out.len();
    out.resize(header + HEADER_SIZE, 0);
    put(out, AT_SECOND_HEADER, (header as u32).to_be_bytes());
    put(
        out,
        header + AT_NAME,
        ((header + HEADER_SIZE) as u32).to_be_bytes(),
    );
    put(
        out,
        header + AT_NAME_LENGTH,
        (name.len() as u32).to_be_bytes(),
    );
    out.extend(name.encode_utf16().flat_map(u16::to_be_bytes));
}
