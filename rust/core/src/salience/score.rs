//! How much a curve stands out, point by point.
//!
//! *Salience* is a weighted sum of logarithms. It rises with the step across the curve, with the
//! difference of the two sides' colours against their spread, and with the difference of their
//! textures. It falls when both sides are full of edges that run the same way, as in grass or fur.
//! The weights were tuned on BSDS500's training images.
//!
//! *Clarity* is for drawings, print and specimens, where a faint or crowded edge is still meant. It
//! compares the edge with the quiet beside it, whatever else the picture holds.

use super::surround::{COUNT, ENERGY, GRAIN, LN_ENERGY, PLANES, SQUARES, Surround, VALUES};
use crate::geometry::{Point, arc_lengths, between};
use crate::lanes::{LANES, Lanes};

/// The distance between samples, at most, in pixels.
const STEP: f64 = 3.0;
/// How far from the curve the step, the near sides and the far sides are read.
const ACROSS: [f64; 3] = [0.7, 5.0, 14.0];

const SHARPNESS: f32 = 1.45;
const SEPARATION: f32 = 0.35;
const ROUGHNESS: f32 = 0.8;
const DIRECTION: f32 = 1.0;
const CLUTTER: f32 = 0.55;

/// The logarithm of the ratio of an edge to the quiet beside it that makes it clear.
const CLEAR: f32 = 3.4;
/// How much more it needs if the ratio is that of [`separation`], which is a square.
const SIDES: f32 = 0.5;
/// How much less a closed curve needs, and the length from which it needs less still.
const CLOSED: f32 = 0.8;
const LONG: f32 = 80.0;

pub struct Profile {
    /// In the middle of each `step` of the curve's length.
    pub salience: Vec<f32>,
    pub step: f32,
    /// Of the whole curve. Positive if it is clear.
    pub clarity: f32,
}

impl Profile {
    /// `arc` is scratch space.
    pub fn along(points: &[Point], closed: bool, surround: &Surround, arc: &mut Vec<f64>) -> Self {
        let length = arc_lengths(points, arc);
        // A user's segment can be of any length, but only so much of it is in the image.
        let count = ((length / STEP).ceil() as usize).min(1024 * points.len());
        let step = length / count as f64;
        let mut segment = 0;
        let joints = (0..=count).filter(|_| count > 0).map(|joint| {
            let at = joint as f64 * step;
            while segment + 2 < points.len() && arc[segment + 1] < at {
                segment += 1;
            }
            let share = (at - arc[segment]) / (arc[segment + 1] - arc[segment]).max(1e-12);
            between(points[segment], points[segment + 1], share)
        });
        let mut salience = Vec::with_capacity(count + LANES);
        let clarity = score_all(&joints.collect::<Vec<_>>(), surround, &mut salience);
        let closure = if closed {
            CLOSED + (length as f32 / LONG).ln().max(0.0)
        } else {
            0.0
        };
        Self {
            salience,
            step: step as f32,
            clarity: clarity + closure - CLEAR,
        }
    }
}

/// Adds the salience between each two joints, and returns the mean clarity.
#[multiversion::multiversion(targets = "simd")]
fn score_all(joints: &[Point], surround: &Surround, salience: &mut Vec<f32>) -> f32 {
    let (count, mut clarity) = (joints.len().saturating_sub(1), [0.0; 2]);
    let mut samples = Samples::default();
    for first in (0..count).step_by(LANES) {
        let lanes = LANES.min(count - first);
        for lane in 0..lanes {
            samples.read(lane, joints, first + lane, surround);
        }
        let [scores, of_step, of_sides] = samples.score(surround);
        salience.extend(&scores.0[..lanes]);
        let is_read = Lanes::from(lanes as f32 - 0.5).at_least(Lanes::INDICES);
        clarity[0] += is_read.pick(of_step, 0.0).sum();
        clarity[1] += is_read.pick(of_sides, 0.0).sum();
    }
    clarity[0].max(clarity[1]) / count as f32
}

/// What is around sixteen points of a curve.
#[derive(Default)]
struct Samples {
    /// The cosine and sine of twice the normal's angle.
    turn: [Lanes; 2],
    squared_step: Lanes,
    /// The sums of each near side, then of each far side, for each point.
    sides: [[Lanes; LANES]; 4],
}

