//! Steps: each takes the curves of any detector, and cuts, moves or drops them.

mod above_noise;
mod clean_up;
mod close;
mod distinct;

mod refine;
mod salient;
mod simplify;

pub use self::above_noise::{above_noise, mean_responses};
pub use self::clean_up::CleanUp;
pub use self::close::close_along_boundary;
pub use self::distinct::distinct;

pub use self::refine::{Refined, refine};
pub use self::salient::{salience_terms, salient};
pub use self::simplify::simplify;
