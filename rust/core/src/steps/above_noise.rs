//! The test of each curve against the noise that the image shows near it.
//!
//! At each scale the curve is cut into chords, and each gains or loses by how its response to a step
//! or to a bar compares with the noise's. The evidence is the sum over the best stretch at the best
//! scale, and NFA = scales·planes·pixels·exp(−evidence).

use std::f64::consts::LN_10;

use rayon::prelude::*;

use crate::curves::{Curves, Polylines};
use crate::geometry::{Point, between};
use crate::image::Image;
use crate::image::noise::{Scores, View};
use crate::runtime::simd::*;
use crate::{Cancel, Result};

/// The scales, in the order in which they are tried: the one that most often settles a curve is first.
const BINS: [usize; 4] = [2, 1, 4, 8];
/// The least length of a chord, in pixels of the plane.
const CHORD: f64 = 1.5;
/// Once a scale gives an NFA below e to minus this, the others are not tried.
const ENOUGH: f64 = 30.0;
/// The least side of a plane that shows its noise well enough, as it comes and once binned. In a narrower
/// image the detector's own test stands alone.
const LEAST_SIDES: [usize; 2] = [12, 24];
/// The most blur, in pixels, of an edge that noise may make. A softer one is as wide as the windows over
/// which noise is taken to be stationary, so it raises their level by itself. Its own test stands alone.
const SOFTEST: f64 = 20.0;
/// A slope below this many quantisation steps gets no rebate: the edges of a codec's blocks are straight too.
const FAINT: f32 = 3.5;
/// Curves handed to a thread at once.
const TASK: usize = 16;

/// Keeps the curves whose NFA is below `eps`. That is the greater of a curve's own and this test's.
pub fn above_noise(mut curves: Curves, image: Image, eps: f64, cancel: &Cancel) -> Result<Curves> {
    let own = curves.log10_nfa.take().unwrap_or_default();
    let mut tested = noise_log10_nfa(curves.polylines(), &own, 0.0, image, cancel)?;
    if let Some(blurs) = &curves.blur {
        for (curve, tested) in tested.iter_mut().enumerate() {
            let blurs = &blurs[curves.polylines().span(curve)];
            if blurs.iter().sum::<f64>() > SOFTEST * blurs.len() as f64 {
                *tested = f64::NEG_INFINITY;
            }
        }
    }
    let log10_nfa: Vec<f64> = own
        .iter()
        .zip(tested)
        .map(|(own, nfa)| own.max(nfa))
        .collect();
    let kept: Vec<usize> = (0..own.len())
        .filter(|&c| log10_nfa[c] < eps.log10())
        .collect();
    curves.log10_nfa = Some(log10_nfa);
    Ok(curves.chosen(&kept))
}

/// log₁₀ of each curve's NFA, or −∞ if the image is too small to show its noise. It may be left higher
/// than it is, once it is below the curve's `own` or is minute. An outline that is too
/// stiff to follow the crests of noise is spared `rebate` nats of the price of each correlation length.
pub fn noise_log10_nfa(
    curves: Polylines,
    own: &[f64],
    rebate: f32,
    image: Image,
    cancel: &Cancel,
) -> Result<Vec<f64>> {
    let axes = &image.palette()?.axes;
    let ln_tests = ((BINS.len() * axes.len()) as f64 * image.raster.pixels() as f64).ln();
    let enough = |curve: usize| ln_tests + ENOUGH.min(-own[curve] * LN_10);
    let side = image.raster.height.min(image.raster.width);
    if curves.is_empty() || side < LEAST_SIDES[0] {
        return Ok(vec![f64::NEG_INFINITY; curves.len()]);
    }

    let mut evidences = vec![0.0; curves.len()];
    for bin in BINS
        .into_iter()
        .filter(|&bin| bin == 1 || side / bin >= LEAST_SIDES[1])
    {
        if (0..curves.len()).all(|curve| evidences[curve] >= enough(curve)) {
            break;
        }
        let views = image.noise(bin, cancel)?;
        let tasks = evidences.par_chunks_mut(TASK).enumerate().with_max_len(4);
        tasks.try_for_each_init(Chords::default, |chords, (task, evidences)| {
            for (curve, evidence) in (task * TASK..).zip(evidences) {
                if *evidence < enough(curve) && !views.is_empty() {
                    chords.cut(curves.curve(curve), &views[0]);
                }
                for (view, axis) in views.iter().zip(axes) {
                    if *evidence < enough(curve) {
                        let most = ln_tests - own[curve] * LN_10;
                        *evidence = evidence.max(vectorised!(best_stretch(
                            chords,
                            view,
                            [rebate, FAINT * axis.rounding],
                            most
                        )));
                    }
                }
            }
            cancel.check()
        })?;
    }
    Ok(evidences
        .iter()
        .map(|evidence| (ln_tests - evidence) / LN_10)
        .collect())
}

