//! Starting the driver, and what it tells of its GPUs.

use std::ffi::{CStr, c_char};

use super::{SHARED_BYTES, THREADS_PER_UNIT, export, write_text};
use crate::codes::{Outcome, SUCCESS};
use crate::log::{require, violation};
use crate::machine::Machine;
use crate::setup::Vendor::{Cuda, Hip};
use crate::setup::sm_number;

export! {
    fn init(flags: u32) = Hip hipInit, Cuda cuInit;
    fn version(number: &mut i32) = Hip hipRuntimeGetVersion, Cuda cuDriverGetVersion;
    fn device_count(count: &mut i32) = Hip hipGetDeviceCount, Cuda cuDeviceGetCount;
    fn device_of(device: &mut i32, ordinal: i32) = Cuda cuDeviceGet;
    fn name(text: *mut u8, room: i32, ordinal: i32) = Cuda cuDeviceGetName;
    fn total_memory(bytes: &mut usize, ordinal: i32) = Cuda cuDeviceTotalMem_v2;
    fn old_properties(out: *mut u8, ordinal: i32) = Hip hipGetDeviceProperties;
    fn properties(out: *mut u8, ordinal: i32) = Hip hipGetDevicePropertiesR0600;
    fn attribute(value: &mut i32, which: i32, ordinal: i32) = Hip hipDeviceGetAttribute, Cuda cuDeviceGetAttribute;
    fn pci_address(text: *mut u8, room: i32, ordinal: i32) = Hip hipDeviceGetPCIBusId, Cuda cuDeviceGetPCIBusId;
    fn device_at(ordinal: &mut i32, text: *const c_char) = Hip hipDeviceGetByPCIBusId, Cuda cuDeviceGetByPCIBusId;
}

const NAME: &str = "Stand-in";
const COMPUTE_UNITS: i32 = 4;
const HIP_PATCH: i32 = 42_134;
/// With its NUL.
const PCI_ADDRESS_BYTES: i32 = 13;

/// Of `hipDeviceAttribute_t`.
mod hip {
    pub const HOST_ATOMICS: i32 = 15;
    pub const INTEGRATED: i32 = 16;
    pub const THREADS_PER_UNIT: i32 = 57;
    pub const COMPUTE_UNITS: i32 = 63;
    pub const PCI_BUS: i32 = 67;
    pub const PCI_DEVICE: i32 = 68;
    pub const PCI_DOMAIN: i32 = 69;
}

/// Of `CUdevice_attribute`.
mod cuda {
    pub const COMPUTE_UNITS: i32 = 16;
    pub const INTEGRATED: i32 = 18;
    pub const THREADS_PER_UNIT: i32 = 39;
    pub const SM_MAJOR: i32 = 75;
    pub const SM_MINOR: i32 = 76;
    pub const HOST_ATOMICS: i32 = 86;
    pub const SHARED_BYTES_ON_REQUEST: i32 = 97;
}

fn init(machine: &mut Machine, _flags: u32) -> Outcome {
    match machine.setup.init_error {
        ..SUCCESS => std::process::abort(),
        SUCCESS => Ok(()),
        code => Err(code),
    }
}

fn version(machine: &mut Machine, number: &mut i32) -> Outcome {
    let major_and_minor = machine.setup.version as i32;
    *number = match machine.vendor {
        Hip => major_and_minor * 100_000 + HIP_PATCH,
        Cuda => major_and_minor * 10,
    };
    Ok(())
}

fn device_count(machine: &mut Machine, count: &mut i32) -> Outcome {
    *count = machine.setup.gpus.len() as i32;
    Ok(())
}

fn device_of(machine: &mut Machine, device: &mut i32, ordinal: i32) -> Outcome {
    machine.gpu(ordinal)?;
    *device = ordinal;
    Ok(())
}

/// # Safety
/// `text` has room for [`NAME`] and a NUL.
unsafe fn name(_: &mut Machine, text: *mut u8, _room: i32, _ordinal: i32) -> Outcome {
    // SAFETY: there is room for it.
    unsafe { write_text(text, NAME) };
    Ok(())
}

