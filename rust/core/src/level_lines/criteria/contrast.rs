//! Contrast: H(μ)ⁿ, where μ is the least gradient along a line and n its independent samples.
//!
//! The paper's n = l/2 counts the loop around one outlying pixel as up to four samples, and gives
//! dozens of false alarms on heavy-tailed noise. Here n = (P − 9)/4, with P the number of distinct
//! pixels at the corners of the cells crossed: about l/2 on a straight line, and 0 around a pixel.

use crate::image::Grey;
use crate::level_lines::trace::Step;

#[inline]
pub fn samples(pixels: f64) -> f64 {
    ((pixels - 9.0) / 4.0).max(0.0)
}

/// The most samples that a line with this many crossings can have.
#[inline(always)]
pub fn samples_bound(crossings: u32, is_closed: bool, scale: usize) -> f64 {
    let crossings = u64::from(crossings);
    // A step adds at most two pixels. A line along the edge between coarse cells has both sides
    // count, and adds three for each cell's length, beyond the pixels around its two ends.
    let along = if scale == 0 {
        2 * crossings
    } else {
        ((3 * crossings) >> scale) + 13
    };
    // The width and height of a closed line add up to half its crossings, or less.
    let sides = (crossings >> (scale + 1)) + 6;
    let within = if is_closed && scale > 0 {
        sides * sides / 4
    } else {
        along
    };
    samples(along.min(within) as i64 as f64)
}

#[inline]
pub fn published_samples(length: f64, scale: usize) -> f64 {
    length / f64::from(2 << scale)
}

/// Scratch for counting distinct pixels. Each count has its own stamp, so none need be cleared.
#[derive(Default)]
pub struct Marks {
    stamps: Vec<u16>,
    last: u16,
    pub cells: Vec<u32>,
}

/// Counts the pixels that it has not met before.
struct Counter<'a> {
    stamps: &'a mut [u16],
    stamp: u16,
    count: usize,
}

impl<'a> Counter<'a> {
    fn new(stamps: &'a mut Vec<u16>, last: &mut u16, pixels: usize) -> Self {
        if stamps.len() < pixels || *last == u16::MAX {
            (*stamps, *last) = (vec![0; pixels.max(stamps.len())], 0);
        }
        *last += 1;
        Self {
            stamps,
            stamp: *last,
            count: 0,
        }
    }

    #[inline(always)]
    fn meet(&mut self, pixel: usize) {
        let before = std::mem::replace(&mut self.stamps[pixel], self.stamp);
        self.count += usize::from(before != self.stamp);
    }
}

impl Marks {
    /// The number of distinct corners of `self.cells`, in an image of this width and size.
    pub fn corners_of_cells(&mut self, width: usize, pixels: usize) -> usize {
        let mut counter = Counter::new(&mut self.stamps, &mut self.last, pixels);
        for &cell in &self.cells {
            for corner in [0, 1, width, width + 1] {
                counter.meet(cell as usize + corner);
            }
        }
        counter.count
    }

    /// The same for the cells of a line. These follow each other, so each brings only the two
    /// corners that it does not share with the last.
    pub fn corners_along(&mut self, steps: &[Step], grey: &Grey) -> usize {
        let mut counter = Counter::new(&mut self.stamps, &mut self.last, grey.pixels());
        counter.meet(steps[0].pixel());
        counter.meet(steps[0].other_pixel(grey.width));
        let w = grey.width as isize;
        let ahead = [[1, w + 1], [w, w + 1], [-1, w - 1], [-w, 1 - w]];
        for step in &steps[..steps.len() - 1] {
            for corner in ahead[step.heading()] {
                counter.meet(step.pixel().wrapping_add_signed(corner));
            }
        }
        counter.count
    }
}
