//! Images as the caller holds them, and in the unit-free form that the algorithms read.

mod grey;
mod grid;
mod raster;

pub use grey::Grey;
pub use raster::{MAX_PIXELS, Raster, Samples, check_shape};
