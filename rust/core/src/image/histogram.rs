//! The distribution of an image's values, unchanged by flips and by changes of unit.

use std::ops::Range;

use rayon::prelude::*;

use super::grey::Grey;
use super::raster::Samples;
use crate::runtime::parallel::shares;

/// An image with no more distinct values than this has a bin for each.
const FEW_VALUES: usize = 256;
/// Each doubling of the distance from the median spans 2⁸ bins.
const BITS_PER_OCTAVE: u32 = 8;

/// The least and greatest of some stored values, and their number.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bin {
    pub low: f64,
    pub high: f64,
    pub count: usize,
}

impl Bin {
    const EMPTY: Self = Self {
        low: f64::INFINITY,
        high: f64::NEG_INFINITY,
        count: 0,
    };

    fn single(value: f64, count: usize) -> Self {
        Self {
            low: value,
            high: value,
            count,
        }
    }

    #[inline]
    fn absorb(&mut self, other: Self) {
        // Unlike `f64::min`, a plain comparison is one instruction.
        let lesser = |a: f64, b: f64| if a < b { a } else { b };
        (self.low, self.high) = (
            lesser(self.low, other.low),
            -lesser(-self.high, -other.high),
        );
        self.count += other.count;
    }
}

/// The occupied bins of the valid pixels, in ascending order.
#[derive(Debug, Clone)]
pub struct Histogram {
    pub bins: Vec<Bin>,
}

impl Histogram {
    pub fn of(grey: &Grey) -> Self {
        let mut bins = match grey.samples() {
            Samples::U16(values) => whole_values(values, grey.range[1] as usize),
            _ => few_values(grey).unwrap_or_else(|| companded(grey)),
        };
        bins.retain(|bin| bin.count > 0);
        if let (Some(valid), Some(least)) = (&grey.valid, bins.first_mut()) {
            least.count -= valid.iter().filter(|&&valid| !valid).count();
        }
        Self { bins }
    }

    /// The range without the outermost two pixels, or 0.05% of them, at each end; or the whole
    /// range if that leaves none.
    pub fn robust_range(&self) -> f64 {
        let total: usize = self.bins.iter().map(|bin| bin.count).sum();
        let range = |outliers: usize| {
            let is_past = |seen: &mut usize, bin: &Bin| {
                *seen += bin.count;
                *seen > outliers
            };
            let (mut below, mut above) = (0, 0);
            let low = self.bins.iter().find(|bin| is_past(&mut below, bin))?.low;
            let high = self.bins.iter().rfind(|bin| is_past(&mut above, bin))?.high;
            (high > low).then_some(high - low)
        };
        range((total / 2000).max(2)).or(range(0)).unwrap_or(0.0)
    }

    /// The values next below or at `value`, and next above it; `value` itself inside a bin.
    pub fn neighbours(&self, value: f64) -> [f64; 2] {
        let next = self.bins.partition_point(|bin| bin.high <= value);
        match (next.checked_sub(1), self.bins.get(next)) {
            (Some(last), Some(next)) if next.low > value => [self.bins[last].high, next.low],
            _ => [value; 2],
        }
    }
}

fn whole_values(values: &[u16], greatest: usize) -> Vec<Bin> {
    let count = |share: Range<usize>| {
        // Neighbouring pixels are often equal; separate counters keep them from waiting in line.
        let mut counts = vec![[0u32; 2]; greatest + 1];
        for (index, &value) in values[share].iter().enumerate() {
            counts[usize::from(value)][index % 2] += 1;
        }
        counts
    };
    let parts: Vec<_> = shares(values.len()).map(count).collect();
    let total = |value: usize| parts.iter().flat_map(|part| part[value]).sum::<u32>() as usize;
    let bins = (0..=greatest).map(|value| Bin::single(value as f64, total(value)));
    bins.filter(|bin| bin.count > 0).collect()
}

fn few_values(grey: &Grey) -> Option<Vec<Bin>> {
    let add = |mut bins: Vec<Bin>, bin: Bin| {
        let place = bins.partition_point(|known| known.low < bin.low);
        match bins.get_mut(place) {
            Some(known) if known.low == bin.low => known.count += bin.count,
            _ => bins.insert(place, bin),
        }
        (bins.len() <= FEW_VALUES).then_some(bins)
    };
    (0..grey.pixels())
        .into_par_iter()
        .try_fold(Vec::new, |bins, p| add(bins, Bin::single(grey.at(p), 1)))
        .try_reduce(Vec::new, |a, b| b.into_iter().try_fold(a, add))
}

/// Bins that are even near the median and widen in proportion further out, so that no outlier
/// can crowd the other values into one.
fn companded(grey: &Grey) -> Vec<Bin> {
    let [centre, spread] = centre_and_spread(grey);
    let signed_index = |value: f64| {
        let stretched = 1.0 + (value - centre).abs() / spread;
        let index = ((stretched.to_bits() - 1f64.to_bits()) >> (52 - BITS_PER_OCTAVE)) as isize;
        if value < centre { -index } else { index }
    };
    let [first, last] = grey.range.map(signed_index);
    let fill = |share: Range<usize>| {
        let mut bins = vec![Bin::EMPTY; (last - first) as usize + 1];
        for value in share.map(|pixel| grey.at(pixel)) {
            bins[(signed_index(value) - first) as usize].absorb(Bin::single(value, 1));
        }
        bins
    };
    let merged = shares(grey.pixels()).map(fill).reduce_with(|mut a, b| {
        a.iter_mut().zip(b).for_each(|(a, b)| a.absorb(b));
        a
    });
    merged.unwrap_or_default()
}

/// The median and a typical distance from it, on a lattice that flips map onto itself.
fn centre_and_spread(grey: &Grey) -> [f64; 2] {
    let lattice =
        |size: usize| (0..12).flat_map(move |i| [i * size / 24, size - 1 - i * size / 24]);
    let median = |mut values: Vec<f64>| {
        values.sort_unstable_by(f64::total_cmp);
        let upper = *values.get(values.len() / 2)?;
        Some(upper.midpoint(values[(values.len() - 1) / 2]))
    };
    let pixels = lattice(grey.height).flat_map(|y| lattice(grey.width).map(move |x| (x, y)));
    let valid = pixels
        .map(|(x, y)| y * grey.width + x)
        .filter(|&p| grey.is_valid(p));
    let sample: Vec<f64> = valid.map(|pixel| grey.at(pixel)).collect();
    let [low, high] = grey.range;
    let centre = median(sample.clone()).unwrap_or(low.midpoint(high));
    let distances = sample.iter().map(|value| (value - centre).abs());
    let spread = median(distances.filter(|&d| d > 0.0).collect()).unwrap_or(high - low);
    // An irrational factor keeps evenly spaced values off the bins' edges, where rounding decides.
    [centre, spread * std::f64::consts::LN_2]
}
