//! Lines, circles, ellipses and corners, with their errors.
//!
//! [`Given`] fits one to each curve. The detectors find them in an image, in four stages:
//!
//! 1. `edges`: the edgel contours, tested against independent noise, are split into lines and arcs.
//! 2. `segments`, `rims` or `corners` join those pieces into candidates.
//! 3. Each candidate's own outline is tested against the noise that the image shows.
//! 4. The edge is measured along those that pass, and `fit` gives their parameters.

mod corners;
mod edges;
mod fit;
mod models;
mod of_curves;
mod rims;
mod segments;

pub use self::corners::{Corner, MOST_ARMS, corners};
pub use self::edges::Edges;
pub use self::fit::Found;
pub use self::models::{Circle, Ellipse};
pub use self::of_curves::Given;
pub use self::rims::rims;
pub use self::segments::segments;
use crate::{Cancel, Result};

fn surest_first<const P: usize>(
    mut found: Vec<Found<P>>,
    cancel: &Cancel,
) -> Result<Vec<Found<P>>> {
    found.sort_by(|a, b| a.log10_nfa.total_cmp(&b.log10_nfa));
    cancel.check().map(|()| found)
}
