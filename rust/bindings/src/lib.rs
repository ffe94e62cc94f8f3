//! The extension module `sureline._core`: check arrays, release the GIL, call the core, and move
//! the vectors out. Its types are declared in `python/sureline/_core.pyi`.

mod curves;
mod edgels;
mod export;
mod image;
mod level_lines;

mod arrays;
mod certify;
mod matching;
mod outlines;
mod particles;
mod regions;
mod shapes;
mod split;
mod steps;
mod threads;

use pyo3::prelude::*;

/// Fresh pages from the system cost more than the work done on them. This allocator reuses its
/// pages from call to call, and asks for huge ones.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add("MAX_PIXELS", sureline_core::image::MAX_PIXELS)?;
    module.add_function(wrap_pyfunction!(arrays::checksum, module)?)?;
    module.add_function(wrap_pyfunction!(arrays::interleave_into, module)?)?;
    threads::register(module)?;
    curves::register(module)?;
    export::register(module)?;

    regions::register(module)?;
    edgels::register(module)?;

    image::register(module)?;
    level_lines::register(module)?;
    matching::register(module)?;
    outlines::register(module)?;
    particles::register(module)?;
    certify::register(module)?;
    shapes::register(module)?;
    split::register(module)?;
    steps::register(module)?;
    Ok(())
}
