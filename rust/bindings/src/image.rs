//! Borrowing the pixels of a `sureline._image.Image`.

use numpy::ndarray::Dimension;
use numpy::{
    Element, IntoPyArray, PyArrayMethods, PyReadonlyArray, PyReadonlyArray2, PyReadonlyArray3,
    PyUntypedArrayMethods as _,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use sureline_core::image::{Grey, Raster, Samples};

use crate::threads::{run, to_python_error};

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

#[pyfunction]
fn luminance_weights(image: Image<'_>) -> PyResult<Vec<f64>> {
    Ok(image.raster()?.luminance_weights())
}

/// The luminance halved again and again, with where it has data, while 2 × 2 pixels are left.
#[pyfunction]
fn halvings<'py>(
    py: Python<'py>,
    image: Image<'py>,
    count: usize,
) -> PyResult<Vec<Bound<'py, PyTuple>>> {
    let raster = image.raster()?;
    let halved = run(py, |_| {
        let (mut grey, mut halved) = (Grey::luminance(&raster)?, Vec::new());
        while halved.len() < count && grey.height.min(grey.width) >= 4 {
            grey = grey.halved();
            halved.push((
                [grey.height, grey.width],
                grey.to_values(),
                grey.valid.clone(),
            ));
        }
        Ok(halved)
    })?;
    let to_arrays =
        |([height, width], values, valid): ([usize; 2], Vec<f64>, Option<Vec<bool>>)| {
            let valid = valid.map(|valid| valid.into_pyarray(py).reshape([height, width]));
            (
                values.into_pyarray(py).reshape([height, width, 1])?,
                valid.transpose()?,
            )
                .into_pyobject(py)
        };
    halved.into_iter().map(to_arrays).collect()
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(luminance_weights, module)?)?;
    module.add_function(wrap_pyfunction!(halvings, module)?)
}
