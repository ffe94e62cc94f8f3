//! A proved bound on false alarms, for curves that were found in any way.
//!
//! A *witness* is a band or a spot, made of tiles that each have a bright and a dark side. Every
//! possible one has a weight w, fixed before the image is seen, and Σw ≤ 1 (`witness.rs`). Its
//! evidence E has a mean of at most 1 in noise (`evidence.rs`). The j-th curve to show a witness is
//! kept if j ≤ eps·w·E. So no witness keeps more than eps·w·E curves, and the mean number that noise
//! keeps is at most eps·Σw ≤ eps. `docs/certify.md` has the theorem and its proof in full.
//!
//! The proof rests on those two files, on `cells.rs`, and on the count of uses here. `search.rs` and
//! `walk.rs` choose which witnesses to try, and are free to change.

mod cells;
mod evidence;
mod search;
#[cfg(test)]
mod tests;
mod walk;
mod witness;

use std::collections::HashMap;

use rayon::prelude::*;

use self::cells::Mixture;
use self::search::{Certificate, Tilers, WitnessSearch};
use crate::curves::Polylines;
use crate::image::{MAX_PIXELS, Raster};
use crate::runtime::parallel::PerThread;
use crate::{Cancel, Result, ensure};

/// Whether each curve is kept. Only every `spacing`-th pixel of every `spacing`-th row is read.
pub fn certify(
    curves: Polylines,
    raster: Raster,
    eps: f64,
    spacing: usize,
    cancel: &Cancel,
) -> Result<Vec<bool>> {
    let certificates = certificates(curves, raster, eps, spacing, cancel)?;
    Ok(certificates.iter().map(Option::is_some).collect())
}

/// What each kept curve shows. All look for a witness in parallel, and then use it in their order.
/// The few that find theirs used up look further, so the result is that of taking them one by one.
fn certificates(
    curves: Polylines,
    raster: Raster,
    eps: f64,
    spacing: usize,
    cancel: &Cancel,
) -> Result<Vec<Option<Certificate>>> {
    ensure!(
        eps > 0.0 && eps.is_finite(),
        "eps must be positive and finite, not {eps}"
    );
    ensure!(
        (1..=MAX_PIXELS).contains(&spacing),
        "spacing must be from 1 to {MAX_PIXELS}, not {spacing}"
    );
    let search = WitnessSearch {
        raster,
        channels: Mixture::all(raster.channels),
        spacing,
        log_eps: eps.ln(),
        cancel,
    };
    let tilers = PerThread::<Tilers>::default();
    let first = |curve| tilers.with(|own| search.first(curves.curve(curve), own, |_, _, _| true));
    let firsts = (0..curves.len()).into_par_iter().map(first);
    let mut shown = firsts.collect::<Result<Vec<_>>>()?;

    let mut uses = UseCounts::default();
    for (curve, shown) in shown.iter_mut().enumerate() {
        if shown.is_some_and(|certificate| !uses.claim(certificate)) {
            let points = curves.curve(curve);
            *shown =
                tilers.with(|own| search.first(points, own, |_, _, other| uses.claim(other)))?;
        }
    }
    Ok(shown)
}

/// How many curves each witness has kept. Two that share a fingerprint only keep fewer.
#[derive(Default)]
struct UseCounts(HashMap<u64, f64>);

impl UseCounts {
    /// Counts one more use, if the witness allows it.
    fn claim(&mut self, certificate: Certificate) -> bool {
        let uses = self.0.entry(certificate.fingerprint).or_default();
        let is_allowed = (*uses + 1.0).ln() <= certificate.log_allowance;
        *uses += f64::from(is_allowed);
        is_allowed
    }
}
