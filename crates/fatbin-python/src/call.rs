//! One call from Python: its tensors, its launches, and its end.

use std::ops::Range;

use dlpark::ffi::DLDataType;
use dlpark::python::{ImportRequest, ImportedDlpack};
use fatbin::{Launch, Stream};
use pyo3::exceptions::PyAttributeError;
use pyo3::prelude::*;

use crate::allocating;
use crate::arguments::{Input, Output};
use crate::call_stream::CallStream;
use crate::element::{Element, name_of};
use crate::errors::{not_shared, to_exception, wrong_type, wrong_value};
use crate::place::Place;
use crate::tensor::Tensor;

const RESULT: &str = "the result";

/// One call from Python, on one device and in one stream. [`Runtime::call_on`](crate::Runtime::call_on) begins it.
///
/// End it with [`wait`](Self::wait) or [`leave_queued`](Self::leave_queued). If it is dropped, as on an error, it waits.
///
/// ```no_run,standalone_crate
/// # use pyo3::prelude::*;
/// # static RUNTIME: fatbin_python::Runtime = fatbin_python::Runtime::new(|| fatbin::embedded!());
/// # mod my_kernels {
/// #     #[fatbin_device::kernel]
/// #     pub fn double_in_place(_: fatbin_device::Output<f32>) {}
/// # }
/// /// Doubles `x` in place, and returns while the GPU works.
/// #[pyfunction]
/// fn double(x: &Bound<PyAny>) -> PyResult<()> {
///     let mut call = RUNTIME.call_on("x", x)?;
///     let mut x = call.output::<f32>("x", x)?;
///     call.launch(x.len(), my_kernels::double_in_place(&mut x))?;
///     call.leave_queued()
/// }
/// # fn main() {}
/// ```
pub struct Call<'py> {
    model: Model<'py>,
    stream: CallStream,
    uses: Vec<Use>,
    has_ended: bool,
}

/// The tensor that began the call. It has chosen the device, and results are made like it.
struct Model<'py> {
    name: &'static str,
    object: Bound<'py, PyAny>,
    /// If it had to be imported to learn its stream, until it is taken as an argument.
    imported: Option<ImportedDlpack>,
    /// Once it has been taken as an argument.
    number: Option<DLDataType>,
}

/// The memory of an argument.
struct Use {
    name: &'static str,
    addresses: Range<usize>,
    access: Access,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    Read,
    Write,
}

/// Lets a launch into [`Python::detach`], which runs it on this very thread. That asks for `Send` only to keep
/// Python's objects out.
struct WithoutPython<'a>(fatbin::Call<'a>);

// SAFETY: it never leaves the thread, and holds only numbers and buffers.
unsafe impl Send for WithoutPython<'_> {}

impl WithoutPython<'_> {
    fn launch(self, stream: &Stream, threads: Launch) -> fatbin::Result<()> {
        stream.launch(threads, self.0)
    }
}

impl<'py> Call<'py> {
    pub(crate) fn new(
        name: &'static str,
        tensor: &Bound<'py, PyAny>,
        imported: Option<ImportedDlpack>,
        stream: CallStream,
    ) -> Self {
        let model = Model {
            name,
            object: tensor.clone(),
            imported,
            number: None,
        };
        Self {
            model,
            stream,
            uses: Vec::new(),
            has_ended: false,
        }
    }

    /// Takes the argument `name` to read.
    ///
    /// # Errors
    /// `TypeError` if it is no tensor, or holds other numbers. `ValueError` if it is on another device, is not
    /// contiguous or aligned, lacks the axes of `T`, or shares memory with an output. The message has `name`.
    pub fn input<T: Element>(
        &mut self,
        name: &'static str,
        object: &Bound<'py, PyAny>,
    ) -> PyResult<Input<T>> {
        let tensor = self.import(name, object)?;
        self.claim(name, tensor, Access::Read)
    }

