//! Which paths are contours: those whose NFA = places · exp(−evidence) is below ε, without the
//! stretches that repeat another.

use rayon::prelude::*;

use super::Estimate;
use super::duplicates::repeated;
use super::evidence::Evidence;
use super::graph::Path;
use crate::edgels::neighbours::EdgelIndex;

/// The evidence that a path needs on its own, whatever ε is, before it is joined to others.
const PROMISE: f64 = 3.0;
/// The fewest edgels of a contour.
const FEWEST_EDGELS: usize = 3;

/// A path that passed the test.
pub struct Contour {
    pub path: Path,
    /// In nats.
    pub evidence: f64,
}

/// The test, for the edgels of one image.
pub struct Test<'a> {
    evidence: Evidence<'a>,
    ln_places: f64,
    /// The evidence that a contour must exceed.
    least: f64,
}

impl<'a> Test<'a> {
    pub fn new(estimate: &'a Estimate, eps: f64) -> Self {
        let places = estimate.places;
        Self {
            evidence: Evidence::new(estimate),
            ln_places: places.ln(),
            least: (places.ln() - eps.ln()).max(0.0),
        }
    }

    pub fn log10_nfa(&self, contour: &Contour) -> f64 {
        (self.ln_places - contour.evidence) / std::f64::consts::LN_10
    }

    /// Whether some path through these edgels might pass.
    pub fn could_pass(&self, edgels: &[u32]) -> bool {
        self.evidence.could_exceed(edgels, self.least)
    }

    /// Whether some path through these edgels might be worth joining to others. However few very steep
    /// edgels are, they may be one side of a speck or of a letter.
    pub fn is_promising(&self, edgels: &[u32]) -> bool {
        self.evidence.are_very_steep(edgels)
            || (edgels.len() >= FEWEST_EDGELS && self.evidence.could_exceed(edgels, PROMISE))
    }

    /// The paths that are worth joining, with their ends trimmed.
    pub fn promising(&self, paths: Vec<Path>) -> Vec<Path> {
        let promising = |path: Path| match self.evidence.are_very_steep(&path.vertices) {
            true => Some(path),
            false => Some(self.exceeding(path, PROMISE, PROMISE)?.path),
        };
        paths
            .into_par_iter()
            .with_min_len(64)
            .filter_map(promising)
            .collect()
    }

    /// The paths that pass, surest first, without the stretches that repeat a surer one. No piece
    /// is surer than its path, so a smaller ε gives exactly the surest of these.
    pub fn select(&self, grid: &EdgelIndex, paths: Vec<Path>) -> Vec<Contour> {
        let judge = |path| self.exceeding(path, self.least, f64::INFINITY);
        let contours = surest_first(paths.into_par_iter().filter_map(judge).collect());
        let paths: Vec<&Path> = contours.iter().map(|contour| &contour.path).collect();
        let repeated = repeated(grid, &paths);
        let is_repeated = |&vertex: &u32| repeated[vertex as usize];
        let pieces = contours
            .into_par_iter()
            .fold(Vec::new, |mut pieces, mut whole| {
                let Path { vertices, closed } = &mut whole.path;
                let Some(cut) = vertices.iter().position(is_repeated) else {
                    pieces.push(whole);
                    return pieces;
                };
                vertices.rotate_left(if *closed { cut } else { 0 });
                let open = |vertices: &[u32]| Path {
                    vertices: vertices.to_vec(),
                    closed: false,
                };
                for mut piece in vertices.split(is_repeated).map(open).filter_map(judge) {
                    piece.evidence = piece.evidence.min(whole.evidence);
                    pieces.push(piece);
                }
                pieces
            });
        surest_first(pieces.flatten_iter().collect())
    }

    /// A path, trimmed, if it has more evidence than `least`. That is counted as far as `enough`.
    fn exceeding(&self, mut path: Path, least: f64, enough: f64) -> Option<Contour> {
        self.evidence.trim(&mut path);
        if path.vertices.len() < FEWEST_EDGELS || !self.evidence.could_exceed(&path.vertices, least)
        {
            return None;
        }
        let evidence = self.evidence.of(&path, enough);
        (evidence > least).then_some(Contour { path, evidence })
    }
}

fn surest_first(mut contours: Vec<Contour>) -> Vec<Contour> {
    contours.par_sort_by(|a, b| b.evidence.total_cmp(&a.evidence));
    contours
}
