//! The one mixture of an image's planes in which its objects are sought.
//!
//! At first it is the direction in which the image varies most. Once some objects are known, it is
//! Fisher's discriminant between their insides and the rings round them.

use std::borrow::Cow;

use super::candidate::Candidate;
use super::field::Field;
use super::star::{RAYS, vertices};
use crate::Result;
use crate::image::{Axis, Image, Plane};
use crate::runtime::simd::*;

/// The most places at which the image's variation is read, and the bin that keeps noise out of it.
const SAMPLES: usize = 4096;
const BIN: usize = 4;
/// Where an object and its ground are read, with its outline at 1.
const RINGS: [f32; 4] = [0.35, 0.75, 1.4, 1.9];
/// Added to each variance, as a share of their sum. A direction in which little varies has mostly noise.
const RIDGE: f64 = 0.07;

pub struct Stain<'a> {
    planes: &'a [Plane],
    /// Rows that take the planes to channels of equal standing.
    channels: Vec<Vec<(usize, f32)>>,
    /// One for each channel.
    weights: Vec<f64>,
}

impl<'a> Stain<'a> {
    /// Its sign is such that the channels' sum rises with it.
    pub fn principal(image: Image<'a>) -> Result<Self> {
        let (planes, palette) = (image.planes(1)?, image.palette()?);
        // Bands may each have a unit of their own, so they are measured in their noise.
        let in_noise =
            |(plane, axis): (usize, &Axis)| vec![(plane, axis.deviation.max(axis.step).recip())];
        let channels = match palette.is_opponent {
            true => palette.mixing.clone(),
            false => palette.axes.iter().enumerate().map(in_noise).collect(),
        };
        let mut stain = Self {
            planes,
            channels,
            weights: vec![1.0; planes.len()],
        };
        if planes.len() == 1 || planes[0].height.min(planes[0].width) < BIN {
            return Ok(stain);
        }
        let (binned, mut spread) = (image.planes(BIN)?, Spread::new(planes.len()));
        let (count, width) = (binned[0].height * binned[0].width, binned[0].width);
        for place in (0..count).step_by(count.div_ceil(SAMPLES) | 1) {
            spread.add(
                &stain.in_channels(|plane| binned[plane].row(place / width)[place % width]),
                1.0,
            );
        }
        let covariance = spread.covariance();
        // Power iteration. The start is uneven, so that no simple contrast is at right angles to it.
        let mut direction: Vec<f64> = (0..planes.len()).map(|c| ((c + 2) as f64).sqrt()).collect();
        for _ in 0..32 {
            direction = normalised(covariance.iter().map(|row| dot(row, &direction)).collect());
        }
        let sign = direction.iter().sum::<f64>().signum();
        if !sign.is_nan() {
            stain.weights = direction.iter().map(|weight| weight * sign).collect();
        }
        Ok(stain)
    }

    /// The mixture that best parts these objects from their ground, with the same polarity; none if there
    /// is no choice.
    pub fn parting(&self, voters: &[(Candidate, f32)], sign: f32) -> Option<Self> {
        let count = self.planes.len();
        if count == 1 {
            return None;
        }
        let [mut inside, mut outside] = [(); 2].map(|()| Spread::new(count));
        for (voter, vote) in voters {
            let ring = vectorised!(simd => voter.star.ring(simd));
            for share in RINGS {
                let spread = if share < 1.0 {
                    &mut inside
                } else {
                    &mut outside
                };
                for first in (0..RAYS).step_by(LANES) {
                    let read = |plane| {
                        vectorised!(simd => {
                            let points = voter.star.frame.along(vertices(simd, &ring, first), splat(simd, share));
                            Field { plane, sign: 1.0 }.values(points).to_array()
                        })
                    };
                    let values: Vec<[f32; LANES]> = self.planes.iter().map(read).collect();
                    for lane in (0..LANES).step_by(2) {
                        spread.add(
                            &self.in_channels(|plane| values[plane][lane]),
                            f64::from(*vote),
                        );
                    }
                }
            }
        }
        let mut matrix = inside.covariance();
        for (row, other) in matrix.iter_mut().zip(outside.covariance()) {
            row.iter_mut()
                .zip(other)
                .for_each(|(sum, part)| *sum += part);
        }
        let ridge = RIDGE * (0..count).map(|c| matrix[c][c]).sum::<f64>();
        let step = |c: usize| f64::from(sign) * (inside.mean(c) - outside.mean(c));
        (0..count).for_each(|c| matrix[c][c] += ridge);
        let weights = normalised(solved(matrix, (0..count).map(step).collect()));
        let (planes, channels) = (self.planes, self.channels.clone());
        weights
            .iter()
            .all(|weight| weight.is_finite())
            .then_some(Self {
                planes,
                channels,
                weights,
            })
    }

