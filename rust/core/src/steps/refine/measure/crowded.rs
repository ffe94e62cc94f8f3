//! The fit of rows that a lone step does not explain: across a narrow bar, or into saturation.
//!
//! A row is `mean + c·S((d − o)/s)`, less such a step for each neighbouring edge. A clipped pixel is a
//! bound, and counts only while the model falls short of it. One row cannot tell a narrow bar from a
//! wider and sharper one, nor the foot of a tall step from that of a low one. So a run of rows shares
//! its blur s, and its contrasts c are drawn towards a shared C. Gauss-Newton steps solve for them all,
//! and what s and C leave uncertain is an error that the rows share.

use super::edge::{Edge, Stations};
use super::equations::Equations;
use super::neighbours::{Side, Step, least_fall, stop_short};
use super::rows::{Rows, Source};
use crate::edge_model::fit::Sample;
use crate::edge_model::profile::{sigmoid, within_reach};
use crate::runtime::simd::*;

/// The most blocks that share a blur.
pub const RUN: usize = 16;
/// In blurs. A neighbour further than the first does not move an edge. A bar narrower than the second
/// differs from a line of no width by under 1% of its height, so its width is only an upper bound.
const APART: f32 = 5.5;
const RESOLVED: f32 = 2.4;
/// Noise can make such a bar look this wide.
const NEARLY_UNRESOLVED: f32 = 2.7;
/// The same limit for the width and the blur as they look, which holds if no model fits.
const LINE_LIKE: f32 = 3.5;
/// The error of each side of such a bar, over its width: the true one is anywhere from 0 to that.
const UNRESOLVED: f32 = 0.288_675;
/// The fit of a bar is not linear, so noise that moves a row by e also widens it, by about this times e²/s.
const SECOND_ORDER: f32 = 3.0;
/// A sharper edge has too few pixels on its slope for either model, in pixels.
const SHARPEST: f32 = 0.5;
/// How much contrasts are expected to differ, as shares: along a bar, along a clipped edge, where they
/// cannot be seen, and between the two sides of a bar.
const ALONG_BAR: f32 = 1.0;
const ALONG_CLIPPED: f32 = 0.01;
const ACROSS_BAR: f32 = 0.5;
/// The tallest step that is inferred from its foot, over the height that is seen.
const TALLEST: f32 = 16.0;
/// An edge is taken for clipped if that moves it by this many standard errors.
const SURELY_MOVED: f32 = 3.0;
/// Rows that the model misses by more than this share of their contrast, noise apart, are something else.
const WORST_MISFIT: f32 = 0.03;
const MOST_ITERATIONS: usize = 20;

/// The numbers of columns in the equations: the mean, a contrast and an offset for each step, the
/// logarithms of s and C, and the residual.
pub const CLIPPED: usize = 6;
pub const BAR: usize = 10;

struct Block<S: Simd, const N: usize> {
    start: usize,
    pixels: Vec<Sample<S>>,
    /// For each pixel, 1 if it is clipped at the top of the step, −1 at its bottom, else 0.
    bounds: Vec<Lanes<S>>,
    /// The unknowns, in the order of the equations. The row's own step is the last.
    values: [Lanes<S>; N],
    /// 1 or 0: whether each step is there.
    has_step: [Lanes<S>; 3],
    /// The height of the row's own step as it looks, and its blur and offset likewise.
    looks: [Lanes<S>; 3],
    share: Lanes<S>,
    equations: Equations<S, N>,
    /// The variance of each row's residuals, and their degrees of freedom.
    variance: Lanes<S>,
    freedom: Lanes<S>,
    fits: Lanes<S>,
}

impl<S: Simd, const N: usize> Block<S, N> {
    const NEIGHBOURS: usize = (N - CLIPPED) / 2;
    const CONTRAST: usize = N - 5;
    const OFFSET: usize = N - 4;

