//! Running the core on threads that survive `fork()`, with the GIL released and Ctrl-C honoured.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError, mpsc};
use std::time::Duration;

use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use sureline_core::{Cancel, Error};

const SIGNAL_POLL: Duration = Duration::from_millis(50);

pyo3::create_exception!(sureline._core, InternalError, PyRuntimeError);

thread_local! {
    /// Only the main thread hears Ctrl-C, so it tells the others by setting an event.
    static STOP: RefCell<Option<Py<PyAny>>> = const { RefCell::new(None) };
}

/// From now on, this thread's calls stop once the `threading.Event` is set. Returns the one before.
#[pyfunction]
fn watch(event: Option<Py<PyAny>>) -> Option<Py<PyAny>> {
    STOP.replace(event)
}

/// Raises if a signal's handler does, or if this thread has been told to stop.
#[pyfunction]
fn check_interrupts(py: Python<'_>) -> PyResult<()> {
    py.check_signals()?;
    match STOP.with_borrow(|event| event.as_ref().map(|event| event.bind(py).clone())) {
        Some(event) if event.call_method0("is_set")?.is_truthy()? => {
            Err(to_python_error(Error::Cancelled))
        }
        _ => Ok(()),
    }
}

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
        Error::OutOfMemory(_) => PyMemoryError::new_err(error.to_string()),
        Error::Cancelled => PyKeyboardInterrupt::new_err(()),
    }
}

/// Runs `job` on the pool while the calling thread watches for signals.
pub fn run<T: Send>(
    py: Python<'_>,
    job: impl FnOnce(&Cancel) -> sureline_core::Result<T> + Send,
) -> PyResult<T> {
    check_interrupts(py)?;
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
                Python::attach(check_interrupts).inspect_err(|_| cancel.request())?;
            }
        })
    })?;
    // A PanicException would escape `except Exception` and take a whole batch down.
    let result = outcome.map_err(|_| InternalError::new_err("internal error in sureline"))?;
    result.map_err(to_python_error)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("InternalError", module.py().get_type::<InternalError>())?;
    module.add_function(wrap_pyfunction!(watch, module)?)?;
    module.add_function(wrap_pyfunction!(check_interrupts, module)?)
}
