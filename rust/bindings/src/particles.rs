//! Particles.

use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use sureline_core::particles::{Fitted, Settings, TERMS, examples, particles};

use crate::curves::to_arrays;
use crate::image::{Image, null};
use crate::threads::run;

/// The weights and the least chances that `tools/fit_particles.py` is trying.
type Trial = Option<([f32; TERMS], [f32; 2])>;

fn fitted(trial: Trial) -> Fitted {
    trial.map_or_else(Fitted::default, |(weights, least_chances)| Fitted {
        weights,
        least_chances,
    })
}

#[pyfunction]
#[pyo3(signature = (image, eps, is_independent, diameter, is_bright, trial=None))]
fn find_particles<'py>(
    py: Python<'py>,
    image: Image<'py>,
    eps: f64,
    is_independent: bool,
    diameter: Option<f64>,
    is_bright: Option<bool>,
    trial: Trial,
) -> PyResult<Bound<'py, PyDict>> {
    let image = image.borrowed()?;
    let settings = Settings {
        eps,
        null: null(is_independent),
        diameter,
        is_bright,
        fitted: fitted(trial),
    };
    let (curves, truncated) = run(py, |cancel| particles(image, &settings, cancel))?;
    let arrays = to_arrays(py, curves)?;
    arrays.set_item("truncated", truncated.into_pyarray(py))?;
    Ok(arrays)
}

#[pyfunction]
fn particle_examples<'py>(py: Python<'py>, image: Image<'py>) -> PyResult<Bound<'py, PyDict>> {
    let image = image.borrowed()?;
    let settings = Settings {
        eps: 1.0,
        null: null(false),
        diameter: None,
        is_bright: None,
        fitted: Fitted::default(),
    };
    let (curves, terms) = run(py, |cancel| examples(image, &settings, cancel))?;
    let arrays = to_arrays(py, curves)?;
    arrays.set_item("terms", terms.into_flattened().into_pyarray(py))?;
    Ok(arrays)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(find_particles, module)?)?;
    module.add_function(wrap_pyfunction!(particle_examples, module)?)
}
