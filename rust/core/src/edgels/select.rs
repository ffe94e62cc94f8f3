//! Which paths are contours: an a-contrario test, and the removal of repeated stretches.
//!
//! A path's evidence is the sum of its edgels' gains over its best stretch. Bold edgels that fit
//! badly still count where they run straight, which impulses do not make them do, or where the image
//! has few others. A small closed path is too curved for its windows to fit well, but noise seldom
//! closes one round more than a few pixels, so it earns some more by its area. Then
//!
//! ```text
//! NFA = places · exp(−evidence).
//! ```
//!
//! The prices are measured, not derived: see `benchmarks/edgel_false_alarms.py`.

use rayon::prelude::*;

use super::estimate::grid::Grid;
use super::graph::Path;
use super::repeats::repeated;
use super::{Boldness, Fit};
use crate::geometry::{Point, distance, signed_area};

/// The gain of a bold edgel that runs as the one some way back does, within this cosine.
const STRAIGHT: f32 = 0.7;
const STRAIGHT_COSINE: f32 = 0.93;
const STRAIGHT_BACK: usize = 4;
/// What a path pays for each edgel missing before a bold one, lest it hop from impulse to impulse.
const LEAP: f32 = 0.5;
/// The gain of any stark edgel, for each nat of their rarity beyond the first few.
const RARE: f32 = 0.15;
const COMMON: f32 = 2.5;
/// The nats that a closed path earns for each pixel that it encloses, and the most that it can.
const ENCLOSED: f64 = 0.8;
const MOST_ENCLOSED: f64 = 8.0;
/// It earns less if fewer than this share of its edgels gain anything.
const FITTING: f64 = 0.67;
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
    /// The least gain of a bold edgel.
    rare: f32,
    /// For each edgel, the most that it can gain on any path.
    hopes: Vec<f32>,
    ln_places: f64,
}

impl<'a> Test<'a> {
    pub fn new(fits: &'a [Fit], places: f64) -> Self {
        let all = || fits.par_iter().with_min_len(4096);
        let bold = all().filter(|fit| fit.boldness != Boldness::Plain).count();
        let mut test = Self {
            fits,
            rare: RARE * ((places / bold.max(8) as f64).ln() as f32 - COMMON),
            hopes: Vec::new(),
            ln_places: places.ln(),
        };
        test.hopes = all().map(|fit| test.gain(fit, true).max(0.0)).collect();
        test
    }

    #[inline]
    fn gain(&self, fit: &Fit, is_straight: bool) -> f32 {
        let straight = if is_straight { STRAIGHT } else { f32::MIN };
        match fit.boldness {
            Boldness::Plain => fit.gain,
            Boldness::Bold => fit.gain.max(straight),
            Boldness::Stark => fit.gain.max(straight).max(self.rare),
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
            .map(|&edgel| f64::from(self.hopes[edgel as usize]));
        edgels.len() >= FEWEST_EDGELS && gains.sum::<f64>() + closure >= evidence
    }

    pub fn could_pass(&self, edgels: &[u32], eps: f64) -> bool {
        self.could_exceed(edgels, self.least_evidence(eps))
    }

    pub fn is_promising(&self, edgels: &[u32]) -> bool {
        self.are_stark(edgels) || self.could_exceed(edgels, PROMISE)
    }

    /// However few such edgels are, they may be one side of a speck or of a letter.
    fn are_stark(&self, edgels: &[u32]) -> bool {
        edgels
            .iter()
            .all(|&edgel| self.fits[edgel as usize].boldness == Boldness::Stark)
    }

    /// The paths that are worth joining, with their ends trimmed.
    pub fn promising(&self, paths: Vec<Path>) -> Vec<Path> {
        let promising = |path: Path| match self.are_stark(&path.vertices) {
            true => Some(path),
            false => Some(self.exceeding(path, PROMISE)?.path),
        };
        paths.into_par_iter().filter_map(promising).collect()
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

    fn exceeding(&self, path: Path, evidence: f64) -> Option<Contour> {
        let contour = self
            .could_exceed(&path.vertices, evidence)
            .then(|| self.judge(path))?;
        (contour.evidence > evidence && contour.path.vertices.len() >= FEWEST_EDGELS)
            .then_some(contour)
    }

    fn passing(&self, paths: impl ParallelIterator<Item = Path>, eps: f64) -> Vec<Contour> {
        let least = self.least_evidence(eps);
        let mut contours: Vec<Contour> = paths
            .filter_map(|path| self.exceeding(path, least))
            .collect();
        contours.par_sort_by(|a, b| b.evidence.total_cmp(&a.evidence));
        contours
    }

    /// Scores a path by its best stretch, and trims the ends that look like noise.
    fn judge(&self, mut path: Path) -> Contour {
        let (vertices, count) = (&path.vertices, path.vertices.len());
        let fit = |index: usize| &self.fits[vertices[index] as usize];
        let (mut evidence, mut running) = (0.0f64, 0.0f64);
        let mut last = fit(count - 1).at;
        for index in 0..count {
            let here = fit(index);
            let back = fit(index.saturating_sub(STRAIGHT_BACK));
            let is_straight = (index >= STRAIGHT_BACK) & (here.alignment(back) > STRAIGHT_COSINE);
            // An edgel close behind another has seen the same pixels.
            let steps = distance(last, here.at) as f32 / here.spacing();
            let is_leap = index > 0 && here.boldness != Boldness::Plain;
            let leap = if is_leap {
                LEAP * (steps - 1.5).max(0.0)
            } else {
                0.0
            };
            running = (running + f64::from(steps.min(1.0) * self.gain(here, is_straight) - leap))
                .max(0.0);
            (evidence, last) = (evidence.max(running), here.at);
        }
        if path.closed && count >= FEWEST_IN_RING {
            let ring: Vec<Point> = (0..count).map(|index| fit(index).at).collect();
            // A ring round scattered impulses has few edgels that fit.
            let fitting = (0..count).filter(|&index| fit(index).gain > 0.0).count();
            let share = (fitting as f64 / (FITTING * count as f64)).min(1.0);
            evidence += (ENCLOSED * signed_area(&ring).abs()).min(MOST_ENCLOSED) * share;
        } else if !path.closed {
            let adds = |&vertex: &u32| self.hopes[vertex as usize] > 0.0;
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
