//! The log-odds that a candidate is one whole object of the image's kind: a weighted sum of terms.

use super::candidate::{Candidate, TRAITS};

/// What is typical of the objects: all that the search takes from the image as a whole, but for its stain.
#[derive(Debug, Clone, Copy)]
pub struct Kind {
    /// 1 if they are bright, and −1 if dark.
    pub sign: f32,
    pub radius: f32,
    pub contrast: f32,
    pub spread: f32,
    pub ground: f32,
    pub is_second: bool,
    pub traits: [f32; TRAITS],
}

pub const TERMS: usize = 1 + 2 * TRAITS + 12;

/// The constants that `tools/fit_particles.py` fits.
#[derive(Debug, Clone, Copy)]
pub struct Fitted {
    pub weights: [f32; TERMS],
}

impl Default for Fitted {
    fn default() -> Self {
        Self { weights: [0.0; TERMS] }
    }
}

/// With no kind, a candidate is taken to be typical.
pub fn terms(candidate: &Candidate, kind: Option<&Kind>) -> [f32; TERMS] {
    let mut terms = [0.0; TERMS];
    terms[0] = 1.0;
    terms[1..=TRAITS].copy_from_slice(&candidate.traits);
    if let Some(kind) = kind {
        let size = (candidate.ellipse.radius() / kind.radius).ln();
        let strength = (candidate.contrast / kind.contrast).ln();
        let (small, large) = (size.min(0.0).powi(2), size.max(0.0).powi(2));
        let is_cut = (4.0 * (1.0 - candidate.seen)).min(1.0);
        let per = 0.05 / (kind.spread.powi(2) + 0.02);
        let raised = (candidate.ground - kind.ground) / candidate.contrast;
        terms[TRAITS + 1..][..12].copy_from_slice(&[
            (-strength).max(0.0),
            strength.max(0.0),
            small,
            large,
            small * is_cut,
            (small * per).ln_1p(),
            (large * per).ln_1p(),
            (small * per).ln_1p() * is_cut,
            (-strength - 1.0).max(0.0),
            raised.max(0.0) / (1.0 + raised.abs()),
            (-size).max(0.0),
            size.max(0.0),
        ]);
        if kind.is_second {
            terms[TRAITS + 13..].copy_from_slice(&candidate.traits);
            terms[TRAITS + 13 + 5] = 1.0;
            terms[TRAITS + 13 + 6] = (-strength).max(0.0);
            terms[TRAITS + 13 + 7] = (-size).max(0.0);
        }
    }
    terms
}

impl Fitted {
    pub fn score(&self, candidate: &Candidate, kind: Option<&Kind>) -> f32 {
        terms(candidate, kind).iter().zip(self.weights).map(|(term, weight)| term * weight).sum()
    }
}

pub fn chance(score: f32) -> f32 {
    (1.0 + (-score).exp()).recip()
}
