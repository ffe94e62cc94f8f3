//! Passing curves between Python and the core, and measuring them.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use sureline_core::curves::{Curves, Polylines};
use sureline_core::geometry::{self, Point};

use crate::arrays::{points_to_array, row_major};
use crate::threads::{run, to_python_error};

/// The geometry of a `sureline.Curves`.
#[derive(FromPyObject)]
pub struct Geometry<'py> {
    points: PyReadonlyArray2<'py, f64>,
    offsets: PyReadonlyArray1<'py, i64>,
    closed: PyReadonlyArray1<'py, bool>,
}

impl Geometry<'_> {
    pub fn polylines(&self) -> PyResult<Polylines<'_>> {
        let points = row_major(&self.points)?.as_chunks().0;
        Polylines::new(points, row_major(&self.offsets)?, row_major(&self.closed)?)
            .map_err(to_python_error)
    }
}

/// Moves curves out as the arrays that `sureline.Curves` is made of, by name.
pub fn to_arrays(py: Python<'_>, curves: Curves) -> PyResult<Bound<'_, PyDict>> {
    let arrays = PyDict::new(py);
    arrays.set_item("points", points_to_array(py, curves.points)?)?;
    arrays.set_item("offsets", curves.offsets.into_pyarray(py))?;
    arrays.set_item("closed", curves.closed.into_pyarray(py))?;
    arrays.set_item(
        "parent",
        curves.parent.map(|parent| parent.into_pyarray(py)),
    )?;
    for (name, values) in [
        ("log10_nfa", curves.log10_nfa),
        ("level", curves.level),
        ("contrast", curves.contrast),
        ("blur", curves.blur),
    ] {
        arrays.set_item(name, values.map(|values| values.into_pyarray(py)))?;
    }
    Ok(arrays)
}

fn measure<'py>(
    py: Python<'py>,
    curves: Geometry<'py>,
    measure: fn(&[Point]) -> f64,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let polylines = curves.polylines()?;
    Ok(run(py, |_| Ok(polylines.measure(measure)))?.into_pyarray(py))
}

#[pyfunction]
fn lengths<'py>(py: Python<'py>, curves: Geometry<'py>) -> PyResult<Bound<'py, PyArray1<f64>>> {
    measure(py, curves, geometry::length)
}

#[pyfunction]
fn signed_areas<'py>(
    py: Python<'py>,
    curves: Geometry<'py>,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    measure(py, curves, geometry::signed_area)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(lengths, module)?)?;
    module.add_function(wrap_pyfunction!(signed_areas, module)?)
}
