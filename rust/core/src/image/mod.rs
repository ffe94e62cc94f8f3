//! The prepared [`Image`], and all that it is made of.
//!
//! The caller's pixels are a [`Raster`]. The [`Survey`] has what must be known of the whole of it.
//! Two forms are free of its dtype and unit: [`Grey`], which is exact and serves the level lines, and
//! [`Plane`]s of `f32`, which serve all that fits or measures.

pub mod cell_gradient;
pub mod gradient;
mod grey;
mod histogram;
mod lattice;
pub mod noise;
mod palette;
mod plane;
mod prepared;
mod pyramid;
mod quantisation;
mod ranks;
mod raster;
pub mod sample;
pub mod sites;
pub mod spikes;
mod survey;
pub mod tiles;
mod values;

pub use grey::Grey;
pub use histogram::{Bin, Histogram};
pub use palette::{Axis, Palette};
pub use plane::Plane;
pub use prepared::{Image, MAX_BIN, MAX_SCALES, Prepared};
pub use raster::{MAX_PIXELS, Raster, Samples, check_shape};
pub use survey::{PATCH, SPREAD, Survey};
