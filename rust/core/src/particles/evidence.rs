//! The test of each object against the noise that the image shows near it.

use rayon::prelude::*;

use super::candidate::Candidate;
use super::k;
use super::path::TASK;
use crate::geometry::{Point, between, distance};
use crate::image::Image;
use crate::image::noise::{Null, View};
use crate::image::spikes::SpikeHeights;
use crate::runtime::simd::*;
use crate::{Cancel, Result};

const BINS: [usize; 6] = [1, 2, 4, 8, 16, 32];

pub struct Judge<'a> {
    /// Without its spikes.
    pub image: Image<'a>,
    /// One for each plane.
    pub spikes: Vec<SpikeHeights>,
    pub null: Null,
}

impl Judge<'_> {
    pub fn log10_nfa(&self, objects: &[&Candidate], cancel: &Cancel) -> Result<Vec<f64>> {
        let least = k(35, 1.5);
        let largest = objects.iter().map(|object| object.ellipse.radius()).fold(0.0, f32::max);
        let mut views = Vec::new();
        for bin in BINS.into_iter().filter(|&bin| bin == 1 || largest >= least * bin as f32) {
            views.extend(self.image.noise(bin, cancel)?.into_iter().zip(&self.spikes));
        }
        let tests = (self.image.raster.pixels() * self.spikes.len()) as f64;
        let all = objects.par_iter().with_min_len(TASK).map(|object| {
            cancel.check()?;
            let (polygon, radius) = (object.star.polygon(), object.ellipse.radius());
            let fitting = views.iter().filter(|(view, _)| view.plane.bin == 1 || radius >= least * view.plane.bin as f32);
            let each = fitting.map(|(view, spikes)| vectorised!(evidence(&polygon, view, spikes, self.null)));
            let ln_tests = tests.ln() + f64::from(k(36, 0.0) - k(37, 2.0) * radius.ln());
            Ok((ln_tests - f64::from(each.fold(0.0, f32::max))) / std::f64::consts::LN_10)
        });
        all.collect()
    }
}

#[simd]
fn evidence<S: Simd>(simd: S, polygon: &[Point], view: &View, spikes: &SpikeHeights, null: Null) -> f32 {
    let (plane, bin) = (view.plane, view.plane.bin as f64);
    let per_spike = k(38, 2.8) * 2.5f32.powi(plane.bin.ilog2() as i32);
    let mut sums = [zeros(simd); 2];
    for sides in polygon.array_windows::<{ LANES + 1 }>().step_by(LANES) {
        let (mut cells, mut parts) = ([[0; 2]; LANES], [[0.0; LANES]; 5]);
        for (lane, &[from, to]) in sides.array_windows().enumerate() {
            let (middle, length) = (between(from, to, 0.5), distance(from, to).max(1e-9));
            let normal = [(to[1] - from[1]) / length, (from[0] - to[0]) / length].map(|part| part as f32);
            cells[lane] = plane.cell(middle);
            let [x, y] = cells[lane].map(|along| along as usize);
            let (above, below) = (&plane.row(y)[x..x + 2], &plane.row(y + 1)[x..x + 2]);
            let (falling, rising) = (below[1] - above[0], above[1] - below[0]);
            let slope = 0.5 * ((falling + rising) * normal[0] + (falling - rising) * normal[1]);
            let is_inside = |along: f64, side: usize| (0.0..side as f64 * bin - 1.0).contains(&along);
            let is_seen = is_inside(middle[0], plane.width) && is_inside(middle[1], plane.height) && !slope.is_nan();
            let length = if is_seen { (length / bin) as f32 } else { 0.0 };
            let height = spikes.at([x * plane.bin, y * plane.bin]);
            for (part, value) in parts.iter_mut().zip([normal[0], normal[1], length, slope, height]) {
                part[lane] = value;
            }
        }
        let (length, slope) = (load(simd, &parts[2]), load(simd, &parts[3]));
        let mut scores = view.map.scores(plane, &cells, [load(simd, &parts[0]), load(simd, &parts[1])]);
        scores.bar = zeros(simd);
        if null == Null::Independent {
            (scores.alignment, scores.density) = (zeros(simd), scores.density.pick(1.0 / 3.0, 0.0));
        }
        scores.density = scores.density.pick(scores.density.at_least(k(39, 0.2)), 0.0);
        let z = (slope.abs() * per_spike / load(simd, &parts[4])).at_most(scores.z()).at_most(k(40, 25.0));
        for (sum, sign) in sums.iter_mut().zip([1.0, -1.0]) {
            let z = z * (slope * sign).reaches(0.0);
            let rate = (z * z / k(41, 8.0) + 1.0).ln() * k(42, 5.0) - k(43, 2.0);
            *sum += rate.at_least(-k(44, 2.0)) * scores.density * length.at_most(k(52, 4.0));
        }
    }
    sums[0].reduce_sum().max(sums[1].reduce_sum())
}
