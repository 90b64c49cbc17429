//! Python's exceptions for what can go wrong.

use std::fmt::Display;

use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;

pyo3::create_exception!(
    fatbin,
    KernelPanic,
    PyRuntimeError,
    "A kernel panicked. What it wrote is incomplete, but the device can be used again."
);

/// Makes [`KernelPanic`] a class of `module`, where callers can catch it, and where `pickle` finds it for another process.
///
/// # Errors
/// Whatever Python raises on setting an attribute.
pub fn add_exceptions(module: &Bound<PyModule>) -> PyResult<()> {
    let class = module.py().get_type::<KernelPanic>();
    class.setattr("__module__", module.name()?)?;
    module.add("KernelPanic", class)
}

/// The exception for an error of `fatbin`: [`KernelPanic`], `MemoryError`, `ValueError`, or else `RuntimeError`.
///
/// ```no_run,standalone_crate
/// # use fatbin_python::{Call, Input, to_exception};
/// # fn example(call: Call, x: Input<f32>) -> pyo3::PyResult<()> {
/// let temporary = call.stream().zeroed::<f32>(x.len()).map_err(to_exception)?;
/// # Ok(()) }
/// ```
pub fn to_exception(error: fatbin::Error) -> PyErr {
    let message = error.to_string();
    match error {
        fatbin::Error::KernelPanic { .. } => KernelPanic::new_err(message),
        fatbin::Error::OutOfMemory { .. } => PyMemoryError::new_err(message),
        fatbin::Error::InvalidArgument(_) => PyValueError::new_err(message),
        _ => PyRuntimeError::new_err(message),
    }
}

pub fn wrong_type(name: &str, problem: impl Display) -> PyErr {
    PyTypeError::new_err(format!("argument '{name}' {problem}"))
}

pub fn wrong_value(name: &str, problem: impl Display) -> PyErr {
    PyValueError::new_err(format!("argument '{name}' {problem}"))
}

/// For an object that would not hand over its tensor, and has raised `cause`.
pub fn not_shared(name: &str, object: &Bound<PyAny>, cause: PyErr) -> PyErr {
    if !object.hasattr("__dlpack_device__").unwrap_or(false) {
        let kind = object.get_type().name().map(|kind| kind.to_string());
        let kind = kind.unwrap_or_default();
        let remedy = "pass a NumPy array, a PyTorch tensor, or another with `__dlpack__`";
        return wrong_type(name, format_args!("is a {kind}, and no tensor: {remedy}"));
    }
    // PyTorch adds a backtrace of its C++.
    let text = cause.to_string();
    let first_line = text.lines().next().unwrap_or_default();
    let error = wrong_type(name, format_args!("cannot be shared: {first_line}"));
    error.set_cause(object.py(), Some(cause));
    error
}
