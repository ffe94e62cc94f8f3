//! The salient stretches of curves.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use sureline_core::salience;

use crate::curves::Geometry;
use crate::image::{Image, row_major};
use crate::pool::run;
use crate::steps::to_tuple;

/// The pieces, and the log₁₀ NFA that the salience of each earns.
#[pyfunction]
fn salient<'py>(
    py: Python<'py>,
    curves: Geometry<'py>,
    sure: PyReadonlyArray1<'py, bool>,
    image: Image<'py>,
) -> PyResult<(Bound<'py, PyTuple>, Bound<'py, PyArray1<f64>>)> {
    let (polylines, sure, raster) = (curves.polylines()?, row_major(&sure)?, image.raster()?);
    let (pieces, log10_nfa) = run(py, |cancel| {
        salience::salient(polylines, sure, &raster, cancel)
    })?;
    Ok((to_tuple(py, pieces)?, log10_nfa.into_pyarray(py)))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(salient, module)?)
}
