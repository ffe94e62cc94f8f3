//! Plane geometry on points and polylines.

pub mod arc;
pub mod bezier;
mod bounds;
pub mod box_pairs;
pub mod fill;
pub mod fits;
pub mod hull;
pub mod index;
pub mod moments;
mod point;
pub mod predicates;
mod resample;
pub mod rings;
pub mod stretches;

pub use self::bounds::*;
pub use self::point::*;
pub use self::resample::resample;
