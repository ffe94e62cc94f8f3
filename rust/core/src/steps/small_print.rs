//! Small print, whose strokes lie closer together than the window of an edgel is wide.
//!
//! A block of 16 × 16 pixels holds *fine detail* if much of it is plain ground, at one end of its range
//! of values, and if a path across it runs through that range several times. A *patch* is several
//! such blocks with the same ground and the same ink. No step fits strokes so close, but their level
//! lines are sharp. So in a patch, the thin [`finest_outlines`] take the place of the edgels' contours.
//! They have passed a test of their own, against the same noise.
//!
//! Which curves give way does not depend on ε, so that stays a threshold.

use std::ops::Range;

use rayon::prelude::*;

use crate::curves::Curves;
use crate::curves::nesting::enclosing;
use crate::geometry::{Point, length, signed_area};
use crate::image::{Image, Palette, Plane};
use crate::outlines::finest_outlines;
use crate::runtime::simd::*;
use crate::{Cancel, Result};

const BLOCK: usize = LANES;
/// The ground is within this share of the range from its end, and is at least this share of a block.
/// Print of 10 to 18 px has from 0.43 to 0.8 of ground, and Gaussian noise 0.03.
const NEAR_GROUND: f32 = 0.15;
const LEAST_GROUND: f32 = 0.4;
/// The least total variation for each pixel, in ranges. That print has 0.21 to 0.32, and one edge 0.06.
const LEAST_VARIATION: f32 = 0.18;
/// The most, against that of as much ink in independent pixels. Strokes have under half of it.
const MOST_SCATTER: f32 = 0.65;
/// The least range, in quantisation steps.
const LEAST_RANGE: f32 = 24.0;
/// The most by which like blocks differ in their ground and in their range, as shares of the range.
const ALIKE: [f32; 2] = [0.1, 0.25];
/// How many of 3 × 3 blocks are alike in a patch, and in a paragraph. Twigs against the sky make a patch
/// in one photograph of six, but seldom a paragraph. Edgels follow a lone line of print.
const IN_PATCH: usize = 5;
const IN_PARAGRAPH: usize = 8;
/// The greatest mean width of a letter, in pixels. Edgels follow wider shapes well.
const WIDEST: f64 = 5.0;

/// Adds the outlines of small print whose NFA is below `eps` to some edgel contours, and drops the
/// contours that run mostly along them.
pub fn with_small_print(curves: Curves, image: Image, eps: f64, cancel: &Cancel) -> Result<Curves> {
    let (plane, palette) = (&image.planes(1)?[0], image.palette()?);
    let Some((patches, bounds)) = patches(plane, palette, IN_PATCH) else {
        return Ok(curves);
    };
    let lines = outlines_within(image, bounds, cancel)?;
    let is_letter = |&line: &usize| {
        let points = lines.polylines().curve(line);

        patches.holds_most(points) && 2.0 * signed_area(points).abs() < WIDEST * length(points)
    };
    let mut letters: Vec<usize> = (0..lines.closed.len()).filter(is_letter).collect();
    let mut inked = Squares::new(plane, 2);
    for &point in letters
        .iter()
        .flat_map(|&line| lines.polylines().curve(line))
    {
        inked.set_around(inked.place(point), 1);
    }
    let is_free = |&curve: &usize| !inked.holds_most(curves.polylines().curve(curve));
    let free: Vec<usize> = (0..curves.closed.len()).filter(is_free).collect();

    let log10_nfa = lines.log10_nfa.as_deref().unwrap_or_default();
    letters.retain(|&line| log10_nfa[line] < eps.log10());
    let (mut all, letters) = (curves.chosen(&free), lines.chosen(&letters));
    let unit = palette.unit;
    let contrasts = letters
        .points
        .iter()
        .map(|&point| range_around(plane, point) * unit);
    all.contrast.get_or_insert_default().extend(contrasts);
    let before = all.points.len() as i64;
    all.points.extend(&letters.points);
    all.blur
        .get_or_insert_default()
        .resize(all.points.len(), f64::NAN);
    all.offsets
        .extend(letters.offsets[1..].iter().map(|end| before + end));
    all.closed.extend(letters.closed);
    all.log10_nfa
        .get_or_insert_default()
        .extend(letters.log10_nfa.into_iter().flatten());
    all.parent = Some(enclosing(all.polylines(), cancel)?);
    Ok(all)
}

/// The blocks in and beside the paragraphs of the first plane, if there are any.
pub(super) fn paragraphs(plane: &Plane, palette: &Palette) -> Option<Squares> {
    Some(patches(plane, palette, IN_PARAGRAPH)?.0)
}

/// The finest outlines of a part of an image, with the NFA that they have in the whole.
fn outlines_within(image: Image, [xs, ys]: [Range<usize>; 2], cancel: &Cancel) -> Result<Curves> {
    let (origin, share) = (
        [xs.start, ys.start],
        (xs.len() * ys.len()) as f64 / image.raster.pixels() as f64,
    );
    let mut lines = image.with_part([xs, ys], |part| finest_outlines(part, share, cancel))?;
    for point in &mut lines.points {
        *point = [0, 1].map(|axis| point[axis] + origin[axis] as f64);
    }
    lines
        .log10_nfa
        .iter_mut()
        .flatten()
        .for_each(|nfa| *nfa -= share.log10());
    Ok(lines)
}

