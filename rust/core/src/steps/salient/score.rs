//! How much a curve stands out, point by point.
//!
//! *Salience* is a weighted sum of terms, most of them logarithms. It rises with the step across the
//! curve and with how abrupt that is, with the difference of the two sides' colours and textures, and
//! with how far apart their regions lie. It falls when the same two colours meet all over the image,
//! and when both sides are full of edges that run the same way, as in grass or fur. Long, smooth
//! curves gain. The weights are fitted on BSDS500's training images.
//!
//! *Clarity* is for drawings, print and specimens, where a faint or crowded edge is still meant. It
//! compares the edge with the quiet beside it, whatever else the picture holds. That is the quiet as
//! it shows, with none of the noise model's floors: a curve that reaches this step has passed those.
//! A letter in a paragraph is clear, though it has no quiet beside it.

use super::pairs::{Colour, Pairs};
use super::pixels::WeightedPlanes;
use super::regions::{DRIFT, LN_AREA, evened_distance, regions};
use super::surround::{CELL, ENERGY, GRAIN, LN_ENERGY, PLANES, SQUARES, Surround, VALUES, means};
use crate::geometry::{Point, arc_lengths, between, distance, resample};
use crate::image::Image;

use crate::image::tiles::Tiles;
use crate::runtime::simd::*;
use crate::steps::small_print::{Squares, paragraphs};
use crate::{Cancel, Result};

/// The distance between samples, at most, in pixels.
const STEP: f64 = 3.0;
/// How far from the curve the step, the two colours, the near sides and the far sides are read.
const ACROSS: [f64; 4] = [0.7, 2.0, 5.0, 14.0];

/// The samples on each side of one that share in its salience, and their share.
const CONTEXT: usize = 20;
const OF_CONTEXT: f32 = 0.35;

pub const TERMS: usize = 23;
/// In the order of the terms in [`Readings::score`]. `tools/fit_salience.py` prints them.
pub const WEIGHTS: [f32; TERMS] = [
    1.93, -0.93, 0.31, 0.63, 0.90, -1.08, 0.96, -7.28, 0.48, 1.29, -0.07, -0.06, -1.31, 6.38,
    -0.87, 0.37, 1.63, -0.70, 0.70, -0.40, 0.53, 1.55, -20.00,
];
/// The ratios of [`Surround::dullness`] that at least 98% of the training images are below, and how far the level
/// falls for each nat beyond.
const DULL: [f32; 3] = [2.0, 0.38, 1.95];
const PER_DULLNESS: f32 = 12.0;
/// A picture lacks colour until its colourfulness reaches this.
const COLOURFUL: f32 = 0.45;

/// Added to the variance of a side, in squared units of contrast.
const LEAST_VARIANCE: f32 = 8.0;

/// The logarithm of the ratio of an edge to the quiet beside it that makes it clear.
const CLEAR: f32 = 4.2;
/// How much more it needs if the ratio is that of [`separation`], which is a square.
const SIDES: f32 = 0.5;
/// How much less a closed curve needs by its step and by its sides, and the length from which it
/// needs less still.
const CLOSED: [f32; 2] = [1.2, 2.0];
const LONG: f32 = 80.0;

pub struct Profile {
    /// In the middle of each `step` of the curve's length.
    pub salience: Vec<f32>,
    pub step: f32,
    /// Of the whole curve. Positive if it is clear.
    pub clarity: f32,
}

/// An image, ready to be asked about any curve.
pub struct SalienceModel<'a> {
    pixels: WeightedPlanes<'a>,
    surround: Surround,
    regions: Tiles,
    paragraphs: Option<Squares>,

    pairs: Pairs,

    /// 1 in a grey picture, and 0 in a colourful one.
    greyness: f32,
    pub weights: [f32; TERMS],
}

/// Buffers that one curve after another can use.
#[derive(Default)]
pub struct ProfileScratch {
    arc: Vec<f64>,
    /// The ends of the last curve's samples.
    pub joints: Vec<Point>,
}

