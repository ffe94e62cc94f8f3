//! One fit for each given curve, whatever burrs and covered stretches it has.
//!
//! Stretches of the curve each propose a shape. A proposal that has k of n points within r of it, in a
//! curve of size L, would arise by chance about C(n, k)·(r/L)ᵏ times. The least such number chooses both
//! the proposal and r, with no threshold (Moisan and Stival's ORSA, 2004).

use rayon::prelude::*;

use super::fit::{Fit, Found, Reach};
use super::models::{Line, Model, Rim};
use crate::curves::Polylines;
use crate::geometry::arc::Weighted;
use crate::geometry::{Point, difference, distance};
use crate::runtime::quantile::quantile;
use crate::steps::EdgeSample;
use crate::{Cancel, Result, ensure};

/// Proposals are made from, and judged on, at most this many evenly chosen points.
const MOST_JUDGES: usize = 96;
/// The lengths of the proposing stretches, as parts of the curve, and how many there are of each.
const PARTS: [usize; 2] = [2, 4];
const STARTS: usize = 8;
/// A shape must have at least one in so many points.
const FEWEST: usize = 4;
/// A point is always used within this share of a pixel, or this many of the usual standard errors.
const ALWAYS: [f64; 2] = [0.1, 4.0];

/// Curves, with what is known of the errors of their points. Each is NaN where it is not known.
#[derive(Clone, Copy)]
pub struct Given<'a> {
    pub curves: Polylines<'a>,
    /// As `Refine` gives them: the standard error, that before pooling, and the shared part. The first is
    /// infinite at a point to leave out.
    pub errors: [&'a [f64]; 3],
    /// The size of a pixel, or 0.
    pub pixel: f64,
}

impl Given<'_> {
    pub fn lines(&self, cancel: &Cancel) -> Result<Vec<Found<4>>> {
        self.each(cancel, |samples, mut fit: Fit<Line, 2>| {
            let line = fit
                .shape
                .heading(difference(samples[samples.len() - 1].at, samples[0].at));
            if line.normal != fit.shape.normal {
                // Running the other way changes the sign of the shift, and not that of the turn.
                (fit.covariance.m12, fit.covariance.m21) =
                    (-fit.covariance.m12, -fit.covariance.m21);
                fit.shape = line;
            }
            fit.segment(samples, f64::INFINITY, 0.5 * self.pixel)
        })
    }

    pub fn rims<M: Rim<N>, const N: usize>(&self, cancel: &Cancel) -> Result<Vec<Found<N>>> {
        self.each(cancel, |samples, fit: Fit<M, N>| {
            fit.rim(samples, f64::INFINITY)
        })
    }

    fn each<M: Model<N>, const N: usize, const P: usize>(
        &self,
        cancel: &Cancel,
        describe: impl Fn(&[EdgeSample], Fit<M, N>) -> Found<P> + Sync,
    ) -> Result<Vec<Found<P>>> {
        let points = self.curves.points().len();
        ensure!(
            self.errors.iter().all(|all| all.len() == points),
            "each point must have its errors"
        );
        let one = |curve: usize| {
            cancel.check()?;
            let (samples, least) = self.samples(curve);
            let given = self.curves.span(curve).len() - usize::from(self.curves.is_closed(curve));
            let fit = propose(&samples, least)
                .and_then(|(shape, reach)| Fit::new(shape, &samples, reach));
            let found = fit.map_or(Found::VOID, |fit| describe(&samples, fit));
            Ok(Found {
                share: found.share * samples.len() as f64 / given as f64,
                ..found
            })
        };
        (0..self.curves.len()).into_par_iter().map(one).collect()
    }

    /// Those that were measured, if enough were; and the distance within which all are used.
    fn samples(&self, curve: usize) -> (Vec<EdgeSample>, f64) {
        let (span, [errors, own, shared]) = (self.curves.span(curve), self.errors);
        let span = span.start..span.end - usize::from(self.curves.is_closed(curve));
        let mut known: Vec<f64> = errors[span.clone()]
            .iter()
            .copied()
            .filter(|error| error.is_finite())
            .collect();
        let is_measured = FEWEST * known.len() >= span.len();
        let sample = |k: usize| {
            let at = self.curves.points()[k];
            let (error, bias) = match errors[k] {
                f64::INFINITY => return None,
                _ if !is_measured => (0.0, 0.0),
                error if error.is_nan() => return None,
                error => (
                    if own[k].is_nan() { error } else { own[k] },
                    shared[k].max(0.0),
                ),
            };
            Some(EdgeSample {
                at,
                error,
                bias,
                blur: f64::NAN,
            })
        };
        (
            span.filter_map(sample).collect(),
            (ALWAYS[0] * self.pixel).max(ALWAYS[1] * quantile(&mut known, 0.5)),
        )
    }
}

