use std::ffi::c_void;

/// The driver's own handles, for other GPU libraries. They are valid while the [`Device`](crate::Device) lives.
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
    /// The CPU or the checking device, where buffers are ordinary memory.
    Cpu,
    /// A device of Intel's OpenCL. Its buffers are unified shared memory, and its streams are in-order queues.
    OpenCl {
        /// Its `cl_device_id`.
        device: *mut c_void,
        /// The `cl_context` that its memory and its queues are of.
        context: *mut c_void,
    },
}
