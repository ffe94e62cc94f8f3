//! Clean-up (section 2.4.2): removing the parts of a boundary that noise could have made.
//!
//! A point is *weak* if |Du| ≤ μ in a cell beside it. The runs between weak points are kept if they
//! are at least L(μ) long: the least l such that N·p(l) < ε, where, by equation 5,
//!
//! p(l) = Σ_{k ≥ ⌈l/2⌉} H(μ)ᵏ P(k) / Σ_k H(μ)ᵏ P(k),
//!
//! and P is the law of the number of independent points on a level line of noise. N counts the
//! sub-curves of lines with that law and as many independent points as this image's lines have.

use rayon::prelude::*;

use crate::curves::Polylines;
use crate::curves::pieces::{Pieces, flip_short_runs};
use crate::geometry::{Point, between};
use crate::image::cell_gradient::{ABSENT, cells_in, doubled_square};
use crate::image::{Grey, Image};
use crate::level_lines::levels::LevelChoice;
use crate::level_lines::topography::Topography;
use crate::runtime::simd::*;
use crate::{Result, ensure, with_samples};

/// Keeps a gradient that equals μ weak in any unit.
const ROUNDING: f64 = 1e-9;

pub struct CleanUp<'a> {
    grey: &'a Grey,
    /// 2μ², in the stored unit.
    weak: f64,
    /// L(μ) in pixels. It may be infinite if no cell is weak.
    pub shortest_piece: f64,
}

impl<'a> CleanUp<'a> {
    /// `min_gradient` is μ in the caller's unit, or else a 255th of the image's robust range.
    /// `line_counts[k]` lines of noise had k independent points; the last count is of all longer.
    pub fn new(
        image: Image<'a>,
        min_gradient: Option<f64>,
        eps: f64,
        line_counts: &[f64],
    ) -> Result<Self> {
        ensure!(
            line_counts.len() > 1 && eps > 0.0,
            "clean-up needs a law of lengths and a positive eps"
        );
        let topography = Topography::new(image, &LevelChoice::default())?;
        let grey = topography.grey;
        let mu = min_gradient.map_or(topography.histogram.robust_range() / 255.0, |mu| {
            mu / grey.unit
        });
        let weak = 2.0 * mu * mu * (1.0 + ROUNDING);
        let (share, crossings) = rayon::join(
            || strong_share(&topography, weak),
            || topography.crossings(),
        );
        Ok(Self {
            grey,
            weak,
            shortest_piece: shortest_piece(share, crossings as f64 / 2.0, eps, line_counts),
        })
    }

    pub fn apply(&self, curves: Polylines) -> Pieces {
        Pieces::of(curves, |curve, is_kept: &mut Vec<bool>, pieces| {
            let (points, closed) = (curves.curve(curve), curves.is_closed(curve));
            let count = points.len() - 1;
            is_kept.clear();
            is_kept.resize(count, true);
            for segment in (0..count).filter(|&s| self.is_weak(points[s], points[s + 1])) {
                // Both of its ends go, and with them the segments before and after.
                is_kept[segment.saturating_sub(1)..count.min(segment + 2)].fill(false);
                if closed && (segment == 0 || segment + 1 == count) {
                    (is_kept[0], is_kept[count - 1]) = (false, false);
                }
            }
            let shortest = self.shortest_piece - ROUNDING;
            flip_short_runs(points, closed, is_kept, true, shortest);
            pieces.add_runs(curves, curve, is_kept);
        })
    }

    /// Looks at the middle of a short segment, and about every pixel along a long one.
    fn is_weak(&self, from: Point, to: Point) -> bool {
        let Grey { width, height, .. } = *self.grey;
        let extent = (to[0] - from[0]).abs().max((to[1] - from[1]).abs());
        let parts = ((extent - ROUNDING) as usize + 1).min(width + height);
        let in_cell = |part: usize| {
            let [x, y] = between(from, to, (part as f64 + 0.5) / parts as f64);
            let cell = (y as usize).min(height - 2) * width + (x as usize).min(width - 2);
            let corners = [0, 1, width, width + 1].map(|corner| cell + corner);
            !corners.iter().all(|&pixel| self.grey.is_valid(pixel))
                || doubled_square(corners.map(|pixel| self.grey.at(pixel))) <= self.weak
        };
        width < 2 || height < 2 || (0..parts).any(in_cell)
    }
}

/// H(μ): the share of the counted cells that are not weak.
fn strong_share(topography: &Topography, weak: f64) -> f64 {
    let (grey, gradient) = (topography.grey, &topography.gradient);
    let rows = (0..gradient.rows())
        .into_par_iter()
        .map_init(Vec::new, |keys, y| {
            gradient.counted_row(y, keys);
            let two_rows = y * grey.width..(y + 2) * grey.width;
            with_samples!(grey.samples(), values => vectorised!(count_strong(&values[two_rows], keys, weak)))
        });
    let [strong, counted] = rows.reduce(|| [0; 2], |a, b| [a[0] + b[0], a[1] + b[1]]);
    strong as f64 / counted.max(1) as f64
}

#[simd]
fn count_strong<S: Simd, T: Copy + Into<f64>>(
    simd: S,
    two_rows: &[T],
    keys: &[u16],
    weak: f64,
) -> [usize; 2] {
    let (mut strong, mut counted) = (0, 0);
    for ([a, b, c, d], &key) in cells_in(two_rows).zip(keys) {
        let is_strong = doubled_square([a.into(), b.into(), c.into(), d.into()]) > weak;
        strong += usize::from(is_strong & (key != ABSENT));
        counted += usize::from(key != ABSENT);
    }
    [strong, counted]
}

fn shortest_piece(share: f64, independent_points: f64, eps: f64, line_counts: &[f64]) -> f64 {
    let law = || (0..).zip(line_counts);
    let moment = |power: i32| {
        law()
            .map(|(k, count)| f64::from(k).powi(power) * count)
            .sum::<f64>()
    };
    let subcurves = independent_points * moment(2) / moment(1);
    let terms: Vec<f64> = law().map(|(k, count)| share.powi(k) * count).collect();
    let allowed = eps * terms.iter().sum::<f64>() / subcurves;

    let mut tail = 0.0;
    let too_common = terms.iter().rposition(|term| {
        tail += term;
        tail > 0.0 && tail >= allowed
    });
    let last = terms.len() - 1;
    let points = match too_common {
        // Past the table, no line is assumed to end: each further point only costs a factor H.
        Some(k) if k == last && share > 0.0 => {
            k as f64 + ((allowed / terms[k]).ln() / -share.ln().abs()).floor() + 1.0
        }
        Some(k) => k as f64 + 1.0,
        None => 1.0,
    };
    // A piece has ⌈l/2⌉ independent points.
    2.0 * (points - 1.0)
}
