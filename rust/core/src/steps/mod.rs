//! Steps that take curves of any detector, and keep some of them or some of their points.

mod distinct;
mod simplify;

pub use self::distinct::distinct;
pub use self::simplify::simplify;