impl Samples {
    #[inline(always)]
    fn read(&mut self, lane: usize, joints: &[Point], index: usize, surround: &Surround) {
        let [x, y] = between(joints[index], joints[index + 1], 0.5);
        let (from, to) = (
            joints[index.saturating_sub(1)],
            joints[(index + 2).min(joints.len() - 1)],
        );
        let (dx, dy) = (to[0] - from[0], to[1] - from[1]);
        let scale = (dx * dx + dy * dy + 1e-12).sqrt().recip();
        let (nx, ny) = (-dy * scale, dx * scale);
        self.turn[0].0[lane] = (nx * nx - ny * ny) as f32;
        self.turn[1].0[lane] = (2.0 * nx * ny) as f32;
        let across = |away: f64| [x + away * nx, y + away * ny];
        let [step, near, far] = ACROSS;
        self.squared_step.0[lane] = surround.squared_difference([across(step), across(-step)]);
        let (a, b) = (
            surround.near.at(across(near)),
            surround.near.at(across(-near)),
        );
        let (c, d) = (surround.far.at(across(far)), surround.far.at(across(-far)));
        // A side with no data takes after what there is.
        let rest = (a + b + c + d) * 1e-6;
        let (a, b) = (a + rest, b + rest);
        for (side, sums) in self
            .sides
            .iter_mut()
            .zip([a, b, c + a * 1e-2, d + b * 1e-2])
        {
            side[lane] = sums;
        }
    }

    /// The salience, and the clarity of the step and of the sides.
    #[inline(always)]
    fn score(&self, surround: &Surround) -> [Lanes; 3] {
        let (unit, step) = (surround.unit, surround.step);
        let near = [
            Side::new(&self.sides[0], self.turn),
            Side::new(&self.sides[1], self.turn),
        ];
        let far = [
            Side::new(&self.sides[2], self.turn),
            Side::new(&self.sides[3], self.turn),
        ];
        let sharpness = self.squared_step.sqrt();
        let floor = 16.0 * unit * unit;
        let parted = (separation(&near, floor) + 0.3).ln() + (separation(&far, floor) + 0.3).ln();
        let (a, b) = (near[0].energy + unit, near[1].energy + unit);
        let roughness = (a / b).ln().abs();
        let along = near[0].grain[0] / a - near[1].grain[0] / b;
        let askew = near[0].grain[1] / a - near[1].grain[1] / b;
        let clutter = far[0].clutter(unit).min(far[1].clutter(unit));
        let salience = (sharpness * unit.recip() + 4.0).ln() * SHARPNESS
            + parted * SEPARATION
            + roughness * ROUGHNESS
            + (along * along + askew * askew).sqrt() * DIRECTION
            - (clutter * unit.recip() + 1.0).ln() * CLUTTER;
        let apart = separation(&near, 0.5 * step * step).max(separation(&far, 0.5 * step * step));
        let quiet = far[0].ln_energy.min(far[1].ln_energy);
        [
            salience.max(0.0).min(100.0),
            (sharpness * step.recip() + 0.5).ln() - quiet,
            (apart + 0.3).ln() - SIDES,
        ]
    }
}

/// The means on one side of sixteen points.
struct Side {
    energy: Lanes,
    /// The part of the energy in edges parallel to the curve less that in edges across it; and the
    /// same for the two diagonals.
    grain: [Lanes; 2],
    ln_energy: Lanes,
    values: [Lanes; PLANES],
    variances: [Lanes; PLANES],
}

impl Side {
    #[inline(always)]
    fn new(sums: &[Lanes; LANES], [cosine, sine]: [Lanes; 2]) -> Self {
        let mut means = [Lanes::default(); SQUARES + PLANES];
        let share = Lanes::from(1.0) / Lanes::from_fn(|lane| sums[lane].0[COUNT]);
        for (moment, mean) in means.iter_mut().enumerate() {
            *mean = Lanes::from_fn(|lane| sums[lane].0[moment]) * share;
        }
        let [mut values, mut variances] = [[Lanes::default(); PLANES]; 2];
        for plane in 0..PLANES {
            values[plane] = means[VALUES + plane];
            variances[plane] = (means[SQUARES + plane] - values[plane] * values[plane]).max(0.0);
        }
        let (x, y) = (means[GRAIN], means[GRAIN + 1]);
        Self {
            energy: means[ENERGY],
            grain: [x * cosine + y * sine, y * cosine - x * sine],
            ln_energy: means[LN_ENERGY],
            values,
            variances,
        }
    }

    /// The energy of the edges that run with the curve.
    #[inline(always)]
    fn clutter(&self, unit: f32) -> Lanes {
        let parallel = self.energy + self.grain[0];
        parallel * parallel / (self.energy + unit)
    }
}

/// Fisher's ratio of the squared difference of the means to the variances, summed over the planes.
#[inline(always)]
fn separation([a, b]: &[Side; 2], least_variance: f32) -> Lanes {
    let mut sum = Lanes::default();
    for plane in 0..PLANES {
        let difference = a.values[plane] - b.values[plane];
        sum += difference * difference / (a.variances[plane] + b.variances[plane] + least_variance);
    }
    sum
}
