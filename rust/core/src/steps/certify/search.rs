//! Looking for a witness along one curve. Any search keeps the bound: a poor one only loses curves.
//!
//! For each channel and kind of chain, a scan scores the tiles along the curve, less the price of
//! each turn, and tracks the best run that ends at each (Kadane's algorithm). A run that nears the
//! price of a witness is scored again on its own. The scan's score will not do, as the run's tiles
//! have lost cells to moves that are no part of it.
//!
//! A curve may have its bright side on either hand, so one scan tracks a run for each.

use super::cells::{CellPlane, Mixture, Site};
use super::evidence::Tiler;
use super::walk::{LatticeWalk, stretches_within};
use super::witness::{CHAIN_KINDS, ChainKind, Move, SPOT_TILES, Witness};
use crate::geometry::{Bounds, Point};
use crate::image::Raster;
use crate::{Cancel, Result};

/// A run is scored on its own when it is within so many nats of passing. That is about what its
/// first tile gains from the cells that the tile before it took in a turn.
const NEAR: f64 = 3.0;
/// It is scored again each time it gains so many nats, so a run that hovers is not scored n times.
const GAIN: f64 = 0.25;
/// Spots are tried for a curve in a box of this side in cells: twice the widest disc, of radius √10.
const SPECK: f64 = 12.0;

/// What a curve shows to be kept.
#[derive(Debug, Clone, Copy)]
pub struct Certificate {
    pub fingerprint: u64,
    /// log(eps·w·E): how many curves may be kept for this witness.
    pub log_allowance: f64,
}

/// Says whether a witness that allows a curve can still be used. The search stops if so.
pub trait Acceptance: FnMut(&CellPlane, Witness, Certificate) -> bool {}
impl<F: FnMut(&CellPlane, Witness, Certificate) -> bool> Acceptance for F {}

/// One thread's memory: for the scan, and for witnesses on their own.
#[derive(Default)]
pub struct Tilers {
    scan: Tiler,
    alone: Tiler,
}

pub struct WitnessSearch<'a> {
    pub raster: Raster<'a>,
    pub channels: Vec<Mixture>,
    pub spacing: usize,
    pub log_eps: f64,
    pub cancel: &'a Cancel,
}

/// The best run of moves that ends at the scan's last one.
#[derive(Default)]
struct BestRun {
    start: Site,
    moves: Vec<Move>,
    /// The sum of log e and of log T.
    score: f64,
    /// The scan's log(eps·w·E) plus [`NEAR`] that it must reach to be scored on its own.
    due: f64,
}

impl BestRun {
    fn extend(&mut self, kind: &ChainKind, corner: Site, number: Move, log_e: f64) {
        self.score += self
            .moves
            .last()
            .map_or(0.0, |&last| kind.log_turn(last, number));
        if self.score <= 0.0 {
            self.moves.clear();
            (self.start, self.score, self.due) = (corner, 0.0, 0.0);
        }
        self.moves.push(number);
        self.score += log_e;
    }
}

