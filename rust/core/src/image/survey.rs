//! All that stages need to know of the whole image.
//!
//! A survey holds the extremes and the spacing of each channel's values, and small samples of the
//! pixels. Figures such as the noise's level are worked out from it, never from the image, so once
//! it is made a stage reads only the pixels near its curve. The surveys of parts that cover an
//! image, and overlap by [`Survey::OVERLAP`], merge into that of the whole.

use rayon::prelude::*;

use super::raster::Raster;
use super::sites::{Part, Sketch};
use super::values::{Source, Values};
use crate::{Result, with_samples};

/// The side of a patch, in pixels; and of a spread, in pixels that are [`SPREAD_STEP`] apart.
pub const PATCH: usize = 4;
pub const SPREAD: usize = 4;
const SPREAD_STEP: isize = 6;
/// The number of patches, of spreads, and of changes in each channel.
const SAMPLE_SIZE: usize = 1024;
const PAIRS: usize = 4096;
/// From one pixel of a pair to the other, in turn, and then the opposite ways.
#[rustfmt::skip]
const APART: [[isize; 2]; 12] = [
    [2, 0], [3, 3], [0, 6], [-2, 2], [5, 1], [1, 3], [-4, 4], [-4, 1], [0, 2], [5, 4], [-2, 5], [-3, 0],
];
/// The rows, and as many columns, along which changes are looked for.
const LINES: usize = 32;
const LONGEST_RUN: usize = 8;

#[derive(Debug, Clone)]
pub struct Survey {
    pub(super) values: Vec<Values>,
    /// For each channel, some neighbours that differ: by how much, and after how many equal values, up
    /// to [`LONGEST_RUN`]. A rank has the line's number, even for rows, and then the place along it.
    pub(super) changes: Vec<Sketch>,
    /// Whether the image has three channels that are equal everywhere.
    pub(super) is_grey_as_colour: bool,
    /// Squares of adjacent pixels, row by row.
    pub patches: Sketch,
    /// Squares of pixels that lie some way apart.
    pub spreads: Sketch,
    /// Pairs of pixels 2 to 6 apart.
    pub pairs: Sketch,
}

impl Survey {
    pub const OVERLAP: usize = SPREAD * SPREAD_STEP as usize;

    /// Of a raster that has its first pixel at `origin` in a `[width, height]` frame.
    pub fn of(raster: &Raster, origin: [usize; 2], frame: [usize; 2]) -> Result<Self> {
        let part = Part {
            raster,
            origin,
            frame,
        };
        let of_channel = |channel| {
            let values = Values::of(&Source::channel(raster, channel))?;
            Ok((values, changes(part, channel)))
        };
        let pair = |rank: usize| {
            let sign = 1 - 2 * (rank / APART.len() % 2) as isize;
            [[0; 2], APART[rank % APART.len()].map(|step| sign * step)]
        };
        let squares = |step| Sketch::of_stencils(part, SAMPLE_SIZE, |_| square(step));
        let wider = || (squares(SPREAD_STEP), Sketch::of_stencils(part, PAIRS, pair));
        let channels = (0..raster.channels).into_par_iter().map(of_channel);
        let finer = || (channels.collect::<Result<_>>(), squares(1));
        let ((channels, patches), (spreads, pairs)) = rayon::join(finer, wider);
        let (values, changes) = channels?;
        let is_grey_as_colour = raster.channels == 3
            && with_samples!(raster.samples, all => (all.as_chunks().0.iter().enumerate())
                .all(|(pixel, [r, g, b])| (r == g && g == b) || !raster.has_data(pixel)));
        Ok(Self {
            values,
            changes,
            is_grey_as_colour,
            patches,
            spreads,
            pairs,
        })
    }

    pub fn merged(&self, other: &Self) -> Self {
        let values = self.values.iter().zip(&other.values);
        let changes = self.changes.iter().zip(&other.changes);
        Self {
            values: values.map(|(a, b)| a.merged(b)).collect(),
            changes: changes.map(|(a, b)| a.merged(b)).collect(),
            is_grey_as_colour: self.is_grey_as_colour && other.is_grey_as_colour,
            patches: self.patches.merged(&other.patches),
            spreads: self.spreads.merged(&other.spreads),
            pairs: self.pairs.merged(&other.pairs),
        }
    }
}

/// The offsets of 4 × 4 pixels that are `step` apart, of which the sixth is the site itself.
fn square(step: isize) -> [[isize; 2]; 16] {
    std::array::from_fn(|k| [k % 4, k / 4].map(|place| (place as isize - 1) * step))
}

/// Whole lines are searched, since the edges of a drawing can be too sparse for patches to meet.
fn changes(part: Part, channel: usize) -> Sketch {
    let (raster, size) = (part.raster, [part.raster.width, part.raster.height]);
    let lines = (0..2 * LINES).flat_map(|line| {
        // Rows and columns take turns, in an order that spreads the first few over the frame.
        let (axis, turn) = (line % 2, (line / 2 * 13 + LINES / 2) % LINES);
        let across = turn * part.frame[1 - axis] / LINES;
        (part.origin[axis]..part.origin[axis] + size[axis]).filter_map(move |along| {
            let value = |along: usize| {
                let pixel = part.index([[along, across], [across, along]][axis])?;
                raster.has_data(pixel).then(|| raster.value(pixel, channel))
            };
            let here = value(along)?;
            let change = Some((value(along + 1)? - here).abs()).filter(|&change| change > 0.0)?;
            // A run that may start before the part is left to another.
            (part.origin[axis] == 0 || along >= part.origin[axis] + LONGEST_RUN).then_some(())?;
            let is_equal = |back: &usize| value(along.wrapping_sub(*back)) == Some(here);
            let run = 1 + (1..LONGEST_RUN).take_while(is_equal).count();
            Some(((line as u64) << 32 | along as u64, [change, run as f64]))
        })
    });
    Sketch::of_first(SAMPLE_SIZE, lines)
}
