//! Least-squares fits of the blurred step of equation 2, sixteen windows at a time.
//!
//! The model is `mean + contrast·S(t)`, where t = (u − offset)/blur, u is the distance along the
//! normal, and S + ½ is the normal distribution function. A Gauss-Newton step is the regression of
//! the pixels on 1, S, S′ and t·S′. Unlike the paper's cubic, it has no bias to remove.
//!
//! All lengths are in pixels of the plane.

use crate::edge_model::profile::{bell, sigmoid, within_reach};
use crate::runtime::simd::Lanes;

/// A window has three rows along the edge, as in the paper, of seven pixels across it.
pub const ROWS: usize = 3;
pub const COLUMNS: usize = 7;
pub const SAMPLES: usize = ROWS * COLUMNS;
pub const MIDDLE: usize = COLUMNS / 2;

/// A sharper step cannot be told from this one.
pub const LEAST_BLUR: f32 = 0.3;
/// A softer step cannot be told from a ramp.
pub const MOST_BLUR: f32 = 2.0;

/// Pixels around sixteen peaks. The grey rises with the column.
#[derive(Default)]
pub struct Windows {
    /// By column and row, less the middle pixel. NaN where there is no data.
    pub values: [[Lanes; ROWS]; COLUMNS],
    /// How much u grows from one column, and from one row, to the next.
    pub column_step: Lanes,
    pub row_step: Lanes,
    /// First guesses, from the gradient. The variance is negative beside a thin line.
    pub offset: Lanes,
    pub blur_variance: Lanes,
}

pub struct Steps {
    pub offset: Lanes,
    pub blur: Lanes,
    pub mean: Lanes,
    pub contrast: Lanes,
    /// The number of pixels fitted.
    pub count: Lanes,
    /// 1 where the window stopped short of another edge on its darker side, and on its brighter.
    pub is_short: [Lanes; 2],
    /// The sums of squares that a constant, a linear ramp and the step leave unexplained.
    pub flat_residual: Lanes,
    pub ramp_residual: Lanes,
    pub residual: Lanes,
    /// The inverse variance of `offset` under unit noise.
    pub information: Lanes,
}

/// A pixel of each window. Its value is zero where its weight is.
#[derive(Clone, Copy, Default)]
struct Sample {
    u: Lanes,
    value: Lanes,
    weight: Lanes,
}

/// Fits each window. With `turn_back`, a window stops short of the next edge on either side: of
/// where its profile turns back by more than that, and by a good part of its rise.
#[multiversion::multiversion(targets = "simd")]
pub fn fit(windows: &Windows, turn_back: Option<f32>) -> Steps {
    let mut samples = [Sample::default(); SAMPLES];
    let mut count = Lanes::default();
    for (k, sample) in samples.iter_mut().enumerate() {
        let (column, row) = (k / ROWS, k % ROWS);
        let value = windows.values[column][row];
        sample.u = windows.column_step * (column as f32 - MIDDLE as f32)
            + windows.row_step * (row as f32 - 1.0);
        sample.weight = value.at_least(f32::MIN);
        sample.value = value.map(|value| if value.is_nan() { 0.0 } else { value });
        count += sample.weight;
    }
    let lost = match turn_back {
        Some(least) => stop_short(&mut samples, least),
        None => [Lanes::default(); 2],
    };

    let [mut weights, mut sum, mut sum_u] = [Lanes::default(); 3];
    for sample in &samples {
        weights += sample.weight;
        sum += sample.value;
        sum_u += sample.weight * sample.u;
    }
    let share = Lanes::from(1.0) / weights;
    let (mean, mean_u) = (sum * share, sum_u * share);
    let [mut flat_residual, mut trend, mut spread] = [Lanes::default(); 3];
    for sample in &mut samples {
        sample.value = (sample.value - mean) * sample.weight;
        let u = (sample.u - mean_u) * sample.weight;
        flat_residual += sample.value * sample.value;
        trend += sample.value * u;
        spread += u * u;
    }

    let [offset, blur] = first_step(&samples, windows);
    let [offset, blur, information] = improve(&samples, share, offset, blur);

    let sharpness = Lanes::from(1.0) / blur;
    let [mut s, mut ss, mut sy] = [Lanes::default(); 3];
    for sample in &samples {
        let step = sigmoid(within_reach((sample.u - offset) * sharpness)) * sample.weight;
        s += step;
        ss += step * step;
        sy += step * sample.value;
    }
    let contrast = sy / (ss - s * s * share);
    Steps {
        offset,
        blur,
        mean: mean - contrast * s * share,
        contrast,
        count: count - lost[0] - lost[1],
        is_short: [lost[0].min(1.0), lost[1].min(1.0)],
        flat_residual,
        ramp_residual: flat_residual - trend * (trend / spread),
        residual: (flat_residual - contrast * sy).max(0.0),
        information: information * contrast * contrast,
    }
}

