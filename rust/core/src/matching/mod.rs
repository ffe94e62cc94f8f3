//! Aligning two views, and finding every instance of a shape.
//!
//! Both look for a map from a source to a target, in three stages.
//!
//! 1. Guesses. Pieces of level lines have affine `frames`, in which their `codes` are read and
//!    paired; `consensus` gathers the pairs that agree. A shape is also looked for by a `sweep` over
//!    all its poses, which needs neither texture nor a whole line, and among the `twins` of a pose.
//! 2. `register`: the source's `model` is drawn onto the target's `edges` by a least-squares `fit`,
//!    from coarse `octaves` to fine ones.
//! 3. The a-contrario test of the result, on its `evidence`. It counts every map that could have
//!    been tried, so the first two stages are free to change.

mod align;
mod chains;
mod codes;
mod consensus;
mod edges;
mod evidence;
mod fit;
mod frames;
mod model;
mod motion;
mod octaves;
mod register;
mod shape;
mod sweep;
mod twins;

pub use self::align::align;
pub use self::frames::count_frames;
pub use self::motion::Motion;
pub use self::register::Match;
pub use self::shape::Shape;
