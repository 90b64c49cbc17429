//! The devices and streams of one extension module.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ffi::c_void;
use std::sync::{LazyLock, Mutex, PoisonError};

use dlpark::ffi::DLDevice;
use dlpark::python::consumer::exchange::ExchangeApi;
use dlpark::python::{ImportedDlpack, dlpack_device};
use fatbin::{Device, Kernels, Report, Stream};
use pyo3::prelude::*;

use crate::call::Call;
use crate::call_stream::CallStream;
use crate::errors::{not_shared, to_exception};
use crate::place::Place;

/// More than PyTorch's pool has for one GPU.
const MAX_STREAMS: usize = 256;

thread_local! {
    /// Kept from call to call, so that a wait reports the panic of an earlier one that did not wait. Each thread has
    /// its own, so that it gets no other's panic. The latest comes first.
    static STREAMS: RefCell<VecDeque<(StreamKey, Stream)>> = RefCell::default();
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct StreamKey {
    runtime: *const Runtime,
    place: Place,
    /// `None` for a stream of our own.
    raw: Option<*mut c_void>,
}

/// An extension's kernels, and the devices that it has opened for them. It stands in a `static`.
///
/// A driver is loaded when the first tensor of its vendor is passed, and not at import.
///
/// ```no_run,standalone_crate
/// # use fatbin_python::Runtime;
/// # use pyo3::prelude::*;
/// static RUNTIME: Runtime = Runtime::new(|| fatbin::embedded!());
///
/// #[pyfunction]
/// fn devices(py: Python) -> PyResult<String> {
///     RUNTIME.report(py)
/// }
/// # fn main() {}
/// ```
pub struct Runtime {
    kernels: LazyLock<Kernels>,
    devices: Mutex<Vec<(Place, Device)>>,
}

impl Runtime {
    /// `kernels` is `|| fatbin::embedded!()`.
    pub const fn new(kernels: fn() -> Kernels) -> Self {
        Self {
            kernels: LazyLock::new(kernels),
            devices: Mutex::new(Vec::new()),
        }
    }

    /// Begins a call on the device of `tensor`, which is the argument `name`, and in its library's current stream.
    ///
    /// # Errors
    /// `TypeError` if it is no tensor, `ValueError` if it is on neither the CPU nor a GPU of AMD or NVIDIA, and
    /// `RuntimeError` if its device cannot run the kernels.
    pub fn call_on<'py>(
        &'static self,
        name: &'static str,
        tensor: &Bound<'py, PyAny>,
    ) -> PyResult<Call<'py>> {
        let found = locate(tensor).map_err(|cause| not_shared(name, tensor, cause))?;
        let place = Place::of(name, found.device)?;
        let key = StreamKey {
            runtime: self,
            place,
            raw: found.stream,
        };
        let stream = self.stream(tensor.py(), key).map_err(to_exception)?;
        let stream = CallStream::new(place, stream);
        Ok(Call::new(name, tensor, found.imported, stream))
    }

    /// The drivers and GPUs that were found, what each gets, and why.
    ///
    /// # Errors
    /// `RuntimeError` if the embedded code is damaged.
    pub fn report(&self, py: Python) -> PyResult<String> {
        let report = py.detach(|| Report::new(&self.kernels).map(|report| report.to_string()));
        report.map_err(to_exception)
    }

    fn stream(&self, py: Python, key: StreamKey) -> fatbin::Result<Stream> {
        let known = STREAMS.with_borrow(|streams| {
            let found = streams.iter().find(|(its_key, _)| *its_key == key);
            found.map(|(_, stream)| stream.clone())
        });
        if let Some(stream) = known {
            return Ok(stream);
        }
        let place = key.place;
        let device = py.detach(|| self.device(place))?;
        let stream = match key.raw {
            // SAFETY: the tensor's library has named it for this device. It gets work only in calls for which it is
            // named again, and the end of that work is marked when its buffers are dropped.
            Some(raw) => unsafe { Stream::from_raw(&device, raw) },
            None => device.new_stream()?,
        };
        // It is dropped after the borrow, since that may run a library's deleter, which could call us.
        let _oldest = STREAMS.with_borrow_mut(|streams| {
            streams.push_front((key, stream.clone()));
            streams.split_off(streams.len().min(MAX_STREAMS))
        });
        Ok(stream)
    }

    fn device(&self, place: Place) -> fatbin::Result<Device> {
        let mut devices = self.devices.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, device)) = devices.iter().find(|(its_place, _)| *its_place == place) {
            return Ok(device.clone());
        }
        let device = Device::open_with(&self.kernels, place.spec()?)?;
        devices.push((place, device.clone()));
        Ok(device)
    }
}

/// What the first look at a tensor finds. All but the device takes a library that has the `DLPackExchangeAPI` of
/// [DLPack's C API](https://dmlc.github.io/dlpack/latest/c_api.html).
struct Found {
    device: DLDevice,
    /// The library's current stream on that device.
    stream: Option<*mut c_void>,
    /// The tensor, ready for work in that stream.
    imported: Option<ImportedDlpack>,
}

fn locate(tensor: &Bound<PyAny>) -> PyResult<Found> {
    let tensor = tensor.as_borrowed();
    let Some(api) = ExchangeApi::from_object(tensor)? else {
        return Ok(Found {
            device: dlpack_device(tensor)?,
            stream: None,
            imported: None,
        });
    };
    let (imported, stream) = api.import_managed_no_sync(tensor)?.into_parts();
    // SAFETY: `import_managed_no_sync` has validated its header and its pointers.
    let device = unsafe { imported.tensor() }.device;
    Ok(Found {
        device,
        stream: Some(stream),
        imported: Some(ImportedDlpack::Versioned(imported)),
    })
}
