//! The candidates that do not overlap and have a great sum of gains.
//!
//! They are taken best first. Then each gives way to those that it alone kept out, if together they gain
//! more. Overlap is that of their ellipses, counted on 32 points spread evenly over each.

use std::sync::LazyLock;

use super::star::Ellipse;
use crate::geometry::box_pairs::overlapping_pairs;
use crate::runtime::groups::Groups;
use crate::runtime::simd::*;
use crate::{Cancel, Result};

/// Two are rivals if more than this share of the smaller lies in the larger.
const MOST_OVERLAP: f32 = 0.25;
/// What each further object costs in an exchange, and how much lower its log-odds may be. Chances stop
/// at 1, so without the second, two fair halves would outbid a flawless whole.
const PRICE: f32 = 0.3;
const MOST_WORSE: f32 = 2.0;
/// The most rivals that are tried as heirs, which bounds the cost of an exchange.
const MOST_WAITING: usize = 24;
const POINTS: usize = 2 * LANES;

/// Vogel's spiral in the unit disc: x, then y.
static SPIRAL: LazyLock<[[f32; POINTS]; 2]> = LazyLock::new(|| {
    let golden = std::f64::consts::PI * (3.0 - 5f64.sqrt());
    let radius = |point: usize| ((point as f64 + 0.5) / POINTS as f64).sqrt();
    [f64::cos, f64::sin]
        .map(|part| std::array::from_fn(|k| (radius(k) * part(k as f64 * golden)) as f32))
});

#[derive(Debug, Clone, Copy)]
pub struct Bid {
    pub ellipse: Ellipse,
    /// It is never chosen unless this is positive.
    pub gain: f32,
    /// The log-odds that it is an object.
    pub score: f32,
}

/// The numbers of those chosen, best first.
pub fn choose(bids: &[Bid], cancel: &Cancel) -> Result<Vec<usize>> {
    let mut contest = Contest::new(bids, f32::INFINITY, cancel)?;
    for rank in 0..contest.order.len() {
        cancel.check()?;
        if contest.is_chosen[rank]
            && let Some(heirs) = contest.heirs(rank)
        {
            contest.set(rank, false);
            heirs.into_iter().for_each(|heir| contest.set(heir, true));
        }
    }
    Ok(contest.chosen())
}

/// The same with no exchanges. One whose radius is `apart` times another's is no rival of it.
pub fn best_first(bids: &[Bid], apart: f32, cancel: &Cancel) -> Result<Vec<usize>> {
    Ok(Contest::new(bids, apart, cancel)?.chosen())
}

/// Here a bid is known by its rank.
struct Contest<'a> {
    bids: &'a [Bid],
    order: Vec<usize>,
    /// Each one's rivals, in order, and how many of them are chosen.
    rivals: Groups,
    blocks: Vec<i32>,
    is_chosen: Vec<bool>,
}

impl<'a> Contest<'a> {
    fn new(bids: &'a [Bid], apart: f32, cancel: &Cancel) -> Result<Self> {
        let mut order: Vec<usize> = (0..bids.len())
            .filter(|&bid| bids[bid].gain > 0.0)
            .collect();
        order.sort_by(|&a, &b| bids[b].gain.total_cmp(&bids[a].gain));
        let ellipse = |rank: usize| bids[order[rank]].ellipse;
        let mut pairs = overlapping_pairs(
            order.len(),
            cancel,
            |rank| ellipse(rank).bounds(),
            |rank| (ellipse(rank).radius(), rank as u32, ellipse(rank)),
            |a, b| {
                let (small, large) = if (a.0, a.1) < (b.0, b.1) {
                    (a, b)
                } else {
                    (b, a)
                };
                let are_rivals = large.0 < apart * small.0
                    && vectorised!(share_inside(&small.2, &large.2)) > MOST_OVERLAP;
                are_rivals.then_some([a.1.min(b.1), a.1.max(b.1)])
            },
        )?;
        pairs.sort_unstable();
        let both_ways = || {
            pairs
                .iter()
                .flat_map(|&[a, b]| [(a as usize, b), (b as usize, a)])
        };
        let count = order.len();
        let mut contest = Self {
            bids,
            order,
            rivals: Groups::new(count, both_ways),
            blocks: vec![0; count],
            is_chosen: vec![false; count],
        };
        for rank in 0..count {
            if contest.blocks[rank] == 0 {
                contest.set(rank, true);
            }
        }
        Ok(contest)
    }

    fn set(&mut self, rank: usize, is_chosen: bool) {
        self.is_chosen[rank] = is_chosen;
        for &rival in self.rivals.of(rank) {
            self.blocks[rival as usize] += if is_chosen { 1 } else { -1 };
        }
    }

    /// Those that should take the place of one that is chosen, if any.
    fn heirs(&self, rank: usize) -> Option<Vec<usize>> {
        let bid = |rank: usize| &self.bids[self.order[rank]];
        let may_inherit = |&rival: &usize| {
            self.blocks[rival] == 1 && bid(rival).score > bid(rank).score - MOST_WORSE
        };
        let rivals = self.rivals.of(rank).iter().map(|&rival| rival as usize);
        let waiting: Vec<usize> = rivals.filter(may_inherit).take(MOST_WAITING).collect();
        let (mut best, mut most) = (None, bid(rank).gain);
        for start in 0..waiting.len() {
            let mut heirs = Vec::new();
            for &next in &waiting[start..] {
                if heirs
                    .iter()
                    .all(|&heir| !self.rivals.of(heir).contains(&(next as u32)))
                {
                    heirs.push(next);
                }
            }
            let gain = heirs
                .iter()
                .map(|&heir| bid(heir).gain - PRICE)
                .sum::<f32>()
                + PRICE;
            if heirs.len() > 1 && gain > most {
                (best, most) = (Some(heirs), gain);
            }
        }
        best
    }

    fn chosen(&self) -> Vec<usize> {
        let all = self.order.iter().zip(&self.is_chosen);
        all.filter(|(_, is_chosen)| **is_chosen)
            .map(|(&bid, _)| bid)
            .collect()
    }
}

#[simd]
fn share_inside<S: Simd>(simd: S, own: &Ellipse, other: &Ellipse) -> f32 {
    let ([x, y], one, mut inside) = (&*SPIRAL, splat(simd, 1.0), zeros(simd));
    for first in (0..POINTS).step_by(LANES) {
        let offsets = own.stretched([load(simd, &x[first..]), load(simd, &y[first..])]);
        inside += one.reaches(other.squared_depths(own.along(offsets, one)));
    }
    inside.reduce_sum() / POINTS as f32
}
