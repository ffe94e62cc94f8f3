//! Steps that take curves of any detector, and keep some of them or some of their points.

mod distinct;
mod objects;
mod simplify;

pub use self::distinct::distinct;
pub use self::objects::objects;
pub use self::simplify::simplify;
