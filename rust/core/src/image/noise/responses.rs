//! The step and the bar, as filters on the 4 × 4 pixels around a cell, for sixteen cells at a time.
//!
//! Across the edge the step's filter is [−1, −1, 1, 1]/4 and the bar's is [1, −1, −1, 1]/2. Along it
//! both are [1, 3, 3, 1]/8. They are the gradient and the Hessian at a scale of about 0.85 pixels.

use crate::image::plane::Plane;
use crate::runtime::simd::*;

/// The fewest of the sixteen pixels that must have data. The others take their mean.
const FEWEST_KNOWN: f32 = 10.0;

/// Zero where `is_known` is.
pub struct Responses<S: Simd> {
    pub is_known: Lanes<S>,
    pub mean: Lanes<S>,
    pub gradient: [Lanes<S>; 2],
    /// xx, yy and xy.
    pub hessian: [Lanes<S>; 3],
    /// The least and the greatest of the cell's own four pixels.
    pub extremes: [Lanes<S>; 2],
}

impl<S: Simd> Responses<S> {
    /// Of the cells in a row from the one whose top left pixel is at `first` in the plane's values.
    #[inline(always)]
    pub fn along_row(simd: S, plane: &Plane, first: usize) -> Self {
        let (stride, mut patch) = (plane.stride(), [[zeros(simd); 4]; 4]);
        for (y, row) in patch.iter_mut().enumerate() {
            let values = &plane.values[first + y * stride - stride - 1..][..LANES + 3];
            for (x, pixels) in row.iter_mut().enumerate() {
                *pixels = load(simd, &values[x..]);
            }
        }
        Self::of(patch)
    }

    /// Of the cells whose top left pixels are at these places in the plane's values.
    #[inline(always)]
    pub fn at(simd: S, plane: &Plane, cells: &[usize; LANES]) -> Self {
        let (stride, mut patch) = (plane.stride(), [[zeros(simd); 4]; 4]);
        for (y, row) in patch.iter_mut().enumerate() {
            // The row's four pixels of each cell, one cell after another, and then transposed.
            let mut pixels = [0.0; 4 * LANES];
            for (to, &cell) in pixels.as_chunks_mut::<4>().0.iter_mut().zip(cells) {
                to.copy_from_slice(&plane.values[cell + y * stride - stride - 1..][..4]);
            }
            let (a, b) = load(simd, &pixels).deinterleave(load(simd, &pixels[16..]));
            let (c, d) = load(simd, &pixels[32..]).deinterleave(load(simd, &pixels[48..]));
            ((row[0], row[2]), (row[1], row[3])) = (a.deinterleave(c), b.deinterleave(d));
        }
        Self::of(patch)
    }

    #[inline(always)]
    fn of(mut patch: [[Lanes<S>; 4]; 4]) -> Self {
        let simd = patch[0][0].simd;
        let responses = Self::filtered(&patch, splat(simd, 1.0));
        if !responses.mean.is_nan().any_true() {
            return responses;
        }
        let (mut sum, mut count) = (zeros(simd), zeros(simd));
        for &pixel in patch.as_flattened() {
            let is_known = pixel.reaches(f32::MIN);
            (sum, count) = (sum + is_known.pick(pixel, 0.0), count + is_known);
        }
        let (mean, is_known) = (sum / count, count.reaches(FEWEST_KNOWN));
        for pixel in patch.as_flattened_mut() {
            *pixel = is_known.pick(pixel.is_nan().select(mean, *pixel), 0.0);
        }
        Self::filtered(&patch, is_known)
    }

    #[inline(always)]
    fn filtered(patch: &[[Lanes<S>; 4]; 4], is_known: Lanes<S>) -> Self {
        // Each row's mean, slope and bend; then the same of those, down the columns.
        let mut rows = [[is_known; 4]; 3];
        for (y, &row) in patch.iter().enumerate() {
            [rows[0][y], rows[1][y], rows[2][y]] = taps(row);
        }
        let ([mean, gy, yy], [gx, xy, _]) = (taps(rows[0]), taps(rows[1]));
        let [a, b, c, d] = [patch[1][1], patch[1][2], patch[2][1], patch[2][2]];
        Self {
            is_known,
            mean,
            gradient: [gx, gy],
            hessian: [taps(rows[2])[0], yy, xy],
            extremes: [a.min(b).min(c.min(d)), a.max(b).max(c.max(d))],
        }
    }

    /// The squared norms of the gradient and of the Hessian.
    #[inline(always)]
    pub fn energies(&self) -> [Lanes<S>; 2] {
        let ([gx, gy], [xx, yy, xy]) = (self.gradient, self.hessian);
        [gx * gx + gy * gy, xx * xx + yy * yy + xy * xy * 2.0]
    }

    /// The sizes of the responses to a step and to a bar that have this unit normal.
    #[inline(always)]
    pub fn across(&self, [nx, ny]: [Lanes<S>; 2]) -> [Lanes<S>; 2] {
        let ([gx, gy], [xx, yy, xy]) = (self.gradient, self.hessian);
        let bar = xx * nx * nx + yy * ny * ny + xy * nx * ny * 2.0;
        [(gx * nx + gy * ny).abs(), bar.abs()]
    }
}

#[inline(always)]
fn taps<S: Simd>([a, b, c, d]: [Lanes<S>; 4]) -> [Lanes<S>; 3] {
    let (outer, inner) = (a + d, b + c);
    [
        outer * 0.125 + inner * 0.375,
        ((c - b) + (d - a)) * 0.25,
        (outer - inner) * 0.5,
    ]
}
