//! The step `Refine`.

use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::curves::{Geometry, points_to_array};
use crate::image::Image;
use crate::threads::run;

#[pyfunction]
fn refine<'py>(
    py: Python<'py>,
    curves: Geometry<'py>,
    image: Image<'py>,
) -> PyResult<Bound<'py, PyDict>> {
    let (polylines, raster) = (curves.polylines()?, image.raster()?);
    let refined = run(py, |cancel| {
        sureline_core::steps::refine(&raster, polylines, cancel)
    })?;
    let arrays = PyDict::new(py);
    arrays.set_item("points", points_to_array(py, refined.points)?)?;
    arrays.set_item("contrast", refined.contrast.into_pyarray(py))?;
    arrays.set_item("blur", refined.blur.into_pyarray(py))?;
    arrays.set_item("position_error", refined.position_error.into_pyarray(py))?;
    Ok(arrays)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(refine, module)?)
}
