//! The weighted least-squares circle or line v = a + b·u + c·z, where z = u² + v².
//!
//! This algebraic fit is linear in a, b and c. It suits points that lie roughly along the u axis,
//! where the curvature is about 2c. The numbers are scalars, or lanes that each hold a fit.

use std::ops::{Add, Div, Mul, Sub};

/// The weighted sums of 1, u, v and z; of uu, uz and zz; and of uv and zv.
#[derive(Clone, Copy)]
pub struct CircleSums<T>(pub [T; 9]);

impl<T> CircleSums<T>
where
    T: Copy + Add<Output = T> + Sub<Output = T> + Mul<Output = T>,
    f32: Div<T, Output = T>,
{
    #[inline(always)]
    pub fn add(&mut self, weight: T, [u, v]: [T; 2]) {
        let z = u * u + v * v;
        let (wu, wz) = (weight * u, weight * z);
        let (wv, uu, uz) = (weight * v, wu * u, wu * z);
        let terms = [weight, wu, wv, wz, uu, uz, wz * z, wu * v, wz * v];
        for (sum, term) in self.0.iter_mut().zip(terms) {
            *sum = *sum + term;
        }
    }

    /// a, b and c.
    #[inline(always)]
    pub fn solve(&self) -> [T; 3] {
        let [weight, u, v, z, uu, uz, zz, uv, zv] = self.0;
        let per_weight = 1.0 / weight;
        let (mean_u, mean_v, mean_z) = (u * per_weight, v * per_weight, z * per_weight);
        let (per_uu, uz, uv) = (1.0 / (uu - u * mean_u), uz - u * mean_z, uv - u * mean_v);
        let z_on_u = uz * per_uu;
        let per_zz = 1.0 / (zz - z * mean_z - z_on_u * uz);
        let c = (zv - z * mean_v - z_on_u * uv) * per_zz;
        let b = uv * per_uu - c * z_on_u;
        [mean_v - b * mean_u - c * mean_z, b, c]
    }
}