impl WitnessSearch<'_> {
    /// The first witness along a curve that has eps·w·E ≥ 1, and is accepted.
    pub fn first(
        &self,
        curve: &[Point],
        tilers: &mut Tilers,
        mut accept: impl Acceptance,
    ) -> Result<Option<Certificate>> {
        let max = [self.raster.width, self.raster.height].map(|side| side as f64 - 0.5);
        let stretches = stretches_within(
            curve,
            Bounds {
                min: [-0.5; 2],
                max,
            },
        );
        for channel in &self.channels {
            for kind in &*CHAIN_KINDS {
                let plane = CellPlane::new(self.raster, channel, self.spacing, kind.bin);
                for (stretch, is_late) in stretches.iter().flat_map(|s| [(s, false), (s, true)]) {
                    let walk = LatticeWalk::new(&plane, stretch, kind.step, is_late);
                    if let found @ Some(_) = self.scan(&plane, kind, walk, tilers, &mut accept)? {
                        return Ok(found);
                    }
                }
            }
            let plane = CellPlane::new(self.raster, channel, self.spacing, 1);
            if let found @ Some(_) = self.spots(&plane, curve, tilers, &mut accept) {
                return Ok(found);
            }
        }
        Ok(None)
    }

    fn scan(
        &self,
        plane: &CellPlane,
        kind: &ChainKind,
        walk: LatticeWalk,
        tilers: &mut Tilers,
        accept: &mut impl Acceptance,
    ) -> Result<Option<Certificate>> {
        tilers.scan.restart(plane);
        let mut runs: [BestRun; 2] = Default::default();
        // The weight only falls with the length, so below this score no logarithm is needed.
        let least = -(self.log_eps + kind.log_weight(plane, 1) + NEAR);
        for (corner, vector) in walk {
            self.cancel.check()?;
            let number = kind.move_by(vector);
            let ranks = tilers
                .scan
                .lay(plane, corner, &kind.moves[usize::from(number)].1);
            for (run, is_backwards) in runs.iter_mut().zip([false, true]) {
                let ranks = if is_backwards { ranks.flipped() } else { ranks };
                run.extend(kind, corner, number, ranks.log_e());
                if run.score < least {
                    continue;
                }
                let hoped = self.log_eps + kind.log_weight(plane, run.moves.len()) + run.score;
                if hoped + NEAR < run.due {
                    continue;
                }
                run.due = hoped + NEAR + GAIN;
                let backwards: Vec<Move>;
                let (start, moves) = if is_backwards {
                    backwards = run.moves.iter().rev().map(|&m| kind.opposite(m)).collect();
                    ([0, 1].map(|k| corner[k] + vector[k]), &backwards)
                } else {
                    (run.start, &run.moves)
                };
                let chain = Witness::Chain { kind, start, moves };
                if let found @ Some(_) = self.judge(plane, chain, &mut tilers.alone, accept) {
                    return Ok(found);
                }
            }
        }
        Ok(None)
    }

    /// Tries every spot at the centre of a small curve. One ranking hints at both polarities.
    fn spots(
        &self,
        plane: &CellPlane,
        curve: &[Point],
        tilers: &mut Tilers,
        accept: &mut impl Acceptance,
    ) -> Option<Certificate> {
        let centres = centres_of_speck(plane, curve)?;
        let mut places = (0..SPOT_TILES.len())
            .step_by(2)
            .flat_map(|shape| centres.map(|centre| (shape, centre)));
        places.find_map(|(shape, centre)| {
            tilers.scan.restart(plane);
            let ranks = tilers.scan.lay(plane, centre, &SPOT_TILES[shape]);
            [(shape, ranks), (shape + 1, ranks.flipped())]
                .into_iter()
                .find_map(|(shape, ranks)| {
                    let spot = Witness::Spot { centre, shape };
                    let hoped = self.log_eps + spot.log_weight(plane) + ranks.log_e();
                    (hoped + NEAR >= 0.0)
                        .then(|| self.judge(plane, spot, &mut tilers.alone, accept))?
                })
        })
    }

    /// The exact test, and the only maker of certificates. It is told nothing of the scan.
    fn judge(
        &self,
        plane: &CellPlane,
        witness: Witness,
        tiler: &mut Tiler,
        accept: &mut impl Acceptance,
    ) -> Option<Certificate> {
        let log_allowance =
            self.log_eps + witness.log_weight(plane) + tiler.log_evidence(plane, witness);
        let certificate = (log_allowance >= 0.0).then(|| Certificate {
            fingerprint: witness.fingerprint(plane),
            log_allowance,
        });
        certificate.filter(|&certificate| accept(plane, witness, certificate))
    }
}

/// For a small curve, the four cells round the centre of its box.
fn centres_of_speck(plane: &CellPlane, curve: &[Point]) -> Option<[Site; 4]> {
    let bounds = Bounds::of(curve);
    let (min, max) = (plane.place(bounds.min), plane.place(bounds.max));
    let middle = [0, 1].map(|k| min[k].midpoint(max[k]).round());
    let fits =
        |k: usize| max[k] - min[k] <= SPECK && (0.0..=plane.size[k] as f64).contains(&middle[k]);
    let [x, y] = middle.map(|coordinate| coordinate as i64);
    (fits(0) && fits(1)).then(|| [[x, y], [x - 1, y], [x, y - 1], [x - 1, y - 1]])
}
