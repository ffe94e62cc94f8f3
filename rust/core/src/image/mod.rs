//! Images as the caller holds them, and in the unit-free form that the algorithms read.

mod grey;
mod histogram;
mod lattice;
mod plane;
mod planes;
mod raster;
pub mod statistics;

pub use grey::Grey;
pub use histogram::{Bin, Histogram};
pub use plane::Plane;
pub use planes::{Axis, Palette, planes};
pub use raster::{MAX_PIXELS, Raster, Samples, check_shape};
