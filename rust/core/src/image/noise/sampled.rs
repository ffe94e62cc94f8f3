//! The noise at a few chosen cells, from the same responses as the maps.
//!
//! A map's tiles are fixed to the image's corner, so its level near a curve changes a little when a
//! margin is added. Cells that are chosen from the curve move with it, and give the same figures.
//!
//! In Gaussian noise the gradient's energy is exponential. Its mean is found from below, so that most of
//! the cells may lie on edges, as they do in print.

use super::responses::Responses;
use super::white::{deviation, immerkaer};
use crate::image::plane::Plane;
use crate::runtime::quantile::quantile;
use crate::runtime::simd::*;

/// The mean energies of the gradient and of the Hessian in white noise of unit deviation.
const WHITE: [f64; 2] = [5.0 / 32.0, 0.75];
/// The first guess is from this quantile.
const LOWEST: f64 = 0.2;
/// Cells above so many means are edges. An exponential law's mean below that is this share of the whole.
const EDGE: f64 = 3.0;
const BELOW_EDGE: f64 = 0.843;

#[derive(Debug, Clone, Copy)]
pub struct Sampled {
    /// That of the white noise which would have as strong a gradient.
    pub deviation: f64,
    /// How many times less bent it is than that: 1 + b²/s², for a blur b and a filter of scale s.
    pub smoothness: f64,
    /// That of the white noise which would be as strong in Immerkær's finest filter, edges and all.
    pub finest: f64,
}

impl Sampled {
    /// `cells` are places in the plane's values.
    #[simd]
    pub fn at<S: Simd>(simd: S, plane: &Plane, cells: &[[usize; LANES]]) -> Self {
        let mut energies = Vec::with_capacity(cells.len() * LANES);
        for block in cells {
            let responses = Responses::at(simd, plane, block);
            let [step, bar] = responses.energies();
            energies.extend(
                ones(responses.is_known.bits())
                    .map(|lane| [f64::from(step[lane]), f64::from(bar[lane])]),
            );
        }
        let mut steps: Vec<f64> = energies.iter().map(|both| both[0]).collect();
        let (mut step, mut bar) = (quantile(&mut steps, LOWEST) / -(1.0 - LOWEST).ln(), 0.0);
        for _ in 0..3 {
            let (limit, mut sums) = (EDGE * step, [0.0; 3]);
            for [step, bar] in energies.iter().filter(|both| both[0] <= limit) {
                sums = [sums[0] + step, sums[1] + bar, sums[2] + 1.0];
            }
            (step, bar) = (sums[0] / sums[2] / BELOW_EDGE, sums[1] / sums[2]);
        }
        let variance = (step / WHITE[0]).max(0.0);
        let finest = cells.as_flattened().iter().step_by(3).map(|&cell| {
            immerkaer(|x, y| {
                plane.values[cell + (y * plane.stride() + x) - plane.stride() - 1].into()
            })
        });
        Self {
            finest: deviation(finest).max(0.0),
            deviation: variance.sqrt(),
            smoothness: (variance / (bar / WHITE[1])).max(1.0),
        }
    }
}