    /// Reads the rows anew, as far as a neighbour may reach, and starts from what they look like.
    #[inline(always)]
    fn read(source: &Source<S>, rows: &mut Rows<S>, start: usize, blur: f32) -> Self {
        let (simd, noise) = (source.guide.simd, source.transects.noise);
        rows.read(
            source,
            start,
            1.5 + blur * if N == BAR { APART + 2.0 } else { 4.0 },
        );
        let least = least_fall(&rows.columns, noise);
        let sides = [
            Side::of(&rows.columns, -1, least),
            Side::of(&rows.columns, 1, least),
        ];
        let [before, after] = &sides;
        let own = Step {
            height: before.top + after.top,
            offset: (before.rises[1] + after.rises[1])
                / (before.rises[0] + after.rises[0]).at_least(1e-20),
        };
        let slope = before.rises[2].at_least(after.rises[2]).at_least(1e-9) / rows.step;
        let blur = (own.height / slope * 0.4).at_least(0.3).at_most(2.0 * blur);

        let (mut values, mut has_step) = ([zeros(simd); N], [zeros(simd); 3]);
        values[0] = (after.top - before.top) * 0.5;
        (values[Self::CONTRAST], values[Self::OFFSET]) = (own.height, own.offset);
        has_step[Self::NEIGHBOURS] = own.height.reaches(1e-3);
        let (mut pixels, half) = (rows.columns.clone(), rows.columns.len() / 2);
        stop_short(&mut pixels, noise);
        for (k, (side, way)) in sides.iter().zip([-1, 1]).enumerate().take(Self::NEIGHBOURS) {
            let Step { height, offset } = side.neighbour;
            has_step[k] =
                height.reaches(1e-3) * (blur * APART).reaches((offset - own.offset).abs());
            (values[1 + 2 * k], values[2 + 2 * k]) = (height * has_step[k], offset);
            values[0] -= height * has_step[k] * (0.5 * way as f32);
            for away in 0..half + 1 {
                let pixel = &mut pixels[half.wrapping_add_signed(way * away as isize)];
                pixel.weight = has_step[k].pick(side.extent.reaches(away as f32), pixel.weight);
            }
        }
        let first = has_step[0].pick(values[2], own.offset).at_most(own.offset) - blur * 3.0 - 1.5;
        let last = has_step[1].pick(values[4], own.offset).at_least(own.offset) + blur * 3.0 + 1.5;
        let mut bounds = Vec::new();
        if N == BAR {
            for pixel in &mut pixels {
                pixel.weight *= pixel.distance.reaches(first) * last.reaches(pixel.distance);
            }
            pixels.retain(
                #[inline(always)]
                |pixel| pixel.weight.bits() != 0,
            );
        } else {
            // Starting from a step twice as tall frees the fit from the clipped pixels.
            let way = rows.saturation();
            values[0] += own.height * way * 0.5;
            (values[Self::CONTRAST], values[Self::OFFSET]) =
                (own.height * 2.0, own.offset + blur * way);
            has_step[0] *= rows.is_clipped(if way > 0.0 { 2 * half } else { 0 }) * way.abs();
            for (column, pixel) in pixels.iter().enumerate() {
                bounds.push(
                    rows.is_clipped(column)
                        * ((pixel.distance - own.offset) * way).reaches(0.0)
                        * way,
                );
            }
        }
        Self {
            start,
            pixels,
            bounds,
            values,
            has_step,
            looks: [own.height, blur, own.offset],
            share: rows.share(source.guide, start),
            equations: Equations::new(simd),
            variance: zeros(simd),
            freedom: zeros(simd),
            fits: has_step[Self::NEIGHBOURS],
        }
    }

    /// The distance to the nearest neighbour, or `most`.
    #[inline(always)]
    fn width(&self, most: f32) -> Lanes<S> {
        let mut width = splat(self.fits.simd, most);
        for k in 0..Self::NEIGHBOURS {
            let gap = (self.values[2 + 2 * k] - self.values[Self::OFFSET]).abs();
            width = self.has_step[k].pick(gap.at_most(width), width);
        }
        width
    }

    /// The equations of the pixels, about the present values.
    #[inline(always)]
    fn linearise(&mut self, blur: f32, terms: &mut Vec<[Lanes<S>; N]>) {
        let (simd, values) = (self.fits.simd, &self.values);
        terms.clear();
        self.freedom = (self.has_step[0] + self.has_step[1] + self.has_step[2]) * -2.0 - 1.0;
        for (column, pixel) in self.pixels.iter().enumerate() {
            let mut row = [zeros(simd); N];
            (row[0], row[N - 1]) = (splat(simd, 1.0), pixel.value - values[0]);
            for k in 0..Self::NEIGHBOURS + 1 {
                let sign = self.has_step[k] * if k == Self::NEIGHBOURS { 1.0 } else { -1.0 };
                let t = within_reach((pixel.distance - values[2 + 2 * k]) * blur.recip());
                let (step, slope) = (
                    sigmoid(t) * sign,
                    (t * t * -0.5).exp() * sign * values[1 + 2 * k] * -0.398_942,
                );
                (row[1 + 2 * k], row[2 + 2 * k]) = (step, slope * blur.recip());
                row[N - 3] += slope * t;
                row[N - 1] -= step * values[1 + 2 * k];
            }
            let mut weight = pixel.weight;
            if let Some(&bound) = self.bounds.get(column) {
                weight *= (bound * row[N - 1]).reaches(0.0);
            }
            row.iter_mut().for_each(
                #[inline(always)]
                |term| *term *= weight,
            );
            self.freedom += weight;
            terms.push(row);
        }
        self.equations = Equations::new(simd);
        self.equations.observe(terms, N - 2);
        self.variance = self.equations.residual() / self.freedom.at_least(1.0);
    }

