//! Which closed curve encloses which curve.
//!
//! Each curve is probed at one point: inside it if it is closed, else on it. Its parent is the
//! smallest closed curve that holds the probe, holds its bounding box, and has a greater area. That
//! is the nearest enclosing curve when no curves cross, and still a forest when some do.
//!
//! Probes lie on the roundest binary fraction in their curve's range of y, so that many share a
//! row. Each such row is swept once, from left to right.

use std::collections::BTreeSet;

use rayon::prelude::*;

use crate::curves::Polylines;
use crate::geometry::{Bounds, Point, signed_area};
use crate::runtime::groups::Groups;
use crate::{Cancel, Result};

/// The nearest enclosing closed curve of each curve, or -1.
pub fn enclosing(curves: Polylines, cancel: &Cancel) -> Result<Vec<i64>> {
    let mut parent = vec![-1; curves.len()];
    let closed: Vec<usize> = (0..curves.len()).filter(|&c| curves.is_closed(c)).collect();
    if closed.is_empty() {
        return Ok(parent);
    }
    let shapes: Vec<Shape> = (0..curves.len())
        .into_par_iter()
        .map(|curve| Shape::new(curves.curve(curve), curves.is_closed(curve)))
        .collect();
    let mut rows: Vec<f64> = shapes.iter().map(|shape| shape.probe[1]).collect();
    rows.par_sort_unstable_by(f64::total_cmp);
    rows.dedup();

    let crossings = closed.par_iter().flat_map_iter(|&curve| {
        let rows = &rows;
        curves.curve(curve).windows(2).flat_map(move |segment| {
            let [[_, from], [_, to]] = [segment[0], segment[1]];
            let (low, high) = (from.min(to), from.max(to));
            (rows.partition_point(|&y| y < low)..rows.len())
                .take_while(move |&row| rows[row] < high)
                .map(move |row| Event::new(row, x_at(segment, rows[row]), curve, false))
        })
    });
    let probes = shapes.par_iter().enumerate().map(|(curve, shape)| {
        let [x, y] = shape.probe;
        Event::new(rows.partition_point(|&row| row < y), x, curve, true)
    });
    let events: Vec<Event> = crossings.chain(probes).collect();
    let by_row = Groups::new(rows.len(), || {
        events.iter().map(|e| e.row as usize).zip(0..)
    });
    let found = (0..rows.len()).into_par_iter().map(|row| {
        cancel.check()?;
        let on_row = by_row.of(row).iter().map(|&event| events[event as usize]);
        Ok(sweep(on_row.collect(), &shapes))
    });
    for (curve, around) in found.collect::<Result<Vec<_>>>()?.into_iter().flatten() {
        parent[curve as usize] = around.into();
    }
    Ok(parent)
}

struct Shape {
    probe: Point,
    bounds: Bounds,
    /// The bits of the area, which sort as it does. Zero for an open curve.
    size: u64,
}

impl Shape {
    fn new(points: &[Point], closed: bool) -> Self {
        let bounds = Bounds::of(points);
        let y = roundest_between(bounds.min[1], bounds.max[1]);
        let mut crossings: Vec<f64> = (points.windows(2))
            .filter(|segment| (segment[0][1] <= y) != (segment[1][1] <= y))
            .map(|segment| x_at(segment, y))
            .collect();
        crossings.sort_unstable_by(f64::total_cmp);
        let probe = match crossings[..] {
            [enters, leaves, ..] if closed => [enters.midpoint(leaves), y],
            [x, ..] => [x, y],
            [] => points[points.len() / 2],
        };
        let area = if closed {
            signed_area(points).abs()
        } else {
            0.0
        };
        Self {
            probe,
            bounds,
            size: area.to_bits(),
        }
    }
}

/// The multiple of the greatest power of two that lies strictly between `low` and `high`.
fn roundest_between(low: f64, high: f64) -> f64 {
    let mut step = (high - low).log2().ceil().exp2();
    for _ in 0..3 {
        let multiple = ((low / step).floor() + 1.0) * step;
        if multiple < high {
            return multiple;
        }
        step /= 2.0;
    }
    low
}

fn x_at(segment: &[Point], y: f64) -> f64 {
    let ([x0, y0], [x1, y1]) = (segment[0], segment[1]);
    x0 + (x1 - x0) * ((y - y0) / (y1 - y0))
}

/// A probe, or a place where a closed curve crosses a row.
#[derive(Clone, Copy)]
struct Event {
    x: f64,
    row: u32,
    curve: u32,
    is_probe: bool,
}

impl Event {
    fn new(row: usize, x: f64, curve: usize, is_probe: bool) -> Self {
        Self {
            x,
            row: row as u32,
            curve: curve as u32,
            is_probe,
        }
    }
}

/// The curves probed on one row that have a parent, each with it.
fn sweep(mut events: Vec<Event>, shapes: &[Shape]) -> Vec<(u32, u32)> {
    events.sort_by(|a, b| a.x.total_cmp(&b.x));
    let mut entered: BTreeSet<(u64, u32)> = BTreeSet::new();
    let mut found = Vec::new();
    for event in events {
        let shape = &shapes[event.curve as usize];
        if event.is_probe {
            let mut larger = entered
                .range((shape.size + 1, 0)..)
                .map(|&(_, curve)| curve);
            let around = larger.find(|&c| shapes[c as usize].bounds.contains(&shape.bounds));
            found.extend(around.map(|around| (event.curve, around)));
        } else if !entered.remove(&(shape.size, event.curve)) {
            entered.insert((shape.size, event.curve));
        }
    }
    found
}
