//! How curves nest, and what they enclose.

use numpy::{IntoPyArray, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use rayon::prelude::*;
use sureline_core::Cancel;
use sureline_core::curves::nesting;
use sureline_core::curves::regions::Regions;
use sureline_core::geometry::Bounds;
use sureline_core::geometry::moments;

use crate::curves::Geometry;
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

/// For each curve: the centroid, the covariance's xx, xy and yy, and the corners of the box.
#[pyfunction]
fn moments_and_bounds<'py>(curves: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let rows: Vec<[f64; 9]> = with_regions(curves, |regions, _| {
        let row = |curve| {
            let points = regions.curves.curve(curve);
            let moments = match regions.has_inside(curve) {
                true => moments::of_region(points),
                false => moments::of_line(points),
            };
            let ([x, y], [xx, xy, yy]) = (moments.centroid, moments.covariance);
            let Bounds { min, max } = Bounds::of(points);
            [x, y, xx, xy, yy, min[0], min[1], max[0], max[1]]
        };
        Ok((0..regions.curves.len()).into_par_iter().map(row).collect())
    })?;
    let shape = [rows.len(), 9];
    rows.into_flattened()
        .into_pyarray(curves.py())
        .reshape(shape)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(enclosing, module)?)?;
    module.add_function(wrap_pyfunction!(depths_and_holes, module)?)?;
    module.add_function(wrap_pyfunction!(moments_and_bounds, module)?)
}
