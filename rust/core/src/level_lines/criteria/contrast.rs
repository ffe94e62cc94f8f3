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

/// Scratch for counting distinct pixels. All its marks are clear between lines.
#[derive(Default)]
pub struct Marks {
    is_marked: Vec<bool>,
    pub cells: Vec<u32>,
}

impl Marks {
    fn make_room(&mut self, pixels: usize) {
        if self.is_marked.len() < pixels {
            self.is_marked = vec![false; pixels];
        }
    }

    /// The number of distinct corners of `self.cells`, in an image of this width and size.
    pub fn corners_of_cells(&mut self, width: usize, pixels: usize) -> usize {
        self.make_room(pixels);
        let marks = self.is_marked.as_mut_slice();
        let mut count = 0;
        for &cell in &self.cells {
            for corner in [0, 1, width, width + 1] {
                count += usize::from(!std::mem::replace(&mut marks[cell as usize + corner], true));
            }
        }
        for &cell in &self.cells {
            marks[cell as usize..][..2].fill(false);
            marks[cell as usize + width..][..2].fill(false);
        }
        count
    }

    /// The same for the cells of a line. These follow each other, so each brings only the two
    /// corners that it does not share with the last.
    pub fn corners_along(&mut self, steps: &[Step], grey: &Grey) -> usize {
        let width = grey.width;
        self.make_room(grey.pixels());
        let marks = self.is_marked.as_mut_slice();
        let w = width as isize;
        let ahead = [[1, w + 1], [w, w + 1], [-1, w - 1], [-w, 1 - w]];
        let corners = |step: &Step| {
            let [first, second] = ahead[step.heading()];
            [
                step.pixel().wrapping_add_signed(first),
                step.pixel().wrapping_add_signed(second),
            ]
        };
        let behind = [steps[0].pixel(), steps[0].other_pixel(width)];
        let all = || std::iter::once(behind).chain(steps[..steps.len() - 1].iter().map(corners));
        let mut count = 0;
        all().for_each(|[first, second]| {
            count += usize::from(!std::mem::replace(&mut marks[first], true));
            count += usize::from(!std::mem::replace(&mut marks[second], true));
        });
        all().for_each(|[first, second]| (marks[first], marks[second]) = (false, false));
        count
    }
}
