//! Fitting the blurred step of equation 2 to windows of 3 × 7 pixels, sixteen windows at a time.
//!
//! Unlike the paper's cubic, the step itself has no bias to remove. u is the distance along the normal.
//!
//! All lengths are in pixels of the plane.

use crate::edge_model::fit::{LEAST_BLUR, Regression, Sample};
use crate::edge_model::profile::{sigmoid, within_reach};
use crate::runtime::simd::*;

/// A window has three rows along the edge, as in the paper, of seven pixels across it.
pub const ROWS: usize = 3;
pub const COLUMNS: usize = 7;
pub const SAMPLES: usize = ROWS * COLUMNS;
pub const MIDDLE: usize = COLUMNS / 2;

/// A softer step cannot be told from a ramp.
pub const MOST_BLUR: f32 = 2.0;

/// Pixels around sixteen peaks. The grey rises with the column.
pub struct Windows<S: Simd> {
    /// By column and row, less the middle pixel. NaN where there is no data.
    pub values: [[Lanes<S>; ROWS]; COLUMNS],
    /// How much u grows from one column, and from one row, to the next.
    pub column_step: Lanes<S>,
    pub row_step: Lanes<S>,
    /// First guesses, from the gradient. The variance is negative beside a thin line.
    pub offset: Lanes<S>,
    pub blur_variance: Lanes<S>,
}

pub struct Steps<S: Simd> {
    pub offset: Lanes<S>,
    pub blur: Lanes<S>,
    pub mean: Lanes<S>,
    pub contrast: Lanes<S>,
    /// The number of pixels fitted.
    pub count: Lanes<S>,
    /// 1 where the window stopped short of another edge on its darker side, and on its brighter.
    pub is_short: [Lanes<S>; 2],
    /// The sums of squares that a constant, a linear ramp and the step leave unexplained.
    pub flat_residual: Lanes<S>,
    pub ramp_residual: Lanes<S>,
    pub residual: Lanes<S>,
    /// The inverse variance of `offset` under unit noise.
    pub information: Lanes<S>,
}

/// Fits each window. With `turn_back`, a window stops short of the next edge on either side: of
/// where its profile turns back by more than that, and by a good part of its rise.
#[simd]
pub fn fit<S: Simd>(simd: S, windows: &Windows<S>, turn_back: Option<Lanes<S>>) -> Steps<S> {
    let mut samples = [Sample::empty(simd); SAMPLES];
    let mut count = zeros(simd);
    for (k, sample) in samples.iter_mut().enumerate() {
        let (column, row) = (k / ROWS, k % ROWS);
        let value = windows.values[column][row];
        sample.distance = windows.column_step * (column as f32 - MIDDLE as f32)
            + windows.row_step * (row as f32 - 1.0);
        sample.weight = value.reaches(f32::MIN);
        sample.value = value.is_nan().select(zeros(simd), value);
        count += sample.weight;
    }
    let lost = match turn_back {
        Some(least) => stop_short(simd, &mut samples, least),
        None => [zeros(simd); 2],
    };

    let [mut weights, mut sum, mut sum_u] = [zeros(simd); 3];
    for sample in &samples {
        weights += sample.weight;
        sum += sample.value;
        sum_u += sample.weight * sample.distance;
    }
    let share = 1.0 / weights;
    let (mean, mean_u) = (sum * share, sum_u * share);
    let [mut flat_residual, mut trend, mut spread] = [zeros(simd); 3];
    for sample in &mut samples {
        sample.value = (sample.value - mean) * sample.weight;
        let u = (sample.distance - mean_u) * sample.weight;
        flat_residual += sample.value * sample.value;
        trend += sample.value * u;
        spread += u * u;
    }

    let [offset, blur] = first_step(simd, &samples, windows);
    let [offset, blur, information] = improve(&samples, offset, blur);

    let sharpness = 1.0 / blur;
    let [mut s, mut ss, mut sy] = [zeros(simd); 3];
    for sample in &samples {
        let step = sigmoid(within_reach((sample.distance - offset) * sharpness)) * sample.weight;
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
        is_short: [lost[0].at_most(1.0), lost[1].at_most(1.0)],
        flat_residual,
        ramp_residual: flat_residual - trend * (trend / spread),
        residual: (flat_residual - contrast * sy).at_least(0.0),
        information: information * contrast * contrast,
    }
}