    /// Adds the priors, which weigh as the noise's `variance` over their own, and eliminates.
    #[inline(always)]
    fn constrain(&mut self, contrast: f32, variance: f32) {
        let (simd, own) = (self.fits.simd, self.values[Self::CONTRAST]);
        let weight = |share: f32| splat(simd, (variance / (share * contrast).powi(2)).max(1e-3));
        for k in 0..Self::NEIGHBOURS {
            let is_there = self.has_step[k];
            self.equations.tie(
                [1 + 2 * k, Self::CONTRAST],
                own - self.values[1 + 2 * k],
                weight(ACROSS_BAR) * is_there,
            );
        }
        let along = weight(if N == BAR { ALONG_BAR } else { ALONG_CLIPPED });
        self.equations
            .tie([Self::CONTRAST, N - 2], splat(simd, contrast) - own, along);
        self.equations.eliminate();
    }

    /// What the errors of the shared unknowns, given as uu, uv and vv, do to the offset.
    #[inline(always)]
    fn bias(&self, [uu, uv, vv]: [f32; 3]) -> Lanes<S> {
        let [u, v] = self.equations.last().1;
        (u * u * uu + u * v * (2.0 * uv) + v * v * vv)
            .at_least(0.0)
            .sqrt()
    }

    #[inline(always)]
    fn step(&mut self, shared: [f32; 2], blur: f32) {
        let (changes, values) = (self.equations.solve(shared), &mut self.values);
        values[0] += changes[0];
        for k in 0..Self::NEIGHBOURS + 1 {
            let changed = values[1 + 2 * k] + changes[1 + 2 * k];
            values[1 + 2 * k] = changed
                .at_least(values[1 + 2 * k] * 0.5)
                .at_most(values[1 + 2 * k] * 2.0);
            values[2 + 2 * k] += changes[2 + 2 * k].within(blur);
        }
    }
}

/// The mean of some value of each row of a run, over those that fit.
macro_rules! mean {
    ($run:expr, $block:ident => $value:expr) => {{
        let [mut sum, mut count] = [0.0; 2];
        for $block in $run.iter() {
            sum += $block.fits.pick($value, 0.0).reduce_sum();
            count += $block.fits.reduce_sum();
        }
        sum / f32::max(count, 1.0)
    }};
}