fn total_memory(machine: &mut Machine, bytes: &mut usize, ordinal: i32) -> Outcome {
    *bytes = machine.total_bytes(ordinal as usize);
    Ok(())
}

/// Where one version of `hipDeviceProp_t` has its fields. The name comes first.
struct Layout {
    arch: usize,
    /// The size of shared memory follows it.
    memory_bytes: usize,
}

/// # Safety
/// `out` has room for the struct of the releases before ROCm 6.
unsafe fn old_properties(machine: &mut Machine, out: *mut u8, ordinal: i32) -> Outcome {
    // SAFETY: this is the size of that struct.
    let out = unsafe { std::slice::from_raw_parts_mut(out, 792) };
    let layout = Layout {
        arch: 396,
        memory_bytes: 256,
    };
    write_properties(machine, out, ordinal, layout)
}

/// # Safety
/// `out` has room for the struct of ROCm 6.
unsafe fn properties(machine: &mut Machine, out: *mut u8, ordinal: i32) -> Outcome {
    // SAFETY: this is the size of that struct.
    let out = unsafe { std::slice::from_raw_parts_mut(out, 1472) };
    let layout = Layout {
        arch: 1160,
        memory_bytes: 288,
    };
    write_properties(machine, out, ordinal, layout)
}

fn write_properties(machine: &Machine, out: &mut [u8], ordinal: i32, layout: Layout) -> Outcome {
    let gpu = machine.gpu(ordinal)?;
    out.fill(0xff);
    let mut write = |offset: usize, bytes: &[u8]| {
        out[offset..][..bytes.len()].copy_from_slice(bytes);
    };
    write(0, format!("{NAME}\0").as_bytes());
    write(layout.arch, format!("{}\0", gpu.arch()).as_bytes());
    write(layout.memory_bytes, &gpu.memory_bytes().to_le_bytes());
    write(layout.memory_bytes + 8, &SHARED_BYTES.to_le_bytes());
    Ok(())
}

fn attribute(machine: &mut Machine, value: &mut i32, which: i32, ordinal: i32) -> Outcome {
    let gpu = machine.gpu(ordinal)?;
    *value = match (machine.vendor, which) {
        (Hip, hip::INTEGRATED) | (Cuda, cuda::INTEGRATED) => gpu.is_integrated().into(),
        (Hip, hip::THREADS_PER_UNIT) | (Cuda, cuda::THREADS_PER_UNIT) => THREADS_PER_UNIT,
        (Hip, hip::COMPUTE_UNITS) | (Cuda, cuda::COMPUTE_UNITS) => COMPUTE_UNITS,
        (Hip, hip::HOST_ATOMICS) | (Cuda, cuda::HOST_ATOMICS) => gpu.has_remote_atomics().into(),
        (Hip, hip::PCI_BUS) => pci_bus(ordinal),
        (Hip, hip::PCI_DEVICE | hip::PCI_DOMAIN) => 0,
        (Cuda, cuda::SM_MAJOR) => sm_number(gpu.arch()) / 10,
        (Cuda, cuda::SM_MINOR) => sm_number(gpu.arch()) % 10,
        (Cuda, cuda::SHARED_BYTES_ON_REQUEST) => SHARED_BYTES as i32,
        _ => return Err(violation("an unknown attribute")),
    };
    Ok(())
}

fn pci_bus(ordinal: i32) -> i32 {
    ordinal + 1
}

/// # Safety
/// `text` has `room` bytes.
unsafe fn pci_address(_: &mut Machine, text: *mut u8, room: i32, ordinal: i32) -> Outcome {
    require(room >= PCI_ADDRESS_BYTES, "no room for a PCI address")?;
    let address = format!("0000:{:02}:00.0", pci_bus(ordinal));
    // SAFETY: the room has just been checked.
    unsafe { write_text(text, &address) };
    Ok(())
}

/// # Safety
/// `text` ends with a NUL.
unsafe fn device_at(machine: &mut Machine, ordinal: &mut i32, text: *const c_char) -> Outcome {
    // SAFETY: it ends with a NUL.
    let address = unsafe { CStr::from_ptr(text) }.to_str().unwrap();
    let bus: i32 = address[5..7].parse().unwrap();
    device_of(machine, ordinal, bus - pci_bus(0))
}
