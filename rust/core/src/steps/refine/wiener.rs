//! The smoothing of free stretches, by the Wiener filter of their own spectrum.
//!
//! If a signal y is in white noise of variance σ², its best linear estimate is y − σ²·R⁻¹y, where R is
//! the covariance of y. Let F be the filter that turns y into the errors of predicting it from its past,
//! whose variance is v. Then R⁻¹ = FᵀF/v. Here F is the second difference, followed by an autoregression
//! fitted to the free stretches, and v is read locally. So a gentle curve is smoothed, teeth that repeat
//! are kept while their noise goes, and a lone sharp feature is left alone.

use super::measure::{Edge, Ends, Guide, Series, blocks};
use crate::geometry::stretches::Stretch;
use crate::runtime::simd::*;

/// That of the autoregression, and the number of stations each way over which v is read.
const ORDER: usize = 10;
const WINDOW: usize = 9;
/// The covariances of the second differences of white noise, and how many stations of it are added to the
/// curve's own, so that a short curve is taken for a gentle one.
const OF_NOISE: [f32; 3] = [6.0, -4.0, 1.0];
const PRIOR: f32 = 24.0;

#[simd]
pub fn smooth<S: Simd>(guide: &Guide<S>, edge: &mut Edge<S>, stretches: &[Stretch]) {
    let (simd, count, ends) = (guide.simd, guide.count(), guide.ends());
    let mut is_free = edge.known.clone();
    for station in stretches.iter().flat_map(|stretch| stretch.span.clone()) {
        is_free[guide.wrapped(station)] = 0.0;
    }
    let blank = || Series::filled(simd, 0.0, count);
    let (mut bends, mut scaled) = (blank(), blank());
    edge.offset.extend(Ends::of_line(guide.closed));
    for start in blocks(count) {
        let ([nx, ny], origin) = (guide.normals(start), guide.block(start));
        let [[ax, ay], [bx, by]] = [
            guide.beside(&edge.offset, start, -1, origin),
            guide.beside(&edge.offset, start, 1, origin),
        ];
        let bend = (ax + bx) * nx + (ay + by) * ny - edge.offset.block(start) * 2.0;
        bends.set(start, bend);
        scaled.set(
            start,
            (bend / edge.error.block(start)).within(30.0) * is_free.block(start),
        );
    }
    bends.extend(ends);
    scaled.extend(if guide.closed {
        Ends::Joined
    } else {
        Ends::Zeros
    });
    let mut covariances = [0.0; ORDER + 1];
    for (lag, covariance) in covariances.iter_mut().enumerate() {
        let mut sum = zeros(simd);
        for start in blocks(count) {
            sum += scaled.block(start) * scaled.shifted(start, lag as isize);
        }
        *covariance = f64::from(sum.reduce_sum() + PRIOR * OF_NOISE.get(lag).unwrap_or(&0.0));
    }
    let predictor = levinson(covariances);
    let tap = |k: usize| predictor.get(k).copied().unwrap_or(0.0);
    let filter: [f32; ORDER + 3] =
        std::array::from_fn(|k| tap(k) - 2.0 * tap(k.wrapping_sub(1)) + tap(k.wrapping_sub(2)));
    let gain: f32 = filter.iter().map(|tap| tap * tap).sum();

    // The noise alone must not be taken out more than once at any frequency.
    let least = peak_power(&filter);

    // Predicting from either side gives the same filter, so the two are averaged.
    let (mut shifts, mut removed) = (blank(), blank());
    for way in [-1, 1] {
        let (mut surprises, mut squares) = (blank(), blank());
        for start in blocks(count) {
            let mut sum = zeros(simd);
            for (&tap, lag) in predictor.iter().zip(1..) {
                sum += bends.shifted(start, way * lag) * tap;
            }
            let error = edge.error.block(start);
            surprises.set(start, sum);
            squares.set(start, sum * sum / (error * error));
        }
        let mut shares = squares.smoothed(WINDOW, ends);
        for start in blocks(count) {
            shares.set(start, 1.0 / shares.block(start).at_least(least));
            surprises.set(start, surprises.block(start) * shares.block(start));
        }
        surprises.extend(if guide.closed {
            Ends::Joined
        } else {
            Ends::Zeros
        });
        for start in blocks(count) {
            let mut sum = zeros(simd);
            for (&tap, lag) in filter.iter().zip(0..) {
                sum += surprises.shifted(start, -way * lag) * tap;
            }
            shifts.set(start, shifts.block(start) + sum * 0.5);
            removed.set(
                start,
                removed.block(start) + shares.block(start) * (0.5 * gain),
            );
        }
    }
    for start in blocks(count) {
        edge.offset
            .set(start, edge.offset.block(start) - shifts.block(start));
        edge.error.set(
            start,
            edge.error.block(start) * (1.0 - removed.block(start).at_most(0.7)).sqrt(),
        );
    }
    edge.offset.extend(ends);
}

/// The prediction-error filter of a series with these covariances, by the Levinson-Durbin recursion.
fn levinson(covariances: [f64; ORDER + 1]) -> [f32; ORDER + 1] {
    let (mut filter, mut variance) = ([0.0; ORDER + 1], covariances[0]);
    filter[0] = 1.0;
    for order in 1..=ORDER {
        let unexplained: f64 = (0..order).map(|k| filter[k] * covariances[order - k]).sum();
        let (reflection, before) = ((-unexplained / variance).clamp(-0.999, 0.999), filter);
        (1..=order).for_each(|k| filter[k] += reflection * before[order - k]);
        variance *= 1.0 - reflection * reflection;
    }
    filter.map(|tap| tap as f32)
}

/// The greatest power of a filter, at the frequencies from 0 to ½ in sixteenths.
fn peak_power(filter: &[f32]) -> f32 {
    const TURN: (f32, f32) = (0.923_879_5, 0.382_683_43);
    let times = |(a, b): (f32, f32), (c, d): (f32, f32)| (a * c - b * d, a * d + b * c);
    let frequencies = std::iter::successors(Some((1.0, 0.0)), |&z| Some(times(z, TURN))).take(9);
    let power = |z: (f32, f32)| {
        let (real, imaginary) = filter.iter().fold((0.0, 0.0), |sum, tap| {
            (times(sum, z).0 + tap, times(sum, z).1)
        });
        real * real + imaginary * imaginary
    };
    frequencies.map(power).fold(0.0, f32::max)
}
