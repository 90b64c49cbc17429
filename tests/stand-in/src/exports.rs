//! The drivers' functions.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char};

use crate::machine::Vendor::{Cuda, Hip};
use crate::machine::{CURRENT, Machine, NOT_FOUND, Outcome, Thing, call, log, require};
use crate::{judge, run};

const MEMORY_BYTES: usize = 24 << 30;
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
fn junk(bytes: usize) -> Outcome<Vec<u128>> {
    require(bytes > 0, "an empty allocation")?;
    if bytes > MEMORY_BYTES {
        Err(2)
    } else {
        Ok(vec![u128::MAX / 3; bytes.div_ceil(16)])
    }
}

fn copy(
    machine: &mut Machine,
    stream: usize,
    to: (usize, usize),
    from: (usize, Option<usize>),
    len: usize,
) -> Outcome {
    machine.enqueue(stream, move |machine, _| {
        unsafe {
            machine
                .range(Some(to.1), to.0, len)?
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
        (memory_at, &MEMORY_BYTES.to_le_bytes()),
    ] {
        out[at..][..bytes.len()].copy_from_slice(bytes);
    }
    Ok(())
}

fn is_in_a_file_mapping(address: usize) -> bool {
    std::fs::read_to_string("/proc/self/maps")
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
pub unsafe extern "C" fn cuGetErrorName(_code: i32, name: *mut *const c_char) -> i32 {
    unsafe { *name = ERROR_NAME.as_ptr() };
    0
}

export! {
    [Hip hipInit, Cuda cuInit](_flags: u32) |machine| { if machine.init_error != 0 { return Err(machine.init_error) } }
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
            (Hip, 67) => ordinal + 1,
            (Hip, 68 | 69) => 0,
            (Cuda, 75) => sm() / 10,
            (Cuda, 76) => sm() % 10,
            _ => return require(false, "an unknown attribute"),
        }
    }
    [Cuda cuDeviceGet](device: *mut i32, ordinal: i32) |machine| { *device = machine.gpu(ordinal).map(|_| ordinal)? }
    [Cuda cuDeviceGetName](name: *mut u8, _room: i32, _device: i32) |_machine| { name.copy_from(c"Stand-in".as_ptr().cast(), 9) }
    [Cuda cuDeviceTotalMem_v2](bytes: *mut usize, _device: i32) |_machine| { *bytes = MEMORY_BYTES }

    [Hip hipSetDevice](ordinal: i32) |machine| { machine.gpu(ordinal)?; CURRENT.with(|current| current[0].set(Some(ordinal as usize))) }
    [Cuda cuCtxSetCurrent](context: usize) |_machine| { CURRENT.with(|current| current[1].set(Some(context - 1))) }
    [Cuda cuDevicePrimaryCtxRetain](context: *mut usize, device: i32) |machine| { machine.contexts += 1; *context = device as usize + 1 }
    [Cuda cuDevicePrimaryCtxRelease](_device: i32) |machine| { machine.contexts -= 1 }

    [Hip hipModuleLoadData, Cuda cuModuleLoadData](module: *mut usize, image: *const u8) |machine| {
        require(image.addr().is_multiple_of(8) && !is_in_a_file_mapping(image.addr()), "the image is not an aligned heap copy")?;
        let gpu = machine.gpus[machine.current()?].clone();
        let (arch, judge) = (gpu["arch"].as_str().unwrap(), if machine.vendor == Hip { judge::elf } else { judge::ptx });
        let code = judge(image, arch, machine.version).inspect_err(|_| log(format!("load unfit on {arch}")))?;
        log(format!("load {} on {arch}", code.target));
        if let Some(error) = gpu["load_error"].as_i64().or((gpu["refuses"] == *code.target).then_some(209)) {
            return Err(error as i32);
        }
        let mut variables = BTreeMap::new();
        for (name, contents) in &code.variables {
            variables.insert(name.clone(), machine.add_variable(contents)?);
        }
        *module = machine.add(Thing::Module(code, (image.addr(), *image.cast::<u64>()), variables))?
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
        machine.functions.push((module, name.into()));
        *function = machine.functions.len()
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

    [Hip hipMalloc, Cuda cuMemAlloc_v2](address: *mut usize, bytes: usize) |machine| { *address = machine.add(Thing::Memory(junk(bytes)?, bytes))? }
    [Hip hipHostMalloc, Cuda cuMemHostAlloc](address: *mut usize, bytes: usize, _flags: u32) |machine| {
        *address = machine.add(Thing::Pinned(junk(bytes)?, bytes))?
    }
    [Hip hipFree, Cuda cuMemFree_v2, Hip hipHostFree, Cuda cuMemFreeHost, Hip hipEventDestroy, Cuda cuEventDestroy_v2,
        Hip hipStreamDestroy, Cuda cuStreamDestroy_v2](handle: usize) |machine| { machine.remove(handle)? }
    [Hip hipMemsetD8Async, Cuda cuMemsetD8Async](address: usize, value: u8, len: usize, stream: usize) |machine| {
        machine.enqueue(stream, move |machine, device| machine.range(Some(device), address, len).map(|start| start.write_bytes(value, len)))?
    }
    [Hip hipMemcpyHtoDAsync, Cuda cuMemcpyHtoDAsync_v2](to: usize, from: usize, len: usize, stream: usize) |machine| {
        copy(machine, stream, (to, machine.current()?), (from, None), len)?
    }
    [Hip hipMemcpyDtoDAsync, Cuda cuMemcpyDtoDAsync_v2](to: usize, from: usize, len: usize, stream: usize) |machine| {
        copy(machine, stream, (to, machine.current()?), (from, Some(machine.current()?)), len)?
    }
    [Hip hipMemcpyPeerAsync](to: usize, to_device: i32, from: usize, from_device: i32, len: usize, stream: usize) |machine| {
        copy(machine, stream, (to, to_device as usize), (from, Some(from_device as usize)), len)?
    }
    [Cuda cuMemcpyPeerAsync](to: usize, to_context: usize, from: usize, from_context: usize, len: usize, stream: usize) |machine| {
        copy(machine, stream, (to, to_context - 1), (from, Some(from_context - 1)), len)?
    }
    [Hip hipMemcpyDtoH, Cuda cuMemcpyDtoH_v2](to: *mut u8, from: usize, len: usize) |machine| {
        to.copy_from(machine.range(Some(machine.current()?), from, len)?, len)
    }

    [Hip hipStreamCreateWithFlags, Cuda cuStreamCreate](stream: *mut usize, _flags: u32) |machine| { *stream = machine.add(Thing::Stream([].into()))? }
    [Hip hipStreamSynchronize, Cuda cuStreamSynchronize](stream: usize) |machine| { machine.get(stream)?; machine.advance(stream, |_| false)? }
    [Hip hipEventCreateWithFlags, Cuda cuEventCreate](event: *mut usize, _flags: u32) |machine| { *event = machine.add(Thing::Event(0, Some(0)))? }
    [Hip hipEventRecord, Cuda cuEventRecord](event: usize, stream: usize) |machine| {
        *machine.get(event)? = Thing::Event(stream, None);
        machine.enqueue(stream, move |machine, _| {
            let now = Thing::Event(stream, Some(machine.tick()));
            if let Some((_, thing)) = machine.things.get_mut(&event) {
                *thing = now;
            }
            Ok(())
        })?
    }
    [Hip hipEventSynchronize, Cuda cuEventSynchronize](event: usize) |machine| {
        let &mut Thing::Event(stream, _) = machine.get(event)? else { return require(false, "not an event") };
        machine.advance(stream, |machine| matches!(machine.things[&event].1, Thing::Event(_, Some(_))))?
    }
    [Hip hipEventElapsedTime, Cuda cuEventElapsedTime](milliseconds: *mut f32, start: usize, end: usize) |machine| {
        let mut tick = |event| match machine.get(event)? { Thing::Event(_, Some(tick)) => Ok(*tick as f32), _ => Err(600) };
        *milliseconds = tick(end)? - tick(start)?
    }
}
