//! The log-odds that a candidate is one whole object of the image's kind: a weighted sum of terms.

use super::candidate::Candidate;

pub const TERMS: usize = 21;
/// The last so many of the terms compare the candidate with the kind.
const OF_KIND: usize = 8;
/// In nats of contrast below the kind's: how faint an object may be at little cost.
const FAINT: f32 = 1.0;

/// What is typical of the objects. With the stain, it is all that is taken from the image as a whole.
#[derive(Debug, Clone, Copy)]
pub struct Kind {
    /// 1 if they are bright, and −1 if dark.
    pub sign: f32,
    pub radius: f32,
    pub contrast: f32,
    /// Whether they are dark in an image whose colour comes with darkness.
    pub is_dyed: bool,
    pub ground: f32,
}

/// The constants that `tools/fit_particles.py` prints.
#[derive(Debug, Clone, Copy)]
pub struct Fitted {
    pub weights: [f32; TERMS],
    /// A candidate with no better chance is left out: in most images, and in those of dyed tissue,
    /// where much that is no object looks a little like one.
    pub least_chances: [f32; 2],
}

impl Default for Fitted {
    fn default() -> Self {
        Self {
            weights: [
                6.85, 1.57, -2.43, -4.95, -3.89, -5.46, -1.44, -4.31, -1.1, -2.98, 1.38, -3.34,
                -4.15, -2.04, -0.42, -1.16, -3.4, -2.7, 1.9, -3.23, -3.17,
            ],
            least_chances: [0.24, 0.34],
        }
    }
}

/// `is_peeled` is whether the candidate was found beside others that had been taken out.
pub fn terms(candidate: &Candidate, kind: &Kind, is_peeled: bool) -> [f32; TERMS] {
    let (traits, size) = (
        &candidate.traits,
        (candidate.ellipse.radius() / kind.radius).ln(),
    );
    let faintness = (kind.contrast / candidate.contrast).ln();
    let raised = (candidate.ground - kind.ground) / candidate.contrast;
    let [raised, sunken] = [raised, -raised].map(|step| step.max(0.0));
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
        traits.mottle,
        unseen,
        traits.hidden,
        unseen * f32::from(is_peeled),
        (faintness - FAINT).max(0.0),
        faintness.max(0.0),
        // A part of a larger object has that object for its ground.
        raised / (1.0 + raised),
        (-size).max(0.0),
        size.max(0.0),
        // What is left of a cut object may well be small.
        (-size).max(0.0) * (4.0 * unseen).min(1.0),
        // Bare ground stands above a mark of the other polarity, and a stretch of a strong stroke
        // above its sides. Neither has an edge all round.
        sunken / (1.0 + sunken) * (1.0 - traits.aligned),
        (-faintness).max(0.0) * (1.0 - traits.aligned),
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
