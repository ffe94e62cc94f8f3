//! The evidence that a path is no accident of noise.
//!
//! It is the sum of the edgels' gains over the path's best stretch. Steep edgels that fit badly still
//! count where they run straight, which impulses do not make them do, and very steep ones where there
//! are few others around. A small closed path is too curved for its windows to fit well, but noise seldom
//! closes one round more than a few pixels, so it earns some more by its area.
//!
//! The prices are measured, not derived: see `benchmarks/edgel_false_alarms.py`.

use std::ops::Range;

use rayon::prelude::*;

use super::graph::Path;
use super::{EdgelFit, Estimate, Steepness};
use crate::geometry::index::Cells;
use crate::geometry::{Point, signed_area, squared_distance};

/// The gain of a steep edgel that runs as the one some way back does, within this cosine.
const STRAIGHT: f32 = 0.7;
const STRAIGHT_COSINE: f32 = 0.93;
const STRAIGHT_BACK: usize = 4;
/// What a path pays for each edgel missing before a steep one, lest it hop from impulse to impulse.
const LEAP: f32 = 0.5;
/// The gain of any very steep edgel, for each nat of their rarity beyond the first few.
const RARE: f32 = 0.15;
const COMMON: f32 = 2.5;
/// Rarity is judged over 3 × 3 squares of this side, in pixels.
const SQUARE: usize = 128;
/// The nats that a closed path earns for each pixel that it encloses, and the most that it can.
const ENCLOSED: f64 = 0.8;
const MOST_ENCLOSED: f64 = 8.0;
/// It earns less if fewer than this share of its edgels gain anything.
const FITTING: f64 = 0.67;
const FEWEST_IN_RING: usize = 6;
/// So many edgels at the end of a path are strays, if they have less than this share of the
/// contrast of the next.
const MOST_STRAYS: usize = 2;
const STRAY: f32 = 0.5;

/// Weighs the paths of one image, in nats.
pub struct Evidence<'a> {
    fits: &'a [EdgelFit],
    /// For each edgel, its least gain if it turns, and if it runs straight.
    least: Vec<[f32; 2]>,
    /// For each edgel, the most that it can gain on any path.
    most_gains: Vec<f32>,
}

impl<'a> Evidence<'a> {
    pub fn new(estimate: &'a Estimate) -> Self {
        let (fits, shape) = (
            &estimate.grid.fits,
            [estimate.raster.height, estimate.raster.width],
        );
        let squares = Cells::<SQUARE, SQUARE>::covering(shape);
        let rare = rarity_gains(estimate, squares, shape);
        let gains = |fit: &EdgelFit| {
            let least = match fit.steepness {
                Steepness::Ordinary => [f32::MIN; 2],
                Steepness::Steep => [f32::MIN, STRAIGHT],
                Steepness::VerySteep => {
                    let rare = rare[squares.of(fit.at) as usize];
                    [rare, rare.max(STRAIGHT)]
                }
            };
            (least, fit.gain.max(least[1]).max(0.0))
        };
        let (least, most_gains) = fits.par_iter().with_min_len(4096).map(gains).unzip();
        Self {
            fits,
            least,
            most_gains,
        }
    }

    /// Whether some path through these edgels might have more than this evidence.
    pub fn could_exceed(&self, edgels: &[u32], evidence: f64) -> bool {
        let mut sum = if edgels.len() >= FEWEST_IN_RING {
            MOST_ENCLOSED
        } else {
            0.0
        };
        edgels.iter().any(|&edgel| {
            sum += f64::from(self.most_gains[edgel as usize]);
            sum >= evidence
        })
    }

    pub fn are_very_steep(&self, edgels: &[u32]) -> bool {
        edgels
            .iter()
            .all(|&edgel| self.fits[edgel as usize].steepness == Steepness::VerySteep)
    }

