//! Steps: each takes the curves of any detector, and cuts, moves or drops them.

mod above_noise;
mod certify;
mod clean_up;
mod close;
mod distinct;

mod refine;
mod salient;
mod simplify;
mod small_print;
mod split;

pub use self::above_noise::{above_noise, mean_responses, noise_log10_nfa};
pub use self::certify::certify;
pub use self::clean_up::CleanUp;
pub use self::close::close_along_boundary;
pub use self::distinct::distinct;

pub use self::refine::{EdgeSample, EdgeSamples, MAX_SEARCH, Pixels, Refined, refine};
pub use self::salient::{SALIENCE_TERMS, salience_terms, salient};
pub use self::simplify::simplify;
pub use self::small_print::with_small_print;
pub use self::split::{Parted, split};
