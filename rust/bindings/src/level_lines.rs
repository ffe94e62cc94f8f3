//! The level-line functions.

use numpy::{IntoPyArray, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyInt};

use sureline_core::level_lines::{
    self as core, Criterion, LevelChoice, MeaningfulBoundaries, RegularityLaw, Selection,
};

use sureline_core::steps::above_noise;

use crate::arrays::row_major;
use crate::curves::{Geometry, to_arrays};
use crate::image::Image;
use crate::threads::{run, to_python_error};

/// The levels themselves, or the most to choose.
fn level_choice(levels: &Bound<'_, PyAny>) -> PyResult<LevelChoice> {
    match levels.is_instance_of::<PyInt>() {
        true => levels.extract().map(LevelChoice::AtMost),
        false => levels.extract().map(LevelChoice::Given),
    }
}

#[pyfunction]
fn level_lines<'py>(
    py: Python<'py>,
    image: Image<'py>,
    #[pyo3(from_py_with = level_choice)] levels: LevelChoice,
) -> PyResult<Bound<'py, PyDict>> {
    let image = image.borrowed()?;
    let curves = run(py, |cancel| core::level_lines(image, &levels, cancel))?;
    to_arrays(py, curves)
}

#[pyfunction]
fn crossings(
    py: Python<'_>,
    image: Image<'_>,
    #[pyo3(from_py_with = level_choice)] levels: LevelChoice,
) -> PyResult<u64> {
    let image = image.borrowed()?;
    run(py, |_| core::crossings(image, &levels))
}

/// A criterion as `sureline` spells it for the core: its kind, then its parameters.
fn criterion(spelt: &Bound<'_, PyAny>) -> PyResult<Criterion> {
    let (kind, parameters): (String, Bound<'_, PyAny>) = spelt.extract()?;
    let parts = || {
        parameters
            .try_iter()?
            .map(|part| criterion(&part?))
            .collect::<PyResult<_>>()
    };
    Ok(match kind.as_str() {
        "contrast" => {
            let (scales, published) = parameters.extract()?;
            Criterion::Contrast { scales, published }
        }
        "regularity" => {
            let laws: Vec<(f64, Vec<f64>)> = parameters.extract()?;
            let laws = laws
                .into_iter()
                .map(|(length, table)| RegularityLaw::new(length, table));
            Criterion::Regularity(laws.collect::<Result<_, _>>().map_err(to_python_error)?)
        }
        "given" => Criterion::Given(parameters.extract::<PyReadonlyArray1<f64>>()?.to_vec()?),
        "all" => Criterion::All(parts()?),
        "any" => Criterion::Any(parts()?),
        _ => {
            return Err(PyValueError::new_err(format!(
                "no criterion is called {kind:?}"
            )));
        }
    })
}

#[pyfunction]
fn meaningful_boundaries<'py>(
    py: Python<'py>,
    image: Image<'py>,
    #[pyo3(from_py_with = criterion)] criterion: Criterion,
    select: &str,
    eps: f64,
    is_independent: bool,
    #[pyo3(from_py_with = level_choice)] levels: LevelChoice,
) -> PyResult<Bound<'py, PyDict>> {
    let selection = match select {
        "all" => Selection::All,
        "maximal" => Selection::Maximal,
        "local" => Selection::Local,

        _ => {
            return Err(PyValueError::new_err(format!(
                "no selection is called {select:?}"
            )));
        }
    };
    let detector = MeaningfulBoundaries {
        criterion,
        selection,
        eps,
        levels,
    };
    let image = image.borrowed()?;
    let curves = run(py, |cancel| match detector.detect(image, cancel)? {
        curves if is_independent => Ok(curves),
        curves => above_noise(curves, image, eps, cancel),
    })?;
    to_arrays(py, curves)
}

#[pyfunction]
fn regularities<'py>(
    py: Python<'py>,
    curves: Geometry<'py>,
    length: f64,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let polylines = curves.polylines()?;
    Ok(run(py, |_| Ok(core::regularities(polylines, length)))?.into_pyarray(py))
}

#[pyfunction]
fn innermost<'py>(
    py: Python<'py>,
    curves: Geometry<'py>,
    shape: [usize; 2],
) -> PyResult<Bound<'py, PyArray2<i32>>> {
    let polylines = curves.polylines()?;
    let labels = run(py, |cancel| core::innermost(polylines, shape, cancel))?;
    labels.into_pyarray(py).reshape(shape)
}

#[pyfunction]
fn values_inside<'py>(
    py: Python<'py>,
    curves: Geometry<'py>,
    levels: PyReadonlyArray1<'py, f64>,
    image: Image<'py>,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (polylines, levels, image) = (curves.polylines()?, row_major(&levels)?, image.borrowed()?);
    let values = run(py, |_| core::values_inside(polylines, levels, image))?;
    Ok(values.into_pyarray(py))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("MAX_LEVELS", core::MAX_LEVELS)?;
    module.add("MAX_SCALES", sureline_core::image::MAX_SCALES)?;
    module.add_function(wrap_pyfunction!(level_lines, module)?)?;
    module.add_function(wrap_pyfunction!(crossings, module)?)?;
    module.add_function(wrap_pyfunction!(meaningful_boundaries, module)?)?;
    module.add_function(wrap_pyfunction!(innermost, module)?)?;
    module.add_function(wrap_pyfunction!(values_inside, module)?)?;
    module.add_function(wrap_pyfunction!(regularities, module)?)
}
