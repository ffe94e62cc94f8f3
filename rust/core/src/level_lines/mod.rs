//! Cao, Musé and Sur, "Extracting Meaningful Curves from Images" (2005).
//!
//! [`topography`] reduces the image to ranks among the [`levels`] and keys of its gradient.
//! The [`line_table`] counts and nests its lines, without geometry. Lines that may be meaningful are
//! [`trace`]d and scored by the [`criteria`], and only the selected ones are [`draw`]n.

mod border;
mod boundaries;
mod criteria;
mod draw;

pub mod invariants;
pub(crate) mod levels;
pub(crate) mod line;
mod line_table;
mod local;
mod maximal;
mod nesting;
mod reconstruct;
mod sections;
#[cfg(test)]
mod tests;
pub(crate) mod topography;
mod trace;
pub(crate) mod vertices;

pub use self::boundaries::{MeaningfulBoundaries, Selection};
pub use self::criteria::{Criterion, RegularityLaw, regularities};
pub use self::levels::{LevelChoice, MAX_LEVELS};
use self::line_table::{LineTable, Sieve};
pub use self::reconstruct::{innermost, values_inside};
use self::topography::Topography;
use self::trace::Tracer;
use crate::curves::Curves;
use crate::image::Image;

use crate::{Cancel, Result};

/// About how many points [`level_lines`] would give.
pub fn crossings(image: Image, levels: &LevelChoice) -> Result<u64> {
    Ok(Topography::new(image, levels)?.crossings())
}

/// Every level line, with its level and its parent.
pub fn level_lines(image: Image, levels: &LevelChoice, cancel: &Cancel) -> Result<Curves> {
    let topography = Topography::new(image, levels)?;
    if 2 * (image.raster.pixels() * topography.levels.stored.len()) as u64 > draw::MAX_POINTS {
        draw::check_points(topography.crossings())?;
    }
    let table = LineTable::sweep(&topography, &Sieve::EVERYTHING, cancel)?;
    let tracer = Tracer::new(&topography, cancel);
    let insides = nesting::insides(&tracer, &table.lines)?;
    draw::draw(&tracer, &table, &insides, None)
}