    /// A path's evidence, or as much of it as first exceeds `enough`.
    pub fn of(&self, path: &Path, enough: f64) -> f64 {
        let (vertices, count) = (&path.vertices, path.vertices.len());
        let fit = |index: usize| &self.fits[vertices[index] as usize];
        let greater = |a: f64, b: f64| if a > b { a } else { b };
        let (mut best, mut running, mut last) = (0.0, 0.0, fit(count - 1).at);
        for index in 0..count {
            let (here, back) = (fit(index), fit(index.saturating_sub(STRAIGHT_BACK)));
            let is_straight = (index >= STRAIGHT_BACK) & (here.alignment(back) > STRAIGHT_COSINE);
            let least = self.least[vertices[index] as usize][usize::from(is_straight)];
            // An edgel close behind another has seen the same pixels.
            let steps = f64::from((squared_distance(last, here.at) as f32).sqrt() / here.spacing());
            let gain = greater(here.gain.into(), least.into()) * -greater(-steps, -1.0);
            let can_leap = (index > 0) & (here.steepness != Steepness::Ordinary);
            let leap = greater(steps - 1.5, 0.0) * f64::from(can_leap) * f64::from(LEAP);
            running = greater(running + (gain - leap), 0.0);
            (best, last) = (greater(best, running), here.at);
            if best > enough {
                return best;
            }
        }
        if path.closed && count >= FEWEST_IN_RING {
            let ring: Vec<Point> = (0..count).map(|index| fit(index).at).collect();
            // A ring round scattered impulses has few edgels that fit.
            let fitting = (0..count).filter(|&index| fit(index).gain > 0.0).count();
            let share = (fitting as f64 / (FITTING * count as f64)).min(1.0);
            best += (ENCLOSED * signed_area(&ring).abs()).min(MOST_ENCLOSED) * share;
        }
        best
    }

    /// Cuts off the ends of an open path that look like noise.
    pub fn trim(&self, path: &mut Path) {
        let adds = |&vertex: &u32| path.closed || self.most_gains[vertex as usize] > 0.0;
        let first = path.vertices.iter().position(adds).unwrap_or(0);
        let end = path
            .vertices
            .iter()
            .rposition(adds)
            .map_or(0, |last| last + 1);
        path.vertices.truncate(end);
        path.vertices.drain(..first);
        if !path.closed {
            let last = path.vertices.iter().rev().copied();
            path.vertices
                .truncate(path.vertices.len() - self.strays(last));
            path.vertices
                .drain(..self.strays(path.vertices.iter().copied()));
        }
    }

    /// How many edgels at one end of a path belong to some much fainter edge.
    fn strays(&self, inwards: impl Iterator<Item = u32>) -> usize {
        let (mut strays, mut greatest) = (0, 0.0f32);
        for (place, edgel) in inwards.take(MOST_STRAYS + 1).enumerate() {
            let contrast = self.fits[edgel as usize].contrast;
            strays = if greatest < STRAY * contrast {
                place
            } else {
                strays
            };
            greatest = greatest.max(contrast);
        }
        strays
    }
}

/// For each square, the gain of a very steep edgel in it, from the share of the places around that
/// have a steep one.
fn rarity_gains(
    estimate: &Estimate,
    squares: Cells<SQUARE, SQUARE>,
    [height, width]: [usize; 2],
) -> Vec<f32> {
    let [columns, rows] = [width, height].map(|side| side.div_ceil(SQUARE));
    let mut counts = vec![0; columns * rows];
    for &peak in &estimate.screened {
        counts[squares.of(peak) as usize] += 1;
    }
    for fit in &estimate.grid.fits {
        counts[squares.of(fit.at) as usize] += usize::from(fit.steepness != Steepness::Ordinary);
    }
    let gain = |square: usize| {
        let around = |place: usize, count: usize| place.saturating_sub(1)..count.min(place + 2);
        let (xs, ys) = (
            around(square % columns, columns),
            around(square / columns, rows),
        );
        let share = |squares: &Range<usize>, side: usize| {
            (side.min(squares.end * SQUARE) - squares.start * SQUARE) as f64 / side as f64
        };
        let places = estimate.places * share(&xs, width) * share(&ys, height);
        let steep: usize = ys.flat_map(|y| &counts[y * columns..][xs.clone()]).sum();
        RARE * ((places / steep.max(8) as f64).ln() as f32 - COMMON)
    };
    (0..columns * rows).map(gain).collect()
}
