//! Aligning views, and finding shapes.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use sureline_core::matching::{self as core, Match, Motion};

use crate::arrays::rows_to_array;
use crate::curves::{Geometry, to_arrays};
use crate::image::Image;
use crate::threads::run;

fn motion(name: &Bound<'_, PyAny>) -> PyResult<Motion> {
    match name.extract::<String>()?.as_str() {
        "rigid" => Ok(Motion::Rigid),
        "similarity" => Ok(Motion::Similarity),
        "affine" => Ok(Motion::Affine),
        "homography" => Ok(Motion::Homography),
        other => Err(PyValueError::new_err(format!(
            "no motion is called {other:?}"
        ))),
    }
}

fn to_fields(py: Python<'_>, found: Match) -> PyResult<Bound<'_, PyDict>> {
    let fields = PyDict::new(py);
    fields.set_item("matrix", rows_to_array(py, found.matrix.to_vec())?)?;
    fields.set_item("covariance", rows_to_array(py, found.covariance.to_vec())?)?;
    fields.set_item("log10_nfa", found.log10_nfa)?;
    fields.set_item("seen", found.seen)?;
    fields.set_item("curves", to_arrays(py, found.curves)?)?;
    Ok(fields)
}

#[pyfunction]
fn align<'py>(
    py: Python<'py>,
    a: Image<'py>,
    b: Image<'py>,
    #[pyo3(from_py_with = motion)] motion: Motion,
    eps: f64,
) -> PyResult<Option<Bound<'py, PyDict>>> {
    let (a, b) = (a.borrowed()?, b.borrowed()?);
    let found = run(py, |cancel| core::align(a, b, motion, eps, cancel))?;
    found.map(|found| to_fields(py, found)).transpose()
}

#[pyclass(frozen, module = "sureline._core")]
struct Shape(core::Shape);

#[pymethods]
impl Shape {
    #[staticmethod]
    fn of_image(py: Python<'_>, image: Image<'_>) -> PyResult<Self> {
        let image = image.borrowed()?;
        run(py, |cancel| core::Shape::of_image(image, cancel)).map(Self)
    }

    #[staticmethod]
    fn of_curves(py: Python<'_>, curves: Geometry<'_>) -> PyResult<Self> {
        let lines = curves.polylines()?;
        run(py, |_| core::Shape::of_curves(lines)).map(Self)
    }

    fn find<'py>(
        &self,
        py: Python<'py>,
        image: Image<'py>,
        #[pyo3(from_py_with = motion)] motion: Motion,
        scales: [f64; 2],
        eps: f64,
    ) -> PyResult<Vec<Bound<'py, PyDict>>> {
        let (image, scales) = (image.borrowed()?, scales[0]..=scales[1]);
        let found = run(py, |cancel| self.0.find(image, motion, scales, eps, cancel))?;
        found.into_iter().map(|each| to_fields(py, each)).collect()
    }
}

#[pyfunction]
fn count_codes(py: Python<'_>, curves: Geometry<'_>) -> PyResult<usize> {
    let lines = curves.polylines()?;
    run(py, |_| Ok(core::count_frames(lines)))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Shape>()?;
    module.add_function(wrap_pyfunction!(align, module)?)?;
    module.add_function(wrap_pyfunction!(count_codes, module)?)
}