/// The mean along each curve of its response to a step, over the usual one in the image's noise, in
/// the finest plane where that is greatest.
pub fn mean_responses(curves: Polylines, image: Image, cancel: &Cancel) -> Result<Vec<f64>> {
    let views = image.noise(1, cancel)?;
    let usual: Vec<f64> = views.iter().map(|view| view.map.usual()).collect();
    let mean = |chords: &mut Chords, curve: usize| {
        cancel.check()?;
        let means = views.iter().zip(&usual).map(|(view, usual)| {
            chords.cut(curves.curve(curve), view);
            (vectorised!(mean_response(chords, view)) / usual).min(1e6)
        });
        Ok(means.fold(0.0, f64::max))
    };
    let all = (0..curves.len()).into_par_iter().with_min_len(TASK);
    all.map_init(Chords::default, mean).collect()
}

/// A curve's chords, by attribute. The first step is a repeat, and whole blocks follow the last.
#[derive(Default)]
struct Chords {
    cells: Vec<[u32; 2]>,
    steps: [Vec<f32>; 2],
}

impl Chords {
    /// For sixteen chords: their scores, their lengths, and the angles by which they turn.
    #[inline(always)]
    fn read<S: Simd>(&self, simd: S, block: usize, view: &View) -> (Scores<S>, Lanes<S>, Lanes<S>) {
        let ([dx, dy], first) = (&self.steps, block * LANES);
        let (x, y) = (load(simd, &dx[first + 1..]), load(simd, &dy[first + 1..]));
        let (last_x, last_y) = (load(simd, &dx[first..]), load(simd, &dy[first..]));
        let length = (x * x + y * y).sqrt().at_least(1e-9).at_most(4.0);
        let cosine =
            (x * last_x + y * last_y) / (length * (last_x * last_x + last_y * last_y).sqrt());
        let cells = &self.cells.as_chunks().0[block];
        let scores = view
            .map
            .scores(view.plane, cells, [-y / length, x / length]);
        (scores, length, (2.0 - cosine.within(1.0) * 2.0).sqrt())
    }

    fn cut(&mut self, points: &[Point], view: &View) {
        self.cells.clear();
        self.steps.iter_mut().for_each(Vec::clear);
        let (plane, mut start) = (view.plane, 0);
        let (scale, reach) = (
            (plane.bin as f64).recip(),
            (plane.width + plane.height) as u32,
        );
        for end in 1..points.len() {
            let [dx, dy] = [0, 1].map(|axis| (points[end][axis] - points[start][axis]) * scale);
            let square = dx * dx + dy * dy;
            if square < CHORD * CHORD {
                continue;
            }
            // A user's long segment is read all along, but no further than the plane reaches.
            let (parts, [from, to]) = match square < 16.0 {
                true => (1, [(start + end) / 2, (start + end).div_ceil(2)]),
                false => (((square.sqrt() / 2.0) as u32).min(reach), [start, end]),
            };
            for part in 0..parts {
                let share = (f64::from(part) + 0.5) / f64::from(parts);
                self.cells
                    .push(plane.cell(between(points[from], points[to], share)));
                self.steps[0].push((dx / f64::from(parts)) as f32);
                self.steps[1].push((dy / f64::from(parts)) as f32);
            }
            start = end;
        }
        let padded = self.cells.len().next_multiple_of(LANES);
        self.cells.resize(padded, [0; 2]);
        for steps in &mut self.steps {
            steps.insert(0, steps.first().copied().unwrap_or(0.0));
            steps.resize(padded + 1, 0.0);
        }
    }
}

#[simd]
fn mean_response<S: Simd>(simd: S, chords: &Chords, view: &View) -> f64 {
    let (mut sum, mut total) = (0.0, 1e-9);
    for block in 0..chords.cells.len() / LANES {
        let (scores, length, _) = chords.read(simd, block, view);
        sum += (scores.slope * length).reduce_sum();
        total += scores.density.pick(length, 0.0).reduce_sum();
    }
    (sum / total).into()
}

/// The greatest sum of the gains of consecutive chords, by Kadane's algorithm; or as much of it as
/// first reaches `most`.
#[simd]
fn best_stretch<S: Simd>(
    simd: S,
    chords: &Chords,
    view: &View,
    [rebate, faint]: [f32; 2],
    most: f64,
) -> f64 {
    let (mut running, mut best) = (0f32, 0f32);
    for block in 0..chords.cells.len() / LANES {
        let (scores, length, turn) = chords.read(simd, block, view);
        let spared = scores.slope.reaches(faint) * (1.0 - scores.alignment) * rebate;
        for gain in (scores.gain(length, turn) + spared * scores.density * length).to_array() {
            running = (running + gain).max(0.0);
            best = if running > best { running } else { best };
        }
        if f64::from(best) >= most {
            break;
        }
    }
    best.into()
}
