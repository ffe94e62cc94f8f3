//! The log-odds that a candidate is one whole object of the image's kind: a weighted sum of terms.

use super::candidate::Candidate;

pub const TERMS: usize = 16;
/// The last so many of the terms compare the candidate with the kind.
const OF_KIND: usize = 4;
/// In nats of contrast below the kind's: how faint an object may be at no cost.
const FAINT: f32 = 1.0;

/// What is typical of the objects. With the stain, it is all that is taken from the image as a whole.
#[derive(Debug, Clone, Copy)]
pub struct Kind {
    /// 1 if they are bright, and −1 if dark.
    pub sign: f32,
    pub radius: f32,
    pub contrast: f32,
}

/// The constants that `tools/fit_particles.py` prints.
#[derive(Debug, Clone, Copy)]
pub struct Fitted {
    pub weights: [f32; TERMS],
    /// A candidate with no better chance is left out.
    pub least_chance: f32,
}

impl Default for Fitted {
    fn default() -> Self {
        Self {
            weights: [6.0, 2.0, -2.0, -4.0, -5.0, -5.0, -4.0, -4.0, -0.5, 2.0, -3.0, -4.0, -2.5, -3.0, -2.8, 2.0],
            least_chance: 0.3,
        }
    }
}

/// `is_peeled` is whether the candidate was found beside others that had been taken out.
pub fn terms(candidate: &Candidate, kind: &Kind, is_peeled: bool) -> [f32; TERMS] {
    let (traits, size) = (&candidate.traits, (candidate.ellipse.radius() / kind.radius).ln());
    let unseen = 1.0 - traits.seen;
    [
        1.0,
        traits.aligned,
        traits.edge_level,
        traits.texture,
        traits.uneven_ground,
        traits.open,
        traits.softness,
        traits.neck,
        traits.elongation,
        unseen,
        traits.hidden,
        unseen * f32::from(is_peeled),
        ((kind.contrast / candidate.contrast).ln() - FAINT).max(0.0),
        (-size).max(0.0),
        size.max(0.0),
        // What is left of a cut object may well be small.
        (-size).max(0.0) * (4.0 * unseen).min(1.0),
    ]
}

impl Fitted {
    /// `trust` is how much the likeness to the kind counts, from 0 to 1.
    pub fn score(&self, terms: &[f32; TERMS], trust: f32) -> f32 {
        let part = |term: usize| terms[term] * self.weights[term];
        let own: f32 = (0..TERMS - OF_KIND).map(part).sum();
        own + trust * (TERMS - OF_KIND..TERMS).map(part).sum::<f32>()
    }
}

pub fn chance(score: f32) -> f32 {
    (1.0 + (-score).exp()).recip()
}