    pub fn plane(&self) -> Cow<'a, Plane> {
        let [first, _, ..] = self.planes else {
            return Cow::Borrowed(&self.planes[0]);
        };
        let mut weights = vec![0.0; self.planes.len()];
        for (parts, &weight) in self.channels.iter().zip(&self.weights) {
            parts
                .iter()
                .for_each(|&(plane, part)| weights[plane] += part * weight as f32);
        }
        let total: f32 = weights.iter().map(|weight| weight.abs()).sum();
        Cow::Owned(Plane::from_rows(
            [first.height, first.width],
            1,
            |y, (): &mut (), row| {
                row.fill(0.0);
                for (plane, weight) in self.planes.iter().zip(&weights) {
                    let weight = weight / total;
                    row.iter_mut()
                        .zip(plane.row(y))
                        .for_each(|(sum, value)| *sum += weight * value);
                }
            },
        ))
    }

    fn in_channels(&self, value: impl Fn(usize) -> f32) -> Vec<f64> {
        let channel = |parts: &Vec<(usize, f32)>| {
            parts
                .iter()
                .map(|&(plane, part)| f64::from(part) * f64::from(value(plane)))
                .sum()
        };
        self.channels.iter().map(channel).collect()
    }
}

/// The correlation of brightness with colourfulness, or 0 in what is not red, green and blue. A dye that
/// absorbs makes it negative, and one that glows positive.
pub fn glow(image: Image) -> Result<f32> {
    let palette = image.palette()?;
    if !palette.is_opponent {
        return Ok(0.0);
    }
    let mut spread = Spread::new(2);
    for &[red, green, blue] in image
        .survey()?
        .patches
        .values
        .as_chunks()
        .0
        .iter()
        .step_by(7)
    {
        let colourfulness = red.max(green).max(blue) - red.min(green).min(blue);
        spread.add(
            &[red + green + blue - 3.0 * palette.origin, colourfulness]
                .map(|value| value / palette.unit),
            1.0,
        );
    }
    let c = spread.covariance();
    // A faint tint says little, however well it is correlated.
    let correlation = c[0][1] / (c[0][0] * (c[1][1] + 1e-3 * c[0][0])).sqrt();
    Ok(if correlation.is_finite() {
        correlation as f32
    } else {
        0.0
    })
}

/// Weighted sums of vectors and of their products.
struct Spread {
    total: f64,
    sums: Vec<f64>,
    products: Vec<Vec<f64>>,
}

impl Spread {
    fn new(size: usize) -> Self {
        Self {
            total: 0.0,
            sums: vec![0.0; size],
            products: vec![vec![0.0; size]; size],
        }
    }

    fn add(&mut self, vector: &[f64], weight: f64) {
        if vector.iter().any(|value| value.is_nan()) {
            return;
        }
        self.total += weight;
        for ((sum, row), own) in self.sums.iter_mut().zip(&mut self.products).zip(vector) {
            *sum += weight * own;
            row.iter_mut()
                .zip(vector)
                .for_each(|(product, other)| *product += weight * own * other);
        }
    }

    fn mean(&self, part: usize) -> f64 {
        self.sums[part] / self.total
    }

    fn covariance(&self) -> Vec<Vec<f64>> {
        let parts = 0..self.sums.len();
        let entry =
            |i: usize, j: usize| self.products[i][j] / self.total - self.mean(i) * self.mean(j);
        parts
            .clone()
            .map(|i| parts.clone().map(|j| entry(i, j)).collect())
            .collect()
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn normalised(vector: Vec<f64>) -> Vec<f64> {
    let length = dot(&vector, &vector).sqrt();
    vector.into_iter().map(|part| part / length).collect()
}

/// Gauss–Jordan elimination. A positive definite matrix needs no pivoting.
fn solved(mut matrix: Vec<Vec<f64>>, mut vector: Vec<f64>) -> Vec<f64> {
    for pivot in 0..vector.len() {
        let (own, value) = (matrix[pivot].clone(), vector[pivot]);
        for row in (0..vector.len()).filter(|&row| row != pivot) {
            let factor = matrix[row][pivot] / own[pivot];
            matrix[row]
                .iter_mut()
                .zip(&own)
                .for_each(|(entry, part)| *entry -= factor * part);
            vector[row] -= factor * value;
        }
    }
    vector
        .iter()
        .enumerate()
        .map(|(row, value)| value / matrix[row][row])
        .collect()
}
