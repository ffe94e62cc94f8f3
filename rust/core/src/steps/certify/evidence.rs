//! The evidence E of a witness: the product of an e-value for each of its tiles.
//!
//! In a tile of k bright and m dark cells, the Mann-Whitney count D is the number of (bright, dark)
//! pairs whose bright cell is the darker, with ½ for a tie. Over the shuffles of distinct values,
//! the mean of q^D is the Gaussian binomial coefficient over the ordinary one. Dividing by that,
//!
//! ```text
//! log e = D·log q − G(k + m) + G(k) + G(m),    G(n) = Σ_{i ≤ n} log((1 − qⁱ) / (i·(1 − q)))
//! ```
//!
//! has a mean e of 1. Ties only lower it, as q^D is convex. A cell serves in one tile of a witness
//! at most, so the tiles can be shuffled independently, and the mean of E is at most 1 too.

use std::sync::LazyLock;

use super::cells::{CellPlane, Site};
use super::witness::{TileShape, Witness};
use crate::runtime::simd::*;

/// log q: what one pair in the wrong order costs, in nats.
const LOG_Q: f64 = -0.25;
/// No tile has more cells: a spot, which is the largest, lies among the 197 within 8 of its centre.
const MOST_CELLS: usize = 197;
/// The `f64` in the widest vector.
const GROUP: usize = LANES / 2;

/// G(n), from n = 0.
static LOG_FACTORIAL_RATIOS: LazyLock<Vec<f64>> = LazyLock::new(|| {
    let term = |i: f64| ((i * LOG_Q).exp_m1() / (i * LOG_Q.exp_m1())).ln();
    let mut table = vec![0.0];
    for i in 1..=MOST_CELLS {
        table.push(table[i - 1] + term(i as f64));
    }
    table
});

/// How the two sides of a tile compare.
#[derive(Clone, Copy)]
pub struct TileRanks {
    /// k and m.
    sizes: [usize; 2],
    /// The pairs whose bright cell is the brighter, less those where it is the darker.
    lead: i64,
}

impl TileRanks {
    pub fn log_e(self) -> f64 {
        let ([k, m], g) = (self.sizes, &*LOG_FACTORIAL_RATIOS);
        let discordant = ((k * m) as i64 - self.lead) as f64 / 2.0;
        discordant * LOG_Q - g[k + m] + g[k] + g[m]
    }

    /// With bright and dark exchanged, under which G(k) + G(m) is the same.
    pub fn flipped(self) -> Self {
        Self {
            lead: -self.lead,
            ..self
        }
    }
}

/// Lays tiles one after another, and gives each cell to the first that covers it.
#[derive(Default)]
pub struct Tiler {
    taken: TakenCells,
    values: [Vec<f64>; 2],
}

impl Tiler {
    /// log E, which depends on the witness and the image alone.
    pub fn log_evidence(&mut self, plane: &CellPlane, witness: Witness) -> f64 {
        self.restart(plane);
        let mut sum = 0.0;
        witness.for_each_tile(|at, tile| sum += self.lay(plane, at, tile).log_e());
        sum
    }

    /// Frees every cell. This must come before the first tile in a plane.
    pub fn restart(&mut self, plane: &CellPlane) {
        self.values
            .iter_mut()
            .for_each(|side| side.resize(MOST_CELLS + GROUP, 0.0));
        self.taken.reset((plane.size[0] * plane.size[1]) as usize);
    }

    /// Takes the cells of a tile that are present and still free, and compares them.
    pub fn lay(&mut self, plane: &CellPlane, at: Site, tile: &TileShape) -> TileRanks {
        let [bright, dark] = &mut self.values;
        let k = self.taken.read(plane, at, &tile.0[0], bright);
        let m = self.taken.read(plane, at, &tile.0[1], dark);
        // NaN is neither brighter nor darker than anything.
        dark[m..m + GROUP].fill(f64::NAN);
        let lead = vectorised!(lead(&bright[..k], dark[..m + GROUP - 1].as_chunks().0));
        TileRanks {
            sizes: [k, m],
            lead,
        }
    }
}

#[simd]
fn lead<S: Simd>(_: S, bright: &[f64], dark: &[[f64; GROUP]]) -> i64 {
    let mut leads = [0; GROUP];
    for group in dark {
        for &value in bright {
            for (lead, &other) in leads.iter_mut().zip(group) {
                *lead += i64::from(value > other) - i64::from(value < other);
            }
        }
    }
    leads.iter().sum()
}

/// A bit for each cell. Emptying it costs no more than filling it did.
#[derive(Default)]
struct TakenCells {
    words: Vec<u64>,
    /// The first `used` of these are the words that are not 0.
    log: Vec<usize>,
    used: usize,
}

impl TakenCells {
    fn reset(&mut self, cells: usize) {
        for &word in &self.log[..std::mem::take(&mut self.used)] {
            self.words[word] = 0;
        }
        if self.words.len() * 64 < cells {
            self.words = vec![0; cells.div_ceil(64)];
        }
    }

    /// [`CellPlane::read`], of the cells that are still free. It takes them.
    fn read(&mut self, plane: &CellPlane, at: Site, offsets: &[Site], values: &mut [f64]) -> usize {
        let room = self.log.len().max(self.used + offsets.len());
        self.log.resize(room, 0);
        let (words, log, used) = (&mut self.words[..], &mut self.log[..], &mut self.used);
        let take = move |cell: usize| {
            let (before, bit) = (words[cell / 64], 1 << (cell % 64));
            // Whether a word is new cannot be predicted, so it is logged without a branch.
            log[*used] = cell / 64;
            *used += usize::from(before == 0);
            words[cell / 64] = before | bit;
            before & bit == 0
        };
        plane.read(at, offsets, take, values)
    }
}
