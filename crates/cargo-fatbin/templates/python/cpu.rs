use fatbin_python::Runtime;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

static RUNTIME: Runtime = Runtime::new(|| fatbin::embedded!());

/// Multiplies two float32 tensors element by element, on the device that they are on.
#[pyfunction]
#[pyo3(signature = (a, b, *, out = None, wait = true))]
fn multiply<'py>(
    a: &Bound<'py, PyAny>,
    b: &Bound<'py, PyAny>,
    out: Option<&Bound<'py, PyAny>>,
    wait: bool,
) -> PyResult<Bound<'py, PyAny>> {
    let mut call = RUNTIME.call_on("a", a)?;
    let a = call.input::<f32>("a", a)?;
    let b = call.input::<f32>("b", b)?;
    let mut out = match out {
        Some(out) => call.output::<f32>("out", out)?,
        None => call.new_output::<f32>(a.shape())?,
    };
    for (name, shape) in [("b", b.shape()), ("out", out.shape())] {
        if shape != a.shape() {
            let message = format!("argument '{name}' must have the shape {:?}", a.shape());
            return Err(PyValueError::new_err(message));
        }
    }

    let kernel = my_kernels::multiply(&a, &b, &mut out);
    call.launch(a.len(), kernel)?;
    if wait {
        call.wait()?;
    } else {
        call.leave_queued()?;
    }
    Ok(out.into_python())
}

/// The drivers and GPUs that were found, and the code that each gets.
#[pyfunction]
fn devices(py: Python) -> PyResult<String> {
    RUNTIME.report(py)
}

#[pymodule(name = "@MODULE@")]
fn extension(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(multiply, module)?)?;
    module.add_function(wrap_pyfunction!(devices, module)?)?;
    fatbin_python::add_exceptions(module)
}
