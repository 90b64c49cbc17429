use std::ffi::c_void;
use std::fmt;
use std::sync::Arc;

use fatbin_device::__private::Packed;

use crate::backend::{Backend, Queue};
use crate::{Buffer, Call, DeviceSpec, Kernels, Launch, Plain, Result, Stream, Total, choose};

/// A GPU with the kernels loaded, or the CPU. Clones share it, and any thread may use it.
///
/// It displays as one line that names the device and the target, or says why the CPU is used.
#[derive(Clone)]
pub struct Device(pub(crate) Arc<Opened>);

pub(crate) struct Opened {
    pub identity: Identity,
    pub default_queue: Arc<dyn Queue>,
    pub backend: Arc<dyn Backend>,
}

pub(crate) struct Identity {
    pub id: String,
    pub description: String,
    pub target: Option<String>,
    pub wave_size: u32,
}

/// The driver's own handles, for other GPU libraries. They are valid while the [`Device`] lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RawDevice {
    /// An AMD GPU.
    Hip {
        /// The number that `hipSetDevice` takes.
        ordinal: i32,
    },
    /// An NVIDIA GPU.
    Cuda {
        /// The number that `cudaSetDevice` takes.
        ordinal: i32,
        /// Its primary `CUcontext`, which the CUDA runtime uses too.
        context: *mut c_void,
    },
    /// The CPU, where buffers are ordinary memory.
    Cpu,
}

impl Device {
    /// Opens the device that `FATBIN_DEVICE` names; without that, the best GPU, or else the CPU.
    pub fn open(kernels: &Kernels) -> Result<Self> {
        Self::open_with(kernels, DeviceSpec::from_env()?)
    }

    /// Opens the best device that `spec` allows.
    pub fn open_with(kernels: &Kernels, spec: DeviceSpec) -> Result<Self> {
        choose::open(kernels, spec)
    }

    /// Opens every GPU that can run the kernels, the best first. [`Report`](crate::Report) explains the others.
    pub fn open_all(kernels: &Kernels) -> Result<Vec<Self>> {
        choose::open_all(kernels)
    }

    pub(crate) fn new(identity: Identity, backend: Arc<dyn Backend>) -> Result<Self> {
        Ok(Self(Arc::new(Opened {
            identity,
            default_queue: backend.clone().new_queue()?,
            backend,
        })))
    }

    /// `hip:0`, `cuda:1` or `cpu`.
    pub fn id(&self) -> &str {
        &self.0.identity.id
    }

    /// The target whose code is loaded; `None` on the CPU.
    pub fn target(&self) -> Option<&str> {
        self.0.identity.target.as_deref()
    }

    /// How many threads run in lockstep, as the loaded code records it; 1 on the CPU.
    pub fn wave_size(&self) -> usize {
        self.0.identity.wave_size as usize
    }

    /// A buffer of `len` zeros.
    pub fn zeroed<T: Plain>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::zeroed(self, len)
    }

    /// A buffer that holds a copy of `values`.
    pub fn upload<T: Plain>(&self, values: &[T]) -> Result<Buffer<T>> {
        Buffer::uploaded(self, values)
    }

    /// A total at zero, for a kernel's `Sum`.
    pub fn total(&self) -> Result<Total> {
        self.zeroed(1).map(Total)
    }

    /// Starts a kernel on the default stream. See [`Stream::launch`].
    pub fn launch(&self, threads: impl Into<Launch>, call: Call<'_>) -> Result<()> {
        crate::stream::launch(
            self,
            &self.0.default_queue,
            threads.into(),
            &mut Packed::of(call),
        )
    }

    /// Waits for the default stream. See [`Stream::synchronize`].
    pub fn synchronize(&self) -> Result<()> {
        self.0.default_queue.wait()
    }

    /// The stream that [`launch`](Self::launch) and all copies use.
    pub fn default_stream(&self) -> Stream {
        Stream {
            queue: self.0.default_queue.clone(),
            device: self.clone(),
        }
    }

    /// A stream whose kernels may run beside those of the others.
    pub fn new_stream(&self) -> Result<Stream> {
        Ok(Stream {
            queue: self.0.backend.clone().new_queue()?,
            device: self.clone(),
        })
    }

    /// The driver's handles. Every call of fatbin makes its device current on the calling thread.
    pub fn as_raw(&self) -> RawDevice {
        self.0.backend.raw()
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.id(), self.0.identity.description)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({self})")
    }
}