/// The paper's exclusion principle, enforced: the pixels of a neighbouring edge give way to
/// copies of the last column before it. Returns how many pixels gave way on each side.
#[inline(always)]
fn stop_short(samples: &mut [Sample; SAMPLES], least: f32) -> [Lanes; 2] {
    let mut lost = [Lanes::default(); 2];
    let [before, middle, after] = [
        column_mean(samples, MIDDLE - 1),
        column_mean(samples, MIDDLE),
        column_mean(samples, MIDDLE + 1),
    ];
    let tolerance = ((after.max(middle) - before.min(middle)) * 0.25).max(least);
    for (side, sign, columns) in [(0, -1.0, [2, 1, 0]), (1, 1.0, [4, 5, 6])] {
        let (mut furthest, mut kept) = (middle * sign, Lanes::from(1.0));
        for column in columns {
            let reached = column_mean(samples, column) * sign;
            kept = kept - kept * (furthest - reached).at_least(tolerance);
            furthest = reached.max(furthest);
            let inner = if column > MIDDLE {
                column - 1
            } else {
                column + 1
            };
            for row in 0..ROWS {
                let (last, sample) = (
                    samples[inner * ROWS + row],
                    &mut samples[column * ROWS + row],
                );
                let copy = (Lanes::from(1.0) - kept) * last.weight;
                lost[side] += sample.weight - sample.weight * kept;
                sample.value = sample.value * kept + last.value * copy;
                sample.weight = sample.weight * kept + copy;
            }
        }
    }
    lost
}

#[inline(always)]
fn column_mean(samples: &[Sample; SAMPLES], column: usize) -> Lanes {
    let [a, b, c] = &samples.as_chunks::<ROWS>().0[column];
    (a.value + b.value + c.value) / (a.weight + b.weight + c.weight)
}

/// A Gauss-Newton step on the means of the columns, for a third of the cost of a whole one.
#[inline(always)]
fn first_step(samples: &[Sample; SAMPLES], windows: &Windows) -> [Lanes; 2] {
    let mut columns = [Sample::default(); COLUMNS];
    let (mut weights, mut sum) = (Lanes::default(), Lanes::default());
    for (column, [a, b, c]) in columns.iter_mut().zip(samples.as_chunks().0) {
        let count = a.weight + b.weight + c.weight;
        let share = Lanes::from(1.0) / count.max(1.0);
        *column = Sample {
            u: (a.u * a.weight + b.u * b.weight + c.u * c.weight) * share,
            value: (a.value + b.value + c.value) * share,
            weight: count.min(1.0),
        };
        (weights, sum) = (weights + column.weight, sum + column.value);
    }
    let share = Lanes::from(1.0) / weights;
    for column in &mut columns {
        column.value = (column.value - sum * share) * column.weight;
    }
    // The rows of a column are not quite level with each other, which blurs their mean.
    let smear = windows.row_step * windows.row_step * (2.0 / 3.0);
    let blur = (windows.blur_variance.max(0.16).min(2.0) + smear).sqrt();
    let [offset, blur, _] = improve(&columns, share, windows.offset, blur);
    [
        offset,
        (blur * blur - smear).max(LEAST_BLUR * LEAST_BLUR).sqrt(),
    ]
}

/// One Gauss-Newton step on centred samples: the new offset and blur, and the information on the
/// offset at unit contrast.
#[inline(always)]
fn improve<const N: usize>(
    samples: &[Sample; N],
    share: Lanes,
    offset: Lanes,
    blur: Lanes,
) -> [Lanes; 3] {
    // The regressors are s = S(t), p = S′(t) and q = t·S′(t); y is the pixel.
    let sharpness = Lanes::from(1.0) / blur;
    let [mut s1, mut p1, mut q1, mut sy, mut py, mut qy] = [Lanes::default(); 6];
    let [mut ss, mut sp, mut sq, mut pp, mut pq, mut qq] = [Lanes::default(); 6];
    for sample in samples {
        let t = within_reach((sample.u - offset) * sharpness);
        let (s, p) = (sigmoid(t) * sample.weight, bell(t) * sample.weight);
        let (q, y) = (t * p, sample.value);
        (s1, p1, q1) = (s1 + s, p1 + p, q1 + q);
        (sy, py, qy) = (sy + s * y, py + p * y, qy + q * y);
        (ss, sp, sq) = (ss + s * s, sp + s * p, sq + s * q);
        (pp, pq, qq) = (pp + p * p, pq + p * q, qq + q * q);
    }
    // Eliminate the constant, then s. The ridge steadies a sharp step, which few pixels sample.
    let (ss, sp, sq) = (
        ss - s1 * s1 * share,
        sp - s1 * p1 * share,
        sq - s1 * q1 * share,
    );
    let (pp, pq, qq) = (
        pp - p1 * p1 * share,
        pq - p1 * q1 * share,
        qq - q1 * q1 * share,
    );
    let (p_on_s, q_on_s) = (sp / ss, sq / ss);
    let (pp, pq, qq) = (
        pp - p_on_s * sp + 2e-3,
        pq - p_on_s * sq,
        qq - q_on_s * sq + 2e-3,
    );
    let (py, qy) = (py - p_on_s * sy, qy - q_on_s * sy);
    let of_q = (qy * pp - py * pq) / (qq * pp - pq * pq);
    let contrast = (sy - sp * ((py - pq * of_q) / pp) - sq * of_q) / ss;

    // The coefficients of q and p are contrast·Δ(1/blur)·blur and −contrast·Δoffset/new blur.
    let sharpening = (of_q / contrast).max(-0.45).min(0.8) + 1.0;
    let new_blur = (blur / sharpening).max(LEAST_BLUR).min(MOST_BLUR);
    let of_p = (py / contrast - pq * (blur / new_blur - 1.0)) / pp;
    let new_offset = offset - (of_p * new_blur).max(-0.6).min(0.6);
    [new_offset, new_blur, pp * sharpness * sharpness]
}
