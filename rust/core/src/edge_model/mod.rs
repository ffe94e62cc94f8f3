//! What an edge looks like in pixels, for the edgels and for `Refine`.

pub mod profile;
