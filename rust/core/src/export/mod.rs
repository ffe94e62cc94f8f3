//! Writing curves in other programs' formats. Each module owns its format's pixel convention.

pub mod csv;
pub mod filled_svg;
pub mod geojson;
pub mod intensity;
pub mod labels;
pub mod pen;
pub mod picture;
pub mod polygons;
pub mod svg;
pub mod text;
pub mod wkb;

use rayon::prelude::*;

use crate::{Cancel, Result};

/// Consecutive parts of a file, left unjoined to save a copy.
pub type Chunks = Vec<Vec<u8>>;

/// Writes items `0..count` in parallel, keeping their order.
fn write_all(
    count: usize,
    cancel: &Cancel,
    write: impl Fn(&mut Vec<u8>, usize) + Sync,
) -> Result<Chunks> {
    let append = |mut out: Vec<u8>, item: usize| {
        cancel.check()?;
        write(&mut out, item);
        Ok(out)
    };
    (0..count)
        .into_par_iter()
        .try_fold(Vec::new, append)
        .collect()
}