fn propose<M: Model<N>, const N: usize>(samples: &[EdgeSample], least: f64) -> Option<(M, Reach)> {
    let count = samples.len().min(MOST_JUDGES);
    let judge = |k: usize| Weighted {
        at: samples[k * samples.len() / count].at,
        weight: 1.0,
    };
    let judges: Vec<Weighted> = (0..count).map(judge).collect();
    let from: Point = judges.first()?.at;
    let size = judges
        .iter()
        .map(|judge| distance(judge.at, from))
        .fold(0.0, f64::max)
        / 2.0;
    let least = least.max(1e-7 * size);
    let whole = M::through(&judges).filter(|_| count >= N);
    if count < 4 * N {
        return Some((
            whole?,
            Reach {
                first: f64::INFINITY,
                least,
            },
        ));
    }
    // ln of the number of chances, with the distance that gives it.
    let ln_ratios: Vec<f64> = (0..count)
        .map(|k| ((count - k) as f64 / (k + 1) as f64).ln())
        .collect();
    let judged = |shape: M| {
        let mut gaps: Vec<f64> = judges
            .iter()
            .map(|judge| shape.locate(judge.at).gap.abs().max(least))
            .collect();
        gaps.sort_unstable_by(f64::total_cmp);
        let (mut ln_choices, mut best) = (0.0, (f64::MAX, f64::INFINITY, shape));
        for (k, (gap, ln_ratio)) in (1..).zip(gaps.into_iter().zip(&ln_ratios)) {
            ln_choices += ln_ratio;
            if k >= (count / FEWEST).max(2 * N + 2) {
                let score = ln_choices + (k - N) as f64 * (gap / size).ln();
                best = if score < best.0 {
                    (score, gap, shape)
                } else {
                    best
                };
            }
        }
        best
    };
    let improved = |best @ (_, reach, shape): (f64, f64, M)| {
        let near = judges
            .iter()
            .filter(|judge| shape.locate(judge.at).gap.abs() <= 1.5 * reach);
        let again = M::through(&near.copied().collect::<Vec<_>>()).map(judged);
        again.filter(|again| again.0 < best.0).unwrap_or(best)
    };
    let mut all: Vec<_> = whole.map(judged).into_iter().collect();
    let is_perfect = |&(_, _, shape): &(f64, f64, M)| {
        judges
            .iter()
            .all(|judge| shape.locate(judge.at).gap.abs() <= 2.0 * least)
    };
    if !all.iter().any(is_perfect) {
        for (part, start) in PARTS
            .into_iter()
            .flat_map(|part| (0..STARTS).map(move |start| (part, start)))
        {
            let stretch = judges
                .iter()
                .cycle()
                .skip(start * count / STARTS)
                .take((count / part).max(N + 1));
            all.extend(M::through(&stretch.copied().collect::<Vec<_>>()).map(judged));
        }
    }
    all.sort_by(|a, b| a.0.total_cmp(&b.0));
    let finalists = all.into_iter().take(3).map(|each| improved(improved(each)));
    let (_, reach, shape) = finalists.min_by(|a, b| a.0.total_cmp(&b.0))?;
    Some((
        shape,
        Reach {
            first: 1.25 * reach,
            least,
        },
    ))
}