impl<'a> SalienceModel<'a> {
    pub fn new(image: Image<'a>, cancel: &Cancel) -> Result<Self> {
        let (pixels, survey, palette) = (
            WeightedPlanes::new(image)?,
            image.survey()?,
            image.palette()?,
        );
        let sample_pairs = || {
            let planes = palette.read(&survey.pairs);
            let colour = |place: usize| pixels.folded(|plane| planes[plane][place]);
            let pairs = (0..planes[0].len() / 2).map(|pair| [2 * pair, 2 * pair + 1].map(colour));
            pairs
                .filter(|[_, other]| !other[0].is_nan())
                .collect::<Vec<[Colour; 2]>>()
        };
        let (surround, pairs) = rayon::join(
            || {
                let [patches, spreads] =
                    [&survey.patches, &survey.spreads].map(|all| palette.read(all));
                Surround::new(&pixels, [&patches, &spreads], cancel)
            },
            sample_pairs,
        );
        let surround = surround?;
        let (regions, (pairs, paragraphs)) = rayon::join(
            || regions(&surround, cancel),
            || {
                (
                    Pairs::new(&pairs, surround.unit),
                    paragraphs(&pixels.planes[0], palette),
                )
            },
        );
        Ok(Self {
            weights: WEIGHTS,
            regions: regions?,
            paragraphs,
            greyness: (1.0 - pairs.colourfulness() / COLOURFUL).max(0.0),
            pairs,
            pixels,
            surround,
        })
    }

    /// The salience above which a stretch is worth keeping. It is 0, but falls in a picture in which
    /// nothing stands out, as its edges are then all that there is to draw.
    pub fn level(&self) -> f32 {
        let ratios = self.surround.dullness.iter().zip(DULL);
        let excess = ratios.fold(1f32, |most, (ratio, usual)| most.max(ratio / usual));
        -PER_DULLNESS * excess.min(1e3).ln()
    }

    pub fn profile(&self, points: &[Point], closed: bool, scratch: &mut ProfileScratch) -> Profile {
        let ProfileScratch { arc, joints } = scratch;
        let length = arc_lengths(points, arc);
        // A user's segment can be of any length, but only so much of it is in the image.
        let count = ((length / STEP).ceil() as usize).min(1024 * points.len());
        let count = if closed && count > 0 {
            count.max(8)
        } else {
            count
        };
        joints.clear();
        if count > 0 {
            joints.extend(resample(points, arc, count));
        }
        let mut salience = Vec::with_capacity(count);
        let ln_length = (length as f32 / LONG).ln();
        let [of_step, of_sides] = vectorised!(score_all(self, joints, ln_length, &mut salience));
        add_context(&mut salience, closed, arc);
        let clarity = match closed {
            true => (of_step + CLOSED[0]).max(of_sides + CLOSED[1]) + ln_length.max(0.0),
            false => of_step.max(of_sides),
        };
        let is_print = closed
            && self
                .paragraphs
                .as_ref()
                .is_some_and(|all| all.holds_most(points));
        Profile {
            salience,
            step: (length / count as f64) as f32,
            clarity: (clarity - CLEAR).max(if is_print { 1.0 } else { f32::MIN }),
        }
    }
}

/// Mixes each value with the mean of those around it: people draw a contour whole, or not at all.
fn add_context(salience: &mut [f32], closed: bool, sums: &mut Vec<f64>) {
    let count = salience.len();
    let overlap = if closed { CONTEXT.min(count / 2) } else { 0 };
    let unrolled = [&salience[count - overlap..], salience, &salience[..overlap]];
    sums.clear();
    sums.push(0.0);
    let mut sum = 0.0;
    sums.extend(unrolled.into_iter().flatten().map(|&value| {
        sum += f64::from(value);
        sum
    }));
    let reach = if closed { overlap } else { CONTEXT };
    for (value, place) in salience.iter_mut().zip(overlap..) {
        let (first, end) = (
            place.saturating_sub(reach),
            (place + reach + 1).min(sums.len() - 1),
        );
        let mean = (sums[end] - sums[first]) as f32 / (end - first) as f32;
        *value += OF_CONTEXT * (mean - *value);
    }
}

