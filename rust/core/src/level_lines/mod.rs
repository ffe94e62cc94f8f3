//! Cao, Musé and Sur, "Extracting Meaningful Curves from Images" (2005).
//!
//! [`topography`] reduces the image to ranks among the [`levels`] and keys of the [`gradient`].
//! The [`census`] counts and nests its lines, without geometry. Lines that may be meaningful are
//! [`trace`]d and scored by the [`criteria`], and only the selected ones are [`draw`]n.

mod boundaries;
mod census;
mod criteria;
mod draw;
mod gradient;
mod levels;
mod line;
mod maximal;
mod nesting;
mod topography;
mod trace;

pub use self::boundaries::{MeaningfulBoundaries, Selection};
use self::census::{Census, Sieve};
pub use self::criteria::{Criterion, MAX_SCALES, RegularityLaw, regularities};
use self::topography::Topography;
use self::trace::Tracer;
use crate::curves::Curves;
use crate::image::Grey;
use crate::{Cancel, Result};

/// Every level line, with its level and its parent.
pub fn level_lines(grey: &Grey, levels: Option<&[f64]>, cancel: &Cancel) -> Result<Curves> {
    let topography = Topography::new(grey, levels)?;
    if 2 * (grey.pixels() * topography.levels.stored.len()) as u64 > draw::MAX_POINTS {
        draw::check_points(topography.crossings())?;
    }
    let census = Census::take(&topography, &Sieve::EVERYTHING, cancel)?;
    let tracer = Tracer::new(&topography, cancel);
    let stances = nesting::stances(&tracer, &census.lines)?;
    draw::draw(&tracer, &census, &stances, None)
}
