//! NumPy's arrays, in and out.

use numpy::ndarray::Dimension;
use numpy::{
    Element, IntoPyArray, PyArray2, PyArrayMethods, PyReadonlyArray, PyUntypedArrayMethods,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use sureline_core::geometry::Point;

/// An array's items in row-major order. `as_slice` alone would also accept Fortran order.
pub fn row_major<'a, T: Element, D: Dimension>(
    array: &'a PyReadonlyArray<'_, T, D>,
) -> PyResult<&'a [T]> {
    if !array.is_c_contiguous() {
        return Err(PyValueError::new_err("the array must be C-contiguous"));
    }
    Ok(array.as_slice()?)
}

pub fn points_to_array(py: Python<'_>, points: Vec<Point>) -> PyResult<Bound<'_, PyArray2<f64>>> {
    let shape = [points.len(), 2];
    points.into_flattened().into_pyarray(py).reshape(shape)
}