/// Adds the salience between each two joints, and returns the mean clarities of the step and sides.
#[simd]
fn score_all<S: Simd>(
    simd: S,
    model: &SalienceModel,
    joints: &[Point],
    ln_length: f32,
    salience: &mut Vec<f32>,
) -> [f32; 2] {
    let (count, mut sums) = (joints.len().saturating_sub(1), [0.0; 2]);
    let mut samples = Readings::new(simd);
    for first in (0..count).step_by(LANES) {
        let lanes = LANES.min(count - first);
        for lane in 0..lanes {
            samples.read(lane, joints, first + lane, model);
        }
        let (scores, others) = samples.score(model, ln_length);
        salience.extend(&scores.within(100.0).as_array()[..lanes]);
        let is_read = first_lanes(simd, lanes);
        for (sum, other) in sums.iter_mut().zip(others) {
            *sum += is_read.pick(other, 0.0).reduce_sum();
        }
    }
    sums.map(|sum| sum / count as f32)
}

/// What is around sixteen points of a curve.
struct Readings<S: Simd> {
    normal: [Lanes<S>; 2],
    /// The squares of the step, and of the difference of the two colours.
    squares: [Lanes<S>; 2],
    affinity: Lanes<S>,
    /// The share by which the chord of three samples is shorter than they are.
    turn: Lanes<S>,
    /// For each point, the sums of each near side, of each far side, and of a far cell on the curve.
    sides: [[Lanes<S>; LANES]; 5],
    /// The same of the regions, without the last.
    regions: [[Lanes<S>; LANES]; 4],
}

