//! The drivers' functions.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char};

use crate::calls::{
    CURRENT, LAST_HIP_ERROR, call, current_between_calls, is_failing, log, require,
};
use crate::machine::Vendor::{Cuda, Hip};
use crate::machine::{Machine, NOT_FOUND, Outcome, Thing};
use crate::sharing::{self, Release, release};
use crate::streams::{NOT_READY, Work};
use crate::{judge, run};

const MAX_PINNED_BYTES: usize = 4 << 30;
const THREADS_PER_UNIT: i32 = 2048;
const SHARED_BYTES: usize = 64 << 10;
const ERROR_NAME: &CStr = c"standInError";

macro_rules! export {
    ($([$($vendor:ident $name:ident),+] $parameters:tt |$machine:ident| $body:block)*) => {
        $($(export!(@one $vendor $name $parameters $machine $body);)+)*
    };
    (@one $vendor:ident $name:ident ($($argument:ident: $ty:ty),*) $machine:ident $body:block) => {
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe)]
        pub unsafe extern "C" fn $name($($argument: $ty),*) -> i32 {
            call($vendor, stringify!($name), |$machine| unsafe {
                $body;
                Ok(())
            })
        }
    };
}

/// New memory holds junk.
fn junk(bytes: usize, room: usize) -> Outcome<Vec<u128>> {
    require(bytes > 0, "an empty allocation")?;
    if bytes > room {
        Err(2)
    } else {
        Ok(vec![u128::MAX / 3; bytes.div_ceil(16)])
    }
}

fn copy(
    machine: &mut Machine,
    stream: usize,
    to: (usize, Option<usize>),
    from: (usize, Option<usize>),
    len: usize,
) -> Outcome {
    machine.enqueue(stream, move |machine, _| {
        unsafe {
            machine
                .range(to.1, to.0, len)?
                .copy_from(machine.range(from.1, from.0, len)?, len)
        };
        Ok(())
    })
}

unsafe fn properties(
    machine: &Machine,
    out: *mut u8,
    ordinal: i32,
    [size, arch_at, memory_at]: [usize; 3],
) -> Outcome {
    let arch = machine.gpu(ordinal)?["arch"].as_str().unwrap();
    let out = unsafe { std::slice::from_raw_parts_mut(out, size) };
    out.fill(0xff);
    for (at, bytes) in [
        (0, &b"Stand-in\0"[..]),
        (arch_at, format!("{arch}\0").as_bytes()),
        (memory_at, &machine.memory(ordinal as usize).1.to_le_bytes()),
        (memory_at + 8, &SHARED_BYTES.to_le_bytes()),
    ] {
        out[at..][..bytes.len()].copy_from_slice(bytes);
    }
    Ok(())
}

/// Only Linux tells.
fn is_in_a_file_mapping(address: usize) -> bool {
    cfg!(target_os = "linux")
        && std::fs::read_to_string("/proc/self/maps")
            .unwrap()
            .lines()
            .filter(|line| line.contains('/'))
            .any(|line| {
                let mut ends = line
                    .split(['-', ' '])
                    .map(|end| usize::from_str_radix(end, 16).unwrap());
                (ends.next().unwrap()..ends.next().unwrap()).contains(&address)
            })
}

#[unsafe(no_mangle)]
pub extern "C" fn hipGetErrorName(_code: i32) -> *const c_char {
    ERROR_NAME.as_ptr()
}

