//! The geometric least-squares fit of a shape to samples of an edge, without those that stray from it.
//!
//! Gauss-Newton steps minimise the weighted squares of the distances, over the samples within a few
//! robust deviations. The covariance is (JᵀWJ)⁻¹, raised by the batch means of the residuals where
//! those are correlated, plus the effect of the error that the samples share.

use nalgebra::{SMatrix, SVector};

use super::models::{Line, Model, Rim};
use crate::geometry::distance;
use crate::runtime::quantile::quantile;
use crate::steps::EdgeSample;

/// A sample is used within this many medians of the distances: 3.4 deviations of a Gaussian.
const MEDIANS: f64 = 5.0;
/// A fit is void if its size or direction is in more doubt than this. Its errors would not be linear.
const MOST_DOUBT: f64 = 0.25;
/// The degrees of freedom that the batches of residuals are left with.
const BATCHES: usize = 7;
const MOST_ITERATIONS: usize = 12;

pub struct Fit<M, const N: usize> {
    pub shape: M,
    pub covariance: SMatrix<f64, N, N>,
    pub is_used: Vec<bool>,
    /// Of the distances of the samples that were used: the root mean square, and the range.
    pub residual: f64,
    pub form_error: f64,
}

/// Which samples to use.
#[derive(Clone, Copy)]
pub struct Reach {
    /// Those this near to the first guess are used at first.
    pub first: f64,
    /// Those this near are always used. It must be positive.
    pub least: f64,
}

impl<M: Model<N>, const N: usize> Fit<M, N> {
    /// `None` if the samples do not settle the shape.
    pub fn new(
        mut shape: M,
        samples: &[EdgeSample],
        Reach { first, least }: Reach,
    ) -> Option<Self> {
        let (mut located, mut sizes) = (
            Vec::with_capacity(samples.len()),
            Vec::with_capacity(samples.len()),
        );
        let (mut reach, mut is_used) = (first, vec![false; samples.len()]);
        for iteration in 1..=MOST_ITERATIONS {
            located.clear();
            located.extend(samples.iter().map(|sample| shape.locate(sample.at)));
            sizes.clear();
            sizes.extend(
                located
                    .iter()
                    .map(|place| place.gap.abs())
                    .filter(|&size| size <= reach),
            );
            let count = sizes.len();
            let next = (MEDIANS * quantile(&mut sizes, 0.5)).max(least);
            reach = if iteration == 1 || count < 3 * N {
                reach
            } else {
                next
            };
            let mut changes = 0;
            for (is_used, place) in is_used.iter_mut().zip(&located) {
                changes += usize::from(*is_used != (place.gap.abs() <= reach));
                *is_used = place.gap.abs() <= reach;
            }
            let used = || {
                samples
                    .iter()
                    .zip(&located)
                    .zip(&is_used)
                    .filter(|pair| *pair.1)
                    .map(|pair| pair.0)
            };

            // What the samples' own errors do not explain, such as roughness, is added to each.
            let variance = |sample: &EdgeSample| sample.error * sample.error + 1e-4 * least * least;
            let (mut count, mut precision, mut chi_square) = (0, 0.0, 0.0);
            for (sample, place) in used() {
                let weight = variance(sample).recip();
                (count, precision, chi_square) = (
                    count + 1,
                    precision + weight,
                    chi_square + weight * place.gap * place.gap,
                );
            }
            let freedom = usize::checked_sub(count, N)?.max(1) as f64;
            let excess = ((chi_square / freedom - 1.0) * count as f64 / precision).max(0.0);
            let weight = |sample: &EdgeSample| (variance(sample) + excess).recip();

            let (mut left, mut right, mut shared) = (
                SMatrix::<f64, N, N>::zeros(),
                SVector::<f64, N>::zeros(),
                SVector::<f64, N>::zeros(),
            );
            for (sample, place) in used() {
                let row = SVector::from(place.gradient);
                let weighted = row * weight(sample);
                left += weighted * row.transpose();
                right += weighted * place.gap;
                shared += weighted * sample.bias;
            }
            let inverse = left.cholesky()?.inverse();
            let step = inverse * right;
            shape = shape.stepped(step.into());
            let is_settled = step.dot(&right) < 1.0 && 50 * changes <= count;
            if !is_settled && iteration < MOST_ITERATIONS {
                continue;
            }

            let batches = (count / 3).min(N + BATCHES);
            let (mut sums, mut squares, mut range) =
                (vec![[0.0; 2]; batches.max(1)], 0.0, [f64::MAX, f64::MIN]);
            for (index, (sample, place)) in used().enumerate() {
                let gap = place.gap - step.dot(&place.gradient.into());
                let [sum, total] = &mut sums[index * batches / count];
                (*sum, *total) = (*sum + weight(sample) * gap, *total + weight(sample));
                (squares, range) = (squares + gap * gap, [range[0].min(gap), range[1].max(gap)]);
            }
            let scatter: f64 = sums.iter().map(|[sum, total]| sum * sum / total).sum();
            let correlation = if batches > N + 1 {
                scatter / (batches - N) as f64
            } else {
                1.0
            };
            let shift = inverse * shared;
            let own = inverse * correlation.max(1.0);
            let (is_sound, mut covariance) = (
                shape.doubt(&own) < MOST_DOUBT,
                own + shift * shift.transpose(),
            );
            if count == N && samples[0].error == 0.0 {
                covariance.fill(f64::NAN);
            }
            let (residual, form_error) = ((squares / count as f64).sqrt(), range[1] - range[0]);
            return is_sound.then_some(Self {
                shape,
                covariance,
                is_used,
                residual,
                form_error,
            });
        }
        None
    }

