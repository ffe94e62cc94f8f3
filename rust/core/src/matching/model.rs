//! The source's curves at one octave, cut into the pieces that count as independent.
//!
//! An edge that has gone straight for a length l is about as likely to go on for another l, whatever
//! l is, since pictures have no preferred scale. So a chain is cut wherever it has turned by a fixed
//! angle, and each stretch between into a number of pieces that grows as the logarithm of its length.

use std::ops::Range;

use super::chains::Chain;
use super::edges::Edgel;
use super::motion::Disc;

/// The cosine of the turn that ends a stretch: 11°, or two deviations of a faint edgel's direction.
const TURN: f64 = 0.98;
/// The fewest edgels in a piece. Gradients that are nearer than this share pixels.
const SHORTEST: usize = 5;
/// A stretch has one piece up to twice this many edgels, and one more for each doubling.
const UNIT: usize = 8;

pub struct Model {
    pub edgels: Vec<Edgel>,
    pub pieces: Vec<Range<usize>>,
    /// The side of the octave's pixels, and so about the distance between edgels.
    pub bin: f64,
    pub spread: Disc,
}

impl Model {
    pub fn new(chains: &[Chain], bin: f64) -> Self {
        let (mut edgels, mut pieces) = (Vec::new(), Vec::new());
        for chain in chains.iter().filter(|chain| chain.len() >= SHORTEST) {
            let mut rest = &chain[..];
            while !rest.is_empty() {
                let (start, length) = (edgels.len(), stretch(rest));
                let parts = 1 + (length / UNIT).max(1).ilog2() as usize;
                let cut = |part: usize| start + length * part / parts;
                pieces.extend((0..parts).map(|part| cut(part)..cut(part + 1)));
                edgels.extend_from_slice(&rest[..length]);
                rest = &rest[length..];
            }
        }
        let spread = Disc::spread_of(edgels.iter().map(|edgel| edgel.at));
        Self {
            edgels,
            pieces,
            bin,
            spread,
        }
    }

    /// The distance from the centre to the farthest edgel.
    pub fn radius(&self) -> f64 {
        let squares = self
            .edgels
            .iter()
            .map(|edgel| (edgel.at - self.spread.centre).norm_squared());
        squares.fold(1.0, f64::max).sqrt()
    }
}

/// How many edgels the first stretch of a chain has.
fn stretch(chain: &[Edgel]) -> usize {
    // The first few may still be rounding a corner, so the direction is that of the last of them.
    let heading = chain[SHORTEST - 1].normal;
    let straight = chain[SHORTEST..]
        .iter()
        .take_while(|edgel| edgel.normal.dot(&heading) > TURN);
    let length = SHORTEST + straight.count();
    if chain.len() - length < SHORTEST {
        chain.len()
    } else {
        length
    }
}

/// At most so many of some edgels, evenly spaced in their order.
pub fn thinned(edgels: &[Edgel], most: usize) -> Vec<Edgel> {
    let count = edgels.len().min(most);
    (0..count)
        .map(|k| edgels[(2 * k + 1) * edgels.len() / (2 * count)])
        .collect()
}

/// Of a source's models, finest first, the one that best suits pixels of this side in the source.
pub fn suited(count: usize, side: f64) -> usize {
    (side.log2().round() as usize).min(count - 1)
}
