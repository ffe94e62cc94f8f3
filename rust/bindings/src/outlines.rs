//! Outlines.

use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use sureline_core::outlines::outlines;

use crate::curves::to_arrays;
use crate::image::{Image, null};
use crate::threads::run;

#[pyfunction]
fn steep_lines<'py>(
    py: Python<'py>,
    image: Image<'py>,
    eps: f64,
    is_independent: bool,
    close: bool,
) -> PyResult<Bound<'py, PyDict>> {
    let image = image.borrowed()?;
    let (curves, truncated) = run(py, |cancel| {
        outlines(image, eps, null(is_independent), close, cancel)
    })?;
    let arrays = to_arrays(py, curves)?;
    arrays.set_item("truncated", truncated.into_pyarray(py))?;
    Ok(arrays)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(steep_lines, module)?)
}
