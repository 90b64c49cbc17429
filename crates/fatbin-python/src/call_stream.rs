//! The stream that a call's work goes into, and how a tensor's library learns of it.
//!
//! [DLPack's Python protocol](https://dmlc.github.io/dlpack/latest/python_spec.html) says how a stream is named.

use std::cell::Cell;
use std::ffi::c_void;

use dlpark::ffi::DLDevice;
use dlpark::python::consumer::stream;
use dlpark::python::{DlpackStream, StreamArg};
use fatbin::Stream;
use pyo3::prelude::*;

use crate::place::Place;

pub struct CallStream {
    pub place: Place,
    pub ours: Stream,
    /// Whether a tensor's library works in another stream. DLPack lets it hold ours back, and has no way for us to
    /// hold back its own. Only a wait on the host then keeps its later work behind ours.
    is_shared_with_another: Cell<bool>,
}

impl CallStream {
    pub fn new(place: Place, ours: Stream) -> Self {
        Self {
            place,
            ours,
            is_shared_with_another: Cell::new(false),
        }
    }

    pub fn needs_a_wait(&self) -> bool {
        self.is_shared_with_another.get()
    }
}

// SAFETY: the stream is live, and each value is the one that DLPack gives it on that kind of device.
unsafe impl DlpackStream for CallStream {
    /// Only a library that is not in this stream already is told of it.
    fn as_python_arg(&self, _: Python, _: DLDevice) -> PyResult<StreamArg> {
        self.is_shared_with_another.set(true);
        match self.place {
            Place::Cpu => Ok(stream::none()),
            Place::Hip(_) => stream::rocm(self.ours.as_raw()),
            Place::Cuda(_) => Ok(stream::cuda(self.ours.as_raw())),
        }
    }

    /// Whether our work is behind the library's already. If not, the library is asked to hold ours back.
    unsafe fn wait_for_producer(&self, _: DLDevice, producer: *mut c_void) -> PyResult<bool> {
        Ok(self.place == Place::Cpu || producer == self.ours.as_raw())
    }
}
