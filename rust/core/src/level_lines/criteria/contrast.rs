//! Contrast: H(μ)ⁿ, where μ is the least gradient along a line and n its independent samples.
//!
//! The paper's n = l/2 counts the loop around one outlying pixel as up to four samples, and gives
//! dozens of false alarms on heavy-tailed noise. Here n = (P − 9)/4, with P the number of distinct
//! pixels at the corners of the cells crossed: about l/2 on a straight line, and 0 around a pixel.
//!
//! At a coarser scale, the cells crossed are those that hold the pixel nearest to each vertex.

use std::borrow::Cow;

use crate::image::Grey;
use crate::level_lines::gradient::{ABSENT, FLAT, Gradient};
use crate::level_lines::line::Line;
use crate::level_lines::topography::Topography;
use crate::level_lines::trace::{Coordinates, Step};

#[inline]
pub fn samples(pixels: f64) -> f64 {
    ((pixels - 9.0) / 4.0).max(0.0)
}

/// The most samples that a line with this many crossings can have.
#[inline]
pub fn samples_bound(crossings: u32, scale: usize) -> f64 {
    // A step adds at most two pixels. A line along the edge between coarse cells has both sides
    // count, and adds three for each cell's length, beyond the pixels around its two ends.
    samples(match scale {
        0 => 2.0 * f64::from(crossings) + 1.0,
        _ => 3.0 * f64::from(crossings) / f64::from(1 << scale) + 13.0,
    })
}

#[inline]
pub fn published_samples(length: f64, scale: usize) -> f64 {
    length / f64::from(2 << scale)
}

/// −log₁₀ H for each key, from the number of cells with each.
///
/// As published (equation 3), flat cells are left out.
pub fn surprises(counts: &[u32], published: bool) -> Vec<f64> {
    let first = usize::from(FLAT) + usize::from(published);
    let total: f64 = counts
        .iter()
        .skip(first)
        .map(|&count| f64::from(count))
        .sum();
    let (mut surprises, mut reaching, mut surprise) = (vec![0.0; counts.len()], total, 0.0);
    for (key, &count) in counts.iter().enumerate().skip(first) {
        if count > 0 {
            surprise = (total / reaching).log10();
            reaching -= f64::from(count);
        }
        surprises[key] = surprise;
    }
    surprises
}

/// Scratch for counting distinct pixels. All its marks are clear between lines.
#[derive(Default)]
pub struct Marks {
    is_marked: Vec<bool>,
    cells: Vec<u32>,
}

impl Marks {
    /// The number of distinct corners of `self.cells`.
    fn corners(&mut self, gradient: &Gradient) -> usize {
        let width = gradient.width;
        if self.is_marked.len() < gradient.keys.len() + width {
            self.is_marked = vec![false; gradient.keys.len() + width];
        }
        let marks = self.is_marked.as_mut_slice();
        for &cell in &self.cells {
            marks[cell as usize..][..2].fill(true);
            marks[cell as usize + width..][..2].fill(true);
        }
        let mut count = 0;
        for &cell in &self.cells {
            for corner in [0, 1, width, width + 1] {
                count += usize::from(std::mem::take(&mut marks[cell as usize + corner]));
            }
        }
        count
    }

    /// The same for the cells of a line. These follow each other, so each brings only the two
    /// corners that it does not share with the last.
    fn corners_along(&mut self, steps: &[Step], gradient: &Gradient) -> usize {
        let width = gradient.width;
        if self.is_marked.len() < gradient.keys.len() + width {
            self.is_marked = vec![false; gradient.keys.len() + width];
        }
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

/// The gradient of the image halved some number of times.
pub struct Scale<'a> {
    topography: &'a Topography<'a>,
    halvings: usize,
    coordinates: Coordinates,
    pub gradient: Cow<'a, Gradient>,
}

impl<'a> Scale<'a> {
    pub fn pyramid(topography: &'a Topography, scales: usize) -> Vec<Self> {
        let mut range = topography.histogram.robust_range();
        let mut halved: Option<Grey> = None;
        let scale = |halvings: usize| Self {
            topography,
            halvings,
            coordinates: Coordinates::new(topography.grey.width),
            gradient: if halvings == 0 {
                Cow::Borrowed(&topography.gradient)
            } else {
                let next = halved.as_ref().unwrap_or(topography.grey).halved();
                range *= 4.0;
                Cow::Owned(Gradient::of(halved.insert(next), range))
            },
        };
        (0..scales).map(scale).collect()
    }

    pub fn greatest_key(&self) -> u16 {
        (self.gradient.key_count - 1) as u16
    }

    /// The least key at these vertices, on a coarse scale.
    #[inline]
    pub fn weakest(&self, steps: impl IntoIterator<Item = Step>) -> u16 {
        let cells = steps.into_iter().filter_map(|step| self.coarse_cell(step));
        cells.fold(self.greatest_key(), |weakest, (_, key)| weakest.min(key))
    }

    /// P, and the least key.
    pub fn read(&self, line: &Line, steps: &[Step], marks: &mut Marks) -> (usize, u16) {
        if self.halvings == 0 {
            return (marks.corners_along(steps, &self.gradient), line.weakest);
        }
        let (mut weakest, mut count, mut last) = (self.greatest_key(), 0, u32::MAX);
        marks.cells.resize(steps.len(), 0);
        for (cell, key) in steps.iter().filter_map(|&step| self.coarse_cell(step)) {
            weakest = weakest.min(key);
            marks.cells[count] = cell;
            count += usize::from(std::mem::replace(&mut last, cell) != cell);
        }
        marks.cells.truncate(count);
        (marks.corners(&self.gradient), weakest)
    }

    /// The coarse cell that holds the pixel nearest to a vertex, or its high pixel if it is
    /// midway; and that cell's key.
    #[inline(always)]
    fn coarse_cell(&self, step: Step) -> Option<(u32, u16)> {
        let (grey, gradient) = (self.topography.grey, self.gradient.as_ref());
        let (first, second) = (step.pixel(), step.other_pixel(grey.width));
        let (from, to) = (grey.at(first), grey.at(second));
        let high_is_nearer = 2.0 * self.topography.levels.stored[step.level()] >= from + to;
        let nearest = std::hint::select_unpredictable(high_is_nearer == (from > to), first, second);
        let [x, y] = self.coordinates.of(nearest);
        // Coarse pixel centres lie between fine ones, half a coarse cell in from the border.
        let coarse =
            |fine: u32| (fine as usize).wrapping_sub(1 << (self.halvings - 1)) >> self.halvings;
        let (x, y) = (coarse(x), coarse(y));
        let cell = y
            .checked_mul(gradient.width)?
            .checked_add(x)
            .filter(|_| x < gradient.width)?;
        let key = *gradient.keys.get(cell).filter(|&&key| key != ABSENT)?;
        Some((cell as u32, key))
    }
}
