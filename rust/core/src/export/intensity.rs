//! The values of an image within each region.
//!
//! A region has the pixels with data whose centres its curve covers and its holes do not. Summaries
//! of runs of pixels merge (Chan, Golub and LeVeque), so no precision is lost to a large mean.
//! Where regions nest deeply, blocks of each row are summarised once, and shared.

use std::ops::Range;

use rayon::prelude::*;

use crate::curves::regions::Regions;
use crate::geometry::fill::{Span, spans};
use crate::image::Raster;
use crate::{Cancel, Result, with_samples};

/// Pixels in a shared block.
const BLOCK: usize = 64;
/// Blocks pay once the regions cover the image this many times over.
const DEEP: f64 = 3.0;

#[derive(Debug, Clone, Copy)]
pub struct Summary {
    pub count: f64,
    pub sum: f64,
    /// The sum of squared differences from the mean.
    pub scatter: f64,
    pub least: f64,
    pub greatest: f64,
}

impl Summary {
    const EMPTY: Self = Self {
        count: 0.0,
        sum: 0.0,
        scatter: 0.0,
        least: f64::INFINITY,
        greatest: f64::NEG_INFINITY,
    };

    fn of(values: impl Iterator<Item = f64>) -> Self {
        let mut values = values.peekable();
        let Some(&first) = values.peek() else {
            return Self::EMPTY;
        };
        let mut about_first = Self::EMPTY;
        for value in values {
            about_first.count += 1.0;
            about_first.sum += value - first;
            about_first.scatter += (value - first) * (value - first);
            about_first.least = about_first.least.min(value);
            about_first.greatest = about_first.greatest.max(value);
        }
        let Self { count, sum, .. } = about_first;
        Self {
            sum: sum + count * first,
            scatter: (about_first.scatter - sum * sum / count).max(0.0),
            ..about_first
        }
    }

    fn merged(self, other: Self) -> Self {
        let (count, pairs) = (self.count + other.count, self.count * other.count);
        let gap = other.sum * self.count - self.sum * other.count;
        Self {
            count,
            sum: self.sum + other.sum,
            scatter: self.scatter + other.scatter + gap * gap / (pairs * count).max(1.0),
            least: self.least.min(other.least),
            greatest: self.greatest.max(other.greatest),
        }
    }
}

/// For each curve in turn, a summary of each channel. Those of an open curve are empty.
pub fn summaries(regions: &Regions, raster: Raster, cancel: &Cancel) -> Result<Vec<Summary>> {
    let channels = raster.channels;
    let covered: f64 = regions.areas.iter().map(|area| area.abs()).sum();
    let is_deep = covered > DEEP * raster.pixels() as f64;
    let blocks = if is_deep { raster.pixels() / BLOCK } else { 0 };
    let blocks: Vec<Summary> = (0..blocks * channels)
        .into_par_iter()
        .map(|item| (item / channels * BLOCK, item % channels))
        .map(|(start, channel)| read(raster, start..start + BLOCK, channel))
        .collect();
    let summarise = |run: &Range<usize>, channel: usize| {
        let whole = run.start.div_ceil(BLOCK)..run.end / BLOCK;
        if !is_deep || whole.is_empty() {
            return read(raster, run.clone(), channel);
        }
        let ends = [run.start..whole.start * BLOCK, whole.end * BLOCK..run.end];
        let [head, tail] = ends.map(|end| read(raster, end, channel));
        let middle = whole.map(|block| blocks[block * channels + channel]);
        middle.fold(head, Summary::merged).merged(tail)
    };

    let mut all = vec![Summary::EMPTY; regions.curves.len() * channels];
    let rows = all.par_chunks_mut(channels).enumerate();
    rows.filter(|(curve, _)| regions.has_inside(*curve))
        .try_for_each(|(curve, row)| {
            for run in runs(regions, curve, [raster.height, raster.width]) {
                for (channel, total) in row.iter_mut().enumerate() {
                    *total = total.merged(summarise(&run, channel));
                }
            }
            cancel.check()
        })?;
    Ok(all)
}

fn read(raster: Raster, run: Range<usize>, channel: usize) -> Summary {
    fn widened<T: Copy + Into<f64>>(value: T) -> f64 {
        value.into()
    }
    let pixels = run.filter(|&pixel| raster.has_data(pixel));
    let places = pixels.map(|pixel| pixel * raster.channels + channel);
    with_samples!(raster.samples, all => Summary::of(places.map(|place| widened(all[place]))))
}

/// A region's pixels, as ranges of their indices in reading order.
fn runs(regions: &Regions, curve: usize, shape: [usize; 2]) -> Vec<Range<usize>> {
    let covered = |curve: usize| {
        let indices = move |Span { row, start, end }| {
            let first = row as usize * shape[1];
            first + start as usize..first + end as usize
        };
        spans(regions.curves.curve(curve), shape)
            .into_iter()
            .map(indices)
    };
    let mut holes: Vec<_> = regions
        .holes(curve)
        .iter()
        .flat_map(|&h| covered(h))
        .collect();
    holes.sort_unstable_by_key(|hole| hole.start);
    let (mut holes, mut runs, mut next) = (holes.into_iter().peekable(), Vec::new(), 0);
    for run in covered(curve) {
        next = next.max(run.start);
        while let Some(hole) = holes.next_if(|hole| hole.start < run.end) {
            runs.extend((next < hole.start).then_some(next..hole.start));
            next = next.max(hole.end);
        }
        runs.extend((next < run.end).then_some(next..run.end));
    }
    runs
}