#[unsafe(no_mangle)]
pub extern "C" fn hipGetLastError() -> i32 {
    LAST_HIP_ERROR.take()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuGetErrorName(_code: i32, name: *mut *const c_char) -> i32 {
    unsafe { *name = ERROR_NAME.as_ptr() };
    0
}

export! {
    [Hip hipInit, Cuda cuInit](_flags: u32) |machine| {
        if machine.init_error < 0 { std::process::abort() }
        if machine.init_error != 0 { return Err(machine.init_error) }
    }
    [Hip hipGetDeviceCount, Cuda cuDeviceGetCount](count: *mut i32) |machine| { *count = machine.gpus.len() as i32 }
    [Hip hipRuntimeGetVersion](version: *mut i32) |machine| { *version = machine.version as i32 * 100_000 + 42_134 }
    [Cuda cuDriverGetVersion](version: *mut i32) |machine| { *version = machine.version as i32 * 10 }

    [Hip hipGetDeviceProperties](out: *mut u8, ordinal: i32) |machine| { properties(machine, out, ordinal, [792, 396, 256])? }
    [Hip hipGetDevicePropertiesR0600](out: *mut u8, ordinal: i32) |machine| { properties(machine, out, ordinal, [1472, 1160, 288])? }
    [Hip hipDeviceGetAttribute, Cuda cuDeviceGetAttribute](value: *mut i32, attribute: i32, ordinal: i32) |machine| {
        let gpu = machine.gpu(ordinal)?;
        let sm = || gpu["arch"].as_str().unwrap()[3..].parse::<i32>().unwrap();
        *value = match (machine.vendor, attribute) {
            (Hip, 16) | (Cuda, 18) => (gpu["integrated"] == true).into(),
            (Hip, 57) | (Cuda, 39) => THREADS_PER_UNIT,
            (Hip, 63) | (Cuda, 16) => 4,
            (Hip, 15) | (Cuda, 86) => machine.has_remote_atomics(ordinal)?.into(),
            (Hip, 67) => ordinal + 1,
            (Hip, 68 | 69) => 0,
            (Cuda, 75) => sm() / 10,
            (Cuda, 76) => sm() % 10,
            (Cuda, 97) => SHARED_BYTES as i32,
            _ => return require(false, "an unknown attribute"),
        }
    }
    [Cuda cuDeviceGet](device: *mut i32, ordinal: i32) |machine| { *device = machine.gpu(ordinal).map(|_| ordinal)? }
    [Cuda cuDeviceGetName](name: *mut u8, _room: i32, _device: i32) |_machine| { name.copy_from(c"Stand-in".as_ptr().cast(), 9) }
    [Cuda cuDeviceTotalMem_v2](bytes: *mut usize, device: i32) |machine| { *bytes = machine.memory(device as usize).1 }
    [Hip hipMemGetInfo, Cuda cuMemGetInfo_v2](free: *mut usize, total: *mut usize) |machine| { (*free, *total) = machine.memory(machine.current()?) }

    [Hip hipSetDevice](ordinal: i32) |machine| { machine.gpu(ordinal)?; CURRENT.with(|current| current[0].set(Some(ordinal as usize))) }
    [Hip hipGetDevice](ordinal: *mut i32) |_machine| { *ordinal = current_between_calls(Hip)?.unwrap() as i32 }
    [Cuda cuCtxSetCurrent](context: usize) |_machine| { CURRENT.with(|current| current[1].set(context.checked_sub(1))) }
    [Cuda cuCtxGetCurrent](context: *mut usize) |_machine| { *context = current_between_calls(Cuda)?.map_or(0, |device| device + 1) }
    [Cuda cuDevicePrimaryCtxRetain](context: *mut usize, device: i32) |machine| { machine.contexts.push(device); *context = device as usize + 1 }
    [Cuda cuDevicePrimaryCtxRelease](device: i32) |machine| {
        let share = machine.contexts.iter().position(|&held| held == device);
        require(share.is_some(), "a context is released twice")?;
        machine.contexts.remove(share.unwrap())
    }
    [Cuda cuDevicePrimaryCtxGetState](device: i32, _flags: *mut u32, is_active: *mut i32) |machine| {
        let is_another_librarys = crate::calls::number_in("STAND_IN_CURRENT") == Some(device as usize);
        *is_active = (machine.contexts.contains(&device) || is_another_librarys).into()
    }

    [Hip hipModuleLoadData, Cuda cuModuleLoadData](module: *mut usize, image: *const u8) |machine| {
        require(image.addr().is_multiple_of(8) && !is_in_a_file_mapping(image.addr()), "the image is not an aligned heap copy")?;
        let gpu = machine.gpus[machine.current()?].clone();
        let (arch, judge) = (gpu["arch"].as_str().unwrap(), if machine.vendor == Hip { judge::elf } else { judge::ptx });
        let mut code = judge(image, arch, machine.version).inspect_err(|_| log(format!("load unfit on {arch}")))?;
        log(format!("load {} on {arch}", code.target));
        if let Some(error) = gpu["load_error"].as_i64().or((gpu["refuses"] == *code.target).then_some(209)) {
            return Err(error as i32);
        }
        crate::panics::make_room(&mut code);
        let mut variables = BTreeMap::new();
        for (name, contents) in &code.variables {
            variables.insert(name.clone(), machine.add_variable(contents)?);
        }
        *module = machine.add(Thing::Module(code, (image.addr(), *image.cast::<u64>()), variables))?
    }
    [Cuda cuModuleLoadDataEx](_module: *mut usize, _image: *const u8, count: u32, options: *const [i32; 2], values: *const [usize; 2]) |_machine| {
        const LOG: &CStr = c"ptxas, line 7: made up\nptxas fatal";
        require(count == 2 && *options == [5, 6] && (*values)[1] > LOG.count_bytes(), "no room for the log")?;
        ((*values)[0] as *mut c_char).copy_from(LOG.as_ptr(), LOG.count_bytes() + 1);
        Err(218)?
    }
    [Hip hipModuleUnload, Cuda cuModuleUnload](module: usize) |machine| {
        let Thing::Module(_, (image, first_word), variables) = machine.remove(module)? else { return require(false, "not a module") };
        require(*(image as *const u64) == first_word, "the image was freed before its module")?;
        for address in variables.into_values() {
            machine.remove(address)?;
        }
    }
    [Hip hipModuleGetFunction, Cuda cuModuleGetFunction](function: *mut usize, module: usize, name: *const c_char) |machine| {
        let name = CStr::from_ptr(name).to_str().unwrap();
        if !matches!(machine.get(module)?, Thing::Module(code, ..) if code.kernels.contains_key(name)) {
            return Err(NOT_FOUND);
        }
        let allowed_shared_bytes = (machine.vendor == Hip).then_some(SHARED_BYTES);
        machine.functions.push(run::Function { module, name: name.into(), allowed_shared_bytes });
        *function = machine.functions.len()
    }
    [Cuda cuFuncSetAttribute](function: usize, attribute: i32, value: i32) |machine| {
        require(attribute == 8 && value as usize <= SHARED_BYTES, "an unknown attribute, or too much shared memory")?;
        machine.functions[function - 1].allowed_shared_bytes = Some(value as usize)
    }
    [Hip hipModuleOccupancyMaxActiveBlocksPerMultiprocessor, Cuda cuOccupancyMaxActiveBlocksPerMultiprocessor](
        blocks: *mut i32, function: usize, threads: i32, shared_bytes: usize
    ) |machine| {
        machine.get(machine.functions[function - 1].module)?;
        *blocks = (THREADS_PER_UNIT / threads).min((SHARED_BYTES / shared_bytes.max(1)) as i32)
    }
    [Hip hipModuleGetGlobal, Cuda cuModuleGetGlobal_v2](address: *mut usize, bytes: *mut usize, module: usize, name: *const c_char) |machine| {
        let variable = machine.variable(module, CStr::from_ptr(name).to_str().unwrap())?;
        (*address, *bytes) = (variable.as_ptr().addr(), variable.len())
    }
    [Hip hipModuleLaunchKernel, Cuda cuLaunchKernel](
        function: usize, x: u32, y: u32, z: u32, width: u32, height: u32, depth: u32, shared_bytes: u32, stream: usize,
        parameters: *const usize, extra: *const usize
    ) |machine| {
        require(parameters.is_null(), "both forms of arguments")?;
        run::launch(machine, function, run::Launch { blocks: [x, y, z], block: [width, height, depth], shared_bytes }, stream, extra)?
    }

    [Hip hipMalloc, Cuda cuMemAlloc_v2](address: *mut usize, bytes: usize) |machine| {
        let (free, _) = machine.memory(machine.current()?);
        *address = match machine.vendor {
            Cuda if sharing::may_be_exported(bytes) => machine.allocate_for_export(bytes)?,
            _ => machine.add(Thing::Memory(junk(bytes, free)?, bytes))?,
        }
    }
    [Hip hipExtMallocWithFlags](address: *mut usize, bytes: usize, flags: u32) |machine| {
        require(flags == 1, "memory that is not fine-grained")?;
        *address = machine.allocate_for_export(bytes)?
    }
    [Hip hipHostMalloc, Cuda cuMemHostAlloc](address: *mut usize, bytes: usize, flags: u32) |machine| {
        require(flags & 3 == 3, "pinned memory that is not portable and mapped")?;
        *address = machine.add(Thing::Pinned(junk(bytes, MAX_PINNED_BYTES)?, bytes))?
    }
    [Hip hipHostGetDevicePointer, Cuda cuMemHostGetDevicePointer_v2](address: *mut usize, pinned: usize, _flags: u32) |machine| {
        *address = if machine.is_registered(pinned) { pinned } else { machine.range(None, pinned, 1)?.addr() }
    }
    [Hip hipFree, Cuda cuMemFree_v2](address: usize) |machine| { release(machine.remove(address)?, Release::Free)? }
    [Hip hipHostFree, Cuda cuMemFreeHost, Hip hipEventDestroy, Cuda cuEventDestroy_v2,
        Hip hipGraphDestroy, Cuda cuGraphDestroy, Hip hipGraphExecDestroy, Cuda cuGraphExecDestroy](handle: usize) |machine| { machine.remove(handle)? }
    [Hip hipMemsetD8Async, Cuda cuMemsetD8Async](address: usize, value: u8, len: usize, stream: usize) |machine| {
        machine.enqueue(stream, move |machine, device| machine.range(Some(device), address, len).map(|start| start.write_bytes(value, len)))?
    }
    [Hip hipMemcpyHtoDAsync, Cuda cuMemcpyHtoDAsync_v2](to: usize, from: usize, len: usize, stream: usize) |machine| {
        copy(machine, stream, (to, Some(machine.current()?)), (from, None), len)?
    }
    [Hip hipMemcpyDtoHAsync, Cuda cuMemcpyDtoHAsync_v2](to: usize, from: usize, len: usize, stream: usize) |machine| {
        let device = Some(machine.current()?);
        if machine.is_inside(None, to, len) {
            return copy(machine, stream, (to, None), (from, device), len);
        }
        // A copy to memory that is not pinned ends within the call.
        machine.drain(stream)?;
        (to as *mut u8).copy_from(machine.range(device, from, len)?, len)
    }
    [Hip hipMemcpyDtoDAsync, Cuda cuMemcpyDtoDAsync_v2](to: usize, from: usize, len: usize, stream: usize) |machine| {
        copy(machine, stream, (to, Some(machine.current()?)), (from, Some(machine.current()?)), len)?
    }
    [Hip hipMemcpyPeerAsync](to: usize, to_device: i32, from: usize, from_device: i32, len: usize, stream: usize) |machine| {
        copy(machine, stream, (to, Some(to_device as usize)), (from, Some(from_device as usize)), len)?
    }
    [Cuda cuMemcpyPeerAsync](to: usize, to_context: usize, from: usize, from_context: usize, len: usize, stream: usize) |machine| {
        copy(machine, stream, (to, Some(to_context - 1)), (from, Some(from_context - 1)), len)?
    }

    [Hip hipDeviceCanAccessPeer, Cuda cuDeviceCanAccessPeer](can: *mut i32, from: i32, to: i32) |machine| { *can = machine.can_reach(from, to)?.into() }
    [Hip hipDeviceEnablePeerAccess](peer: i32, _flags: u32) |machine| { machine.enable_peer(peer as usize)? }
    [Cuda cuCtxEnablePeerAccess](context: usize, _flags: u32) |machine| { machine.enable_peer(context - 1)? }
    [Hip hipDeviceGetP2PAttribute, Cuda cuDeviceGetP2PAttribute](value: *mut i32, attribute: i32, from: i32, to: i32) |machine| {
        require(matches!((machine.vendor, attribute), (Hip, 2) | (Cuda, 3)) && from != to, "an unknown attribute of a link")?;
        *value = machine.has_remote_atomics(from)?.into()
    }
    [Hip hipDeviceGetPCIBusId, Cuda cuDeviceGetPCIBusId](text: *mut u8, room: i32, ordinal: i32) |_machine| {
        require(room >= 13, "no room for a PCI address")?;
        text.copy_from(format!("0000:{:02}:00.0\0", ordinal + 1).as_ptr(), 13)
    }
    [Hip hipDeviceGetByPCIBusId, Cuda cuDeviceGetByPCIBusId](ordinal: *mut i32, text: *const c_char) |machine| {
        let bus: i32 = CStr::from_ptr(text).to_str().unwrap()[5..7].parse().unwrap();
        *ordinal = machine.gpu(bus - 1).map(|_| bus - 1)?
    }
    [Hip hipIpcGetMemHandle, Cuda cuIpcGetMemHandle](handle: *mut sharing::Handle, address: usize) |machine| {
        handle.write_unaligned(machine.export(address)?)
    }
    [Hip hipIpcOpenMemHandle, Cuda cuIpcOpenMemHandle](address: *mut usize, handle: sharing::Handle, flags: u32) |machine| {
        *address = machine.import(handle, flags)?
    }
    [Hip hipIpcCloseMemHandle, Cuda cuIpcCloseMemHandle](address: usize) |machine| { release(machine.remove(address)?, Release::Close)? }
    [Hip hipHostRegister, Cuda cuMemHostRegister_v2](address: usize, bytes: usize, flags: u32) |machine| {
        require(flags == 3, "registered memory that is not portable and mapped")?;
        machine.register(address..address + bytes)?
    }
    [Hip hipHostUnregister, Cuda cuMemHostUnregister](address: usize) |machine| { release(machine.remove(address)?, Release::Unregister)? }

    [Hip hipStreamCreateWithFlags, Cuda cuStreamCreate](stream: *mut usize, flags: u32) |machine| {
        require(flags == 1, "a stream that waits for the null stream")?;
        *stream = machine.add(Thing::Stream(Default::default()))?
    }
    [Hip hipStreamDestroy, Cuda cuStreamDestroy_v2](stream: usize) |machine| {
        let Thing::Stream(stream) = machine.remove(stream)? else { return require(false, "not a stream") };
        let has_work = stream.queue.iter().any(|work| matches!(work, Work::Run(_)));
        require(!has_work || is_failing(), "a stream is destroyed with work in it, for which HIP waits")?;
        for work in stream.queue {
            if let Work::Signal(signal) = work {
                machine.signals[signal].tick = Some(machine.tick());
            }
        }
    }
    [Hip hipStreamSynchronize, Cuda cuStreamSynchronize](stream: usize) |machine| { machine.drain(stream)? }
    [Hip hipStreamWaitEvent, Cuda cuStreamWaitEvent](stream: usize, event: usize, _flags: u32) |machine| {
        machine.push(stream, Work::Await(machine.signal_of(event)?))?
    }
    [Hip hipEventCreateWithFlags, Cuda cuEventCreate](event: *mut usize, flags: u32) |machine| {
        *event = machine.add(Thing::Event { is_timed: flags & 2 == 0, recorded: None })?
    }
    [Hip hipEventRecord, Cuda cuEventRecord](event: usize, stream: usize) |machine| { machine.record(event, stream)? }
    [Hip hipEventQuery, Cuda cuEventQuery](event: usize) |machine| { if !machine.poll(machine.signal_of(event)?)? { return Err(NOT_READY) } }
    [Hip hipEventSynchronize, Cuda cuEventSynchronize](event: usize) |machine| { while !machine.poll(machine.signal_of(event)?)? {} }
    [Hip hipEventElapsedTime, Cuda cuEventElapsedTime](milliseconds: *mut f32, start: usize, end: usize) |machine| {
        let mut tick = |event| {
            require(matches!(machine.get(event)?, Thing::Event { is_timed: true, .. }), "an event without a time")?;
            machine.signals[machine.signal_of(event)?].tick.ok_or(NOT_READY)
        };
        *milliseconds = tick(end)? as f32 - tick(start)? as f32
    }

    [Hip hipStreamBeginCapture, Cuda cuStreamBeginCapture_v2](stream: usize, mode: i32) |machine| {
        require(mode == 2, "a capture that restricts other calls")?;
        machine.stream(stream)?.captured = Some(Vec::new())
    }
    [Hip hipStreamEndCapture, Cuda cuStreamEndCapture](stream: usize, graph: *mut usize) |machine| {
        let steps = machine.stream(stream)?.captured.take().unwrap_or_default();
        *graph = machine.add(Thing::Graph(steps))?
    }
    [Hip hipGraphInstantiateWithFlags, Cuda cuGraphInstantiateWithFlags](instance: *mut usize, graph: usize, _flags: u64) |machine| {
        let Thing::Graph(steps) = machine.get(graph)? else { return require(false, "not a graph") };
        let steps = steps.clone();
        *instance = machine.add(Thing::Graph(steps))?
    }
    [Hip hipGraphLaunch, Cuda cuGraphLaunch](instance: usize, stream: usize) |machine| {
        let Thing::Graph(steps) = machine.get(instance)? else { return require(false, "not a graph") };
        for step in steps.clone() {
            machine.push(stream, step)?;
        }
        machine.enqueue(stream, move |machine, _| require(machine.things.contains_key(&instance), "a graph was destroyed while it ran"))?
    }
}