impl<S: Simd> Readings<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        Self {
            normal: [zeros(simd); 2],
            squares: [zeros(simd); 2],
            affinity: zeros(simd),
            turn: zeros(simd),
            sides: [[zeros(simd); LANES]; 5],
            regions: [[zeros(simd); LANES]; 4],
        }
    }

    #[inline(always)]
    fn read(&mut self, lane: usize, joints: &[Point], index: usize, model: &SalienceModel) {
        let (simd, surround, last) = (self.affinity.simd, &model.surround, joints.len() - 1);
        let [x, y] = between(joints[index], joints[index + 1], 0.5);
        // The direction is that of three samples, unless they would reach round a small object.
        let more = usize::from(last > 8);
        let (from, to) = (
            joints[index.saturating_sub(more)],
            joints[(index + 1 + more).min(last)],
        );
        let (dx, dy) = (to[0] - from[0], to[1] - from[1]);
        let scale = (dx * dx + dy * dy + 1e-12).sqrt().recip();
        let (nx, ny) = (-dy * scale, dx * scale);
        (self.normal[0][lane], self.normal[1][lane]) = (nx as f32, ny as f32);

        let (ends, chord) = ([joints[index], joints[index + 1]], scale.recip());
        let arc = distance(from, ends[0]) + distance(ends[0], ends[1]) + distance(ends[1], to);
        self.turn[lane] = (1.0 - chord / (arc + 1e-6)) as f32;

        let across = |away: f64| [x + away * nx, y + away * ny];
        let [step, beside, near, far] = ACROSS;

        // A little over a half keeps an edge that runs between pixels from tying.
        let pixel = |away: f64| {
            [
                (x + away * nx + 0.5001) as isize,
                (y + away * ny + 0.5001) as isize,
            ]
        };
        let [a, b] = [
            model.pixels.colour(pixel(beside)),
            model.pixels.colour(pixel(-beside)),
        ];
        self.squares[0][lane] = model
            .pixels
            .squared_difference([across(step), across(-step)]);
        self.squares[1][lane] = (0..3).map(|part| (a[part] - b[part]).powi(2)).sum();
        self.affinity[lane] = if (a[0] + b[0]).is_nan() {
            1.0
        } else {
            model.pairs.affinity([a, b])
        };

        let places = [across(near), across(-near), across(far), across(-far)];
        let around = four_sides(simd, [&surround.near, &surround.far], places);
        let regions = four_sides(simd, [&model.regions; 2], places);
        for side in 0..4 {
            (self.sides[side][lane], self.regions[side][lane]) = (around[side], regions[side]);
        }
        self.sides[4][lane] = surround.far.at(simd, [x, y]) + around[0] * 1e-2;
    }

    /// The salience; and the clarity of the step and of the sides.
    #[inline(always)]
    fn score(&self, model: &SalienceModel, ln_length: f32) -> (Lanes<S>, [Lanes<S>; 2]) {
        let (simd, [nx, ny]) = (self.affinity.simd, self.normal);
        let turn = [nx * nx - ny * ny, nx * ny * 2.0];
        let (unit, step, planes) = (
            model.surround.unit,
            model.pixels.step,
            model.pixels.planes.len(),
        );
        macro_rules! side {
            ($index:expr) => {
                SideMoments::new(&self.sides[$index], turn, &model.surround)
            };
        }
        let (near, far, middle) = ([side!(0), side!(1)], [side!(2), side!(3)], side!(4));
        let regions = &self.regions;
        let inner = [means(&regions[0]), means(&regions[1])];
        let outer = [means(&regions[2]), means(&regions[3])];
        let outwards = |[a, b]: &[[Lanes<S>; LANES]; 2]| {
            [
                a[DRIFT] * nx + a[DRIFT + 1] * ny,
                (b[DRIFT] * nx + b[DRIFT + 1] * ny) * -1.0,
            ]
        };
        let (inner_drift, outer_drift) = (outwards(&inner), outwards(&outer));
        // From the middle of one side's region to that of the other's, in cells.
        let between = (2.0 * ACROSS[2] / CELL as f64) as f32;
        let dx = inner[0][DRIFT] - inner[1][DRIFT] + nx * between;
        let dy = inner[0][DRIFT + 1] - inner[1][DRIFT + 1] + ny * between;
        let (red, yellow) = (
            near[0].hue[0] - near[1].hue[0],
            near[0].hue[1] - near[1].hue[1],
        );
        let height = self.squares[0].sqrt();
        let (a, b) = (near[0].energy + unit, near[1].energy + unit);
        let along = near[0].grain[0] / a - near[1].grain[0] / b;
        let askew = near[0].grain[1] / a - near[1].grain[1] / b;
        let clutter = far[0].clutter(unit).at_most(far[1].clutter(unit));
        let least_variance = LEAST_VARIANCE * unit * unit;

        let terms = [
            // The step, and the difference of the colours just beyond it.
            (height * unit.recip() + 4.0).ln(),
            (self.squares[1].at_least(0.0).sqrt() * unit.recip() + 4.0).ln(),
            // How unlike the sides are, and how usual it is for their colours to meet.
            (unlikeness(&near, least_variance, planes) + 0.1).ln(),
            (unlikeness(&far, least_variance, planes) + 0.1).ln(),
            (along * along + askew * askew).sqrt(),
            self.affinity.ln(),
            // Edges on both sides that run with the curve: their energy, and their share.
            (clutter * unit.recip() + 1.0).ln(),
            (far[0].grain[0] / (far[0].energy + unit))
                .at_most(far[1].grain[0] / (far[1].energy + unit)),
            // The changes of hue and of texture.
            ((red * red + yellow * yellow).sqrt() + 7.0).ln(),
            (far[0].texture - far[1].texture).abs(),
            // How busy the plainer side is, and the place itself.
            (far[0].variance.at_most(far[1].variance) * unit.powi(-2) + 24.0).ln(),
            (middle.variance * unit.powi(-2) + 16.0).ln(),
            (middle.energy * unit.recip() + 1.0).ln(),
            // The two regions: how far apart, how large, and how unlike.
            ((dx * dx + dy * dy).sqrt() + 1.0).ln(),
            inner_drift[0] + inner_drift[1],
            outer_drift[0].at_most(outer_drift[1]),
            inner[0][LN_AREA].at_least(inner[1][LN_AREA]),
            outer[0][LN_AREA].at_most(outer[1][LN_AREA]),
            (evened_distance(&inner[0], &inner[1]) + 2.0).ln(),
            // The curve's own shape, and the picture's kind.
            (self.turn.at_least(0.0) + 0.01).ln(),
            splat(simd, ln_length.clamp(-2.0, 2.0)),
            splat(simd, model.greyness),
            splat(simd, 1.0),
        ];
        let mut salience = zeros(simd);
        for (&term, &weight) in terms.iter().zip(&model.weights) {
            salience += term * weight;
        }
        let floor = 0.5 * step * step;
        let apart = separation(&near, floor, planes).at_least(separation(&far, floor, planes));
        let quiet = far[0].ln_energy.at_most(far[1].ln_energy);
        (
            salience,
            [
                (height * step.recip() + 0.5).ln() - quiet,
                (apart + 0.3).ln() - SIDES,
            ],
        )
    }
}

