//! The colour and texture of an image around any point, as moments in square cells.

use rayon::prelude::*;

use super::pairs::Colour;
use crate::geometry::Point;
use crate::image::statistics::{quantile, sample};
use crate::image::{Palette, Plane, Raster, planes};
use crate::lanes::{LANES, Lanes};
use crate::{Cancel, Result};

/// What the lanes of a cell hold: sums over its pixels that have data. With m the size of the
/// gradient and θ its direction, they are of 1, m, m·cos 2θ, m·sin 2θ and ln m, then of each
/// plane's value, and of its square. Planes past [`PLANES`] share lanes.
pub const COUNT: usize = 0;
pub const ENERGY: usize = 1;
pub const GRAIN: usize = 2;
pub const LN_ENERGY: usize = 4;
pub const VALUES: usize = 5;
pub const SQUARES: usize = VALUES + PLANES;
pub const PLANES: usize = 5;

/// The side of a near cell in pixels. A far cell is twice as wide, and is blurred.
const CELL: usize = 4;
/// How much a difference of colour counts, against the same difference of luminance.
const COLOUR_GAIN: f32 = 1.6;
/// The unit of contrast is this share of the deviation in the image's busiest far cells. On a
/// photograph that is about one grey level in 255.
const UNIT: f64 = 1.0 / 80.0;
const BUSIEST: f64 = 0.99;

pub struct Surround {
    planes: Vec<Plane>,
    /// What each plane's values are multiplied by.
    gains: Vec<f32>,
    pub near: Cells,
    pub far: Cells,
    /// The least difference that means anything, and the unit of contrast.
    pub step: f32,
    pub unit: f32,
}

impl Surround {
    pub fn new(raster: &Raster, cancel: &Cancel) -> Result<Self> {
        let (planes, palette) = planes(raster)?;
        let gains = gains(&planes, &palette);
        let steps = palette
            .axes
            .iter()
            .zip(&gains)
            .map(|(axis, gain)| axis.step * gain);
        let step = steps.fold(f32::MAX, f32::min);
        // The texture of a colour picture is that of its luminance.
        let textured = if palette.is_opponent { 1 } else { planes.len() };
        let shape = [planes[0].width, planes[0].height].map(|side| side.div_ceil(CELL));
        let near = Cells::from_rows(shape, CELL, cancel, |y, row| {
            sum_cells(&planes, &gains, textured, step, y, row);
        })?;
        let far = near.halved(cancel)?;
        let mut deviations = sample(far.cells.len(), |cell| {
            let mean = far.cells[cell] / far.cells[cell].0[COUNT];
            let variance = |plane: usize| mean.0[SQUARES + plane] - mean.0[VALUES + plane].powi(2);
            let variance: f32 = (0..PLANES).map(variance).sum();
            (!variance.is_nan()).then(|| f64::from(variance.max(0.0)).sqrt())
        });
        Ok(Self {
            unit: ((UNIT * quantile(&mut deviations, BUSIEST)) as f32).max(0.02 * step),
            planes,
            gains,
            near,
            far,
            step,
        })
    }

    /// How many of the [`PLANES`] lanes hold anything.
    pub fn lanes_used(&self) -> usize {
        self.planes.len().min(PLANES)
    }

    pub fn shape(&self) -> [usize; 2] {
        [self.planes[0].width, self.planes[0].height]
    }

    /// Of the pixel at (x, y), or the nearest in the image. Planes past the third are folded in.
    #[inline(always)]
    pub fn colour(&self, pixel: [isize; 2]) -> Colour {
        let [x, y] = [0, 1].map(|axis| (pixel[axis].max(0) as usize).min(self.shape()[axis] - 1));
        let (index, mut colour) = (self.planes[0].index(x, y), [0.0; 3]);
        for (part, (plane, gain)) in self.planes.iter().zip(&self.gains).enumerate() {
            colour[part % 3] += gain * plane.values[index];
        }
        colour
    }

    /// The square of the difference between two points; 0 if either is near no data.
    #[inline(always)]
    pub fn squared_difference(&self, points: [Point; 2]) -> f32 {
        let (stride, shape) = (self.planes[0].stride(), self.shape());
        let corners = [Corner::new(points[0], shape), Corner::new(points[1], shape)];
        let mut sum = 0.0;
        for (plane, gain) in self.planes.iter().zip(&self.gains) {
            let value = |corner: &Corner| {
                let values = &plane.values[plane.index(corner.at[0], corner.at[1])..];
                corner.mix(|x, y| values[y * stride + x])
            };
            sum += (gain * (value(&corners[0]) - value(&corners[1]))).powi(2);
        }
        sum.max(0.0)
    }
}

/// Unrelated channels count alike, whatever their ranges, unless they hold nothing but noise.
fn gains(planes: &[Plane], palette: &Palette) -> Vec<f32> {
    match planes.len() {
        1 => vec![1.0],
        _ if palette.is_opponent => vec![1.0, COLOUR_GAIN, COLOUR_GAIN],
        _ => (palette
            .axes
            .iter()
            .map(|axis| axis.deviation.max(axis.step).recip()))
        .collect(),
    }
}

