//! Screening: no step is fitted where the gradient is within the noise around it.
//!
//! A curve must later stand out from the [`NoiseMap`] of some plane, and a stretch of it counts
//! against the curve unless its slope is some way above the map's level. So a peak below that in
//! every plane is not worth a fit. In white noise the fixed thresholds are higher, and nothing is
//! lost. In a photograph over half of the peaks go: those of texture, demosaicing and compression.

use std::ops::Range;

use crate::image::Plane;
use crate::image::noise::{NoiseMap, View};
use crate::runtime::simd::*;

/// The least slope that is fitted, in levels of the noise: among single pixels, and once binned. A
/// stretch begins to gain at 1.4. On BSDS500's training images F is level up to these, and then falls.
const LEAST_RATIOS: [f32; 2] = [2.1, 1.7];
/// The gradient's filter is wider than the map's, and reads a sharp step lower by this factor.
const WIDER: f32 = 1.3;

/// Raises each of `excess` to how far the squared `gradient` of one plane is above the least that
/// is fitted. Both are laid out like the plane from the row before `rows`, and `gain` is the
/// gradient's factor.
#[simd]
pub fn raise_excess<S: Simd>(
    _: S,
    view: &View,
    gain: f32,
    rows: Range<usize>,
    [gx, gy]: &[Vec<f32>; 2],
    excess: &mut [f32],
) {
    const TILE: usize = NoiseMap::TILE;
    let (plane, scale) = (view.plane, gain / WIDER);
    let ratio = LEAST_RATIOS[usize::from(plane.bin > 1)];
    // The last tile may reach into the frame, and on into the next row's.
    let width = plane.width.next_multiple_of(TILE);
    for (row, y) in (1..).zip(rows) {
        let first = row * plane.stride() + Plane::MARGIN;
        let values = plane.values[plane.index(0, y)..][..width]
            .as_chunks::<TILE>()
            .0;
        let gx = gx[first..][..width].as_chunks::<TILE>().0;
        let gy = gy[first..][..width].as_chunks::<TILE>().0;
        let excess = excess[first..][..width].as_chunks_mut::<TILE>().0;
        for (tile, level) in view.map.row(y).iter().enumerate().take(values.len()) {
            let slopes = level.least_slopes(ratio * WIDER, &values[tile]);
            let (gx, gy, excess) = (gx[tile], gy[tile], &mut excess[tile]);
            for k in 0..TILE {
                let least = slopes[k] * scale;
                let own = gx[k] * gx[k] + gy[k] * gy[k] - least * least;
                excess[k] = if own > excess[k] { own } else { excess[k] };
            }
        }
    }
}
