//! The functions and the constants that we use, as `cl.h` and `cl_ext.h` declare them.
//!
//! See <https://github.com/KhronosGroup/OpenCL-Headers>.

use std::ffi::{c_char, c_void};
use std::ptr;

use super::errors::check;
use crate::Result;
use crate::backend::Address;
use crate::discovery::{Lookup, text_of};

/// An opaque handle of the driver's. As a number it may cross threads, which OpenCL allows.
pub type Handle = usize;
/// A callback, its data, or a list of properties, where we never pass one.
pub type Nothing = usize;

/// A table with a checked method for each function. One that `gives` a handle reports its error through a last
/// parameter, which the method adds.
macro_rules! functions {
    (
        $(#[$doc:meta])* $table:ident {
            $(fn $method:ident($($argument:ident: $ty:ty),*) = $name:ident;)*
        } giving {
            $(fn $maker:ident($($its_argument:ident: $its_ty:ty),*) = $its_name:ident;)*
        }
    ) => {
        $(#[$doc])*
        pub struct $table {
            $($method: unsafe extern "C" fn($($ty),*) -> i32,)*
            $($maker: unsafe extern "C" fn($($its_ty,)* *mut i32) -> Handle,)*
        }

        #[allow(clippy::too_many_arguments, clippy::missing_transmute_annotations)]
        impl $table {
            pub fn resolve(lookup: Lookup) -> Result<Self, String> {
                let find = |name| lookup(name).ok_or_else(|| format!("it lacks the function {name}"));
                // SAFETY: the driver's function of each name has the signature of that field.
                unsafe {
                    Ok(Self {
                        $($method: std::mem::transmute(find(stringify!($name))?),)*
                        $($maker: std::mem::transmute(find(stringify!($its_name))?),)*
                    })
                }
            }

            $(
                /// # Safety
                /// As OpenCL documents this function.
                pub unsafe fn $method(&self, $($argument: $ty),*) -> Result<()> {
                    // SAFETY: the function's library is never unloaded, and the arguments are as OpenCL documents them.
                    check(stringify!($name), unsafe { (self.$method)($($argument),*) })
                }
            )*
            $(
                /// # Safety
                /// As OpenCL documents this function.
                pub unsafe fn $maker(&self, $($its_argument: $its_ty),*) -> Result<Handle> {
                    let mut code = 0;
                    // SAFETY: the function's library is never unloaded, the arguments are as OpenCL documents them, and
                    // the last has room for its one integer.
                    let handle = unsafe { (self.$maker)($($its_argument,)* &mut code) };
                    check(stringify!($its_name), code).map(|()| handle)
                }
            )*
        }
    };
}

functions! {
    /// What the loader of drivers exports.
    Api {
        fn platforms(room: u32, platforms: *mut Handle, count: *mut u32) = clGetPlatformIDs;
        fn platform_info(platform: Handle, which: u32, room: usize, to: *mut c_void, len: *mut usize) = clGetPlatformInfo;
        fn devices(platform: Handle, types: u64, room: u32, devices: *mut Handle, count: *mut u32) = clGetDeviceIDs;
        fn device_info(device: Handle, which: u32, room: usize, to: *mut c_void, len: *mut usize) = clGetDeviceInfo;
        fn release_context(context: Handle) = clReleaseContext;
        fn release_buffer(buffer: Handle) = clReleaseMemObject;

        fn build(
            program: Handle, count: u32, devices: *const Handle, options: *const c_char, callback: Nothing, data: Nothing
        ) = clBuildProgram;
        fn build_info(
            program: Handle, device: Handle, which: u32, room: usize, to: *mut c_void, len: *mut usize
        ) = clGetProgramBuildInfo;
        fn program_info(program: Handle, which: u32, room: usize, to: *mut c_void, len: *mut usize) = clGetProgramInfo;
        fn release_program(program: Handle) = clReleaseProgram;
        fn kernel_info(
            kernel: Handle, device: Handle, which: u32, room: usize, to: *mut c_void, len: *mut usize
        ) = clGetKernelWorkGroupInfo;
        fn wave_info(
            kernel: Handle, device: Handle, which: u32, input_bytes: usize, input: *const usize,
            room: usize, to: *mut c_void, len: *mut usize
        ) = clGetKernelSubGroupInfo;
        fn set_argument(kernel: Handle, index: u32, bytes: usize, value: *const c_void) = clSetKernelArg;
        fn release_kernel(kernel: Handle) = clReleaseKernel;

        fn launch(
            queue: Handle, kernel: Handle, axes: u32, offset: Nothing, threads: *const usize, block: *const usize,
            waits: u32, wait_for: *const Handle, event: *mut Handle
        ) = clEnqueueNDRangeKernel;
        fn mark(queue: Handle, waits: u32, wait_for: *const Handle, event: *mut Handle) = clEnqueueMarkerWithWaitList;
        fn hold(queue: Handle, waits: u32, wait_for: *const Handle, event: *mut Handle) = clEnqueueBarrierWithWaitList;
        fn flush(queue: Handle) = clFlush;
        fn finish(queue: Handle) = clFinish;
        fn release_queue(queue: Handle) = clReleaseCommandQueue;

        fn event_info(event: Handle, which: u32, room: usize, to: *mut c_void, len: *mut usize) = clGetEventInfo;
        fn event_time(event: Handle, which: u32, room: usize, to: *mut c_void, len: *mut usize) = clGetEventProfilingInfo;
        fn wait_for_events(count: u32, events: *const Handle) = clWaitForEvents;
        fn release_event(event: Handle) = clReleaseEvent;
    } giving {
        fn create_context(
            properties: *const usize, count: u32, devices: *const Handle, callback: Nothing, data: Nothing
        ) = clCreateContext;
        fn create_queue(context: Handle, device: Handle, properties: *const u64) = clCreateCommandQueueWithProperties;
        fn create_buffer(context: Handle, flags: u64, bytes: usize, contents: *const c_void) = clCreateBuffer;
        fn program_from_spirv(context: Handle, module: *const u8, bytes: usize) = clCreateProgramWithIL;
        fn program_from_binary(
            context: Handle, count: u32, devices: *const Handle, lens: *const usize, binaries: *const *const u8,
            statuses: *mut i32
        ) = clCreateProgramWithBinary;
        fn create_kernel(program: Handle, name: *const c_char) = clCreateKernel;
    }
}

functions! {
    /// One platform's `cl_intel_unified_shared_memory`.
    MemoryApi {
        fn free(context: Handle, address: Address) = clMemBlockingFreeINTEL;
        fn set_address(kernel: Handle, index: u32, address: Address) = clSetKernelArgMemPointerINTEL;
        fn fill(
            queue: Handle, to: Address, pattern: *const u8, pattern_bytes: usize, bytes: usize,
            waits: u32, wait_for: *const Handle, event: *mut Handle
        ) = clEnqueueMemFillINTEL;
        fn copy(
            queue: Handle, is_blocking: u32, to: Address, from: Address, bytes: usize,
            waits: u32, wait_for: *const Handle, event: *mut Handle
        ) = clEnqueueMemcpyINTEL;
    } giving {
        fn allocate(context: Handle, device: Handle, properties: Nothing, bytes: usize, alignment: u32) = clDeviceMemAllocINTEL;
        fn allocate_pinned(context: Handle, properties: Nothing, bytes: usize, alignment: u32) = clHostMemAllocINTEL;
    }
}

/// `clGetExtensionFunctionAddressForPlatform`.
pub type FindExtension = unsafe extern "C" fn(Handle, *const c_char) -> *const c_void;

/// A call of one of the functions that tell a fact. It takes the room for that, its place, and a place for its length.
pub trait Query: Fn(usize, *mut c_void, *mut usize) -> Result<()> {}

impl<F: Fn(usize, *mut c_void, *mut usize) -> Result<()>> Query for F {}

pub fn bytes(query: impl Query) -> Result<Vec<u8>> {
    let mut len = 0;
    query(0, ptr::null_mut(), &mut len)?;
    let mut bytes = vec![0_u8; len];
    query(len, bytes.as_mut_ptr().cast(), ptr::null_mut())?;
    Ok(bytes)
}

pub fn text(query: impl Query) -> Result<String> {
    Ok(text_of(&bytes(query)?).trim().to_owned())
}

/// An integer of 4 or 8 bytes.
pub fn number(query: impl Query) -> Result<u64> {
    let mut number = 0_u64;
    query(
        size_of_val(&number),
        (&raw mut number).cast(),
        ptr::null_mut(),
    )?;
    Ok(number)
}

pub const PLATFORM_NAME: u32 = 0x0902;

pub const DEVICE_TYPE: u32 = 0x1000;
pub const DEVICE_VENDOR_ID: u32 = 0x1001;
pub const DEVICE_MAX_COMPUTE_UNITS: u32 = 0x1002;
pub const DEVICE_MAX_WORK_GROUP_SIZE: u32 = 0x1004;
pub const DEVICE_MAX_MEM_ALLOC_SIZE: u32 = 0x1010;
pub const DEVICE_SINGLE_FP_CONFIG: u32 = 0x101B;
pub const DEVICE_GLOBAL_MEM_SIZE: u32 = 0x101F;
pub const DEVICE_LOCAL_MEM_SIZE: u32 = 0x1023;
pub const DEVICE_NAME: u32 = 0x102B;
pub const DRIVER_VERSION: u32 = 0x102D;
pub const DEVICE_EXTENSIONS: u32 = 0x1030;
pub const DEVICE_HOST_UNIFIED_MEMORY: u32 = 0x1035;
pub const DEVICE_IL_VERSION: u32 = 0x105B;
pub const DEVICE_SUB_GROUP_SIZES_INTEL: u32 = 0x4108;
pub const DEVICE_ID_INTEL: u32 = 0x4251;
pub const DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL: u32 = 0x4254;
pub const DEVICE_NUM_THREADS_PER_EU_INTEL: u32 = 0x4255;

pub const DEVICE_TYPE_CPU: u64 = 1 << 1;
pub const DEVICE_TYPE_GPU: u64 = 1 << 2;
pub const FP_DENORM: u64 = 1 << 0;
pub const FP_CORRECTLY_ROUNDED_DIVIDE_SQRT: u64 = 1 << 7;

pub const CONTEXT_PLATFORM: usize = 0x1084;
pub const QUEUE_PROPERTIES: u64 = 0x1093;
pub const QUEUE_PROFILING_ENABLE: u64 = 1 << 1;
pub const MEM_READ_ONLY: u64 = 1 << 2;
pub const MEM_COPY_HOST_PTR: u64 = 1 << 5;

pub const PROGRAM_BINARY_SIZES: u32 = 0x1165;
pub const PROGRAM_BINARIES: u32 = 0x1166;
pub const PROGRAM_BUILD_LOG: u32 = 0x1183;
pub const KERNEL_WORK_GROUP_SIZE: u32 = 0x11B0;
pub const KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE: u32 = 0x2033;
pub const EVENT_COMMAND_EXECUTION_STATUS: u32 = 0x11D3;
pub const PROFILING_COMMAND_END: u32 = 0x1283;
