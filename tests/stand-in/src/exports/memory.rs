//! Allocating, filling and copying.

use super::{contexts, export};
use crate::codes::Outcome;
use crate::log::require;
use crate::machine::{Machine, Thing};
use crate::memory::{Allocation, Place};
use crate::setup::Vendor;
use crate::sharing::{Release, may_be_exported, release};

export! {
    fn memory_info(free_bytes: &mut usize, total_bytes: &mut usize) = Hip hipMemGetInfo, Cuda cuMemGetInfo_v2;
    fn allocate(address: &mut usize, bytes: usize) = Hip hipMalloc, Cuda cuMemAlloc_v2;
    fn allocate_with_flags(address: &mut usize, bytes: usize, flags: u32) = Hip hipExtMallocWithFlags;
    fn free(address: usize) = Hip hipFree, Cuda cuMemFree_v2;
    fn allocate_pinned(address: &mut usize, bytes: usize, flags: u32) = Hip hipHostMalloc, Cuda cuMemHostAlloc;
    fn free_pinned(address: usize) = Hip hipHostFree, Cuda cuMemFreeHost;
    fn address_on_device(address: &mut usize, on_host: usize, flags: u32)
        = Hip hipHostGetDevicePointer, Cuda cuMemHostGetDevicePointer_v2;
    fn fill(address: usize, value: u8, len: usize, stream: usize) = Hip hipMemsetD8Async, Cuda cuMemsetD8Async;
    fn upload(to: usize, from: usize, len: usize, stream: usize) = Hip hipMemcpyHtoDAsync, Cuda cuMemcpyHtoDAsync_v2;
    fn download(to: usize, from: usize, len: usize, stream: usize) = Hip hipMemcpyDtoHAsync, Cuda cuMemcpyDtoHAsync_v2;
    fn copy(to: usize, from: usize, len: usize, stream: usize) = Hip hipMemcpyDtoDAsync, Cuda cuMemcpyDtoDAsync_v2;
    fn copy_between_devices(to: usize, to_device: i32, from: usize, from_device: i32, len: usize, stream: usize)
        = Hip hipMemcpyPeerAsync;
    fn copy_between_contexts(to: usize, to_context: usize, from: usize, from_context: usize, len: usize, stream: usize)
        = Cuda cuMemcpyPeerAsync;
}

const MAX_PINNED_BYTES: usize = 4 << 30;
const FINE_GRAINED: u32 = 1;
pub const PORTABLE_AND_MAPPED: u32 = 3;

fn memory_info(machine: &mut Machine, free_bytes: &mut usize, total_bytes: &mut usize) -> Outcome {
    let device = machine.current()?;
    *free_bytes = machine.free_bytes(device);
    *total_bytes = machine.total_bytes(device);
    Ok(())
}

fn allocate(machine: &mut Machine, address: &mut usize, bytes: usize) -> Outcome {
    let free_bytes = machine.free_bytes(machine.current()?);
    if machine.vendor == Vendor::Cuda && may_be_exported(bytes) {
        *address = machine.allocate_for_export(bytes)?;
    } else {
        let allocation = Allocation::of_junk(bytes, free_bytes)?;
        *address = machine.add(Thing::Memory(allocation))?;
    }
    Ok(())
}

fn allocate_with_flags(
    machine: &mut Machine,
    address: &mut usize,
    bytes: usize,
    flags: u32,
) -> Outcome {
    require(flags == FINE_GRAINED, "memory that is not fine-grained")?;
    *address = machine.allocate_for_export(bytes)?;
    Ok(())
}

fn free(machine: &mut Machine, address: usize) -> Outcome {
    release(machine.remove(address)?, Release::Free)
}

fn allocate_pinned(
    machine: &mut Machine,
    address: &mut usize,
    bytes: usize,
    flags: u32,
) -> Outcome {
    let has_flags = flags & PORTABLE_AND_MAPPED == PORTABLE_AND_MAPPED;
    require(has_flags, "pinned memory that is not portable and mapped")?;
    let allocation = Allocation::of_junk(bytes, MAX_PINNED_BYTES)?;
    *address = machine.add(Thing::Pinned(allocation))?;
    Ok(())
}

fn free_pinned(machine: &mut Machine, address: usize) -> Outcome {
    machine.remove(address)?;
    Ok(())
}

fn address_on_device(
    machine: &mut Machine,
    address: &mut usize,
    on_host: usize,
    _flags: u32,
) -> Outcome {
    if !machine.is_registered(on_host) {
        machine.range(Place::Pinned, on_host, 1)?;
    }
    *address = on_host;
    Ok(())
}

fn fill(machine: &mut Machine, address: usize, value: u8, len: usize, stream: usize) -> Outcome {
    machine.enqueue(stream, move |machine, device| {
        let start = machine.range(Place::Device(device), address, len)?;
        // SAFETY: the range lies in an allocation.
        unsafe { start.write_bytes(value, len) };
        Ok(())
    })
}

/// One end of a copy.
#[derive(Clone, Copy)]
struct End {
    place: Place,
    address: usize,
}

impl End {
    fn on(device: usize, address: usize) -> Self {
        let place = Place::Device(device);
        Self { place, address }
    }

    fn pinned(address: usize) -> Self {
        let place = Place::Pinned;
        Self { place, address }
    }
}

/// The ranges are checked when the copy runs, so that memory which is freed before then shows.
fn enqueue_copy(machine: &mut Machine, to: End, from: End, len: usize, stream: usize) -> Outcome {
    machine.enqueue(stream, move |machine, _| {
        let target = machine.range(to.place, to.address, len)?;
        let source = machine.range(from.place, from.address, len)?;
        // SAFETY: each range lies in an allocation.
        unsafe { target.copy_from(source, len) };
        Ok(())
    })
}

fn upload(machine: &mut Machine, to: usize, from: usize, len: usize, stream: usize) -> Outcome {
    let device = machine.current()?;
    enqueue_copy(machine, End::on(device, to), End::pinned(from), len, stream)
}

/// # Safety
/// `to` has room for `len` bytes.
unsafe fn download(
    machine: &mut Machine,
    to: usize,
    from: usize,
    len: usize,
    stream: usize,
) -> Outcome {
    let device = machine.current()?;
    if machine.is_inside(Place::Pinned, to, len) {
        return enqueue_copy(machine, End::pinned(to), End::on(device, from), len, stream);
    }
    // A copy to memory that is not pinned ends within the call.
    machine.drain(stream)?;
    let source = machine.range(Place::Device(device), from, len)?;
    // SAFETY: the source lies in an allocation, and `to` has room for it.
    unsafe { (to as *mut u8).copy_from(source, len) };
    Ok(())
}

fn copy(machine: &mut Machine, to: usize, from: usize, len: usize, stream: usize) -> Outcome {
    let device = machine.current()?;
    let to = End::on(device, to);
    let from = End::on(device, from);
    enqueue_copy(machine, to, from, len, stream)
}

fn copy_between_devices(
    machine: &mut Machine,
    to: usize,
    to_device: i32,
    from: usize,
    from_device: i32,
    len: usize,
    stream: usize,
) -> Outcome {
    let to = End::on(to_device as usize, to);
    let from = End::on(from_device as usize, from);
    enqueue_copy(machine, to, from, len, stream)
}

fn copy_between_contexts(
    machine: &mut Machine,
    to: usize,
    to_context: usize,
    from: usize,
    from_context: usize,
    len: usize,
    stream: usize,
) -> Outcome {
    let to = End::on(contexts::device_of(to_context), to);
    let from = End::on(contexts::device_of(from_context), from);
    enqueue_copy(machine, to, from, len, stream)
}
