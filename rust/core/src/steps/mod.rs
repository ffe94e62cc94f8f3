//! Steps: each takes the curves of any detector, and cuts, moves or drops them.

mod above_noise;
mod clean_up;
mod close;
mod distinct;
mod objects;
mod refine;
mod salient;
mod simplify;

pub use self::above_noise::{above_noise, noise_log10_nfa};
pub use self::clean_up::CleanUp;
pub use self::close::close_along_boundary;
pub use self::distinct::distinct;
pub use self::objects::objects;
pub use self::refine::{Refined, refine};
pub use self::salient::salient;
pub use self::simplify::simplify;
