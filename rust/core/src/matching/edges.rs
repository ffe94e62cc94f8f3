//! The sub-pixel edgels of one octave, and the search for those near a point.
//!
//! An edgel is a peak of the gradient's size along its row or column, whichever is nearer to the
//! gradient. Across a blurred step that size is a Gaussian, so a parabola through three of its
//! logarithms has its summit on the edge.
//!
//! The edgels of [`crate::edgels`] cost several times as much, and keep each edge at its best scale
//! alone. Two views must be compared at one scale, and with all that they show there.

use std::f64::consts::TAU;

use rayon::prelude::*;

use super::motion::Vector;
use crate::geometry::index::{Cells, PointIndex};
use crate::image::Plane;
use crate::image::gradient::GradientFilter;
use crate::runtime::simd::*;
use crate::{Cancel, Result};

/// The bins of a whole turn that directions are counted in.
pub const DIRECTIONS: usize = 32;
/// The cosine of the greatest angle between edgels that agree: 25°.
const AGREEMENT: f64 = 0.906;
/// So many bins on each side of a direction's own hold those that agree with it.
const AGREEING_BINS: usize = 2;
/// The mean length of curve that an edgel stands for: the mean of 1/cos over ±45°.
const SPACING: f64 = 1.12;
/// The half-side of the pixels that a gradient is made of.
const SUPPORT: usize = 2;
/// Edgels are graded by the powers of two of their strength, up to so many.
pub const GRADES: usize = 8;
/// The deviation of the position of an edgel of strength 1, and the least of any, in pixels of the
/// octave. The first is that of a sharp edge in the noise that sets the least gradient.
const DEVIATIONS: [f32; 2] = [0.5, 0.03];
const BAND_ROWS: usize = 32;

#[derive(Debug, Clone, Copy)]
pub struct Edgel {
    /// In pixels of the image.
    pub at: Vector,
    /// A unit vector towards the brighter side.
    pub normal: Vector,
    /// The size of the gradient, over the least that makes an edgel.
    pub strength: f32,
    /// The normal's bin.
    pub direction: u8,
    /// The variance of the gradient's profile across the edge, in pixels of the image. 0 on a polyline.
    pub variance: f32,
}

impl Edgel {
    pub fn new(at: Vector, normal: Vector, strength: f32, variance: f32) -> Self {
        let direction = direction_of(normal) as u8;
        Self {
            at,
            normal,
            strength,
            direction,
            variance,
        }
    }

    #[inline]
    pub fn grade(&self) -> usize {
        ((self.strength as u32).max(1).ilog2() as usize).min(GRADES - 1)
    }

    /// The inverse variance of the distance between two edgels, as a share of the best.
    #[inline]
    pub fn precision_with(&self, other: &Self) -> f64 {
        let noise = self.strength.powi(-2) + other.strength.powi(-2);
        f64::from(1.0 / (1.0 + (DEVIATIONS[0] / DEVIATIONS[1]).powi(2) * noise))
    }
}

/// The bin whose middle is nearest to a vector's angle.
pub fn direction_of(normal: Vector) -> usize {
    let turns = f64::from((normal.y as f32).atan2(normal.x as f32)) / TAU + 1.0;
    (turns * DIRECTIONS as f64 + 0.5) as usize % DIRECTIONS
}

/// Which side of the target's edge must be the brighter.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Polarity {
    Same,
    Reversed,
    Either,
}

impl Polarity {
    #[inline]
    fn agrees(self, a: Vector, b: Vector) -> bool {
        let cosine = a.dot(&b);
        let signed = match self {
            Self::Same => cosine,
            Self::Reversed => -cosine,
            Self::Either => cosine.abs(),
        };
        signed >= AGREEMENT
    }
}

pub struct Edges<'a> {
    /// The octave's height and width.
    shape: [usize; 2],
    /// The octave itself, if some of it has no data.
    gaps: Option<&'a Plane>,
    /// The side of the octave's pixels.
    pub bin: f64,
    /// In the order of the index.
    pub all: Vec<Edgel>,
    index: PointIndex<4, 4>,
    /// The length of edge of at least each grade in each direction, for each pixel with data.
    densities: [[f64; DIRECTIONS]; GRADES],
}

