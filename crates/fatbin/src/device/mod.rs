mod code;
mod facts;

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

pub(crate) use code::{DeviceCode, LibraryLoader};
pub use facts::{Limits, Memory};
use fatbin_device::__private::Kernel;

use crate::backend::Place;
use crate::gpu::{Entry, GpuStream, SharedGpu};
use crate::host::Cpu;
use crate::launch::Job;
use crate::{Error, RawDevice, Result};

/// A GPU or the CPU, with a default stream.
///
/// It displays as one line that names the device and the target, or says why the CPU is used.
///
/// ```
/// use fatbin::{Device, DeviceSpec};
///
/// static KERNELS: fatbin::Kernels = fatbin::embedded!();
///
/// let best = Device::open(&KERNELS)?;
/// eprintln!("running on {best}");
///
/// let cpu = Device::open_with(&KERNELS, DeviceSpec::Cpu)?;
/// assert_eq!(cpu.id(), "cpu");
/// # Ok::<(), fatbin::Error>(())
/// ```
///
/// # Across threads and libraries
/// Clones are the same device, and any thread may use it. All who open one GPU share its buffers, though each has a
/// default stream of their own. The GPU is closed with the last device, stream, event, graph or memory that is of it,
/// and that waits for its work. fatbin leaves a thread's CUDA context and HIP device as it found them.
///
/// Packages that open the CPU, each with its own [`embedded!`](crate::embedded), share buffers likewise. Any other two
/// openings of the CPU are two devices, so that a test can have two.
#[derive(Clone)]
pub struct Device(Arc<Opened>);

struct Opened {
    identity: Identity,
    engine: Engine,
}

pub(crate) enum Engine {
    Cpu {
        cpu: Cpu,
        /// The package whose `embedded!` it was opened with.
        opener: Option<&'static str>,
    },
    Gpu {
        default_stream: Arc<GpuStream>,
        code: DeviceCode,
    },
}

pub(crate) struct Identity {
    pub id: String,
    pub description: String,
    pub target: Option<String>,
    pub wave_size: u32,
    pub limits: Limits,
    /// `None` on the CPU.
    pub memory_bytes: Option<usize>,
}

impl Device {
    pub(crate) fn new(identity: Identity, engine: Engine) -> Self {
        Self(Arc::new(Opened { identity, engine }))
    }

    /// `hip:0`, `cuda:1`, `opencl:0`, `cpu` or `check:32`, which parses as a [`DeviceSpec`](crate::DeviceSpec).
    pub fn id(&self) -> &str {
        &self.0.identity.id
    }

    /// The target whose code is loaded, or with only libraries' code that of the first; `None` on the CPU.
    pub fn target(&self) -> Option<&str> {
        self.0.identity.target.as_deref()
    }

    /// How many threads run in lockstep, as the loaded code records it; 1 on the CPU.
    pub fn wave_size(&self) -> usize {
        self.0.identity.wave_size as usize
    }

    /// Waits until the default stream's work is done.
    ///
    /// # Errors
    /// Those of [`Stream::synchronize`](crate::Stream::synchronize).
    pub fn synchronize(&self) -> Result<()> {
        self.gpu_stream()
            .map_or(Ok(()), |stream| stream.synchronize())
    }

    /// Gives the memory of dropped buffers back to the driver, for other libraries and processes.
    ///
    /// Without this, the GPU's pool keeps up to an eighth of its memory, and 256 MiB of pinned memory. What it has
    /// beyond that goes in the first wait that leaves all its streams idle. This call may wait for the whole GPU.
    ///
    /// # Errors
    /// If the driver fails.
    pub fn release_memory(&self) -> Result<()> {
        if let Some(gpu) = self.gpu() {
            gpu.store.release_all()?;
        }
        crate::withheld::free_unused();
        Ok(())
    }

    /// The driver's handles.
    pub fn as_raw(&self) -> RawDevice {
        self.gpu().map_or(RawDevice::Cpu, |gpu| gpu.backend.raw())
    }

    /// Makes this the calling thread's HIP device or CUDA context, for calls to other GPU libraries.
    ///
    /// # Errors
    /// If the driver fails.
    pub fn make_current(&self) -> Result<()> {
        self.gpu().map_or(Ok(()), |gpu| gpu.backend.make_current())
    }

    pub(crate) fn gpu_stream(&self) -> Option<&Arc<GpuStream>> {
        match &self.0.engine {
            Engine::Cpu { .. } => None,
            Engine::Gpu { default_stream, .. } => Some(default_stream),
        }
    }

    pub(crate) fn gpu(&self) -> Option<&Arc<SharedGpu>> {
        self.gpu_stream().map(|stream| &stream.gpu)
    }

    pub(crate) fn shares_memory_with(&self, other: &Self) -> bool {
        if Arc::ptr_eq(&self.0, &other.0) {
            return true;
        }
        match (&self.0.engine, &other.0.engine) {
            (Engine::Cpu { opener: ours, .. }, Engine::Cpu { opener: theirs, .. }) => {
                ours.is_some() && theirs.is_some() && ours != theirs
            }
            _ => match (self.gpu(), other.gpu()) {
                (Some(ours), Some(theirs)) => Arc::ptr_eq(ours, theirs),
                _ => false,
            },
        }
    }

    /// On a GPU alone.
    #[inline]
    pub(crate) fn entry(&self, kernel: &'static Kernel) -> Result<Cow<'_, Entry>> {
        match &self.0.engine {
            Engine::Gpu {
                code,
                default_stream,
            } => code.entry(kernel, &default_stream.gpu),
            Engine::Cpu { .. } => unreachable!("the CPU loads no code"),
        }
    }

    /// # Safety
    /// The job's buffers are this device's, and are borrowed.
    pub(crate) unsafe fn run_on_cpu(&self, job: &mut Job) -> Result<()> {
        match &self.0.engine {
            // SAFETY: the buffers are this device's, and so are on the heap. They are borrowed until this returns.
            Engine::Cpu { cpu, .. } => unsafe { cpu.run(job) },
            Engine::Gpu { .. } => unreachable!("a GPU has streams"),
        }
    }

    pub(crate) fn out_of_memory(&self, place: Place, bytes: usize) -> Error {
        if place == Place::Pinned {
            return Error::out_of_host_memory(bytes);
        }
        let memory = self.memory().ok().flatten();
        Error::OutOfMemory {
            device: self.id().into(),
            bytes,
            free_bytes: memory.map(|memory| memory.free_bytes),
            total_bytes: memory.map(|memory| memory.total_bytes),
        }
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