/// The paper's exclusion principle, enforced: the pixels of a neighbouring edge give way to
/// copies of the last column before it. Returns how many pixels gave way on each side.
#[inline(always)]
fn stop_short<S: Simd>(
    simd: S,
    samples: &mut [Sample<S>; SAMPLES],
    least: Lanes<S>,
) -> [Lanes<S>; 2] {
    let mut lost = [zeros(simd); 2];
    let [before, middle, after] = [
        column_mean(samples, MIDDLE - 1),
        column_mean(samples, MIDDLE),
        column_mean(samples, MIDDLE + 1),
    ];
    let tolerance = ((after.at_least(middle) - before.at_most(middle)) * 0.25).at_least(least);
    for (side, sign, columns) in [(0, -1.0, [2, 1, 0]), (1, 1.0, [4, 5, 6])] {
        let (mut furthest, mut kept) = (middle * sign, splat(simd, 1.0));
        for column in columns {
            let reached = column_mean(samples, column) * sign;
            kept = kept - kept * (furthest - reached).reaches(tolerance);
            furthest = reached.at_least(furthest);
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
                let copy = (1.0 - kept) * last.weight;
                lost[side] += sample.weight - sample.weight * kept;
                sample.value = sample.value * kept + last.value * copy;
                sample.weight = sample.weight * kept + copy;
            }
        }
    }
    lost
}

#[inline(always)]
fn column_mean<S: Simd>(samples: &[Sample<S>; SAMPLES], column: usize) -> Lanes<S> {
    let [a, b, c] = &samples.as_chunks::<ROWS>().0[column];
    (a.value + b.value + c.value) / (a.weight + b.weight + c.weight)
}

/// A Gauss-Newton step on the means of the columns, for a third of the cost of a whole one.
#[inline(always)]
fn first_step<S: Simd>(
    simd: S,
    samples: &[Sample<S>; SAMPLES],
    windows: &Windows<S>,
) -> [Lanes<S>; 2] {
    let mut columns = [Sample::empty(simd); COLUMNS];

    for (column, [a, b, c]) in columns.iter_mut().zip(samples.as_chunks().0) {
        let count = a.weight + b.weight + c.weight;
        let share = 1.0 / count.at_least(1.0);
        *column = Sample {
            distance: (a.distance * a.weight + b.distance * b.weight + c.distance * c.weight)
                * share,
            value: (a.value + b.value + c.value) * share,
            weight: count.at_most(1.0),
        };
    }
    // The rows of a column are not quite level with each other, which blurs their mean.
    let smear = windows.row_step * windows.row_step * (2.0 / 3.0);
    let blur = (windows.blur_variance.at_least(0.16).at_most(2.0) + smear).sqrt();
    let [offset, blur, _] = improve(&columns, windows.offset, blur);
    [
        offset,
        (blur * blur - smear)
            .at_least(LEAST_BLUR * LEAST_BLUR)
            .sqrt(),
    ]
}

/// One Gauss-Newton step: the new offset and blur, and the information on the offset at unit
/// contrast. Each change is limited, lest a poor window throw the fit far off.
#[inline(always)]
fn improve<S: Simd>(samples: &[Sample<S>], offset: Lanes<S>, blur: Lanes<S>) -> [Lanes<S>; 3] {
    let regression = Regression::new(samples, offset, blur, None);
    let sharpening = regression.sharpening().at_least(-0.45).at_most(0.8);
    let new_blur = (blur / (sharpening + 1.0))
        .at_least(LEAST_BLUR)
        .at_most(MOST_BLUR);
    let step = regression.solve(blur / new_blur - 1.0);
    let change = (step.rise * new_blur / step.contrast).within(0.6);
    [
        offset + change,
        new_blur,
        regression.information / (blur * blur),
    ]
}
