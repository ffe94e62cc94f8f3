//! A smoothed plane, read between its pixels, with the objects as the bright side.

use crate::image::Plane;
use crate::runtime::simd::*;

/// Sixteen points or vectors, in pixels of the image.
pub type Points<S> = [Lanes<S>; 2];

#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub plane: &'a Plane,
    /// 1 for bright objects, and −1 for dark ones.
    pub sign: f32,
}

impl Field<'_> {
    /// The side of one of its pixels, in those of the image.
    #[inline(always)]
    pub fn pixel(self) -> f32 {
        self.plane.bin as f32
    }

    /// Whether the pixel that holds a point has data.
    #[inline(always)]
    pub fn has(self, point: [f32; 2]) -> bool {
        let [x, y] = point.map(|along| (along + 0.5) / self.pixel());
        let is_inside = x > 0.0 && y > 0.0;
        let (x, y, plane) = (x as usize, y as usize, self.plane);
        is_inside && x < plane.width && y < plane.height && !plane.row(y)[x].is_nan()
    }

    #[inline(always)]
    pub fn values<S: Simd>(self, points: Points<S>) -> Lanes<S> {
        self.read(points).0
    }

    /// The bilinear interpolant and its gradient. Both are NaN beyond the data.
    #[inline(always)]
    pub fn read<S: Simd>(self, [x, y]: Points<S>) -> (Lanes<S>, Points<S>) {
        let (simd, plane, scale) = (x.simd, self.plane, self.pixel().recip());
        // The margin of the plane is wide enough for what rounding leaves of these limits.
        let x = ((x + 0.5) * scale - 0.5)
            .at_least(-2.0)
            .at_most(plane.width as f32);
        let y = ((y + 0.5) * scale - 0.5)
            .at_least(-2.0)
            .at_most(plane.height as f32);
        let (left, top, stride) = (x.floor(), y.floor(), plane.stride());
        let cells = top.whole() * stride as i32 + left.whole() + plane.index(0, 0) as i32;
        let mut corners = [0.0; 4 * LANES];
        for (to, cell) in corners
            .as_chunks_mut::<4>()
            .0
            .iter_mut()
            .zip(cells.to_array())
        {
            let pixels = &plane.values[cell as u32 as usize..][..stride + 2];
            *to = [pixels[0], pixels[1], pixels[stride], pixels[stride + 1]];
        }
        let (ac, bd) = load(simd, &corners).deinterleave(load(simd, &corners[16..]));
        let (more_ac, more_bd) =
            load(simd, &corners[32..]).deinterleave(load(simd, &corners[48..]));
        let ((a, c), (b, d)) = (ac.deinterleave(more_ac), bd.deinterleave(more_bd));
        let (u, v) = (x - left, y - top);
        let (above, below) = (a + (b - a) * u, c + (d - c) * u);
        let across = (b - a) + ((d - c) - (b - a)) * v;
        let per_pixel = self.sign * scale;
        (
            (above + (below - above) * v) * self.sign,
            [across * per_pixel, (below - above) * per_pixel],
        )
    }
}

/// 1 where a value is a number, else 0.
#[inline(always)]
pub fn is_known<S: Simd>(values: Lanes<S>) -> Lanes<S> {
    values.reaches(values)
}
