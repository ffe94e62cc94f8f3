//! The step whose bound is proved.

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use sureline_core::steps;

use crate::curves::Geometry;
use crate::image::Image;
use crate::threads::run;

/// Whether each curve is kept.
#[pyfunction]
fn certify<'py>(
    py: Python<'py>,
    curves: Geometry<'py>,
    image: Image<'py>,
    eps: f64,
    spacing: usize,
) -> PyResult<Bound<'py, PyArray1<bool>>> {
    let (polylines, raster) = (curves.polylines()?, image.borrowed()?.raster);
    let is_kept = run(py, |cancel| {
        steps::certify(polylines, raster, eps, spacing, cancel)
    })?;
    Ok(is_kept.into_pyarray(py))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(certify, module)?)
}
