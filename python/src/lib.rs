//! `trawlnet._native`: the Rust API, in the few blocking calls that the Python half is built on.

mod batch;
mod engine;
mod page;

use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

pyo3::import_exception!(trawlnet._errors, UsageError);
pyo3::import_exception!(trawlnet._errors, UnavailableError);
pyo3::import_exception!(trawlnet._errors, StoppedError);
pyo3::import_exception!(trawlnet._errors, CrawlError);

fn exception(error: trawlnet::Error) -> PyErr {
    use trawlnet::Error::{Cancelled, Paused, Unavailable, Usage};
    let message = error.to_string();
    match error {
        Usage(_) => UsageError::new_err(message),
        Unavailable(_) => UnavailableError::new_err(message),
        Paused(_) | Cancelled(_) => StoppedError::new_err(message),
        _ => CrawlError::new_err(message),
    }
}

/// The `trawlnet` command. Returns its exit code.
#[pyfunction]
fn command(python: Python<'_>, arguments: Vec<std::ffi::OsString>) -> u8 {
    python.detach(|| trawlnet::command(arguments))
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(command, module)?)?;
    module.add_class::<batch::Plan>()?;
    module.add_class::<batch::Batch>()?;
    module.add_class::<page::Record>()?;
    module.add_class::<page::Element>()
}
