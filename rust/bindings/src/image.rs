//! Borrowing the pixels of a `sureline._image.Image`.

use numpy::ndarray::Dimension;
use numpy::{
    Element, PyReadonlyArray, PyReadonlyArray2, PyReadonlyArray3, PyUntypedArrayMethods as _,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use sureline_core::image::{Raster, Samples};

use crate::pool::to_python_error;

/// An array's items in row-major order. `as_slice` alone would also accept Fortran order.
pub fn row_major<'a, T: Element, D: Dimension>(
    array: &'a PyReadonlyArray<'_, T, D>,
) -> PyResult<&'a [T]> {
    if !array.is_c_contiguous() {
        return Err(PyValueError::new_err("the array must be C-contiguous"));
    }
    Ok(array.as_slice()?)
}

#[derive(FromPyObject)]
enum Pixels<'py> {
    U8(PyReadonlyArray3<'py, u8>),
    U16(PyReadonlyArray3<'py, u16>),
    F32(PyReadonlyArray3<'py, f32>),
    F64(PyReadonlyArray3<'py, f64>),
}

#[derive(FromPyObject)]
pub struct Image<'py> {
    pixels: Pixels<'py>,
    valid: Option<PyReadonlyArray2<'py, bool>>,
}

impl Image<'_> {
    pub fn raster(&self) -> PyResult<Raster<'_>> {
        let (shape, samples) = match &self.pixels {
            Pixels::U8(array) => (array.shape(), Samples::U8(row_major(array)?)),
            Pixels::U16(array) => (array.shape(), Samples::U16(row_major(array)?)),
            Pixels::F32(array) => (array.shape(), Samples::F32(row_major(array)?)),
            Pixels::F64(array) => (array.shape(), Samples::F64(row_major(array)?)),
        };
        let valid = self.valid.as_ref().map(row_major).transpose()?;
        Raster::new([shape[0], shape[1], shape[2]], samples, valid).map_err(to_python_error)
    }
}
