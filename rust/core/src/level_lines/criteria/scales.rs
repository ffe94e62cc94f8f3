//! Contrast on the image halved once or more (section 3).
//!
//! The cells that a line crosses there are those that hold its vertices. Coarse pixel centres lie
//! midway between fine ones, so the pixel nearest to a vertex tells its cell at every scale.

use super::contrast::Marks;
use crate::Result;
use crate::image::Image;
use crate::image::cell_gradient::{ABSENT, CellGradient, Norm};
use crate::level_lines::topography::Topography;
use crate::level_lines::trace::Step;
use crate::runtime::simd::*;
use crate::with_samples;

pub struct CoarseScale<'a> {
    halvings: u32,
    pub gradient: &'a CellGradient,
    /// The keys with a margin, so that every fine pixel has a cell. Those that are absent or in
    /// the margin hold `u16::MAX`.
    padded: Vec<u16>,
    padded_width: usize,
}

impl<'a> CoarseScale<'a> {
    pub fn new(image: Image<'a>, halvings: usize) -> Result<Self> {
        let (fine, gradient) = (image.raster, image.cell_gradient(halvings, Norm::OverCell)?);
        let [width, height] = [fine.width, fine.height].map(|side| (side >> halvings) + 3);
        let mut padded = vec![u16::MAX; width * height];
        let rows = padded.chunks_mut(width).skip(1);
        for (row, keys) in rows.zip(gradient.keys.chunks(gradient.width)) {
            for (to, &key) in row[1..].iter_mut().zip(keys) {
                *to = if key == ABSENT { u16::MAX } else { key };
            }
        }
        Ok(Self {
            halvings: halvings as u32,
            gradient,
            padded,
            padded_width: width,
        })
    }

    #[inline(always)]
    fn cell(&self, pixel: [u32; 2]) -> u32 {
        let [x, y] = pixel.map(|c| (c + (1 << (self.halvings - 1))) >> self.halvings);
        y * self.padded_width as u32 + x
    }

    pub fn greatest_key(&self) -> u16 {
        (self.gradient.key_count - 1) as u16
    }

    /// The least key in the cells of these pixels.
    #[inline(always)]
    pub fn weakest(&self, pixels: &[[u32; 2]]) -> u16 {
        let keys = pixels
            .iter()
            .map(|&pixel| self.padded[self.cell(pixel) as usize]);
        keys.fold(self.greatest_key(), u16::min)
    }

    /// The least key in the cells of these pixels, and the number of their distinct corners.
    pub fn read(&self, pixels: &[[u32; 2]], marks: &mut Marks) -> (u16, usize) {
        let cells = &mut marks.cells;
        cells.resize(pixels.len(), 0);
        vectorised!(locate(self, pixels, cells));
        // Neither loop has a branch: first repeats are dropped, then absent cells.
        let (mut count, mut last) = (0, u32::MAX);
        for index in 0..cells.len() {
            let cell = cells[index];
            cells[count] = cell;
            count += usize::from(std::mem::replace(&mut last, cell) != cell);
        }
        let (mut present, mut weakest) = (0, self.greatest_key());
        for index in 0..count {
            let key = self.padded[cells[index] as usize];
            cells[present] = cells[index];
            present += usize::from(key != u16::MAX);
            weakest = weakest.min(key);
        }
        cells.truncate(present);
        (
            weakest,
            marks.corners_of_cells(self.padded_width, self.padded.len()),
        )
    }
}

#[simd]
fn locate<S: Simd>(simd: S, scale: &CoarseScale, pixels: &[[u32; 2]], cells: &mut [u32]) {
    for (cell, &pixel) in cells.iter_mut().zip(pixels) {
        *cell = scale.cell(pixel);
    }
}

/// The pixel nearest to one vertex in every `stride`, or its high pixel if it lies midway.
pub fn nearest_pixels(
    topography: &Topography,
    steps: &[Step],
    stride: usize,
    pixels: &mut Vec<[u32; 2]>,
) {
    let width = topography.grey.width;
    let coordinates = topography.coordinates;
    let level = topography.levels.stored[steps[0].level()];
    pixels.clear();
    with_samples!(topography.grey.samples(), values => {
        let nearest = |&step: &Step| coordinates.of(nearest_pixel(values, width, level, step));
        pixels.extend((0..steps.len().div_ceil(stride)).map(|vertex| nearest(&steps[vertex * stride])));
    });
}

/// The same for a single vertex.
#[inline(always)]
pub fn pixel_nearest_to(topography: &Topography, step: Step) -> [u32; 2] {
    let (width, level) = (
        topography.grey.width,
        topography.levels.stored[step.level()],
    );
    let pixel = with_samples!(topography.grey.samples(), values => nearest_pixel(values, width, level, step));
    topography.coordinates.of(pixel)
}

#[inline(always)]
fn nearest_pixel<T: Copy + Into<f64>>(values: &[T], width: usize, level: f64, step: Step) -> usize {
    let (first, second) = (step.pixel(), step.other_pixel(width));
    let (from, to): (f64, f64) = (values[first].into(), values[second].into());
    let high_is_nearer = 2.0 * level >= from + to;
    std::hint::select_unpredictable(high_is_nearer == (from > to), first, second)
}
