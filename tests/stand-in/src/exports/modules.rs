//! Loading code, and launching its kernels.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char};

use super::{SHARED_BYTES, THREADS_PER_UNIT, export, write_text};
use crate::codes::{INVALID_PTX, NOT_FOUND, Outcome};
use crate::log::{log, require, violation};
use crate::machine::{Machine, Thing};
use crate::modules::{Function, Module};
use crate::run::{self, Extra, Launch};
use crate::setup::Vendor;
use crate::{judge, panics};

export! {
    fn load(module: &mut usize, image: *const u8) = Hip hipModuleLoadData, Cuda cuModuleLoadData;
    fn fail_with_log(module: *mut usize, image: *const u8, count: u32, options: &[i32; 2], values: &[usize; 2])
        = Cuda cuModuleLoadDataEx;
    fn unload(module: usize) = Hip hipModuleUnload, Cuda cuModuleUnload;
    fn get_function(function: &mut usize, module: usize, name: *const c_char)
        = Hip hipModuleGetFunction, Cuda cuModuleGetFunction;
    fn get_global(address: &mut usize, bytes: &mut usize, module: usize, name: *const c_char)
        = Hip hipModuleGetGlobal, Cuda cuModuleGetGlobal_v2;
    fn set_attribute(function: usize, attribute: i32, value: i32) = Cuda cuFuncSetAttribute;
    fn blocks_per_unit(blocks: &mut i32, function: usize, threads: i32, shared_bytes: usize)
        = Hip hipModuleOccupancyMaxActiveBlocksPerMultiprocessor, Cuda cuOccupancyMaxActiveBlocksPerMultiprocessor;
    fn launch(
        function: usize, x: u32, y: u32, z: u32, width: u32, height: u32, depth: u32, shared_bytes: u32, stream: usize,
        parameters: *const usize, extra: *const Extra
    ) = Hip hipModuleLaunchKernel, Cuda cuLaunchKernel;
}

/// The options of `CUjit_option` that give the room for the log of errors, and its size.
const ERROR_LOG: [i32; 2] = [5, 6];
/// The attribute of a function that allows a launch to add shared memory.
const MAX_ADDED_SHARED_BYTES: i32 = 8;

/// # Safety
/// `image` is a whole ELF file for HIP, and a text with a NUL for CUDA. It stays until the module is unloaded.
unsafe fn load(machine: &mut Machine, module: &mut usize, image: *const u8) -> Outcome {
    let is_copy = image.addr().is_multiple_of(8) && !is_in_a_file_mapping(image.addr());
    require(is_copy, "the image is not an aligned heap copy")?;
    let gpu = machine.setup.gpus[machine.current()?].clone();
    let arch = gpu.arch();
    let version = machine.setup.version;
    let judged = match machine.vendor {
        // SAFETY: HIP is given a whole ELF file.
        Vendor::Hip => unsafe { judge::elf::load(image, arch, version) },
        Vendor::Cuda => {
            // SAFETY: CUDA is given a text with a NUL.
            let text = unsafe { CStr::from_ptr(image.cast()) };
            judge::ptx::load(text, arch, version)
        }
    };
    let mut code = judged.inspect_err(|_| log(&format!("load unfit on {arch}")))?;
    log(&format!("load {} on {arch}", code.target));
    if let Some(error) = gpu.load_error(&code.target) {
        return Err(error);
    }

    panics::make_room(&mut code);
    let mut variables = BTreeMap::new();
    for (name, contents) in &code.variables {
        variables.insert(name.clone(), machine.add_variable(contents)?);
    }
    // SAFETY: the image is aligned, and code that loads is longer than a word.
    let first_word = unsafe { image.cast::<u64>().read() };
    *module = machine.add(Thing::Module(Module {
        code,
        image: image.expose_provenance(),
        first_word,
        variables,
    }))?;
    Ok(())
}

/// Only Linux tells.
fn is_in_a_file_mapping(address: usize) -> bool {
    if !cfg!(target_os = "linux") {
        return false;
    }
    // A line begins with its range, as in `7f00-7f80 r-xp`, and ends with its file's path.
    let has_address = |line: &str| {
        let (range, _) = line.split_once(' ').unwrap();
        let (start, end) = range.split_once('-').unwrap();
        let start = usize::from_str_radix(start, 16).unwrap();
        let end = usize::from_str_radix(end, 16).unwrap();
        (start..end).contains(&address)
    };
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let mut of_files = maps.lines().filter(|line| line.contains('/'));
    of_files.any(has_address)
}

