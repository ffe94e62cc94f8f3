//! Borrowing the pixels of a `sureline.Image`, and what has been made of them so far.

use numpy::{
    IntoPyArray, PyArrayMethods, PyReadonlyArray2, PyReadonlyArray3, PyUntypedArrayMethods as _,
};

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use sureline_core::image::noise::Null;
use sureline_core::image::{self as core, MAX_SCALES, Raster, Samples};

use crate::arrays::row_major;
use crate::threads::{run, to_python_error};

#[derive(FromPyObject)]
enum Pixels<'py> {
    U8(PyReadonlyArray3<'py, u8>),
    U16(PyReadonlyArray3<'py, u16>),
    F32(PyReadonlyArray3<'py, f32>),
    F64(PyReadonlyArray3<'py, f64>),
}

/// What stages have made of one image. Python keeps it from one stage to the next.
#[pyclass(frozen, module = "sureline._core")]
#[derive(Default)]
struct Prepared(Box<core::Prepared>);

#[pymethods]
impl Prepared {
    #[new]
    fn new() -> Self {
        Self::default()
    }
}

#[derive(FromPyObject)]
pub struct Image<'py> {
    pixels: Pixels<'py>,
    valid: Option<PyReadonlyArray2<'py, bool>>,
    #[pyo3(attribute("_prepared"))]
    prepared: Bound<'py, Prepared>,
}

impl Image<'_> {
    pub fn borrowed(&self) -> PyResult<core::Image<'_>> {
        let (shape, samples) = match &self.pixels {
            Pixels::U8(array) => (array.shape(), Samples::U8(row_major(array)?)),
            Pixels::U16(array) => (array.shape(), Samples::U16(row_major(array)?)),
            Pixels::F32(array) => (array.shape(), Samples::F32(row_major(array)?)),
            Pixels::F64(array) => (array.shape(), Samples::F64(row_major(array)?)),
        };
        let valid = self.valid.as_ref().map(row_major).transpose()?;
        let raster = Raster::new([shape[0], shape[1], shape[2]], samples, valid);
        Ok(core::Image::new(
            raster.map_err(to_python_error)?,
            &self.prepared.get().0,
        ))
    }
}

#[pyfunction]
fn luminance_weights(image: Image<'_>) -> PyResult<Vec<f64>> {
    Ok(Raster::luminance_weights(image.borrowed()?.raster.channels))
}

/// The luminance halved again and again, with where it has data, while 2 × 2 pixels are left.
#[pyfunction]
fn halvings<'py>(
    py: Python<'py>,
    image: Image<'py>,
    count: usize,
) -> PyResult<Vec<Bound<'py, PyTuple>>> {
    let image = image.borrowed()?;
    let halved = run(py, |_| {
        let (mut halved, side) = (Vec::new(), image.raster.height.min(image.raster.width));
        for halvings in (1..MAX_SCALES.min(count + 1)).take_while(|halvings| side >> halvings >= 2)
        {
            let grey = image.grey(halvings)?;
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

pub fn null(is_independent: bool) -> Null {
    if is_independent {
        Null::Independent
    } else {
        Null::Local
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Prepared>()?;

    module.add_function(wrap_pyfunction!(luminance_weights, module)?)?;
    module.add_function(wrap_pyfunction!(halvings, module)?)
}
