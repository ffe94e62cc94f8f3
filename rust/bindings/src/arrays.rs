//! NumPy's arrays, in and out.

use numpy::ndarray::Dimension;
use numpy::{
    Element, IntoPyArray, PyArray2, PyArray3, PyArrayMethods, PyReadonlyArray, PyReadonlyArray1,
    PyReadonlyArray3, PyUntypedArrayMethods,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use sureline_core::geometry::Point;
use sureline_core::runtime::interleave::interleave;

use crate::threads::run;

/// An array's items in row-major order. `as_slice` alone would also accept Fortran order.
pub fn row_major<'a, T: Element, D: Dimension>(
    array: &'a PyReadonlyArray<'_, T, D>,
) -> PyResult<&'a [T]> {
    if !array.is_c_contiguous() {
        return Err(PyValueError::new_err("the array must be C-contiguous"));
    }
    Ok(array.as_slice()?)
}

pub fn rows_to_array<const N: usize>(
    py: Python<'_>,
    rows: Vec<[f64; N]>,
) -> PyResult<Bound<'_, PyArray2<f64>>> {
    let shape = [rows.len(), N];
    rows.into_flattened().into_pyarray(py).reshape(shape)
}

pub fn points_to_array(py: Python<'_>, points: Vec<Point>) -> PyResult<Bound<'_, PyArray2<f64>>> {
    rows_to_array(py, points)
}

/// A quick hash, to notice a change. It is no defence against a forger.
#[pyfunction]
pub fn checksum(py: Python<'_>, bytes: PyReadonlyArray1<'_, u8>) -> PyResult<u64> {
    let bytes = row_major(&bytes)?;
    Ok(py.detach(|| xxhash_rust::xxh3::xxh3_64(bytes)))
}

/// `(channels, H, W)`. Samples are only moved, so their size is all that matters.
#[derive(FromPyObject)]
pub enum Planes<'py> {
    U8(PyReadonlyArray3<'py, u8>),
    U16(PyReadonlyArray3<'py, u16>),
    U32(PyReadonlyArray3<'py, u32>),
    U64(PyReadonlyArray3<'py, u64>),
}

/// Writes the planes to `pixels`, which is `(H, W, channels)` and of their type.
#[pyfunction]
pub fn interleave_into(planes: Planes<'_>, pixels: &Bound<'_, PyAny>) -> PyResult<()> {
    fn fill<T: Element + Copy>(planes: PyReadonlyArray3<T>, out: &Bound<PyAny>) -> PyResult<()> {
        let mut pixels = out.cast::<PyArray3<T>>()?.try_readwrite()?;
        let (from, channels) = (row_major(&planes)?, planes.shape()[0]);
        let to = pixels.as_slice_mut()?;
        if from.is_empty() || from.len() != to.len() {
            return Err(PyValueError::new_err("the planes must fill the pixels"));
        }
        run(out.py(), |_| {
            interleave(from, channels, to);
            Ok(())
        })
    }
    match planes {
        Planes::U8(planes) => fill(planes, pixels),
        Planes::U16(planes) => fill(planes, pixels),
        Planes::U32(planes) => fill(planes, pixels),
        Planes::U64(planes) => fill(planes, pixels),
    }
}