impl<'a> Edges<'a> {
    pub fn of(plane: &'a Plane, least_gradient: f32, cancel: &Cancel) -> Result<Self> {
        let bands = (0..plane.height.div_ceil(BAND_ROWS)).into_par_iter();
        let bands = bands.map_init(Band::default, |band, number| {
            cancel.check()?;
            Ok(band.peaks(plane, number * BAND_ROWS, least_gradient))
        });
        let found = bands.collect::<Result<Vec<_>>>()?.concat();
        let has_gaps = (0..plane.height).any(|y| {
            plane
                .row(y)
                .iter()
                .fold(false, |any, value| any | value.is_nan())
        });
        Ok(Self::of_edgels(
            found,
            [plane.height, plane.width],
            plane.bin as f64,
            has_gaps.then_some(plane),
        ))
    }

    pub fn of_edgels(
        found: Vec<Edgel>,
        shape: [usize; 2],
        bin: f64,
        gaps: Option<&'a Plane>,
    ) -> Self {
        let cells = Cells::covering(shape);
        let cell_of: Vec<u32> = found
            .iter()
            .map(|e| cells.of((e.at / bin).into()))
            .collect();
        let (index, order) = PointIndex::new(cells, &cell_of);
        let with_data = |plane: &Plane| plane.values.iter().filter(|value| !value.is_nan()).count();
        let area = gaps.map_or(shape[0] * shape[1], with_data);
        let mut densities = [[0.0; DIRECTIONS]; GRADES];
        for edgel in &found {
            for graded in &mut densities[..=edgel.grade()] {
                graded[usize::from(edgel.direction)] += SPACING / area as f64;
            }
        }
        let all = order.iter().map(|&place| found[place as usize]).collect();
        Self {
            shape,
            gaps,
            bin,
            all,
            index,
            densities,
        }
    }

    /// The image's width and height, to a pixel of the octave.
    pub fn extent(&self) -> Vector {
        Vector::new(self.shape[1] as f64, self.shape[0] as f64) * self.bin
    }

    /// Whether an edge through this point could have been found.
    #[inline]
    pub fn sees(&self, point: Vector) -> bool {
        let place = point.add_scalar(0.5) * self.bin.recip();
        let is_inside = |along: f64, side: usize| {
            along >= SUPPORT as f64 && along < side as f64 - SUPPORT as f64
        };
        let has_data =
            |plane: &Plane| has_support(plane, plane.index(place.x as usize, place.y as usize));
        is_inside(place.x, self.shape[1])
            && is_inside(place.y, self.shape[0])
            && self.gaps.is_none_or(has_data)
    }

    /// The edgels within `reach` of a point along each axis, and some more, with their numbers.
    #[inline]
    pub fn around(&self, point: Vector, reach: [f64; 2]) -> impl Iterator<Item = (usize, &Edgel)> {
        let scale = self.bin.recip();
        let runs = self
            .index
            .near((point * scale).into(), reach.map(|reach| reach * scale));
        runs.flat_map(|run| run.clone().zip(&self.all[run]))
    }

    /// Those of [`Self::around`] whose direction agrees with a normal.
    #[inline]
    pub fn agreeing(
        &self,
        point: Vector,
        normal: Vector,
        reach: f64,
        polarity: Polarity,
    ) -> impl Iterator<Item = (usize, &Edgel)> {
        (self.around(point, [reach; 2]))
            .filter(move |(_, edgel)| polarity.agrees(edgel.normal, normal))
    }

    /// The number of the nearest edgel that agrees, within so many pixels of the octave.
    #[inline]
    pub fn nearest(
        &self,
        point: Vector,
        normal: Vector,
        reach: f64,
        polarity: Polarity,
    ) -> Option<usize> {
        let reach = reach * self.bin;
        let (mut least, mut nearest) = (reach * reach, None);
        self.around(point, [reach; 2]).for_each(|(number, edgel)| {
            let square = (edgel.at - point).norm_squared();
            if (square < least) & polarity.agrees(edgel.normal, normal) {
                (least, nearest) = (square, Some(number));
            }
        });
        nearest
    }

    /// The length of edge of at least a grade that agrees with a normal, for each pixel of the octave.
    pub fn density(&self, normal: Vector, polarity: Polarity, grade: usize) -> f64 {
        let halves: &[usize] = match polarity {
            Polarity::Same => &[0],
            Polarity::Reversed => &[DIRECTIONS / 2],
            Polarity::Either => &[0, DIRECTIONS / 2],
        };
        let first = direction_of(normal) + DIRECTIONS - AGREEING_BINS;
        let bins = halves
            .iter()
            .flat_map(|half| first + half..=first + half + 2 * AGREEING_BINS);
        bins.map(|bin| self.densities[grade][bin % DIRECTIONS])
            .sum()
    }

