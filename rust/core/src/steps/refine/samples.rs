//! The measurements along a curve before they are pooled, for fits that do their own pooling.

use super::measure::{Guide, Measured, Pixels, measure};
use crate::edge_model::bend::shrinkage;
use crate::geometry::{Point, moved};
use crate::runtime::simd::*;
use crate::{Cancel, Result};

/// The most that a sample is moved to undo the blur, as a share of the radius of curvature. That is at a
/// radius of four blurs. On a tighter bend the rest depends on the blur's true profile, and counts as error.
const MOST_UNSHRUNK: f64 = 1.0 / 32.0;

/// A point of an edge, with standard errors across it.
#[derive(Debug, Clone, Copy)]
pub struct EdgeSample {
    pub at: Point,
    /// Independent from one sample to the next.
    pub error: f64,
    /// Shared with the neighbours.
    pub bias: f64,
    /// That of the step there, or NaN.
    pub blur: f64,
}

impl EdgeSample {
    /// A point where no step was fitted. It is taken to be within about a third of a pixel.
    pub fn unmeasured(at: Point) -> Self {
        Self {
            at,
            error: 0.35,
            bias: 0.2,
            blur: f64::NAN,
        }
    }
}

/// Those of one curve. They still lie where blur has drawn them: see [`EdgeSamples::unshrunk`].
pub struct EdgeSamples {
    pub samples: Vec<EdgeSample>,
    /// For each of the curve's points, the first sample that is nearer to it than to the one before.
    pub firsts: Vec<u32>,
}

impl EdgeSamples {
    pub fn along(pixels: &Pixels, points: &[Point], closed: bool, cancel: &Cancel) -> Result<Self> {
        let measured = vectorised!(simd => measure(simd, pixels, points, closed, cancel).map(|found| found.map(Self::of)))?;
        Ok(measured.unwrap_or_else(|| Self::unmeasured(points, closed)))
    }

    pub fn unmeasured(points: &[Point], closed: bool) -> Self {
        let points = &points[..points.len() - usize::from(closed)];
        Self {
            samples: points.iter().copied().map(EdgeSample::unmeasured).collect(),
            firsts: (0..=points.len() as u32).collect(),
        }
    }

    fn of<S: Simd>(
        Measured {
            guide,
            edge,
            transects,
            ..
        }: Measured<S>,
    ) -> Self {
        let sample = |station: usize| {
            let at = guide.point(&edge.offset, station);
            match edge.known[station] > 0.0 || transects.is_hard {
                true => EdgeSample {
                    at,
                    error: edge.error[station].into(),
                    bias: edge.bias[station].into(),
                    blur: edge.blur[station].into(),
                },
                false => EdgeSample::unmeasured(at),
            }
        };
        let Guide { places, closed, .. } = &guide;
        let between = places
            .windows(2)
            .take(places.len() - 1 - usize::from(*closed));
        let between =
            between.map(|pair| (pair[0].midpoint(pair[1]) as u32 + 1).min(guide.count() as u32));
        Self {
            samples: (0..guide.count()).map(sample).collect(),
            firsts: [0]
                .into_iter()
                .chain(between)
                .chain([guide.count() as u32])
                .collect(),
        }
    }

    /// A sample of an edge with this curvature, moved `outwards` to where it was before the blur.
    pub fn unshrunk(sample: EdgeSample, curvature: f64, outwards: Point) -> EdgeSample {
        let blur = sample.blur.max(0.0) as f32;
        let by = f64::from(shrinkage(curvature as f32, blur * blur).min(0.5 * blur));
        let sure = by.min(MOST_UNSHRUNK / curvature);
        EdgeSample {
            at: moved(sample.at, outwards, sure),
            bias: sample.bias + (by - sure),
            ..sample
        }
    }
}
