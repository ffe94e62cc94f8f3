//! Threads, vector instructions and small containers. Nothing here knows of images or curves.

pub mod cancel;
pub mod groups;
pub mod interleave;
pub mod lazy;
pub mod memory;
pub mod parallel;
pub mod quantile;
pub mod simd;
pub mod union_find;
