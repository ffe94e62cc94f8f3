//! An edgel as it is measured in an image.

use super::graph::Edgel;
use crate::geometry::Point;
use crate::runtime::simd::*;

/// w, the half-length of every edgel's segment τ.
pub const WIDTH: f64 = 0.75;
/// w_sc, the half-length of every edgel's interval of scales.
pub const SCALE_WIDTH: f64 = 1.5;
/// S_A, the greatest change of scale along an arc. Condition 6 keeps it below w_sc.
pub const SCALE_CHANGE: f64 = 1.4;

/// The error of position that does not show in a fit's residual, in pixels of its plane: a window
/// is straight and its pixels are binned.
const MODEL_ERROR: f32 = 0.017;
/// The further error, per pixel of binning, on an edge too sharp for the bins to resolve.
const ALIASING: f32 = 0.08;

/// How far an edgel's gradient is above what most of the image has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Steepness {
    Ordinary,
    /// Beyond what noise gives, unless it has impulses or is much stronger in one part of the image.
    Steep,
    /// Twice as far.
    VerySteep,
}

/// A blurred step fitted to a window. Lengths are in pixels of the image.
#[derive(Debug, Clone, Copy)]
pub struct EdgelFit {
    pub at: Point,
    /// A unit vector `[x, y]`. The brighter side is towards `[-y, x]`.
    pub tangent: [f32; 2],
    /// The side of the window's pixels.
    pub bin: f32,
    /// The deviation of the step's blur, that of the binning included.
    pub spread: f32,
    /// The luminance midway between the two sides, and how much it rises towards the brighter.
    pub mean: f32,
    pub rise: f32,
    /// The difference between the two sides, as a root mean square over the channels.
    pub contrast: f32,
    /// The root mean square of the residual. Its square is minus equation 34.
    pub residual: f32,
    /// The variance that the step explains over the variance that it leaves. Equation 34 alone
    /// would prefer a flat area to any edge.
    pub likelihood: f32,
    /// Of the position across the edge, from the residual.
    pub position_variance: f32,
    /// The evidence against noise that a stretch of the edgel's own spacing gives, in nats.
    pub gain: f32,
    pub steepness: Steepness,
    /// The direction in which the planes' values rise. Those past the third are folded in.
    pub colour: [i8; 3],
}

impl EdgelFit {
    pub(super) const COLOUR_LENGTH: f32 = 120.0;

    /// Scales colours to the length that they are stored with.
    #[inline(always)]
    pub(super) fn packed_colour<S: Simd>([a, b, c]: [Lanes<S>; 3]) -> [Lanes<S>; 3] {
        let scale = Self::COLOUR_LENGTH / (a * a + b * b + c * c).sqrt();
        [a * scale, b * scale, c * scale]
    }

    /// The same edge, followed the other way.
    pub(super) fn reversed(self) -> Self {
        Self {
            tangent: self.tangent.map(|part| -part),
            rise: -self.rise,
            colour: self.colour.map(i8::wrapping_neg),
            ..self
        }
    }

    /// How far `point` is ahead of this edgel, and to its brighter side.
    #[inline(always)]
    pub fn frame(&self, point: Point) -> [f32; 2] {
        let (dx, dy) = (
            (point[0] - self.at[0]) as f32,
            (point[1] - self.at[1]) as f32,
        );
        let [tx, ty] = self.tangent;
        [dx * tx + dy * ty, dy * tx - dx * ty]
    }

    /// The cosine of the angle between two edgels.
    #[inline(always)]
    pub fn alignment(&self, other: &Self) -> f32 {
        self.tangent[0] * other.tangent[0] + self.tangent[1] * other.tangent[1]
    }

    /// The half-sides of the box around a rectangle that has these along the edgel and across it.
    #[inline(always)]
    pub(super) fn reach(&self, [along, across]: [f32; 2]) -> [f32; 2] {
        let [tx, ty] = self.tangent.map(f32::abs);
        [along * tx + across * ty, along * ty + across * tx]
    }

    /// The distance between edgels along a straight edge: there is one in each row or column.
    #[inline]
    pub fn spacing(&self) -> f32 {
        let (x, y) = (self.tangent[0].abs(), self.tangent[1].abs());
        self.bin / if x > y { x } else { y }
    }

    /// The expected squared error of the position.
    #[inline]
    pub fn squared_error(&self) -> f32 {
        let resolved = self.blur_variance() / (0.3 * self.bin).powi(2);
        let aliasing = ALIASING * (self.bin - 1.0) * (1.0 - resolved).clamp(0.0, 1.0);
        self.position_variance + (MODEL_ERROR * self.bin).powi(2) + aliasing * aliasing
    }

    /// The variance of the edge's own blur. Noise can make it negative.
    #[inline]
    pub fn blur_variance(&self) -> f32 {
        self.spread * self.spread - (self.bin * self.bin - 1.0) / 12.0
    }

    /// 4 to the power of the scale coordinate. Blurs below half a pixel are all much alike.
    #[inline(always)]
    pub fn scale_variance(&self) -> f32 {
        self.spread * self.spread + 0.25
    }

    pub fn edgel(&self) -> Edgel {
        Edgel {
            at: self.at,
            tangent: self.tangent.map(f64::from),
            width: WIDTH,
            scale: f64::from(0.5 * self.scale_variance().log2()),
            scale_width: SCALE_WIDTH,
            likelihood: self.likelihood.into(),
        }
    }
}
