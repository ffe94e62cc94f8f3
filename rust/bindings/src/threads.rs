//! Running the core on threads that survive `fork()`, with the GIL released and Ctrl-C honoured.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError, mpsc};
use std::time::Duration;

use pyo3::exceptions::{PyKeyboardInterrupt, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use sureline_core::{Cancel, Error};

const SIGNAL_POLL: Duration = Duration::from_millis(50);

/// This process's pool. A forked child inherits a pool without its threads, so it makes its own.
/// Holding the GIL keeps another Python thread from forking while the lock is taken.
fn pool(_gil: Python<'_>) -> PyResult<&'static ThreadPool> {
    static POOL: Mutex<Option<(u32, &'static ThreadPool)>> = Mutex::new(None);
    let mut slot = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    let process = std::process::id();
    if let Some((_, pool)) = slot.filter(|&(owner, _)| owner == process) {
        return Ok(pool);
    }
    let pool = ThreadPoolBuilder::new()
        .thread_name(|index| format!("sureline-{index}"))
        .build()
        .map_err(|error| PyRuntimeError::new_err(format!("cannot start threads: {error}")))?;
    Ok(slot.insert((process, Box::leak(Box::new(pool)))).1)
}

pub fn to_python_error(error: Error) -> PyErr {
    match error {
        Error::Invalid(message) => PyValueError::new_err(message),
        Error::Cancelled => PyKeyboardInterrupt::new_err(()),
    }
}

/// Runs `job` on the pool while the calling thread watches for signals.
pub fn run<T: Send>(
    py: Python<'_>,
    job: impl FnOnce(&Cancel) -> sureline_core::Result<T> + Send,
) -> PyResult<T> {
    let pool = pool(py)?;
    let cancel = &Cancel::default();
    let outcome = py.detach(|| {
        pool.in_place_scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            scope.spawn(move |_| {
                // Nobody listens once a signal has arrived.
                let _ = sender.send(catch_unwind(AssertUnwindSafe(|| job(cancel))));
            });
            loop {
                if let Ok(outcome) = receiver.recv_timeout(SIGNAL_POLL) {
                    return PyResult::Ok(outcome);
                }
                Python::attach(|py| py.check_signals()).inspect_err(|_| cancel.request())?;
            }
        })
    })?;
    // A PanicException would escape `except Exception` and take a whole batch down.
    let result = outcome.map_err(|_| PyRuntimeError::new_err("internal error in sureline"))?;
    result.map_err(to_python_error)
}
