//! The salient stretches of curves.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use sureline_core::steps;

use crate::curves::Geometry;
use crate::image::{Image, row_major};
use crate::steps::to_tuple;
use crate::threads::run;

/// The pieces, and the log₁₀ NFA of each.
#[pyfunction]
fn salient<'py>(
    py: Python<'py>,
    curves: Geometry<'py>,
    log10_nfa: PyReadonlyArray1<'py, f64>,
    limit: f64,
    image: Image<'py>,
) -> PyResult<(Bound<'py, PyTuple>, Bound<'py, PyArray1<f64>>)> {
    let (polylines, own, raster) = (curves.polylines()?, row_major(&log10_nfa)?, image.raster()?);
    let (pieces, log10_nfa) = run(py, |cancel| {
        steps::salient(polylines, own, limit, &raster, cancel)
    })?;
    Ok((to_tuple(py, pieces)?, log10_nfa.into_pyarray(py)))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(salient, module)?)
}
