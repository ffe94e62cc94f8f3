//! Writing curves in other programs' formats.

use numpy::{
    IntoPyArray, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray3,
    PyUntypedArrayMethods,
};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use sureline_core::export::pen::Pen;
use sureline_core::export::picture::Picture;
use sureline_core::export::text::Column;
use sureline_core::export::{Chunks, csv, geojson, imagej, labels, polygons, svg, wkb};
use sureline_core::geometry::Point;

use crate::curves::Geometry;
use crate::image::row_major;
use crate::regions::{Nested, with_regions};
use crate::threads::{run, to_python_error};

#[derive(FromPyObject)]
enum AnyColumn<'py> {
    Floats(PyReadonlyArray1<'py, f64>),
    Integers(PyReadonlyArray1<'py, i64>),
    Booleans(PyReadonlyArray1<'py, bool>),
}

impl AnyColumn<'_> {
    fn column(&self) -> PyResult<Column<'_>> {
        Ok(match self {
            Self::Floats(array) => Column::Floats(row_major(array)?),
            Self::Integers(array) => Column::Integers(row_major(array)?),
            Self::Booleans(array) => Column::Booleans(row_major(array)?),
        })
    }
}

fn picture<'a>(array: &'a PyReadonlyArray3<'_, u8>) -> PyResult<Picture<'a>> {
    let shape = [0, 1, 2].map(|axis| array.shape()[axis]);
    Picture::new(shape, row_major(array)?).map_err(to_python_error)
}

#[pyfunction]
fn svg_paths(curves: &Bound<'_, PyAny>) -> PyResult<Chunks> {
    with_regions(curves, svg::paths)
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

/// The GeoJSON type and coordinates of each shape.
#[pyfunction]
fn geojson_geometries(curves: &Bound<'_, PyAny>) -> PyResult<Vec<(&'static str, Py<PyAny>)>> {
    let (py, nested) = (curves.py(), Nested::of(curves)?);
    let regions = nested.regions(py)?;
    let geometries = run(py, |cancel| polygons::geometries(&regions, cancel))?;
    // Tuples of numbers, unlike lists, are soon left alone by the garbage collector.
    let pair = |&[x, y]: &Point| (x, y);
    let line = |points: &[Point]| Vec::from_iter(points.iter().map(pair));
    let rings = |polygon: polygons::Polygon| Vec::from_iter(polygon.iter().map(|ring| line(ring)));
    let convert = |geometry: polygons::Geometry| {
        py.check_signals()?;
        let name = geometry.name();
        let coordinates = match geometry {
            polygons::Geometry::Point(point) => pair(&point).into_py_any(py),
            polygons::Geometry::Line(points) => line(points).into_py_any(py),
            polygons::Geometry::Polygon(polygon) => rings(polygon).into_py_any(py),
            polygons::Geometry::Polygons(pieces) => {
                Vec::from_iter(pieces.into_iter().map(rings)).into_py_any(py)
            }
        };
        Ok((name, coordinates?))
    };
    geometries.into_iter().map(convert).collect()
}

#[pyfunction]
fn wkb_geometries(curves: &Bound<'_, PyAny>) -> PyResult<Vec<Vec<u8>>> {
    with_regions(curves, wkb::geometries)
}

#[pyfunction]
fn imagej_roi_set(curves: &Bound<'_, PyAny>) -> PyResult<Vec<u8>> {
    with_regions(curves, imagej::roi_set)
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
    let picture = picture(&pixels)?;
    run(py, |_| picture.to_png())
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
    let (curves, picture) = (curves.polylines()?, picture(&pixels)?);
    let pen = Pen {
        colour,
        width,
        zoom,
    };
    run(py, |cancel| picture.overlay(curves, pen, cancel))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(svg_paths, module)?)?;
    module.add_function(wrap_pyfunction!(geojson_features, module)?)?;
    module.add_function(wrap_pyfunction!(geojson_geometries, module)?)?;
    module.add_function(wrap_pyfunction!(wkb_geometries, module)?)?;
    module.add_function(wrap_pyfunction!(imagej_roi_set, module)?)?;
    module.add_function(wrap_pyfunction!(label_image, module)?)?;
    module.add_function(wrap_pyfunction!(csv_rows, module)?)?;
    module.add_function(wrap_pyfunction!(encode_png, module)?)?;
    module.add_function(wrap_pyfunction!(overlay_png, module)?)
}