/// The sums at two near places and two far ones. A side with no data takes after what there is.
#[inline(always)]
fn four_sides<S: Simd>(simd: S, [near, far]: [&Tiles; 2], places: [Point; 4]) -> [Lanes<S>; 4] {
    let (a, b) = (near.at(simd, places[0]), near.at(simd, places[1]));
    let (c, d) = (far.at(simd, places[2]), far.at(simd, places[3]));
    let rest = (a + b + c + d) * 1e-6;
    let (a, b) = (a + rest, b + rest);
    [a, b, c + a * 1e-2, d + b * 1e-2]
}

/// The means on one side of sixteen points.
struct SideMoments<S: Simd> {
    energy: Lanes<S>,
    /// The part of the energy in edges parallel to the curve less that in edges across it; and the
    /// same for the two diagonals.
    grain: [Lanes<S>; 2],
    ln_energy: Lanes<S>,
    values: [Lanes<S>; PLANES],
    variances: [Lanes<S>; PLANES],
    /// Their sum.
    variance: Lanes<S>,
    hue: [Lanes<S>; 2],
    texture: Lanes<S>,
}

impl<S: Simd> SideMoments<S> {
    #[inline(always)]
    fn new(sums: &[Lanes<S>; LANES], [cosine, sine]: [Lanes<S>; 2], surround: &Surround) -> Self {
        let (means, mut variance) = (means(sums), zeros(cosine.simd));
        let [mut values, mut variances] = [[variance; PLANES]; 2];
        for plane in 0..PLANES {
            let (value, square) = (means[VALUES + plane], means[SQUARES + plane]);
            (values[plane], variances[plane]) = (value, (square - value * value).at_least(0.0));
            variance += variances[plane];
        }
        let [_, red, yellow] = surround.perceived(&means);
        let (x, y) = (means[GRAIN], means[GRAIN + 1]);
        Self {
            energy: means[ENERGY],
            grain: [x * cosine + y * sine, y * cosine - x * sine],
            ln_energy: means[LN_ENERGY],
            values,
            variances,
            variance,
            hue: [red, yellow],
            texture: surround.texture(means[LN_ENERGY]),
        }
    }

    /// The energy of the edges that run with the curve.
    #[inline(always)]
    fn clutter(&self, unit: f32) -> Lanes<S> {
        let parallel = self.energy + self.grain[0];
        parallel * parallel / (self.energy + unit)
    }
}

/// Fisher's ratio of the squared difference of the means to the variances, summed over the planes.
#[inline(always)]
fn separation<S: Simd>(
    [a, b]: &[SideMoments<S>; 2],
    least_variance: f32,
    planes: usize,
) -> Lanes<S> {
    let mut sum = zeros(a.energy.simd);
    for plane in 0..planes.min(PLANES) {
        let difference = a.values[plane] - b.values[plane];
        sum += difference * difference / (a.variances[plane] + b.variances[plane] + least_variance);
    }
    sum
}

/// Bhattacharyya's distance between the sides as Gaussians, which unlike spreads add to.
#[inline(always)]
fn unlikeness<S: Simd>(
    sides: &[SideMoments<S>; 2],
    least_variance: f32,
    planes: usize,
) -> Lanes<S> {
    let mut ratio = splat(sides[0].energy.simd, 1.0);
    for plane in 0..planes.min(PLANES) {
        let (a, b) = (
            sides[0].variances[plane] + least_variance,
            sides[1].variances[plane] + least_variance,
        );
        ratio = ratio * (a / b + b / a + 2.0) * 0.25;
    }
    (separation(sides, 2.0 * least_variance, planes) + ratio.ln()) * 0.25
}
