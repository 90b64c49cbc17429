//! Tensors as a kernel's arguments.

use std::any::Any;
use std::ops::{Deref, DerefMut};

use fatbin::Buffer;
use fatbin_device::__private::{Storage, StorageMut};
use pyo3::prelude::*;

/// A tensor to read. A kernel takes `&input` where it takes a [`Buffer`], and it dereferences to one.
///
/// ```no_run,standalone_crate
/// # use pyo3::{exceptions::PyValueError, prelude::*};
/// # fn example<'py>(call: &mut fatbin_python::Call<'py>, image: &Bound<'py, PyAny>) -> PyResult<()> {
/// let image = call.input::<u8>("image", image)?;
/// let &[height, width] = image.shape() else {
///     return Err(PyValueError::new_err("argument 'image' must have two axes"));
/// };
/// # Ok(()) }
/// ```
pub struct Input<T> {
    pub(crate) buffer: Buffer<T>,
    pub(crate) shape: Vec<usize>,
}

/// A tensor to write. A kernel takes `&mut output` where it takes a [`Buffer`], and it dereferences to one.
///
/// ```no_run,standalone_crate
/// # use fatbin_python::{Call, Input};
/// # use pyo3::prelude::*;
/// # mod my_kernels {
/// #     #[fatbin_device::kernel]
/// #     pub fn double(_: &[f32], _: fatbin_device::Output<f32>) {}
/// # }
/// # fn example<'py>(mut call: Call<'py>, x: Input<f32>) -> PyResult<Bound<'py, PyAny>> {
/// let mut doubled = call.new_output::<f32>(x.shape())?;
/// call.launch(x.len(), my_kernels::double(&x, &mut doubled))?;
/// call.wait()?;
/// Ok(doubled.into_python())
/// # }
/// # fn main() {}
/// ```
pub struct Output<'py, T> {
    pub(crate) tensor: Input<T>,
    pub(crate) object: Bound<'py, PyAny>,
}

impl<T> Input<T> {
    /// The size of each axis, but for those that `T` stands for.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }
}

impl<'py, T> Output<'py, T> {
    /// The size of each axis, but for those that `T` stands for.
    pub fn shape(&self) -> &[usize] {
        self.tensor.shape()
    }

    /// The tensor itself, to return.
    pub fn into_python(self) -> Bound<'py, PyAny> {
        self.object
    }
}

impl<T> Deref for Input<T> {
    type Target = Buffer<T>;

    fn deref(&self) -> &Buffer<T> {
        &self.buffer
    }
}

impl<T> Deref for Output<'_, T> {
    type Target = Buffer<T>;

    fn deref(&self) -> &Buffer<T> {
        &self.tensor.buffer
    }
}

impl<T> DerefMut for Output<'_, T> {
    fn deref_mut(&mut self) -> &mut Buffer<T> {
        &mut self.tensor.buffer
    }
}

// SAFETY: the parts are its buffer's. The call has refused every output that overlaps them, so nothing writes them.
unsafe impl<T> Storage<T> for Input<T> {
    fn parts(&self) -> (usize, usize, &dyn Any) {
        self.buffer.parts()
    }
}

// SAFETY: the parts are its buffer's. The call has refused every other argument that overlaps them, so only a mutable
// borrow of this one can write them.
unsafe impl<T> Storage<T> for Output<'_, T> {
    fn parts(&self) -> (usize, usize, &dyn Any) {
        self.tensor.parts()
    }
}

// SAFETY: the call has refused every other argument that overlaps its elements, so nothing else uses them.
unsafe impl<T> StorageMut<T> for Output<'_, T> {}
