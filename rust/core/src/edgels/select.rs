//! Which paths are contours: an a-contrario test, and the removal of repeated stretches.
//!
//! Take a window of n pixels in which the step explains a share r² of what a ramp leaves. Against
//! Gaussian noise of unknown variance, on any ramp, its log likelihood ratio is −(n − 2)/2·ln(1 − r²).
//! No noise level enters, so heavy tails and noisier regions gain nothing. Noise of few values
//! fits perfectly by chance, at worst once in 2ⁿ windows; taking ¾r² for r² caps the ratio there.
//!
//! A path's evidence is the sum of that ratio over the disjoint windows along it, less a price for
//! each, since the fit and the graph chose its place, direction and blur. A small closed path is too
//! curved for its windows to fit well, but noise seldom closes one round more than a few pixels, so
//! it earns some more by its area. Then
//!
//! ```text
//! NFA = places · exp(−evidence).
//! ```
//!
//! The prices are measured, not derived: see `benchmarks/edgel_false_alarms.py`.

use rayon::prelude::*;

use super::Fit;
use super::estimate::grid::Grid;
use super::estimate::{WINDOW_PIXELS, WINDOW_ROWS};
use super::graph::Path;
use super::repeats::repeated;
use crate::geometry::{Point, distance, signed_area};

/// The price of one whole window, in nats. One that was cut short had fewer ways to fit.
const PRICE: f32 = 2.0;
/// The nats that a closed path earns for each pixel that it encloses, and the most that it can.
const ENCLOSED: f64 = 0.8;
const MOST_ENCLOSED: f64 = 8.0;
/// What r² is multiplied by.
const DOUBT: f32 = 0.75;
/// The evidence that a path needs on its own, whatever ε is, before it is joined to others.
const PROMISE: f64 = 3.0;
/// The fewest edgels of a contour, and of one that earns by what it encloses.
const FEWEST_EDGELS: usize = 3;
const FEWEST_IN_RING: usize = 6;

/// A path that passed the test.
pub struct Contour {
    pub path: Path,
    /// In nats.
    pub evidence: f64,
}

/// The test, for the edgels of one image.
pub struct Test<'a> {
    fits: &'a [Fit],
    /// For each edgel, the evidence that a stretch of its own spacing adds.
    gains: Vec<f32>,
    ln_places: f64,
}

impl<'a> Test<'a> {
    pub fn new(fits: &'a [Fit], places: f64) -> Self {
        let gain = |fit: &Fit| {
            let freedom = f32::from(fit.count) - 2.0;
            let ratio = -0.5 * freedom * (1.0 - DOUBT * fit.beyond_ramp).ln();
            (ratio - PRICE * 0.5 * (1.0 + freedom / (WINDOW_PIXELS - 2) as f32))
                / WINDOW_ROWS as f32
        };
        Self {
            fits,
            gains: fits.par_iter().with_min_len(1024).map(gain).collect(),
            ln_places: places.ln(),
        }
    }

    pub fn log10_nfa(&self, contour: &Contour) -> f64 {
        (self.ln_places - contour.evidence) / std::f64::consts::LN_10
    }

    fn least_evidence(&self, eps: f64) -> f64 {
        (self.ln_places - eps.ln()).max(0.0)
    }

    /// Whether some path through these edgels might have more than this evidence.
    fn could_exceed(&self, edgels: &[u32], evidence: f64) -> bool {
        let closure = if edgels.len() >= FEWEST_IN_RING {
            MOST_ENCLOSED
        } else {
            0.0
        };
        let gains = edgels
            .iter()
            .map(|&edgel| f64::from(self.gains[edgel as usize].max(0.0)));
        edgels.len() >= FEWEST_EDGELS && gains.sum::<f64>() + closure >= evidence
    }

    pub fn could_pass(&self, edgels: &[u32], eps: f64) -> bool {
        self.could_exceed(edgels, self.least_evidence(eps))
    }

    pub fn is_promising(&self, edgels: &[u32]) -> bool {
        self.could_exceed(edgels, PROMISE)
    }

    /// The paths that are worth joining, with their ends trimmed.
    pub fn promising(&self, paths: Vec<Path>) -> Vec<Path> {
        self.exceeding(paths.into_par_iter(), PROMISE)
            .map(|contour| contour.path)
            .collect()
    }

    /// The paths that pass, surest first, without the stretches that repeat a surer one. Cutting a
    /// path never adds evidence, so a smaller ε gives exactly the surest of these.
    pub fn select(&self, grid: &Grid, paths: Vec<Path>, eps: f64) -> Vec<Contour> {
        let contours = self.passing(paths.into_par_iter(), eps);
        let paths: Vec<&Path> = contours.iter().map(|contour| &contour.path).collect();
        let repeated = repeated(grid, &paths);
        let pieces = contours.into_par_iter().flat_map_iter(|contour| {
            let Path {
                mut vertices,
                closed,
            } = contour.path;
            let is_repeated = |&vertex: &u32| repeated[vertex as usize];
            let cut = vertices.iter().position(is_repeated);
            vertices.rotate_left(if closed { cut.unwrap_or(0) } else { 0 });
            let piece = |vertices: &[u32]| Path {
                vertices: vertices.to_vec(),
                closed: closed && cut.is_none(),
            };
            vertices.split(is_repeated).map(piece).collect::<Vec<_>>()
        });
        self.passing(pieces, eps)
    }

    fn exceeding(
        &self,
        paths: impl ParallelIterator<Item = Path>,
        evidence: f64,
    ) -> impl ParallelIterator<Item = Contour> {
        let hopeful = paths.filter(move |path| self.could_exceed(&path.vertices, evidence));
        hopeful.map(|path| self.judge(path)).filter(move |contour| {
            contour.evidence > evidence && contour.path.vertices.len() >= FEWEST_EDGELS
        })
    }

    fn passing(&self, paths: impl ParallelIterator<Item = Path>, eps: f64) -> Vec<Contour> {
        let mut contours: Vec<Contour> = self.exceeding(paths, self.least_evidence(eps)).collect();
        contours.par_sort_by(|a, b| b.evidence.total_cmp(&a.evidence));
        contours
    }

    /// Scores a path by its best stretch, and trims the ends that look like noise.
    fn judge(&self, mut path: Path) -> Contour {
        let (vertices, count) = (&path.vertices, path.vertices.len());
        let fit = |index: usize| &self.fits[vertices[index % count] as usize];
        let (mut evidence, mut running) = (0.0f64, 0.0f64);
        for (index, &vertex) in vertices.iter().enumerate() {
            // An edgel close behind another has seen the same pixels.
            let step = distance(fit(index + count - 1).at, fit(index).at) as f32;
            let share = (step / fit(index).spacing()).min(1.0);
            running = (running + f64::from(share * self.gains[vertex as usize])).max(0.0);
            evidence = evidence.max(running);
        }
        if path.closed && count >= FEWEST_IN_RING {
            let ring: Vec<Point> = (0..count).map(|index| fit(index).at).collect();
            evidence += (ENCLOSED * signed_area(&ring).abs()).min(MOST_ENCLOSED);
        } else if !path.closed {
            let adds = |&vertex: &u32| self.gains[vertex as usize] > 0.0;
            let first = vertices.iter().position(adds).unwrap_or(0);
            let end = vertices
                .iter()
                .rposition(adds)
                .map_or(count, |last| last + 1);
            path.vertices.truncate(end);
            path.vertices.drain(..first);
        }
        Contour { path, evidence }
    }
}
