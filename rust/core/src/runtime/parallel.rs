//! Sharing work and scratch memory between rayon's threads.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

/// `0..count` in one range for each thread, for work whose set-up is too dear to repeat often.
/// The ranges depend on the pool, so their results must be merged exactly, as counts are.
pub fn shares(count: usize) -> impl IndexedParallelIterator<Item = Range<usize>> {
    let parts = rayon::current_num_threads().min(count).max(1);
    (0..parts)
        .into_par_iter()
        .map(move |part| count * part / parts..count * (part + 1) / parts)
}

/// One scratch value for each thread, made on first use.
pub struct PerThread<T>(Vec<Aligned<Mutex<Option<T>>>>);

/// Keeps two threads' values off the same cache line.
#[repr(align(128))]
struct Aligned<T>(T);

impl<T> Default for PerThread<T> {
    fn default() -> Self {
        let threads = 0..rayon::current_num_threads();
        Self(threads.map(|_| Aligned(Mutex::new(None))).collect())
    }
}

impl<T: Default> PerThread<T> {
    /// Lends this thread's value to `work`, which must not itself wait on rayon.
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        let slot = &self.0[rayon::current_thread_index().unwrap_or(0) % self.0.len()];
        let mut value = slot.0.lock().unwrap_or_else(PoisonError::into_inner);
        work(value.get_or_insert_default())
    }
}

/// `vec![value; count]`, with all threads sharing the first touch of its pages.
pub fn filled<T: Clone + Send>(value: T, count: usize) -> Vec<T> {
    rayon::iter::repeat_n(value, count)
        .with_min_len(1 << 16)
        .collect()
}
