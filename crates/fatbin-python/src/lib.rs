//! Launches fatbin's kernels on the tensors of NumPy, PyTorch and any other library that speaks
//! [DLPack](https://dmlc.github.io/dlpack/latest/python_spec.html). `cargo fatbin new --python` starts a project.
//!
//! ```no_run,standalone_crate
//! # use fatbin_python::Runtime;
//! # use pyo3::prelude::*;
//! # mod my_kernels {
//! #     #[fatbin_device::kernel]
//! #     pub fn double(_: &[f32], _: fatbin_device::Output<f32>) {}
//! # }
//! static RUNTIME: Runtime = Runtime::new(|| fatbin::embedded!());
//!
//! #[pyfunction]
//! fn double<'py>(x: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
//!     let mut call = RUNTIME.call_on("x", x)?;
//!     let x = call.input::<f32>("x", x)?;
//!     let mut out = call.new_output::<f32>(x.shape())?;
//!     call.launch(x.len(), my_kernels::double(&x, &mut out))?;
//!     call.wait()?;
//!     Ok(out.into_python())
//! }
//! # fn main() {}
//! ```
//!
//! Nothing is copied. A [`Call`] runs on the device of one of its tensors, and results are allocated by that tensor's
//! own library, so they have its type and obey its rules for streams and memory.
//!
//! # What is trusted
//! A library's description of its tensor, and that the stream which it names lives until the call ends. As with every
//! extension that releases the GIL, no other Python thread may write or resize a tensor while a call uses it.

mod allocating;
mod arguments;
mod call;
mod call_stream;
mod element;
mod errors;
mod place;
mod runtime;
mod tensor;

pub use arguments::{Input, Output};
pub use call::Call;
pub use element::Element;
pub use errors::{KernelPanic, add_exceptions, to_exception};
pub use runtime::Runtime;
