//! The noise in one tile of a map.

/// The correlation length along a curve, in pixels of the plane: in white noise, and at most.
pub(super) const LENGTHS: [f32; 2] = [3.0, 12.0];

/// How many pixels of slope may lie between an edge and its plateau.
pub(super) const REACH: f32 = 3.5;

/// Deviations are roots of the geometric mean of the energy.
#[derive(Debug, Clone, Copy)]
pub struct Level {
    /// The inverse deviations of the gradient: anywhere, and on the dark and the bright plateau.
    pub per_step: [f32; 3],
    /// That of the Hessian.
    pub per_bar: f32,
    /// The values of those two plateaus.
    pub plateaus: [f32; 2],
    /// The inverse of the correlation length.
    pub per_length: f32,
    /// The mean cosine and sine of twice the gradient's angle.
    pub anisotropy: [f32; 2],
    /// The inverse deviation of the gradient in this tile's own window.
    pub(super) per_own: f32,
    /// ln of the gradient's energy in this tile's own window.
    pub(super) own: f32,
    /// The same, as this tile passes it to the next scale.
    pub(super) lasting: f32,
}

impl Level {
    /// The root of the geometric mean of the gradient's energy in white noise of unit deviation:
    /// √(2·e^−γ·5/64), where 5/64 is the variance of one component.
    const OF_WHITE: f32 = 0.296;

    /// The least slope that is `ratio` times its level, for edges through these `values`.
    /// An edge is judged against a plateau only if it is steep enough to lead there.
    #[inline(always)]
    pub fn least_slopes<const N: usize>(&self, ratio: f32, values: &[f32; N]) -> [f32; N] {
        let [anywhere, dark, bright] = self.per_step;
        // The greatest level nearby may be that of some strong edge, which would hide a faint one.
        let anywhere = anywhere.max(self.per_own);
        let (anywhere, dark, bright) = (ratio / anywhere, ratio / dark, ratio / bright);
        let greater = |a: f32, b: f32| if a > b { a } else { b };
        let lesser = |a: f32, b: f32| if a < b { a } else { b };
        let mut slopes = [0.0; N];
        for (slope, value) in slopes.iter_mut().zip(values) {
            let to_dark = greater(dark, (value - self.plateaus[0]) * REACH.recip());
            let to_bright = greater(bright, (self.plateaus[1] - value) * REACH.recip());
            *slope = lesser(to_dark, lesser(to_bright, anywhere));
        }
        slopes
    }

    /// The deviation of the white noise, in the plane's pixels, that is as strong as the level
    /// that an edge anywhere in the tile is judged against.
    pub fn deviation(&self) -> f32 {
        self.per_step[0].recip() / Self::OF_WHITE
    }
}
