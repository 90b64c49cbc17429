//! Intel's GPUs, and the CPU behind Intel's runtime, through [OpenCL](https://registry.khronos.org/OpenCL/specs/3.0-unified/html/OpenCL_API.html).
//!
//! Buffers are Intel's [unified shared memory], so they have addresses as on HIP and CUDA, and a stream is an in-order
//! queue. A kernel's SPIR-V is compiled at its first launch, unless the cache has it.
//!
//! From the bottom up: raw calls (`api`), a listed device (`device`), an open one (`context`), and what the traits of
//! [`crate::backend`] ask for.
//!
//! [unified shared memory]: https://registry.khronos.org/OpenCL/extensions/intel/cl_intel_unified_shared_memory.html

mod api;
mod backend;
mod cache;
mod code;
mod context;
mod device;
mod errors;
mod kernel;
mod platforms;
mod program;
mod queue;
mod state;

pub use platforms::installation;
