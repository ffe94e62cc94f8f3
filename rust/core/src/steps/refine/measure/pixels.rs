//! The image's planes, as `Refine` reads them: by pixel and channel, and with care for no-data.

use crate::Result;
use crate::geometry::Point;
use crate::image::{Image, Palette, Plane};

/// Stations are `f32`, which resolves an eighth of a pixel up to here.
const FURTHEST: usize = 1 << 21;

pub struct Pixels<'a> {
    pub planes: &'a [Plane],
    pub palette: &'a Palette,

    is_masked: bool,
    /// The last pixel centre that a curve may reach.
    corner: Point,
}

impl<'a> Pixels<'a> {
    pub fn new(image: Image<'a>) -> Result<Self> {
        let (raster, palette) = (image.raster, image.palette()?);
        Ok(Self {
            planes: image.planes(1)?,
            palette,

            is_masked: raster.valid.is_some(),
            corner: [raster.width, raster.height].map(|side| (side - 1).min(FURTHEST) as f64),
        })
    }

    /// Where a pixel is in the planes' values, if it has data.
    #[inline]
    pub fn index(&self, [x, y]: [isize; 2]) -> Option<usize> {
        let (plane, x, y) = (&self.planes[0], x as usize, y as usize);
        let index = (x < plane.width && y < plane.height).then(|| plane.index(x, y))?;
        (!self.is_masked || !plane.values[index].is_nan()).then_some(index)
    }

    /// One of the caller's channels, in the palette's unit.
    #[inline]
    pub fn value(&self, index: usize, channel: usize) -> f64 {
        match self.planes {
            [grey] => grey.values[index].into(),
            _ => (self.palette.mixing[channel].iter())
                .map(|&(plane, weight)| f64::from(weight * self.planes[plane].values[index]))
                .sum(),
        }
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
        is_inside && (!self.is_masked || self.has_data_around([x, y]))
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
