//! Writing curves in other programs' formats.

use numpy::{
    IntoPyArray, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray3,
    PyUntypedArrayMethods,
};

use pyo3::prelude::*;
use sureline_core::export::pen::Pen;
use sureline_core::export::picture::{self, PictureShape};
use sureline_core::export::text::Column;
use sureline_core::export::{Chunks, csv, filled_svg, geojson, labels, svg, wkb};

use crate::arrays::row_major;
use crate::curves::Geometry;
use crate::regions::with_regions;
use crate::threads::run;

#[derive(FromPyObject)]
enum AnyColumn<'py> {
    Floats(PyReadonlyArray1<'py, f64>),
    Integers(PyReadonlyArray1<'py, i64>),
    Booleans(PyReadonlyArray1<'py, bool>),
    Text(Vec<Vec<u8>>),
}

impl AnyColumn<'_> {
    fn column(&self) -> PyResult<Column<'_>> {
        Ok(match self {
            Self::Floats(array) => Column::Floats(row_major(array)?),
            Self::Integers(array) => Column::Integers(row_major(array)?),
            Self::Booleans(array) => Column::Booleans(row_major(array)?),
            Self::Text(cells) => Column::Text(cells),
        })
    }
}

fn borrowed<'a>(array: &'a PyReadonlyArray3<'_, u8>) -> PyResult<(PictureShape, &'a [u8])> {
    Ok(([0, 1, 2].map(|axis| array.shape()[axis]), row_major(array)?))
}

#[pyfunction]
fn svg_paths(curves: &Bound<'_, PyAny>) -> PyResult<Chunks> {
    with_regions(curves, svg::paths)
}

#[pyfunction]
fn filled_svg_paths(curves: &Bound<'_, PyAny>, tolerance: f64) -> PyResult<Chunks> {
    with_regions(curves, |regions, cancel| {
        filled_svg::paths(regions, tolerance, cancel)
    })
}

#[pyfunction]
fn geojson_features(
    curves: &Bound<'_, PyAny>,
    properties: Vec<(String, AnyColumn<'_>)>,
) -> PyResult<Chunks> {
    let named = properties
        .iter()
        .map(|(name, array)| Ok((name.as_str(), array.column()?)));
    let properties = named.collect::<PyResult<Vec<_>>>()?;
    with_regions(curves, |regions, cancel| {
        geojson::features(regions, &properties, cancel)
    })
}

#[pyfunction]
fn wkb_geometries(curves: &Bound<'_, PyAny>) -> PyResult<Vec<Vec<u8>>> {
    with_regions(curves, wkb::geometries)
}

#[pyfunction]
fn label_image<'py>(
    curves: &Bound<'py, PyAny>,
    shape: [usize; 2],
) -> PyResult<Bound<'py, PyArray2<i32>>> {
    let image = with_regions(curves, |regions, cancel| {
        labels::labels(regions, shape, cancel)
    })?;
    image.into_pyarray(curves.py()).reshape(shape)
}

#[pyfunction]
fn csv_rows(py: Python<'_>, columns: Vec<AnyColumn<'_>>, ending: &[u8]) -> PyResult<Chunks> {
    let columns = columns
        .iter()
        .map(AnyColumn::column)
        .collect::<PyResult<Vec<_>>>()?;
    run(py, |cancel| csv::rows(&columns, ending, cancel))
}

#[pyfunction]
fn encode_png(py: Python<'_>, pixels: PyReadonlyArray3<'_, u8>) -> PyResult<Vec<u8>> {
    let (shape, samples) = borrowed(&pixels)?;
    run(py, |_| picture::to_png(shape, samples))
}

#[pyfunction]
fn overlay_png(
    py: Python<'_>,
    curves: Geometry<'_>,
    pixels: PyReadonlyArray3<'_, u8>,
    colour: [u8; 3],
    width: f64,
    zoom: [f64; 2],
) -> PyResult<Vec<u8>> {
    let (curves, (shape, samples)) = (curves.polylines()?, borrowed(&pixels)?);
    let pen = Pen {
        colour,
        width,
        zoom,
    };
    run(py, |cancel| {
        picture::overlay(shape, samples, curves, pen, cancel)
    })
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(svg_paths, module)?)?;
    module.add_function(wrap_pyfunction!(filled_svg_paths, module)?)?;
    module.add_function(wrap_pyfunction!(geojson_features, module)?)?;

    module.add_function(wrap_pyfunction!(wkb_geometries, module)?)?;

    module.add_function(wrap_pyfunction!(label_image, module)?)?;
    module.add_function(wrap_pyfunction!(csv_rows, module)?)?;
    module.add_function(wrap_pyfunction!(encode_png, module)?)?;
    module.add_function(wrap_pyfunction!(overlay_png, module)?)
}
