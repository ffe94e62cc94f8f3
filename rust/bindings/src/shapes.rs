//! Fits to curves, and the detectors of shapes.

use numpy::{IntoPyArray, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use sureline_core::edgels::graph::Space;
use sureline_core::image::noise::Null;
use sureline_core::shapes::{self, Circle, Edges, Ellipse, Found, Given};
use sureline_core::{Result, edgels};

use crate::arrays::{row_major, rows_to_array};
use crate::curves::Geometry;
use crate::image::{Image, null};
use crate::threads::run;

/// The arrays that a set of shapes is made of, by name.
fn to_arrays<const P: usize>(py: Python<'_>, found: Vec<Found<P>>) -> PyResult<Bound<'_, PyDict>> {
    let arrays = PyDict::new(py);
    let parameters = found.iter().map(|each| each.parameters).collect();
    arrays.set_item("parameters", rows_to_array(py, parameters)?)?;
    let covariance = found.iter().flat_map(|each| each.covariance).collect();
    arrays.set_item(
        "covariance",
        rows_to_array(py, covariance)?.reshape([found.len(), P, P])?,
    )?;
    for (column, name) in [
        "share",
        "coverage",
        "residual",
        "form_error",
        "log10_nfa",
        "polarity",
    ]
    .into_iter()
    .enumerate()
    {
        let value = |f: &Found<P>| {
            [
                f.share,
                f.coverage,
                f.residual,
                f.form_error,
                f.log10_nfa,
                f.polarity,
            ][column]
        };
        arrays.set_item(
            name,
            found.iter().map(value).collect::<Vec<_>>().into_pyarray(py),
        )?;
    }
    Ok(arrays)
}

fn unknown(kind: &str) -> PyErr {
    PyValueError::new_err(format!("there is no shape {kind:?}"))
}

#[pyfunction]
fn fit_shapes<'py>(
    py: Python<'py>,
    curves: Geometry<'py>,
    kind: &str,
    errors: [PyReadonlyArray1<'py, f64>; 3],
    pixel: f64,
) -> PyResult<Bound<'py, PyDict>> {
    let errors = [
        row_major(&errors[0])?,
        row_major(&errors[1])?,
        row_major(&errors[2])?,
    ];
    let given = Given {
        curves: curves.polylines()?,
        errors,
        pixel,
    };
    match kind {
        "line" => to_arrays(py, run(py, |cancel| given.lines(cancel))?),
        "circle" => to_arrays(py, run(py, |cancel| given.rims::<Circle, 3>(cancel))?),
        "ellipse" => to_arrays(py, run(py, |cancel| given.rims::<Ellipse, 5>(cancel))?),
        _ => Err(unknown(kind)),
    }
}

/// Runs `find` on an image's contours. A bound below 1 only cuts the result, so it changes no shape.
fn on_edges<T: Send>(
    py: Python<'_>,
    image: &Image<'_>,
    scales: &[usize],
    eps: f64,
    find: impl FnOnce(&Edges) -> Result<T> + Send,
) -> PyResult<T> {
    let image = image.borrowed()?;
    run(py, |cancel| {
        let contours = edgels::contours(
            image,
            scales,
            Space::Plane,
            eps.max(1.0),
            Null::Independent,
            cancel,
        )?;
        find(&Edges::new(image, &contours, cancel)?)
    })
}

#[pyfunction]
fn find_shapes<'py>(
    py: Python<'py>,
    image: Image<'py>,
    kind: &str,
    scales: Vec<usize>,
    eps: f64,
    is_independent: bool,
) -> PyResult<Bound<'py, PyDict>> {
    let (image, scales, null) = (&image, &scales[..], null(is_independent));
    match kind {
        "line" => to_arrays(
            py,
            on_edges(py, image, scales, eps, |edges| {
                shapes::segments(edges, eps, null)
            })?,
        ),
        "circle" => to_arrays(
            py,
            on_edges(py, image, scales, eps, |edges| {
                shapes::rims::<Circle, 3>(edges, eps, null)
            })?,
        ),
        "ellipse" => to_arrays(
            py,
            on_edges(py, image, scales, eps, |edges| {
                shapes::rims::<Ellipse, 5>(edges, eps, null)
            })?,
        ),
        _ => Err(unknown(kind)),
    }
}

#[pyfunction]
fn find_corners<'py>(
    py: Python<'py>,
    image: Image<'py>,
    seeds: Option<PyReadonlyArray2<'py, f64>>,
    scales: Vec<usize>,
    eps: f64,
    is_independent: bool,
) -> PyResult<Bound<'py, PyDict>> {
    let seeds = seeds
        .as_ref()
        .map(row_major)
        .transpose()?
        .map(|flat| flat.as_chunks().0);
    let corners = on_edges(py, &image, &scales, eps, |edges| {
        shapes::corners(edges, seeds, eps, null(is_independent))
    })?;
    let (found, directions) = corners
        .into_iter()
        .map(|corner| (corner.found, corner.directions))
        .unzip();
    let arrays = to_arrays(py, found)?;
    arrays.set_item("directions", rows_to_array(py, directions)?)?;
    Ok(arrays)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("MOST_ARMS", shapes::MOST_ARMS)?;
    module.add_function(wrap_pyfunction!(fit_shapes, module)?)?;
    module.add_function(wrap_pyfunction!(find_shapes, module)?)?;
    module.add_function(wrap_pyfunction!(find_corners, module)?)
}
