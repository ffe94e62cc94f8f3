//! How curves nest, and what they enclose.

use numpy::{
    Element, IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2,
    PyUntypedArrayMethods,
};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rayon::prelude::*;
use sureline_core::Cancel;
use sureline_core::curves::from_labels::{Outlines, outlines};
use sureline_core::curves::nesting;
use sureline_core::curves::regions::Regions;
use sureline_core::export::intensity;
use sureline_core::geometry::hull::{calipers, convex_hull};
use sureline_core::geometry::{Bounds, moments, signed_area};

use crate::arrays::{row_major, rows_to_array};
use crate::curves::{Geometry, to_arrays};
use crate::image::Image;
use crate::threads::run;

type Indices<'py> = Bound<'py, PyArray1<i64>>;

/// Runs `job` on the regions of a `sureline.Curves`.
pub fn with_regions<T: Send>(
    curves: &Bound<'_, PyAny>,
    job: impl FnOnce(&Regions, &Cancel) -> sureline_core::Result<T> + Send,
) -> PyResult<T> {
    let parent: PyReadonlyArray1<i64> = curves.getattr("parent")?.extract()?;
    let (geometry, parent) = (curves.extract::<Geometry>()?, parent.as_array().to_vec());
    let polylines = geometry.polylines()?;
    run(curves.py(), |cancel| {
        job(&Regions::new(polylines, &parent)?, cancel)
    })
}

#[pyfunction]
fn enclosing<'py>(py: Python<'py>, curves: Geometry<'py>) -> PyResult<Indices<'py>> {
    let polylines = curves.polylines()?;
    Ok(run(py, |cancel| nesting::enclosing(polylines, cancel))?.into_pyarray(py))
}

#[pyfunction]
fn depths_and_holes<'py>(curves: &Bound<'py, PyAny>) -> PyResult<[Indices<'py>; 2]> {
    let columns = with_regions(curves, |regions, _| {
        Ok([regions.depth.clone(), regions.hole_of.clone()])
    })?;
    Ok(columns.map(|column| column.into_pyarray(curves.py())))
}

/// For each curve: the centroid, the covariance's xx, xy and yy, the corners of the box, the least
/// and greatest caliper diameters, and the area of the convex hull.
#[pyfunction]
fn measurements<'py>(curves: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let rows: Vec<[f64; 12]> = with_regions(curves, |regions, _| {
        let row = |curve| {
            let points = regions.curves.curve(curve);
            let moments = match regions.has_inside(curve) {
                true => moments::of_region(points),
                false => moments::of_line(points),
            };
            let ([x, y], [xx, xy, yy]) = (moments.centroid, moments.covariance);
            let Bounds { min, max } = Bounds::of(points);
            let hull = convex_hull(points);
            let ([least, greatest], area) = (calipers(&hull), signed_area(&hull));
            [
                x, y, xx, xy, yy, min[0], min[1], max[0], max[1], least, greatest, area,
            ]
        };
        Ok((0..regions.curves.len()).into_par_iter().map(row).collect())
    })?;
    rows_to_array(curves.py(), rows)
}

/// For each curve and then each channel: the count, sum, scatter, least and greatest of its pixels.
#[pyfunction]
fn intensities<'py>(
    curves: &Bound<'py, PyAny>,
    image: Image<'py>,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let raster = image.borrowed()?.raster;
    let summaries = with_regions(curves, |regions, cancel| {
        intensity::summaries(regions, raster, cancel)
    })?;
    let row = |s: intensity::Summary| [s.count, s.sum, s.scatter, s.least, s.greatest];
    rows_to_array(curves.py(), summaries.into_iter().map(row).collect())
}

#[derive(FromPyObject)]
enum Labels<'py> {
    U16(PyReadonlyArray2<'py, u16>),
    I32(PyReadonlyArray2<'py, i32>),
    I64(PyReadonlyArray2<'py, i64>),
}

/// The arrays of the outlines of a label image, and the label of each.
#[pyfunction]
fn label_outlines<'py>(
    py: Python<'py>,
    labels: Labels<'py>,
) -> PyResult<(Bound<'py, PyDict>, Indices<'py>)> {
    fn traced<T: Element + Copy + Into<i64>>(labels: PyReadonlyArray2<T>) -> PyResult<Outlines> {
        let (items, width) = (row_major(&labels)?, labels.shape()[1]);
        run(labels.py(), |cancel| outlines(items, width, cancel))
    }
    let Outlines { curves, labels } = match labels {
        Labels::U16(labels) => traced(labels),
        Labels::I32(labels) => traced(labels),
        Labels::I64(labels) => traced(labels),
    }?;
    Ok((to_arrays(py, curves)?, labels.into_pyarray(py)))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(enclosing, module)?)?;
    module.add_function(wrap_pyfunction!(depths_and_holes, module)?)?;
    module.add_function(wrap_pyfunction!(intensities, module)?)?;
    module.add_function(wrap_pyfunction!(label_outlines, module)?)?;
    module.add_function(wrap_pyfunction!(measurements, module)?)
}
