//! The step that parts curves at their necks.

use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use sureline_core::steps;

use crate::arrays::row_major;
use crate::curves::{Geometry, to_arrays};
use crate::image::Image;
use crate::threads::run;

/// The arrays of the new curves, with the `origins` of each curve and the `indices` of each point.
#[pyfunction]
fn split<'py>(
    py: Python<'py>,
    curves: Geometry<'py>,
    parent: PyReadonlyArray1<'py, i64>,
    truncated: PyReadonlyArray1<'py, bool>,
    image: Image<'py>,
) -> PyResult<Bound<'py, PyDict>> {
    let (parent, truncated) = (row_major(&parent)?, row_major(&truncated)?);
    let (polylines, raster) = (curves.polylines()?, image.borrowed()?.raster);
    let parted = run(py, |cancel| {
        steps::split(polylines, parent, truncated, raster, cancel)
    })?;
    let arrays = to_arrays(py, parted.curves)?;
    arrays.set_item("truncated", parted.truncated.into_pyarray(py))?;
    arrays.set_item("origins", parted.origins.into_pyarray(py))?;
    arrays.set_item("indices", parted.indices.into_pyarray(py))?;
    Ok(arrays)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(split, module)?)
}
