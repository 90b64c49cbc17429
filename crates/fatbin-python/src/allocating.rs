//! Has a tensor's own library make another.
//!
//! Memory of ours would be freed when Python lets go of it, while work that we cannot see may still be queued on it.
//! The library's own allocator knows of that work.

use pyo3::exceptions::PyAttributeError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

/// A tensor of the kind and on the device of `model`. `number` is a name such as `float32`, or `None` for the model's.
pub fn empty_like<'py>(
    model: &Bound<'py, PyAny>,
    shape: &[usize],
    number: Option<String>,
) -> PyResult<Bound<'py, PyAny>> {
    let py = model.py();
    let shape = PyTuple::new(py, shape)?;
    let keywords = PyDict::new(py);

    // PyTorch's way.
    if let Some(new_empty) = model.getattr_opt(intern!(py, "new_empty"))? {
        let Some(number) = number else {
            return new_empty.call1((shape,));
        };
        let library = library_of(&model.getattr(intern!(py, "dtype"))?)?;
        keywords.set_item(intern!(py, "dtype"), library.getattr(number)?)?;
        return new_empty.call((shape,), Some(&keywords));
    }

    // NumPy's way, which CuPy and JAX follow.
    let library = match model.call_method0(intern!(py, "__array_namespace__")) {
        Err(error) if error.is_instance_of::<PyAttributeError>(py) => library_of(model)?,
        namespace => namespace?,
    };
    keywords.set_item(intern!(py, "shape"), shape)?;
    keywords.set_item(intern!(py, "dtype"), number)?;
    // A subclass, such as a masked array, would hand on what it says of the model's values. CuPy refuses the word.
    if library.getattr(intern!(py, "__name__"))?.eq("numpy")? {
        keywords.set_item(intern!(py, "subok"), false)?;
    }
    library.call_method(intern!(py, "empty_like"), (model,), Some(&keywords))
}

/// The top-level module that defines the type of `object`.
fn library_of<'py>(object: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let module = object.get_type().module()?.to_string();
    let (top, _) = module.split_once('.').unwrap_or((&module, ""));
    object.py().import(top).map(Bound::into_any)
}
