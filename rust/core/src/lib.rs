//! The algorithms of sureline, free of Python.
//!
//! Points are `[x, y]` = `[column, row]`, with pixel centres at integers. A closed curve repeats
//! its first point, and has positive shoelace area when it surrounds a bright region.
//!
//! Functions run on the rayon pool they are called from, and give the same result on any number
//! of threads.

pub mod blurred_step;
pub mod box_pairs;
pub mod boxes;
pub mod cancel;
pub mod curves;
pub mod edgels;
pub mod error;
pub mod export;
pub mod fill;
pub mod geometry;
pub mod groups;
pub mod image;
pub mod lanes;
pub mod level_lines;
pub mod moments;
pub mod nesting;
pub mod parallel;
pub mod pieces;
pub mod predicates;
pub mod refine;
pub mod regions;
pub mod rings;
pub mod salience;
pub mod steps;
pub mod union_find;

pub use cancel::Cancel;
pub use error::{Error, Result};
