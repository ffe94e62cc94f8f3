//! Edgel graphs and their contours.

use numpy::{IntoPyArray, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use sureline_core::edgels::graph::{Arc, Edgel, Graph, Rule, Space};
use sureline_core::edgels::{self, EdgelFit, Estimate};
use sureline_core::image::noise::Null;
use sureline_core::steps::{above_noise, with_small_print};
use sureline_core::{Cancel, ensure};

use crate::arrays::{points_to_array, row_major};
use crate::curves::to_arrays;
use crate::image::{Image, null};
use crate::threads::run;

/// The arrays of a `sureline.Edgels` that the graph's algorithms read.
#[derive(FromPyObject)]
struct Edgels<'py> {
    xy: PyReadonlyArray2<'py, f64>,
    theta: PyReadonlyArray1<'py, f64>,
    width: PyReadonlyArray1<'py, f64>,
    scale: PyReadonlyArray1<'py, f64>,
    scale_width: PyReadonlyArray1<'py, f64>,
    likelihood: PyReadonlyArray1<'py, f64>,
}

/// A `sureline.EdgelGraph`.
#[derive(FromPyObject)]
struct GraphArrays<'py> {
    edgels: Edgels<'py>,
    arcs: PyReadonlyArray2<'py, i64>,
}

impl GraphArrays<'_> {
    /// Checks the graph, and runs `job` on it.
    fn run<T: Send>(
        &self,
        py: Python<'_>,
        job: impl FnOnce(Graph, &Cancel) -> sureline_core::Result<T> + Send,
    ) -> PyResult<T> {
        let given = &self.edgels;
        let points: &[[f64; 2]] = row_major(&given.xy)?.as_chunks().0;
        let columns = [
            &given.theta,
            &given.width,
            &given.scale,
            &given.scale_width,
            &given.likelihood,
        ];
        let columns = columns
            .map(row_major)
            .into_iter()
            .collect::<PyResult<Vec<_>>>()?;
        let arcs: &[[i64; 2]] = row_major(&self.arcs)?.as_chunks().0;
        run(py, |cancel| {
            ensure!(
                columns.iter().all(|column| column.len() == points.len()),
                "every attribute must have one value per edgel"
            );
            let edgel = |index: usize| {
                let [theta, width, scale, scale_width, likelihood] =
                    std::array::from_fn(|column| columns[column][index]);
                Edgel {
                    at: points[index],
                    tangent: [theta.cos(), theta.sin()],
                    width,
                    scale,
                    scale_width,
                    likelihood,
                }
            };
            let edgels: Vec<Edgel> = (0..points.len()).map(edgel).collect();
            let narrow = |arc: &[i64; 2]| arc.map(|end| end.try_into().unwrap_or(u32::MAX));
            let arcs: Vec<Arc> = arcs.iter().map(narrow).collect();
            job(Graph::new(&edgels, &arcs)?, cancel)
        })
    }
}

fn space(scale_space: bool) -> Space {
    if scale_space {
        Space::Scale
    } else {
        Space::Plane
    }
}

fn pairs_to_array(py: Python<'_>, pairs: Vec<[u32; 2]>) -> PyResult<Bound<'_, PyArray2<i64>>> {
    let flat: Vec<i64> = pairs
        .as_flattened()
        .iter()
        .map(|&index| index.into())
        .collect();
    flat.into_pyarray(py).reshape([pairs.len(), 2])
}

#[pyfunction]
fn edgel_contours<'py>(
    py: Python<'py>,
    image: Image<'py>,
    scales: Vec<usize>,
    scale_space: bool,
    eps: f64,
    is_independent: bool,
) -> PyResult<Bound<'py, PyDict>> {
    let (image, space) = (image.borrowed()?, space(scale_space));
    let curves = run(py, |cancel| {
        let curves = edgels::contours(image, &scales, space, eps, null(is_independent), cancel)?;
        if is_independent {
            return Ok(curves);
        }
        let mut curves = above_noise(curves, image, eps, cancel)?;
        if scales.is_empty() {
            curves = with_small_print(curves, image, eps, cancel)?;
        }
        Ok(curves.surest_first())
    })?;
    to_arrays(py, curves)
}

