//! The functions that we call, as [HIP] and [CUDA] declare them.
//!
//! [HIP]: https://rocm.docs.amd.com/projects/HIP/en/latest/
//! [CUDA]: https://docs.nvidia.com/cuda/cuda-driver-api/

use std::ffi::{c_char, c_int, c_uint, c_void};

use super::{Handle, function_table};
use crate::backend::Address;

function_table!(hip:
    /// The functions that HIP and CUDA have in common, name apart.
    Api {
        fn init(flags: c_uint) = hipInit, cuInit;
        fn version(version: *mut c_int) = hipRuntimeGetVersion, cuDriverGetVersion;
        fn device_count(count: *mut c_int) = hipGetDeviceCount, cuDeviceGetCount;

        fn load_module(module: *mut Handle, image: *const c_void) = hipModuleLoadData, cuModuleLoadData;
        fn unload_module(module: Handle) = hipModuleUnload, cuModuleUnload;
        fn function(function: *mut Handle, module: Handle, name: *const c_char) = hipModuleGetFunction, cuModuleGetFunction;
        fn global(address: *mut Address, bytes: *mut usize, module: Handle, name: *const c_char)
            = hipModuleGetGlobal, cuModuleGetGlobal_v2;
        fn launch(
            function: Handle, blocks_x: c_uint, blocks_y: c_uint, blocks_z: c_uint, size_x: c_uint, size_y: c_uint,
            size_z: c_uint, shared_bytes: c_uint, stream: Handle, parameters: *mut *mut c_void, extra: *mut *mut c_void
        ) = hipModuleLaunchKernel, cuLaunchKernel;

        fn blocks_per_unit(blocks: *mut c_int, function: Handle, threads: c_int, shared_bytes: usize)
            = hipModuleOccupancyMaxActiveBlocksPerMultiprocessor, cuOccupancyMaxActiveBlocksPerMultiprocessor;

        fn memory(free_bytes: *mut usize, total_bytes: *mut usize) = hipMemGetInfo, cuMemGetInfo_v2;
        fn allocate(address: *mut Address, bytes: usize) = hipMalloc, cuMemAlloc_v2;
        fn free(address: Address) = hipFree, cuMemFree_v2;
        fn allocate_pinned(address: *mut Address, bytes: usize, flags: c_uint) = hipHostMalloc, cuMemHostAlloc;
        fn free_pinned(address: Address) = hipHostFree, cuMemFreeHost;
        fn address_on_device(address: *mut Address, pinned: Address, flags: c_uint)
            = hipHostGetDevicePointer, cuMemHostGetDevicePointer_v2;
        fn fill(address: Address, value: u8, bytes: usize, stream: Handle) = hipMemsetD8Async, cuMemsetD8Async;
        fn upload(to: Address, from: Address, bytes: usize, stream: Handle) = hipMemcpyHtoDAsync, cuMemcpyHtoDAsync_v2;
        fn download(to: Address, from: Address, bytes: usize, stream: Handle) = hipMemcpyDtoHAsync, cuMemcpyDtoHAsync_v2;
        fn copy(to: Address, from: Address, bytes: usize, stream: Handle) = hipMemcpyDtoDAsync, cuMemcpyDtoDAsync_v2;

        fn create_stream(stream: *mut Handle, flags: c_uint) = hipStreamCreateWithFlags, cuStreamCreate;
        fn destroy_stream(stream: Handle) = hipStreamDestroy, cuStreamDestroy_v2;
        fn wait_for_stream(stream: Handle) = hipStreamSynchronize, cuStreamSynchronize;
        fn hold_stream(stream: Handle, event: Handle, flags: c_uint) = hipStreamWaitEvent, cuStreamWaitEvent;
        fn create_event(event: *mut Handle, flags: c_uint) = hipEventCreateWithFlags, cuEventCreate;
        fn destroy_event(event: Handle) = hipEventDestroy, cuEventDestroy_v2;
        fn record_event(event: Handle, stream: Handle) = hipEventRecord, cuEventRecord;
        fn query_event(event: Handle) = hipEventQuery, cuEventQuery;
        fn wait_for_event(event: Handle) = hipEventSynchronize, cuEventSynchronize;
        fn elapsed(milliseconds: *mut f32, start: Handle, end: Handle) = hipEventElapsedTime, cuEventElapsedTime;
    }
);

function_table!(hip:
    /// The functions of graphs, which CUDA has had in this form since 11.4. Without them, steps go one by one.
    GraphApi {
        fn begin_capture(stream: Handle, mode: c_int) = hipStreamBeginCapture, cuStreamBeginCapture_v2;
        fn end_capture(stream: Handle, graph: *mut Handle) = hipStreamEndCapture, cuStreamEndCapture;
        fn destroy(graph: Handle) = hipGraphDestroy, cuGraphDestroy;
        fn instantiate(instance: *mut Handle, graph: Handle, flags: u64) = hipGraphInstantiateWithFlags, cuGraphInstantiateWithFlags;
        fn destroy_instance(instance: Handle) = hipGraphExecDestroy, cuGraphExecDestroy;
        fn launch(instance: Handle, stream: Handle) = hipGraphLaunch, cuGraphLaunch;
    }
);

/// A `hipIpcMemHandle_t` or a `CUipcMemHandle`, which is passed by value.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct MemoryHandle(pub [u8; 64]);

function_table!(hip:
    /// The functions that reach other GPUs and other processes. A driver without them can do all else.
    SharingApi {
        fn can_reach(can: *mut c_int, device: c_int, peer: c_int) = hipDeviceCanAccessPeer, cuDeviceCanAccessPeer;
        fn attribute(value: *mut c_int, attribute: c_int, device: c_int) = hipDeviceGetAttribute, cuDeviceGetAttribute;
        fn link_attribute(value: *mut c_int, attribute: c_int, from: c_int, to: c_int)
            = hipDeviceGetP2PAttribute, cuDeviceGetP2PAttribute;
        fn pci_address(text: *mut u8, room: c_int, device: c_int) = hipDeviceGetPCIBusId, cuDeviceGetPCIBusId;
        fn device_at(device: *mut c_int, pci_address: *const c_char) = hipDeviceGetByPCIBusId, cuDeviceGetByPCIBusId;
        fn export(handle: *mut MemoryHandle, address: Address) = hipIpcGetMemHandle, cuIpcGetMemHandle;
        fn import(address: *mut Address, handle: MemoryHandle, flags: c_uint) = hipIpcOpenMemHandle, cuIpcOpenMemHandle;
        fn close(address: Address) = hipIpcCloseMemHandle, cuIpcCloseMemHandle;
        fn register(on_host: Address, bytes: usize, flags: c_uint) = hipHostRegister, cuMemHostRegister_v2;
        fn unregister(on_host: Address) = hipHostUnregister, cuMemHostUnregister;
    }
);
