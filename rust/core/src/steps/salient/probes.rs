//! A short stretch of the steepest edge in each part of an image.

use super::pixels::WeightedPlanes;
use super::surround::{CELL, ENERGY, Surround};
use crate::geometry::Point;

/// The most parts along each side.
const PARTS: usize = 16;

/// The two ends of each.
pub fn probes(pixels: &WeightedPlanes, surround: &Surround) -> Vec<[Point; 2]> {
    let (plane, [columns, rows]) = (&pixels.planes[0], surround.near.shape);
    let spans = |count: usize| {
        let size = count.div_ceil(PARTS).max(2);
        (0..count)
            .step_by(size)
            .map(move |start| start..count.min(start + size))
    };
    let gradient = |[x, y]: [usize; 2]| {
        let corners = [[0, 0], [1, 0], [0, 1], [1, 1]];
        let [a, b, c, d] =
            corners.map(|[dx, dy]| f64::from(plane.values[plane.index(x + dx, y + dy)]));
        [(b + d) - (a + c), (c + d) - (a + b)]
    };
    let parts = spans(rows).flat_map(|ys| spans(columns).map(move |xs| (xs, ys.clone())));
    let probes = parts.filter_map(|(xs, ys)| {
        let tiles = ys.flat_map(|y| xs.clone().map(move |x| y * columns + x));
        // Energies are not negative, so their bits sort as they do.
        let tile = tiles.max_by_key(|&tile| surround.near.tiles[tile].0[ENERGY].to_bits())?;
        let cells = (0..CELL * CELL).map(|k| {
            [
                tile % columns * CELL + k % CELL,
                tile / columns * CELL + k / CELL,
            ]
        });
        let slopes = cells
            .map(|cell| (cell, gradient(cell)))
            .map(|(cell, [gx, gy])| (cell, gx, gy, gx * gx + gy * gy));
        let (cell, gx, gy, square) = slopes
            .filter(|slope| slope.3 > 0.0)
            .max_by_key(|slope| slope.3.to_bits())?;
        let end = |way: f64| {
            [
                cell[0] as f64 + 0.5 - way * gy,
                cell[1] as f64 + 0.5 + way * gx,
            ]
        };
        Some([-1.0, 1.0].map(|way| end(way / square.sqrt())))
    });
    probes.collect()
}