/// fatbin loads with options only to learn why a load has failed.
///
/// # Safety
/// With the options [`ERROR_LOG`], `values` are the address and the size of a buffer.
unsafe fn fail_with_log(
    _: &mut Machine,
    _module: *mut usize,
    _image: *const u8,
    count: u32,
    options: &[i32; 2],
    values: &[usize; 2],
) -> Outcome {
    const LOG: &str = "ptxas, line 7: made up\nptxas fatal";
    let [buffer, room] = *values;
    let has_room = count == 2 && *options == ERROR_LOG && room > LOG.len();
    require(has_room, "no room for the log")?;
    // SAFETY: the options and the room have just been checked.
    unsafe { write_text(buffer as *mut u8, LOG) };
    Err(INVALID_PTX)
}

fn unload(machine: &mut Machine, module: usize) -> Outcome {
    let Thing::Module(module) = machine.remove(module)? else {
        return Err(violation("not a module"));
    };
    // SAFETY: `load` demands that the image stays. If it has not, this read is there to show it.
    let first_word = unsafe { (module.image as *const u64).read() };
    let is_kept = first_word == module.first_word;
    require(is_kept, "the image was freed before its module")?;
    for address in module.variables.into_values() {
        machine.remove(address)?;
    }
    Ok(())
}

/// # Safety
/// `name` ends with a NUL.
unsafe fn get_function(
    machine: &mut Machine,
    function: &mut usize,
    module: usize,
    name: *const c_char,
) -> Outcome {
    // SAFETY: it ends with a NUL.
    let name = unsafe { CStr::from_ptr(name) }.to_str().unwrap();
    let Thing::Module(loaded) = machine.get(module)? else {
        return Err(NOT_FOUND);
    };
    if !loaded.code.kernels.contains_key(name) {
        return Err(NOT_FOUND);
    }
    let allowed_shared_bytes = (machine.vendor == Vendor::Hip).then_some(SHARED_BYTES);
    *function = machine.add_function(Function {
        module,
        name: name.into(),
        allowed_shared_bytes,
    });
    Ok(())
}

/// # Safety
/// `name` ends with a NUL.
unsafe fn get_global(
    machine: &mut Machine,
    address: &mut usize,
    bytes: &mut usize,
    module: usize,
    name: *const c_char,
) -> Outcome {
    // SAFETY: it ends with a NUL.
    let name = unsafe { CStr::from_ptr(name) }.to_str().unwrap();
    let variable = machine.variable(module, name)?;
    *address = variable.as_ptr().addr();
    *bytes = variable.len();
    Ok(())
}

fn set_attribute(machine: &mut Machine, function: usize, attribute: i32, value: i32) -> Outcome {
    let bytes = value as usize;
    let is_right = attribute == MAX_ADDED_SHARED_BYTES && bytes <= SHARED_BYTES;
    require(is_right, "an unknown attribute, or too much shared memory")?;
    machine.function(function).allowed_shared_bytes = Some(bytes);
    Ok(())
}

fn blocks_per_unit(
    machine: &mut Machine,
    blocks: &mut i32,
    function: usize,
    threads: i32,
    shared_bytes: usize,
) -> Outcome {
    let module = machine.function(function).module;
    machine.get(module)?;
    let by_threads = THREADS_PER_UNIT / threads;
    let by_shared_memory = (SHARED_BYTES / shared_bytes.max(1)) as i32;
    *blocks = by_threads.min(by_shared_memory);
    Ok(())
}

/// # Safety
/// Without `parameters`, `extra` points to what [`run::launch`] demands.
#[allow(clippy::too_many_arguments, reason = "the drivers have these")]
unsafe fn launch(
    machine: &mut Machine,
    function: usize,
    x: u32,
    y: u32,
    z: u32,
    width: u32,
    height: u32,
    depth: u32,
    shared_bytes: u32,
    stream: usize,
    parameters: *const usize,
    extra: *const Extra,
) -> Outcome {
    require(parameters.is_null(), "both forms of arguments")?;
    let sizes = Launch {
        blocks: [x, y, z],
        block: [width, height, depth],
        shared_bytes,
    };
    // SAFETY: there are no `parameters`, so `extra` points to the kernel's arguments.
    unsafe { run::launch(machine, function, sizes, stream, &*extra) }
}