/// Sums one row of near cells, sixteen columns of pixels at a time.
#[multiversion::multiversion(targets = "simd")]
fn sum_cells(
    planes: &[Plane],
    gains: &[f32],
    textured: usize,
    step: f32,
    cell_row: usize,
    cells: &mut [Lanes],
) {
    let (width, stride) = (planes[0].width, planes[0].stride());
    let rows = cell_row * CELL..planes[0].height.min((cell_row + 1) * CELL);
    for (start, cells) in (0..width)
        .step_by(LANES)
        .zip(cells.chunks_mut(LANES / CELL))
    {
        let inside = Lanes::from((width - start) as f32 - 0.5).at_least(Lanes::INDICES);
        let mut sums = [Lanes::default(); LANES];
        for y in rows.clone() {
            let first = planes[0].index(start, y);
            let has_data = inside * Lanes::load(&planes[0].values[first..]).at_least(f32::MIN);
            let [mut square, mut cosine, mut sine] = [Lanes::default(); 3];
            for (index, (plane, &gain)) in planes.iter().zip(gains).enumerate() {
                let load = |at: usize| Lanes::load(&plane.values[at..]);
                let value = has_data.pick(load(first) * gain, 0.0);
                sums[VALUES + index % PLANES] += value;
                sums[SQUARES + index % PLANES] += value * value;
                if index < textured {
                    let slope = |apart: usize| {
                        let slope = (load(first + apart) - load(first - apart)) * (0.5 * gain);
                        (has_data * slope.at_least(f32::MIN)).pick(slope, 0.0)
                    };
                    let (gx, gy) = (slope(1), slope(stride));
                    square += gx * gx + gy * gy;
                    cosine += gx * gx - gy * gy;
                    sine += gx * gy * 2.0;
                }
            }
            let size = square.sqrt();
            let share = Lanes::from(1.0) / size.max(1e-30);
            sums[COUNT] += has_data;
            sums[ENERGY] += size;
            sums[GRAIN] += cosine * share;
            sums[GRAIN + 1] += sine * share;
            sums[LN_ENERGY] += has_data * (size * step.recip() + 0.5).ln();
        }
        for (index, cell) in cells.iter_mut().enumerate() {
            *cell = Lanes::from_fn(|moment| {
                let [a, b, c, d] = sums[moment].0.as_chunks().0[index];
                (a + b) + (c + d)
            });
        }
    }
}

/// Moments on a grid.
pub struct Cells {
    /// The numbers of columns and rows.
    shape: [usize; 2],
    side: usize,
    cells: Vec<Lanes>,
}

impl Cells {
    fn from_rows(
        shape: [usize; 2],
        side: usize,
        cancel: &Cancel,
        fill: impl Fn(usize, &mut [Lanes]) + Sync,
    ) -> Result<Self> {
        let mut cells = crate::parallel::filled(Lanes::default(), shape[0] * shape[1]);
        let rows = cells.par_chunks_mut(shape[0]).enumerate();
        rows.with_min_len(512 / shape[0] + 1)
            .try_for_each(|(y, row)| {
                fill(y, row);
                cancel.check()
            })?;
        Ok(Self { shape, side, cells })
    }

    fn halved(&self, cancel: &Cancel) -> Result<Self> {
        let shape = self.shape.map(|count| count.div_ceil(2));
        Self::from_rows(shape, 2 * self.side, cancel, |y, row| halve(self, y, row))
    }

    /// The sums around a point, or around the nearest point of the image.
    #[inline(always)]
    pub fn at(&self, point: Point) -> Lanes {
        let scale = (self.side as f64).recip();
        let in_cells = [
            (point[0] + 0.5) * scale - 0.5,
            (point[1] + 0.5) * scale - 0.5,
        ];
        let corner = Corner::new(in_cells, self.shape);
        let first = corner.at[1] * self.shape[0] + corner.at[0];
        corner.mix(|x, y| self.cells[first + y * self.shape[0] + x])
    }
}

/// Sums blocks of 2 × 2 cells, blurred by [1, 2, 1] ⊗ [1, 2, 1].
#[multiversion::multiversion(targets = "simd")]
fn halve(from: &Cells, y: usize, row: &mut [Lanes]) {
    let [columns, rows] = from.shape;
    let pair = |x: usize| {
        let mut sum = Lanes::default();
        for source in (2 * y).saturating_sub(2)..rows.min(2 * y + 4) {
            let weight = if source / 2 == y { 2.0 } else { 1.0 };
            for column in (2 * x).min(columns)..columns.min(2 * x + 2) {
                sum += from.cells[source * columns + column] * weight;
            }
        }
        sum
    };
    let (mut before, mut here) = (Lanes::default(), Lanes::default());
    for x in 0..=row.len() {
        let after = pair(x);
        if let Some(cell) = row.get_mut(x.wrapping_sub(1)) {
            *cell = (before + after) + here * 2.0;
        }
        (before, here) = (here, after);
    }
}

/// Where a point lies in a grid, for bilinear interpolation.
struct Corner {
    at: [usize; 2],
    /// 1, or 0 in the last column or row.
    next: [usize; 2],
    share: [f32; 2],
}

impl Corner {
    #[inline(always)]
    fn new(point: Point, shape: [usize; 2]) -> Self {
        let along = |axis: usize| {
            let last = shape[axis] as i32 - 1;
            let at = (point[axis] as i32).clamp(0, last);
            let share = ((point[axis] - f64::from(at)) as f32).clamp(0.0, 1.0);
            (at as usize, usize::from(at < last), share)
        };
        let (x, y) = (along(0), along(1));
        Self {
            at: [x.0, y.0],
            next: [x.1, y.1],
            share: [x.2, y.2],
        }
    }

    #[inline(always)]
    fn mix<T>(&self, read: impl Fn(usize, usize) -> T) -> T
    where
        T: std::ops::Add<Output = T> + std::ops::Mul<f32, Output = T>,
    {
        let ([dx, dy], [u, v]) = (self.next, self.share);
        (read(0, 0) * (1.0 - u) + read(dx, 0) * u) * (1.0 - v)
            + (read(0, dy) * (1.0 - u) + read(dx, dy) * u) * v
    }
}
