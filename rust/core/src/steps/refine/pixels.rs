//! The caller's pixels, read where they lie.

use crate::geometry::Point;
use crate::image::Raster;
use crate::runtime::simd::{LANES, Lanes};

/// Stations are `f32`, which resolves an eighth of a pixel up to here.
const FURTHEST: usize = 1 << 21;

/// Greys are clipped here, so that sums of their squares stay finite.
const LARGEST: f32 = 1e9;
const EXPONENT: u64 = 0x7ff << 52;

pub trait PixelValue: Sync + Copy + Default + Into<f64> {
    /// `(values − base)·scale`, always finite.
    #[inline(always)]
    fn above(values: &[Self; LANES], base: &[Self; LANES], scale: f64) -> Lanes {
        // A power of two rounds nothing, so bytes give the same greys in any type.
        let power = f64::from_bits(scale.to_bits() & EXPONENT).max(f64::MIN_POSITIVE);
        let mut rises = Lanes::default();
        for lane in 0..LANES {
            rises.0[lane] = ((values[lane].into() - base[lane].into()) * power) as f32;
        }
        rises.within(LARGEST) * (scale / power) as f32
    }
}

impl PixelValue for f32 {}
impl PixelValue for f64 {}
impl PixelValue for u16 {}
impl PixelValue for u8 {
    #[inline(always)]
    fn above(values: &[Self; LANES], base: &[Self; LANES], scale: f64) -> Lanes {
        let mut rises = Lanes::default();
        for lane in 0..LANES {
            rises.0[lane] = (i32::from(values[lane]) - i32::from(base[lane])) as f32;
        }
        rises * scale as f32
    }
}

pub struct Pixels<'a, T> {
    pub samples: &'a [T],
    pub valid: Option<&'a [bool]>,
    pub channels: usize,
    /// Width and height.
    pub size: [isize; 2],
    /// The deviation of the noise over the whole image, once it has been measured.
    pub noise: f64,
    /// The last pixel centre that a curve may reach.
    corner: Point,
}

impl<'a, T: PixelValue> Pixels<'a, T> {
    pub fn new(raster: &Raster<'a>, samples: &'a [T]) -> Self {
        let size = [raster.width, raster.height];
        Self {
            samples,
            valid: raster.valid,
            channels: raster.channels,
            size: size.map(|side| side as isize),
            noise: 0.0,
            corner: size.map(|side| (side - 1).min(FURTHEST) as f64),
        }
    }

    /// The index of a pixel, if it has data.
    #[inline]
    pub fn index(&self, [x, y]: [isize; 2]) -> Option<usize> {
        let is_inside = (0..self.size[0]).contains(&x) && (0..self.size[1]).contains(&y);
        let index = is_inside.then(|| (y * self.size[0] + x) as usize)?;
        self.valid.is_none_or(|valid| valid[index]).then_some(index)
    }

    #[inline]
    pub fn value(&self, index: usize, channel: usize) -> f64 {
        self.samples[index * self.channels + channel].into()
    }

    /// Whether a segment runs along the border or along no-data, or leaves the image.
    #[inline]
    pub fn pins(&self, a: Point, b: Point) -> bool {
        if self.surrounds(a) && self.surrounds(b) {
            return false;
        }
        let is_within = |p: Point| (0..2).all(|i| (0.0..=self.corner[i]).contains(&p[i]));
        let middle = [a[0].midpoint(b[0]), a[1].midpoint(b[1])];
        !(is_within(a) && is_within(b) && self.surrounds(middle))
    }

    /// Whether all the cells that touch a point have data.
    #[inline]
    pub fn surrounds(&self, [x, y]: Point) -> bool {
        let is_inside = (x > 0.0) & (y > 0.0) & (x < self.corner[0]) & (y < self.corner[1]);
        is_inside && (self.valid.is_none() || self.has_data_around([x, y]))
    }

    /// Whether the pixels that a point lies between have data.
    pub fn has_data_at(&self, [x, y]: Point) -> bool {
        let corners = [x.floor(), x.ceil()].map(|x| [y.floor(), y.ceil()].map(|y| [x, y]));
        let has_data = |corner: &Point| self.index(corner.map(|c| c as isize)).is_some();
        corners.as_flattened().iter().all(has_data)
    }

    fn has_data_around(&self, point: Point) -> bool {
        let [columns, rows] = point.map(|p| p.next_down() as isize..=p as isize + 1);
        rows.into_iter()
            .all(|y| columns.clone().all(|x| self.index([x, y]).is_some()))
    }
}