    /// That of the samples which were used.
    pub fn share(&self) -> f64 {
        self.is_used.iter().filter(|&&is_used| is_used).count() as f64 / self.is_used.len() as f64
    }

    /// Without its parameters. Samples further apart than `longest_step` have a gap between them.
    fn described<const P: usize>(
        &self,
        samples: &[EdgeSample],
        longest_step: f64,
        length: f64,
    ) -> Found<P> {
        let pairs = samples
            .windows(2)
            .zip(self.is_used.windows(2))
            .filter(|(_, used)| used[0] && used[1]);
        let steps = pairs.map(|(pair, _)| distance(pair[0].at, pair[1].at));
        Found {
            share: self.share(),
            coverage: (steps.filter(|&step| step <= longest_step).sum::<f64>() / length).min(1.0),
            residual: self.residual,
            form_error: self.form_error,
            ..Found::VOID
        }
    }
}

/// A shape as users get it, with `P` parameters.
#[derive(Debug, Clone, Copy)]
pub struct Found<const P: usize> {
    pub parameters: [f64; P],
    pub covariance: [[f64; P]; P],
    /// Of the samples, the share that was used; of the shape, the share that those cover.
    pub share: f64,
    pub coverage: f64,
    pub residual: f64,
    pub form_error: f64,
    pub log10_nfa: f64,
    /// 1 if it is brighter inside, −1 if darker, and 0 if that is not known.
    pub polarity: f64,
}

impl<const P: usize> Found<P> {
    pub const VOID: Self = Self {
        parameters: [f64::NAN; P],
        covariance: [[f64::NAN; P]; P],
        share: f64::NAN,
        coverage: f64::NAN,
        residual: f64::NAN,
        form_error: f64::NAN,
        log10_nfa: f64::NAN,
        polarity: 0.0,
    };
}

impl Fit<Line, 2> {
    /// From the first sample that was used to the last. Each end is in doubt by `end_error` along it.
    pub fn segment(&self, samples: &[EdgeSample], longest_step: f64, end_error: f64) -> Found<4> {
        let (line, used) = (
            self.shape,
            samples.iter().zip(&self.is_used).filter(|pair| *pair.1),
        );
        let places = used.map(|(sample, _)| line.along(sample.at));
        let ends = places.fold([f64::MAX, f64::MIN], |[low, high], place| {
            [low.min(place), high.max(place)]
        });
        let across = SMatrix::<f64, 4, 2>::from_fn(|row, column| {
            line.normal[row % 2] * [1.0, ends[row / 2]][column]
        });
        let along = SMatrix::<f64, 4, 2>::from_fn(|row, end| {
            if row / 2 == end {
                line.direction()[row % 2] * end_error
            } else {
                0.0
            }
        });
        Found {
            parameters: std::array::from_fn(|k| line.at(ends[k / 2])[k % 2]),
            covariance: (across * self.covariance * across.transpose() + along * along.transpose())
                .into(),
            ..self.described(samples, longest_step, ends[1] - ends[0])
        }
    }
}

impl<M: Rim<N>, const N: usize> Fit<M, N> {
    pub fn rim(&self, samples: &[EdgeSample], longest_step: f64) -> Found<N> {
        Found {
            parameters: self.shape.parameters(),
            covariance: self.covariance.into(),
            ..self.described(samples, longest_step, self.shape.ellipse().perimeter())
        }
    }
}
