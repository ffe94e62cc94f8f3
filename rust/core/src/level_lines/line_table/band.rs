//! What the sweep of one band of rows reads, and what it finds.

use super::fragments::End;
use crate::level_lines::line::{Crossing, Line};
use crate::level_lines::topography::Topography;

/// Which lines are worth recording.
pub struct Sieve<'a> {
    /// From log₁₀ of a lower bound on the number of lines, the fewest crossings that a closed line
    /// could pass with.
    pub min_crossings: &'a (dyn Fn(f64) -> u32 + Sync),
    /// Takes a line without its faces, and log₁₀ of a lower bound on the number of lines.
    pub test: &'a (dyn Fn(&Line, f64) -> bool + Sync),
}

impl Sieve<'_> {
    pub const EVERYTHING: Sieve<'static> = Sieve {
        min_crossings: &|_| 0,
        test: &|_, _| true,
    };
}

/// What is swept: an image whose `ranks` lack the lines around single pixels, if any are `specks`.
#[derive(Clone, Copy)]
pub struct Relief<'a> {
    pub topography: &'a Topography<'a>,
    pub ranks: &'a [u16],
    pub specks: u64,
    /// Closed lines with fewer crossings are only counted.
    pub min_crossings: u32,
}

/// What lies beyond a side at which lines leave a band.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Beyond {
    Border,
    NoData,
    BandAbove,
    BandBelow,
}

/// Where a line enters or leaves a band.
#[derive(Clone, Copy)]
pub struct Port {
    pub crossing: Crossing,
    pub level: u16,
    pub beyond: Beyond,
    pub end: End,
}

/// A stretch of line from one port to another.
#[derive(Clone, Copy)]
pub struct BandPiece {
    pub ports: [u32; 2],
    pub crossings: u32,
    pub weakest: u16,
    pub faces: [u32; 2],
}

#[derive(Default)]
pub struct Band {
    /// How many lines closed inside the band.
    pub total: u64,
    /// Those of them that passed the sieve.
    pub lines: Vec<Line>,
    /// Those along one seam are in order from left to right.
    pub ports: Vec<Port>,
    pub pieces: Vec<BandPiece>,
    pub face_count: usize,
    pub across_gaps: Vec<[u32; 2]>,
    /// The face of each pixel of the first and the last row, where it has one.
    pub seam_faces: [Vec<Option<u32>>; 2],
}