/// The blocks in and beside the patches, if there are any; and the columns and rows of pixels that
/// hold those and one block more.
fn patches(
    plane: &Plane,
    palette: &Palette,
    least_alike: usize,
) -> Option<(Squares, [Range<usize>; 2])> {
    let mut patches = Squares::new(plane, BLOCK);
    let ([columns, rows], step) = (patches.shape, palette.axes[0].step);
    let row = |y: usize| {
        (0..columns).map(move |x| vectorised!(fine_detail(plane, [x * BLOCK, y * BLOCK], step)))
    };
    let details: Vec<_> = (0..rows)
        .into_par_iter()
        .with_min_len(4)
        .flat_map_iter(row)
        .collect();
    let (mut first, mut last) = ([usize::MAX; 2], [0; 2]);
    for (block, detail) in details.iter().enumerate() {
        let (place, Some([ground, range])) = ([block % columns, block / columns], *detail) else {
            continue;
        };
        let is_alike = |[other_ground, other_range]: &[f32; 2]| {
            (other_ground - ground).abs() < ALIKE[0] * range.abs()
                && (other_range - range).abs() < ALIKE[1] * range.abs()
        };
        let around = patches.around(place, 1).filter_map(|other| details[other]);
        if around.filter(is_alike).count() >= least_alike {
            patches.set_around(place, 1);
            first = [0, 1].map(|axis| first[axis].min(place[axis]));
            last = [0, 1].map(|axis| last[axis].max(place[axis]));
        }
    }
    let span = |axis: usize| {
        let end = [plane.width, plane.height][axis].min((last[axis] + 3) * BLOCK);
        first[axis].saturating_sub(2) * BLOCK..end
    };
    (first[0] != usize::MAX).then(|| (patches, [span(0), span(1)]))
}

/// If the block with this first pixel is whole and holds fine detail, its ground, and how far its
/// ink is from that.
#[simd]
fn fine_detail<S: Simd>(simd: S, plane: &Plane, [x, y]: [usize; 2], step: f32) -> Option<[f32; 2]> {
    if x + BLOCK >= plane.width || y + BLOCK >= plane.height {
        return None;
    }
    let (values, stride) = (&plane.values[plane.index(x, y)..], plane.stride());
    let (mut low, mut high, mut variation) = (load(simd, values), load(simd, values), zeros(simd));
    for start in (0..BLOCK).map(|row| row * stride) {
        let here = load(simd, &values[start..]);
        let (right, below) = (
            load(simd, &values[start + 1..]),
            load(simd, &values[start + stride..]),
        );
        (low, high) = (low.at_most(here), high.at_least(here));
        variation += (right - here).abs() + (below - here).abs();
    }
    let (low, high) = (low.reduce_min(), high.reduce_max());
    let (range, pixels) = (high - low, (BLOCK * BLOCK) as f32);
    // Where there is no data, the variation is NaN.
    let is_busy = variation.reduce_sum() > LEAST_VARIATION * range * pixels;
    if !is_busy || range <= LEAST_RANGE * step {
        return None;
    }
    for [ground, ink] in [[high, low], [low, high]] {
        let mut count = zeros(simd);
        for row in 0..BLOCK {
            let away = (load(simd, &values[row * stride..]) - ground).abs();
            count += splat(simd, NEAR_GROUND * range).reaches(away);
        }
        let share = count.reduce_sum() / pixels;
        let of_impulses = 4.0 * share * (1.0 - share) * range * pixels;
        if share > LEAST_GROUND && variation.reduce_sum() < MOST_SCATTER * of_impulses {
            return Some([ground, ink - ground]);
        }
    }
    None
}

/// Of the 4 × 4 pixels around a point.
fn range_around(plane: &Plane, point: Point) -> f64 {
    let [x, y] = plane.cell(point).map(|place| place as usize);
    let first = plane.index(x, y) - plane.stride() - 1;
    let values = (0..4).flat_map(|row| &plane.values[first + row * plane.stride()..][..4]);
    let (low, high) = values.fold((f32::MAX, f32::MIN), |(low, high), &value| {
        (low.min(value), high.max(value))
    });
    f64::from(high - low)
}

/// A set of squares of an image.
pub(super) struct Squares {
    side: usize,
    shape: [usize; 2],
    is_set: Vec<bool>,
}

impl Squares {
    fn new(plane: &Plane, side: usize) -> Self {
        let shape = [plane.width, plane.height].map(|size| size.div_ceil(side));
        Self {
            side,
            shape,
            is_set: vec![false; shape[0] * shape[1]],
        }
    }

    fn place(&self, point: Point) -> [usize; 2] {
        [0, 1].map(|axis| ((point[axis] + 0.5) as usize / self.side).min(self.shape[axis] - 1))
    }

    fn around(&self, [x, y]: [usize; 2], reach: usize) -> impl Iterator<Item = usize> + use<> {
        let [columns, rows] = self.shape;
        let span =
            move |at: usize, count: usize| at.saturating_sub(reach)..count.min(at + reach + 1);
        span(y, rows).flat_map(move |y| span(x, columns).map(move |x| y * columns + x))
    }

    fn set_around(&mut self, place: [usize; 2], reach: usize) {
        self.around(place, reach)
            .for_each(|square| self.is_set[square] = true);
    }

    /// Whether three quarters of the points are in the set.
    pub fn holds_most(&self, points: &[Point]) -> bool {
        let places = points.iter().map(|&point| self.place(point));
        4 * places
            .filter(|[x, y]| self.is_set[y * self.shape[0] + x])
            .count()
            > 3 * points.len()
    }
}
