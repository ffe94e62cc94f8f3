//! Plane geometry on points and polylines.

mod bounds;
pub mod box_pairs;
pub mod fill;
pub mod moments;
mod point;
pub mod predicates;
pub mod rings;

pub use self::bounds::*;
pub use self::point::*;
