//! Allocations whose size the caller chooses, and which may therefore fail without an abort.

use rayon::prelude::*;

use crate::{Error, Result};

/// `vec![value; count]`, with all threads sharing the first touch of its pages. `items` names them.
pub fn try_filled<T: Clone + Send>(value: T, count: usize, items: &str) -> Result<Vec<T>> {
    let mut all = Vec::new();
    all.try_reserve_exact(count)
        .map_err(|_| Error::OutOfMemory(format!("{count} {items}")))?;
    all.par_extend(rayon::iter::repeat_n(value, count).with_min_len(1 << 16));
    Ok(all)
}