/// The arrays of an image's edgels by name, and its arcs.
#[pyfunction]
fn estimate_graph<'py>(
    py: Python<'py>,
    image: Image<'py>,
    scales: Vec<usize>,
) -> PyResult<(Bound<'py, PyDict>, Bound<'py, PyArray2<i64>>)> {
    let image = image.borrowed()?;
    let (palette, (fits, arcs)) = run(py, |cancel| {
        let estimate = Estimate::new(image, &scales, Null::Independent, cancel)?.bridged(cancel)?;
        Ok((estimate.palette, estimate.graph()))
    })?;
    let grey = |fit: &EdgelFit, side: f64| {
        palette.origin + palette.unit * (f64::from(fit.mean) + side * f64::from(fit.rise))
    };
    let arrays = PyDict::new(py);
    let column = |name: &str, value: &dyn Fn(&EdgelFit) -> f64| {
        let values: Vec<f64> = fits.iter().map(value).collect();
        arrays.set_item(name, values.into_pyarray(py))
    };
    let points = fits.iter().map(|fit| fit.at).collect();
    arrays.set_item("xy", points_to_array(py, points)?)?;
    column("theta", &|fit| {
        f64::from(fit.tangent[1]).atan2(fit.tangent[0].into())
    })?;
    column("width", &|_| edgels::WIDTH)?;
    column("scale", &|fit| fit.edgel().scale)?;
    column("scale_width", &|_| edgels::SCALE_WIDTH)?;
    column("likelihood", &|fit| fit.likelihood.into())?;
    column("blur", &|fit| fit.blur_variance().max(0.0).sqrt().into())?;
    column("dark", &|fit| grey(fit, -0.5))?;
    column("bright", &|fit| grey(fit, 0.5))?;
    column("contrast", &|fit| palette.unit * f64::from(fit.contrast))?;
    column("residual", &|fit| palette.unit * f64::from(fit.residual))?;
    column("position_error", &|fit| fit.squared_error().sqrt().into())?;
    column("window", &|fit| (2.0 * fit.bin).into())?;
    Ok((arrays, pairs_to_array(py, arcs)?))
}

#[pyfunction]
fn check_graph(py: Python<'_>, graph: GraphArrays<'_>) -> PyResult<()> {
    graph.run(py, |_, _| Ok(()))
}

#[pyfunction]
fn divergent_pairs<'py>(
    py: Python<'py>,
    graph: GraphArrays<'py>,
    scale_space: bool,
) -> PyResult<Bound<'py, PyArray2<i64>>> {
    let space = space(scale_space);
    pairs_to_array(
        py,
        graph.run(py, |graph, cancel| graph.divergent_pairs(space, cancel))?,
    )
}

#[pyfunction]
fn compress_graph<'py>(
    py: Python<'py>,
    graph: GraphArrays<'py>,
    scale_space: bool,
    published: bool,
) -> PyResult<Bound<'py, PyArray2<i64>>> {
    let (space, rule) = (
        space(scale_space),
        if published {
            Rule::Published
        } else {
            Rule::Greedy
        },
    );
    pairs_to_array(
        py,
        graph.run(py, |graph, cancel| graph.compress(space, rule, cancel))?,
    )
}

/// The cover's edgels as one polyline after another, their offsets, and which are closed.
#[pyfunction]
fn cover_graph<'py>(py: Python<'py>, graph: GraphArrays<'py>) -> PyResult<Bound<'py, PyDict>> {
    let paths = graph.run(py, |graph, cancel| graph.cover(cancel))?;
    let (mut vertices, mut offsets) = (Vec::new(), vec![0]);
    for path in &paths {
        vertices.extend(path.walk().map(i64::from));
        offsets.push(vertices.len() as i64);
    }
    let closed: Vec<bool> = paths.iter().map(|path| path.closed).collect();
    let arrays = PyDict::new(py);
    arrays.set_item("vertices", vertices.into_pyarray(py))?;
    arrays.set_item("offsets", offsets.into_pyarray(py))?;
    arrays.set_item("closed", closed.into_pyarray(py))?;
    Ok(arrays)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("MAX_EDGEL_SCALE", edgels::MAX_SCALE)?;
    module.add_function(wrap_pyfunction!(edgel_contours, module)?)?;
    module.add_function(wrap_pyfunction!(estimate_graph, module)?)?;
    module.add_function(wrap_pyfunction!(check_graph, module)?)?;
    module.add_function(wrap_pyfunction!(divergent_pairs, module)?)?;
    module.add_function(wrap_pyfunction!(compress_graph, module)?)?;
    module.add_function(wrap_pyfunction!(cover_graph, module)?)
}
