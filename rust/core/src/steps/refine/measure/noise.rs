//! The noise beside an edge.
//!
//! The fit takes its error from its residuals, as if they were independent. Smooth noise leaves small
//! residuals and still moves the edge, nearly as much as the white noise would that it was blurred from.
//! That white noise was stronger by the factor that the model calls smoothness.

use super::pixels::Pixels;
use crate::image::noise::Sampled;
use crate::runtime::simd::*;

/// Where the noise is read: so many pixels across the edge on both sides, and along it.
const ACROSS: [isize; 4] = [4, 7, 10, 13];
const ALONG: [[isize; 2]; 2] = [[-2, 2], [-6, 6]];
/// The smoothness that white noise may show by chance, and the greatest that is believed.
const CHANCE: f64 = 1.15;
const SMOOTHEST: f64 = 6.0;
/// The power of the smoothness by which the variance of a position grows. It would be 2 if the fit did
/// not also average across the edge. `benchmarks/accuracy.py` compares the result with what is observed.
const POWER: f64 = 1.25;
/// JPEG's blocks add bends, but it still drops the finest detail. So the smoothness is at least this
/// times the root of how far the finest filter falls short.
const OF_FADING: f64 = 0.88;
/// The lesser of two estimates lies low, and a fit suffers more from too little allowance than too much.
const LESSER: f64 = 1.35;
/// Where JPEG has flattened the ground, the blocks that hold the edge still have its error. A step between
/// flat blocks is an eighth of their coefficient's, so that error is 8/√12 of it, and it is alike along a block.
const QUANTISED: f64 = 3.0;

/// Beside some pixels of an edge, each with the axis across it, and in the palette's unit: the deviation
/// of a channel from one pixel to the next, and that of what correlation hides from the residuals.
pub fn deviations(pixels: &Pixels, places: impl Iterator<Item = ([isize; 2], usize)>) -> [f64; 2] {
    let (first, palette) = (&pixels.planes[0], pixels.palette);
    let block = |(pixel, axis): ([isize; 2], usize), along: [isize; 2]| {
        std::array::from_fn(|lane| {
            let mut cell = pixel;
            cell[axis] = cell[axis].saturating_add(ACROSS[lane % 4] * [1, -1][lane / 8]);
            cell[1 - axis] = cell[1 - axis].saturating_add(along[lane / 4 % 2]);
            let within = |place: isize, side: usize| (place.max(0) as usize).min(side - 1);
            first.index(within(cell[0], first.width), within(cell[1], first.height))
        })
    };
    let cells: Vec<[usize; LANES]> = places
        .flat_map(|place| ALONG.map(|along| block(place, along)))
        .collect();
    let (mut seen, mut unseen) = (Vec::new(), 0.0);
    for (plane, axis) in pixels.planes.iter().zip(&palette.axes) {
        let noise = vectorised!(simd => Sampled::at(simd, plane, &cells));
        let fading =
            (noise.deviation / noise.finest.max(f64::from(axis.rounding) / 12f64.sqrt())).sqrt();
        let smoothness = (noise.smoothness.max(fading * OF_FADING) / CHANCE).clamp(1.0, SMOOTHEST);
        seen.push(LESSER * noise.deviation.min(noise.finest));
        let hidden = noise.deviation.powi(2) * (smoothness.powf(POWER) - 1.0);
        unseen += f64::from(axis.brightness).powi(2)
            * hidden.max((QUANTISED * f64::from(axis.block_step)).powi(2));
    }
    let parts = palette.mixing.iter().flatten();
    let variance: f64 = parts
        .map(|&(plane, weight)| (f64::from(weight) * seen[plane]).powi(2))
        .sum();
    [variance / palette.mixing.len() as f64, unseen].map(f64::sqrt)
}
