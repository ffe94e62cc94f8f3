//! A value that is made on first use.

use std::sync::OnceLock;

use crate::Result;

/// Unlike `OnceLock::get_or_init`, this never waits for another thread. A rayon thread that waits
/// inside `make` runs other jobs meanwhile, and one that wanted the same value would deadlock.
pub struct Lazy<T>(OnceLock<T>);

impl<T> Default for Lazy<T> {
    fn default() -> Self {
        Self(OnceLock::new())
    }
}

impl<T> Lazy<T> {
    /// Threads that ask at the same moment may each make the value, and all get the first made.
    pub fn get_or_make(&self, make: impl FnOnce() -> Result<T>) -> Result<&T> {
        match self.0.get() {
            Some(value) => Ok(value),
            None => make().map(|value| self.0.get_or_init(|| value)),
        }
    }
}
