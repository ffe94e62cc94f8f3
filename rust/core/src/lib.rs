//! The algorithms of sureline, free of Python.
//!
//! Points are `[x, y]` = `[column, row]`, with pixel centres at integers. A closed curve repeats
//! its first point, and has positive shoelace area when it surrounds a bright region.
//!
//! Functions run on the rayon pool they are called from, and give the same result on any number
//! of threads. `docs/code-map.md` says which folder may import which.

pub mod curves;
pub mod edge_model;
pub mod edgels;
pub mod error;
pub mod export;
pub mod geometry;
pub mod image;
pub mod level_lines;
pub mod matching;
pub mod outlines;
pub mod particles;
pub mod runtime;
pub mod shapes;
pub mod steps;

pub use error::{Error, Result};
pub use runtime::cancel::Cancel;
