//! The result of every detector, and how its curves are cut and nested.

mod flat;
pub mod from_labels;
pub mod nesting;
pub mod pieces;
pub mod regions;

pub use self::flat::{Curves, Polylines, split_at_offsets};
