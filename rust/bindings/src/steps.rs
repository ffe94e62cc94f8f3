//! The steps.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use sureline_core::curves::pieces::Pieces;
use sureline_core::image::check_shape;
use sureline_core::steps;

use crate::arrays::{points_to_array, row_major};
use crate::curves::{Geometry, to_arrays};
use crate::image::Image;
use crate::threads::run;

/// The arguments of `Curves._pieces`.
fn to_tuple(py: Python<'_>, pieces: Pieces) -> PyResult<Bound<'_, PyTuple>> {
    let indices = [pieces.origins, pieces.indices, pieces.offsets];
    let [origins, indices, offsets] = indices.map(|array| array.into_pyarray(py));
    (origins, indices, offsets, pieces.closed.into_pyarray(py)).into_pyobject(py)
}

#[pyfunction]
fn simplify<'py>(
    py: Python<'py>,
    curves: Geometry<'py>,
    tolerance: f64,
) -> PyResult<Bound<'py, PyTuple>> {
    let polylines = curves.polylines()?;
    to_tuple(py, run(py, |_| Ok(steps::simplify(polylines, tolerance)))?)
}

#[pyfunction]
fn distinct<'py>(
    py: Python<'py>,
    curves: Geometry<'py>,
    log10_nfa: PyReadonlyArray1<'py, f64>,
    shape: [usize; 2],
    tolerance: f64,
) -> PyResult<Bound<'py, PyTuple>> {
    let (polylines, log10_nfa) = (curves.polylines()?, row_major(&log10_nfa)?);
    let pieces = run(py, |cancel| {
        check_shape(shape[0], shape[1])?;
        steps::distinct(polylines, log10_nfa, shape, tolerance, cancel)
    })?;
    to_tuple(py, pieces)
}

/// The pieces, and the least length that they needed.
#[pyfunction]
fn clean_up<'py>(
    py: Python<'py>,
    curves: Geometry<'py>,
    image: Image<'py>,
    min_gradient: Option<f64>,
    eps: f64,
    line_counts: Vec<f64>,
) -> PyResult<(Bound<'py, PyTuple>, f64)> {
    let (polylines, image) = (curves.polylines()?, image.borrowed()?);
    let (pieces, shortest) = run(py, |_| {
        let step = steps::CleanUp::new(image, min_gradient, eps, &line_counts)?;
        Ok((step.apply(polylines), step.shortest_piece))
    })?;
    Ok((to_tuple(py, pieces)?, shortest))
}

#[pyfunction]
fn close_along_boundary<'py>(
    py: Python<'py>,
    curves: Geometry<'py>,
    levels: PyReadonlyArray1<'py, f64>,
    image: Image<'py>,
) -> PyResult<Bound<'py, PyDict>> {
    let (polylines, levels, image) = (curves.polylines()?, row_major(&levels)?, image.borrowed()?);
    let closed = run(py, |cancel| {
        steps::close_along_boundary(polylines, levels, image.grey(0)?, cancel)
    })?;
    to_arrays(py, closed)
}

#[pyfunction]
fn refine<'py>(
    py: Python<'py>,
    curves: Geometry<'py>,
    image: Image<'py>,
    search: Option<f64>,
) -> PyResult<Bound<'py, PyDict>> {
    let (polylines, image) = (curves.polylines()?, image.borrowed()?);
    let refined = run(py, |cancel| steps::refine(image, polylines, search, cancel))?;
    let arrays = PyDict::new(py);
    arrays.set_item("points", points_to_array(py, refined.points)?)?;
    let names = [
        "contrast",
        "blur",
        "position_error",
        "_sample_error",
        "_shared_error",
    ];
    for (name, values) in names.into_iter().zip(refined.estimates) {
        arrays.set_item(name, values.into_pyarray(py))?;
    }
    Ok(arrays)
}

/// The pieces, and the salience of each.
#[pyfunction]
fn salient<'py>(
    py: Python<'py>,
    curves: Geometry<'py>,
    threshold: f64,
    image: Image<'py>,
) -> PyResult<(Bound<'py, PyTuple>, Bound<'py, PyArray1<f64>>)> {
    let (polylines, image) = (curves.polylines()?, image.borrowed()?);
    let (pieces, salience) = run(py, |cancel| {
        steps::salient(polylines, threshold, image, cancel)
    })?;
    Ok((to_tuple(py, pieces)?, salience.into_pyarray(py)))
}

#[pyfunction]
fn mean_responses<'py>(
    py: Python<'py>,
    curves: Geometry<'py>,
    image: Image<'py>,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (polylines, image) = (curves.polylines()?, image.borrowed()?);
    Ok(run(py, |cancel| steps::mean_responses(polylines, image, cancel))?.into_pyarray(py))
}

/// For the script that fits the weights: a row for each sample, with its x, y and terms, end to end.
#[pyfunction]
fn salience_terms<'py>(
    py: Python<'py>,
    curves: Geometry<'py>,
    image: Image<'py>,
) -> PyResult<Bound<'py, PyArray1<f32>>> {
    let (polylines, image) = (curves.polylines()?, image.borrowed()?);
    Ok(run(py, |cancel| steps::salience_terms(polylines, image, cancel))?.into_pyarray(py))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("SALIENCE_TERMS", steps::SALIENCE_TERMS)?;
    module.add("MAX_SEARCH", steps::MAX_SEARCH)?;
    module.add_function(wrap_pyfunction!(mean_responses, module)?)?;
    module.add_function(wrap_pyfunction!(salience_terms, module)?)?;
    module.add_function(wrap_pyfunction!(refine, module)?)?;
    module.add_function(wrap_pyfunction!(salient, module)?)?;
    module.add_function(wrap_pyfunction!(simplify, module)?)?;
    module.add_function(wrap_pyfunction!(distinct, module)?)?;

    module.add_function(wrap_pyfunction!(clean_up, module)?)?;
    module.add_function(wrap_pyfunction!(close_along_boundary, module)?)
}
