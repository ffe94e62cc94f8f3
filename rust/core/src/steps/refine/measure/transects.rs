//! What a few transects of a curve, short runs of pixels across it, tell about its edge.

use super::noise::deviations;
use super::pixels::Pixels;
use crate::geometry::{Point, distance};

use crate::runtime::quantile::quantile;

const MOST_POINTS: usize = 96;

/// In slopes. A ground that is rougher than this at large scales is texture, which the edge hides.
const MOST_UNSEEN: f32 = 1.0;
/// A rise of less than this share of the next one is no part of the same slope.
const NEGLIGIBLE: f64 = 0.06;
/// A rise of this many times the last one shows that the edge lies further on.
const STEEPER: f64 = 1.07;
/// How far a curve on the skirt of a blurred edge may be from its middle, in pixels.
const FURTHEST_CLIMB: f64 = 16.0;

pub struct Transects {
    /// The typical rise in grey per pixel across the curve. Greys are read in this unit.
    pub slope: f64,
    /// The deviation of the noise beside the curve, in that unit.
    pub noise: f32,
    /// That of the noise which moves the edge and does not show in the residuals.
    pub unseen: f32,
    /// Whether the grey jumps from one side to the other, as in a binary image.
    pub is_hard: bool,
    /// How far along its normals the curve must go to be where the grey is steepest.
    pub uphill: f32,
    /// Over how many pixels each way the edge is too blurred to have a shape.
    pub softness: usize,
}

impl Transects {
    /// `None` if the image is flat there.
    pub fn along(pixels: &Pixels, points: &[Point]) -> Option<Self> {
        let count = (points.len() / 32 + 8).min(MOST_POINTS).min(points.len());
        let chosen = (0..count).map(|k| (2 * k + 1) * points.len() / (2 * count));
        let (mut uphill, mut way) = (0.0, 0.0);
        let mut slopes = Slopes::of(pixels, chosen.clone().map(|k| Transect::at(points, k, 0.0)));
        while !slopes.is_hard
            && slopes.lean != 0.0
            && slopes.lean != -way
            && f64::abs(uphill) < FURTHEST_CLIMB
        {
            (uphill, way) = (uphill + slopes.lean, slopes.lean);
            slopes = Slopes::of(
                pixels,
                chosen.clone().map(|k| Transect::at(points, k, uphill)),
            );
        }
        let slope = Some(slopes.typical).filter(|slope| slope.is_normal())?;
        let places = chosen.map(|k| Transect::at(points, k, uphill));
        let [noise, unseen] = deviations(pixels, places.map(|place| (place.first, place.axis)));
        Some(Self {
            slope,
            noise: (noise / slope).min(1e3) as f32,
            unseen: ((unseen / slope) as f32).min(MOST_UNSEEN),
            is_hard: slopes.is_hard && uphill == 0.0,
            uphill: uphill as f32,
            softness: if slopes.is_hard {
                1
            } else {
                (9.0 * (slopes.spread - 1.05)).clamp(1.0, 6.0) as usize
            },
        })
    }

    /// Over how many pixels each way the curve's wiggles may be those of the noise.
    pub fn roughness(&self) -> usize {
        match self.is_hard {
            true => 2,
            false => 1 + (5.0 * self.noise + 2.0 * self.uphill.abs()) as usize,
        }
    }
}

/// What the slopes across a curve have in common.
struct Slopes {
    typical: f64,
    is_hard: bool,
    /// The rise over five pixels against that over three: 1 if the edge is sharp, 5/3 on a ramp.
    spread: f64,
    /// 1 or −1 if nearly all steepen along the normal or against it, else 0.
    lean: f64,
}

impl Slopes {
    fn of(pixels: &Pixels, transects: impl ExactSizeIterator<Item = Transect>) -> Self {
        let mut slopes = Vec::with_capacity(transects.len());
        let (mut gradual, mut lean, mut spread) = (0, 0.0, 0.0);
        for transect in transects {
            let Some(rises @ [first, a, b, c, last]) = transect.rises(pixels) else {
                continue;
            };
            let [before, after] = [a / b, c / b];
            let continues = |ratio: f64| (ratio > NEGLIGIBLE) & (ratio < 1.0 / NEGLIGIBLE);
            gradual += usize::from(continues(before) | continues(after));
            let steepens = |rise: f64| f64::from(rise / b > 2.0 * STEEPER);
            lean += (steepens(c + last) - steepens(first + a)) * transect.forwards;
            let beyond = (first + last) / (a + b + c);
            spread += if beyond > 0.0 { beyond.min(0.8) } else { 0.0 };
            slopes.push((a + b + c).abs().max(steepest(rises) / 2.0) / 3.0);
        }
        let agree = 3.0 * f64::abs(lean) > 2.0 * slopes.len() as f64;
        Self {
            is_hard: 8 * gradual < slopes.len(),
            spread: 1.0 + spread / slopes.len().max(1) as f64,
            lean: if agree { lean.signum() } else { 0.0 },
            typical: quantile(&mut slopes, 0.5),
        }
    }
}

/// Where a curve passes between two pixels of the row or column that is most nearly across it.
pub struct Transect {
    first: [isize; 2],
    axis: usize,
    /// The sign of the normal along that axis.
    forwards: f64,
}

impl Transect {
    /// At a point of a curve, moved `aside` along its normal.
    #[inline]
    pub fn at(points: &[Point], index: usize, aside: f64) -> Self {
        let before = points[index.saturating_sub(2)];
        let after = points[(index + 2).min(points.len() - 1)];
        let normal = [before[1] - after[1], after[0] - before[0]];
        let axis = usize::from(normal[1].abs() > normal[0].abs());
        let scale = aside / distance(before, after).max(1e-9);
        let point = [0, 1].map(|k| points[index][k] + scale * normal[k]);
        Self {
            first: [0, 1].map(|k| (point[k] + if k == axis { 0.0 } else { 0.5 }) as isize),
            axis,
            forwards: normal[axis].signum(),
        }
    }

    fn pixel(&self, steps: isize) -> [isize; 2] {
        let mut pixel = self.first;
        pixel[self.axis] += steps;
        pixel
    }

    /// The differences between the six nearest pixels, in the channel where they are greatest.
    pub fn rises(&self, pixels: &Pixels) -> Option<[f64; 5]> {
        let index = |steps| pixels.index(self.pixel(steps));
        let (c, d) = (index(0)?, index(1)?);
        let (b, e) = (index(-1).unwrap_or(c), index(2).unwrap_or(d));
        let line = [index(-2).unwrap_or(b), b, c, d, e, index(3).unwrap_or(e)];
        let rises = (0..pixels.palette.mixing.len()).map(|channel| {
            let [a, b, c, d, e, f] = line.map(|pixel| pixels.value(pixel, channel));
            [b - a, c - b, d - c, e - d, f - e]
        });
        rises.max_by(|&a, &b| steepest(a).total_cmp(&steepest(b)))
    }
}

/// Among the three rises nearest to the curve.
pub fn steepest([_, a, b, c, _]: [f64; 5]) -> f64 {
    a.abs().max(b.abs()).max(c.abs())
}