    /// The same in two strips beside a point, which leave out the edge through the point itself.
    pub fn density_beside(
        &self,
        point: Vector,
        normal: Vector,
        polarity: Polarity,
        grade: usize,
    ) -> f64 {
        /// In pixels of the octave: the strips' half-length, and where they start and end.
        const STRIP: [f64; 3] = [4.0, 2.0, 10.0];
        let [length, start, end] = STRIP.map(|side| side * self.bin);
        let is_inside = |(_, edgel): &(usize, &Edgel)| {
            let away = edgel.at - point;
            edgel.grade() >= grade
                && away.perp(&normal).abs() <= length
                && (start..end).contains(&away.dot(&normal).abs())
        };
        let count = self
            .agreeing(point, normal, end + self.bin, polarity)
            .filter(is_inside)
            .count();
        count as f64 * SPACING / (4.0 * STRIP[0] * (STRIP[2] - STRIP[1]))
    }
}

#[inline]
fn has_support(plane: &Plane, at: usize) -> bool {
    let (values, down) = (&plane.values, SUPPORT * plane.stride());
    !(values[at]
        + values[at - SUPPORT]
        + values[at + SUPPORT]
        + values[at - down]
        + values[at + down])
        .is_nan()
}

/// Buffers that one band of rows after another can use.
#[derive(Default)]
struct Band {
    filter: GradientFilter,
    gradient: [Vec<f32>; 2],
    squares: Vec<f32>,
    is_peak: Vec<bool>,
}

impl Band {
    fn peaks(&mut self, plane: &Plane, top: usize, least: f32) -> Vec<Edgel> {
        let (stride, rows) = (plane.stride(), BAND_ROWS.min(plane.height - top));
        // The gradient is needed one row beyond the band.
        let first = plane.index(0, top) - Plane::MARGIN - stride;
        let span = first..first + (rows + 2) * stride;
        vectorised!(simd => {
            self.filter.apply(simd, plane, span, least.recip(), &mut self.gradient);
            self.mark_peaks(simd, stride);
        });
        let ([gx, gy], bin) = (&self.gradient, plane.bin as f64);
        let peaks = (stride..)
            .zip(&self.is_peak)
            .filter(|&(_, &is_peak)| is_peak);
        let peaks = peaks
            .filter(|&(k, _)| !plane.values[first + k].is_nan() && has_support(plane, first + k));
        let edgel = |(k, _): (usize, _)| {
            let axis = usize::from(gx[k].abs() < gy[k].abs());
            let (step, square) = ([1, stride][axis], self.squares[k]);
            let fall = |to: usize| f64::from(-(self.squares[to] / square).max(1e-4).ln());
            let (before, after) = (fall(k - step), fall(k + step));
            let mut at = Vector::from(plane.pixel(first + k).map(|place| place as f64));
            at[axis] += 0.5 * (before - after) / (before + after + 1e-12);
            let normal = Vector::new(gx[k].into(), gy[k].into()).normalize();
            Edgel::new(
                (at.add_scalar(0.5) * bin).add_scalar(-0.5),
                normal,
                square.sqrt(),
                (2.0 * (normal[axis] * bin).powi(2) / (before + after + 1e-12)) as f32,
            )
        };
        peaks.map(edgel).collect()
    }

    #[simd]
    fn mark_peaks<S: Simd>(&mut self, _: S, stride: usize) {
        let [gx, gy] = &self.gradient;
        self.squares.clear();
        self.squares.extend(
            gx.iter()
                .zip(gy)
                .map(|(x, y)| (x * x + y * y).min(f32::MAX)),
        );
        let size = self.squares.len() - 2 * stride;
        let [above, left, here, right, below] = [0, stride - 1, stride, stride + 1, 2 * stride]
            .map(|start| &self.squares[start..][..size]);
        let (gx, gy) = (&gx[stride..][..size], &gy[stride..][..size]);
        self.is_peak.resize(size, false);
        for (k, is_peak) in self.is_peak[..size].iter_mut().enumerate() {
            let in_row = (here[k] > left[k]) & (here[k] >= right[k]);
            let in_column = (here[k] > above[k]) & (here[k] >= below[k]);
            let is_steep = gx[k].abs() < gy[k].abs();
            *is_peak = (here[k] > 1.0)
                & (here[k] < f32::MAX)
                & ((is_steep & in_column) | (!is_steep & in_row));
        }
    }
}
