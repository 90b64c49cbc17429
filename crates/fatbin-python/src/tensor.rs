//! Checks a tensor against what a kernel takes, and borrows its memory.
//!
//! It reads a [`DLTensor`](https://dmlc.github.io/dlpack/latest/c_api.html).

use std::ops::Range;
use std::ptr::{self, NonNull};

use dlpark::python::ImportedDlpack;
use dlpark::{DlpackFlags, TensorRef};
use fatbin::{Buffer, Device};
use pyo3::PyResult;

use crate::element::{Element, name_of};
use crate::errors::{wrong_type, wrong_value};

/// A tensor that holds a run of `T`s.
pub struct Tensor<T> {
    imported: ImportedDlpack,
    start: *mut T,
    len: usize,
    /// Without the axes of `T` itself.
    pub shape: Vec<usize>,
}

impl<T: Element> Tensor<T> {
    /// `name` is the argument's.
    pub fn check(name: &str, imported: ImportedDlpack) -> PyResult<Self> {
        let damaged = |error| wrong_value(name, format_args!("is damaged: {error}"));
        let tensor = imported.validate().map_err(damaged)?;
        if !tensor.dtype().matches(T::NUMBER) {
            let has = name_of(tensor.dtype());
            let needs = name_of(T::NUMBER);
            let problem = format!("holds {has}: convert it to {needs}");
            return Err(wrong_type(name, problem));
        }
        let whole_shape: Vec<_> = tensor.shape().iter().map(|&size| size as usize).collect();
        let axes = T::axes();
        let Some(shape) = whole_shape.strip_suffix(&axes[..]) else {
            let problem = format!("has the shape {whole_shape:?}, which must end in {axes:?}");
            return Err(wrong_value(name, problem));
        };
        if !is_contiguous(&tensor) {
            let remedy = "make it so, with `numpy.ascontiguousarray` or `.contiguous()`";
            let problem = format!("is not contiguous in row-major order: {remedy}");
            return Err(wrong_value(name, problem));
        }

        // An empty tensor may have any address, or none.
        let mut start = NonNull::<T>::dangling().as_ptr();
        if tensor.num_elements() > 0 {
            let address = tensor.data_ptr().expose_provenance();
            let address = address.wrapping_add(tensor.byte_offset() as usize);
            start = ptr::with_exposed_provenance_mut(address);
        }
        if start.is_null() || !start.is_aligned() {
            let alignment = align_of::<T>();
            let problem = format!("is not aligned to {alignment} bytes: pass a copy of it");
            return Err(wrong_value(name, problem));
        }
        Ok(Self {
            start,
            len: shape.iter().product(),
            shape: shape.to_vec(),
            imported,
        })
    }

    pub fn ensure_writable(&self, name: &str) -> PyResult<()> {
        // To write to a copy that its library has made for us would change nothing that the caller sees.
        let unwritable = DlpackFlags::READ_ONLY | DlpackFlags::IS_COPIED;
        if self.imported.flags().intersects(unwritable) {
            let problem = "is read-only, and the kernel writes it: pass a copy of it";
            return Err(wrong_value(name, problem));
        }
        Ok(())
    }

    pub fn addresses(&self) -> Range<usize> {
        let start = self.start.addr();
        start..start + self.len * size_of::<T>()
    }

    /// # Safety
    /// It is on `device`, and the stream that uses the buffer is in order with its library's work on it.
    pub unsafe fn into_buffer(self, device: &Device) -> fatbin::Result<Buffer<T>> {
        // SAFETY: `check` has seen that these are `len` of `T`, which stay until `imported` is dropped and calls
        // DLPack's deleter. They are on `device`, and the library's work on them is in order with ours.
        unsafe { Buffer::from_raw(device, self.start, self.len, self.imported) }
    }
}

/// The stride of an axis of size 1 says nothing, and libraries leave any number there.
fn is_contiguous(tensor: &TensorRef) -> bool {
    if tensor.num_elements() == 0 {
        return true;
    }
    let Some(strides) = tensor.strides() else {
        return true;
    };
    let mut expected = 1;
    for (&size, &stride) in tensor.shape().iter().zip(strides).rev() {
        if size != 1 && stride != expected {
            return false;
        }
        expected *= size;
    }
    true
}