/// Refits some blocks, each given by its start and a first guess of the blur.
/// Where the fuller model does not hold, the edge stays as it was.
#[simd]
pub fn refit<S: Simd, const N: usize>(
    source: &Source<S>,
    rows: &mut Rows<S>,
    starts: &[(usize, f32)],
    edge: &mut Edge<S>,
) {
    let mut run: Vec<Block<S, N>> = Vec::with_capacity(starts.len());
    for &(start, blur) in starts {
        let block = Block::read(source, rows, start, blur);
        if N == CLIPPED || (block.has_step[0] + block.has_step[1]).reduce_sum() > 1.0 {
            // A few such rows are those of a corner.
            let width = block.width(f32::MAX);
            let is_narrow = (block.looks[1] * LINE_LIKE).reaches(width);
            if is_narrow.reduce_sum() > LANES as f32 / 2.0 {
                edge.bias
                    .set(start, is_narrow.pick(width * UNRESOLVED, 0.0));
            }
            run.push(block);
        }
    }
    let (seen, mut blur) = (
        mean!(run, block => block.looks[0]),
        mean!(run, block => block.looks[1]),
    );
    let (mut contrast, noise) = (
        mean!(run, block => block.values[N - 5]),
        source.transects.noise,
    );
    blur *= if N == CLIPPED { 1.4 } else { 1.0 };
    if run.is_empty() || blur < SHARPEST {
        return;
    }
    let (mut terms, mut covariance, mut variance) = (Vec::new(), [0.0; 3], 0.0);
    for iteration in 0..MOST_ITERATIONS {
        for block in &mut run {
            block.linearise(blur, &mut terms);
        }
        // Rows that fit far worse than the others, as at a corner, have no say in what is shared.
        let usual = mean!(run, block => block.variance);
        let allowed = (WORST_MISFIT * seen).powi(2) + 3.0 * noise * noise;
        for block in &mut run {
            let is_usual =
                splat(block.fits.simd, (4.0 * usual).max(0.1 * allowed)).reaches(block.variance);
            block.fits =
                block.has_step[Block::<S, N>::NEIGHBOURS] * is_usual * block.freedom.reaches(1.0);
        }
        variance = mean!(run, block => block.variance).max((1e-3 * seen).powi(2));
        if N == BAR && iteration >= 2 && variance > allowed {
            return;
        }
        for block in &mut run {
            block.constrain(contrast, variance);
        }
        let mut sums = [0.0f64; 5];
        for block in &run {
            for (sum, part) in sums.iter_mut().zip(block.equations.shared()) {
                *sum += f64::from(block.fits.pick(part, 0.0).reduce_sum());
            }
        }
        let [uu, uv, vv, u, v] = sums;
        let (uu, vv) = (
            uu + f64::from(variance),
            vv + f64::from(variance / (contrast * contrast)),
        );
        let determinant = (uu * vv - uv * uv).max(1e-5 * uu * vv);
        covariance = [vv, -uv, uu].map(|part| (part / determinant) as f32 * variance);
        let wanted = [vv * u - uv * v, uu * v - uv * u].map(|part| (part / determinant) as f32);

        // A bar of width w has the variance s² + w²/12, so as s grows, w falls 12·s/w times as fast.
        let width = mean!(run, block => block.width(APART * blur));
        let room = (width - RESOLVED * blur) / (RESOLVED + 12.0 * blur / width) / blur;
        let shared = match N == BAR && wanted[0] > room {
            true => [room, ((v - uv * f64::from(room)) / vv) as f32],
            false => wanted,
        };
        let size = (shared[0].abs() / 0.2).max(
            shared[1].abs()
                / (0.5
                    * if shared[1] < 0.0 && N == CLIPPED {
                        contrast - seen
                    } else {
                        contrast
                    }),
        );
        let shared = shared.map(|change| change / size.max(1.0));
        for block in &mut run {
            block.step(shared, blur);
        }
        (blur, contrast) = (blur * (1.0 + shared[0]), contrast + shared[1]);
        if contrast >= TALLEST * seen {
            run.iter()
                .for_each(|block| edge.bias.set(block.start, splat(block.fits.simd, blur)));
            return;
        }
        if !(blur >= SHARPEST && (N == BAR || contrast > (1.0 + WORST_MISFIT) * seen)) {
            return;
        }
        let is_settled =
            size < 0.02 || N == BAR && size < 0.25 && shared[0].powi(2) < covariance[0];
        if iteration > 0 && is_settled {
            break;
        }
    }
    let shift = mean!(run, block => (block.values[N - 4] - block.looks[2]).abs());
    let is_doubtful =
        N == CLIPPED && shift < SURELY_MOVED * mean!(run, block => block.bias(covariance));
    let is_unresolved = mean!(run, block => block.width(APART * blur)) < NEARLY_UNRESOLVED * blur;
    if is_doubtful || variance > (WORST_MISFIT * seen).powi(2) + 3.0 * noise * noise {
        return;
    }
    for block in &run {
        let information = block.equations.last().0;
        let own = block.variance.at_least(variance) + source.transects.unseen.powi(2);
        let (mut bias, is_bar) = (
            block.bias(covariance),
            (block.has_step[0] + block.has_step[1]).at_most(1.0),
        );
        if is_unresolved {
            bias = block.width(RESOLVED * blur) * is_bar * UNRESOLVED;
        } else if N == BAR {
            let widening = (variance * SECOND_ORDER / blur) / information * is_bar;
            bias = (bias * bias + widening * widening).sqrt();
        }
        let start = block.start;
        // A row that this model misses keeps the lone step's fit, if that was the right one for it.
        let is_lone = (1.0 - is_bar) * f32::from(N == BAR);
        let found = Stations {
            known: block.fits.pick(1.0, is_lone * edge.known.block(start)),
            offset: block
                .fits
                .pick(block.values[N - 4], edge.offset.block(start)),
            error: block.fits.pick(
                (own / (information * block.share)).sqrt(),
                edge.error.block(start),
            ),
            contrast: block
                .fits
                .pick(block.values[N - 5], edge.contrast.block(start)),
            blur,
        };
        edge.set(start, &found);
        edge.bias
            .set(start, block.fits.pick(bias.at_most(4.0), 0.0));
    }
}