    /// Takes the argument `name` to write, or to change in place.
    ///
    /// # Errors
    /// Those of [`input`](Self::input), and `ValueError` if it is read-only or shares memory with any other argument.
    pub fn output<T: Element>(
        &mut self,
        name: &'static str,
        object: &Bound<'py, PyAny>,
    ) -> PyResult<Output<'py, T>> {
        let tensor = self.import(name, object)?;
        tensor.ensure_writable(name)?;
        let tensor = self.claim(name, tensor, Access::Write)?;
        let object = object.clone();
        Ok(Output { tensor, object })
    }

    /// A new tensor, of the kind of that which began the call. It holds any values, for a kernel to set.
    ///
    /// `shape` leaves out the axes that `T` stands for: with `[f32; 3]`, `&[n]` gives the shape (n, 3).
    ///
    /// # Errors
    /// `TypeError` if that tensor's library cannot make one, and whatever the library raises, as for a lack of memory.
    pub fn new_output<T: Element>(&mut self, shape: &[usize]) -> PyResult<Output<'py, T>> {
        let whole_shape = [shape, &T::axes()].concat();
        let of_model = self.model.number;
        let is_like_model = of_model.is_some_and(|number| number.matches(T::NUMBER));
        let number = (!is_like_model).then(|| name_of(T::NUMBER));
        let object = allocating::empty_like(&self.model.object, &whole_shape, number)
            .map_err(|cause| self.cannot_allocate(cause))?;
        // Nothing else has seen it, so it may be written even if its library never changes a tensor.
        let tensor = self.import(RESULT, &object)?;
        let tensor = self.claim(RESULT, tensor, Access::Write)?;
        Ok(Output { tensor, object })
    }

    /// As [`Stream::launch`]. The GIL is released, since the CPU runs the kernel here.
    ///
    /// # Errors
    /// Those of [`Stream::launch`], through [`to_exception`].
    pub fn launch(&self, threads: impl Into<Launch>, call: fatbin::Call) -> PyResult<()> {
        let stream = self.stream();
        let threads = threads.into();
        let call = WithoutPython(call);
        let launched = self.py().detach(|| call.launch(stream, threads));
        launched.map_err(to_exception)
    }

    /// For temporaries, copies and `fatbin-primitives`. It is not to be used once the call has ended.
    ///
    /// Whatever waits on it holds the GIL, unlike [`wait`](Self::wait).
    pub fn stream(&self) -> &Stream {
        &self.stream.ours
    }

    /// Waits for the stream with the GIL released.
    ///
    /// # Errors
    /// [`KernelPanic`](crate::KernelPanic) if a kernel has panicked, and `RuntimeError` if the device has failed.
    pub fn wait(mut self) -> PyResult<()> {
        self.synchronize()
    }

    /// Returns while the GPU works, as PyTorch's own functions do. Later work of the tensors' library is in order.
    ///
    /// A panic is raised by this thread's next call that waits in that stream. If a tensor's library does not tell
    /// its stream, which PyTorch does from 2.10 on, this is [`wait`](Self::wait).
    ///
    /// # Errors
    /// Those of [`wait`](Self::wait), if it has to wait.
    pub fn leave_queued(mut self) -> PyResult<()> {
        if self.stream.needs_a_wait() {
            return self.wait();
        }
        self.has_ended = true;
        Ok(())
    }

    fn py(&self) -> Python<'py> {
        self.model.object.py()
    }

    fn synchronize(&mut self) -> PyResult<()> {
        self.has_ended = true;
        let stream = self.stream();
        let waited = self.py().detach(|| stream.synchronize());
        waited.map_err(to_exception)
    }

    fn import<T: Element>(&mut self, name: &str, object: &Bound<PyAny>) -> PyResult<Tensor<T>> {
        let is_model = object.is(&self.model.object);
        let kept = self.model.imported.take_if(|_| is_model);
        let imported = match kept {
            Some(imported) => imported,
            None => self.ask_library(name, object)?,
        };
        let tensor = Tensor::check(name, imported)?;
        if is_model {
            self.model.number = Some(T::NUMBER);
        }
        Ok(tensor)
    }

    /// Has its library hand over the tensor, ready for work in our stream.
    fn ask_library(&self, name: &str, object: &Bound<PyAny>) -> PyResult<ImportedDlpack> {
        let refused = |cause| not_shared(name, object, cause);
        let request = ImportRequest::new(object.as_borrowed()).map_err(refused)?;
        let place = Place::of(name, request.device().map_err(refused)?)?;
        if place != self.stream.place {
            let model = self.model.name;
            let here = self.stream.place;
            let problem =
                format!("is on {place}, and '{model}' is on {here}: move them to one device");
            return Err(wrong_value(name, problem));
        }
        request.import(Some(&self.stream), None).map_err(refused)
    }

    fn claim<T: Element>(
        &mut self,
        name: &'static str,
        mut tensor: Tensor<T>,
        access: Access,
    ) -> PyResult<Input<T>> {
        let claim = Use {
            name,
            addresses: tensor.addresses(),
            access,
        };
        if let Some(other) = self.uses.iter().find(|other| other.conflicts_with(&claim)) {
            let problem = format!(
                "shares memory with '{}', and one of them is written: pass a copy of one",
                other.name
            );
            return Err(wrong_value(name, problem));
        }
        self.uses.push(claim);
        let shape = std::mem::take(&mut tensor.shape);
        // SAFETY: either our stream is the one that its library has named for this tensor, or `ask_library` has
        // compared the devices and put the streams in order.
        let buffer = unsafe { tensor.into_buffer(self.stream().device()) };
        let buffer = buffer.map_err(to_exception)?;
        Ok(Input { buffer, shape })
    }

    /// A library that is out of memory raises its own exception, which its users catch.
    fn cannot_allocate(&self, cause: PyErr) -> PyErr {
        if !cause.is_instance_of::<PyAttributeError>(self.py()) {
            return cause;
        }
        let problem =
            format!("is of a library that cannot make the result ({cause}): pass an output");
        wrong_type(self.model.name, problem)
    }
}

impl Use {
    fn conflicts_with(&self, other: &Self) -> bool {
        let start = self.addresses.start.max(other.addresses.start);
        let end = self.addresses.end.min(other.addresses.end);
        start < end && (self.access == Access::Write || other.access == Access::Write)
    }
}

impl Drop for Call<'_> {
    fn drop(&mut self) {
        if !self.has_ended {
            // The error that has cut the call short is the one to raise.
            let _ = self.synchronize();
        }
    }
}
