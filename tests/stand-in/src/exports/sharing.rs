//! Reaching the memory of other GPUs and of other processes.

use super::memory::PORTABLE_AND_MAPPED;
use super::{contexts, export};
use crate::codes::Outcome;
use crate::log::require;
use crate::machine::Machine;
use crate::setup::Vendor;
use crate::sharing::{Handle, Release, release};

export! {
    fn can_reach(can: &mut i32, from: i32, to: i32) = Hip hipDeviceCanAccessPeer, Cuda cuDeviceCanAccessPeer;
    fn enable_peer(peer: i32, flags: u32) = Hip hipDeviceEnablePeerAccess;
    fn enable_peer_context(context: usize, flags: u32) = Cuda cuCtxEnablePeerAccess;
    fn link_attribute(value: &mut i32, attribute: i32, from: i32, to: i32)
        = Hip hipDeviceGetP2PAttribute, Cuda cuDeviceGetP2PAttribute;
    fn get_handle(handle: *mut Handle, address: usize) = Hip hipIpcGetMemHandle, Cuda cuIpcGetMemHandle;
    fn open(address: &mut usize, handle: Handle, flags: u32) = Hip hipIpcOpenMemHandle, Cuda cuIpcOpenMemHandle;
    fn close(address: usize) = Hip hipIpcCloseMemHandle, Cuda cuIpcCloseMemHandle;
    fn register(address: usize, bytes: usize, flags: u32) = Hip hipHostRegister, Cuda cuMemHostRegister_v2;
    fn unregister(address: usize) = Hip hipHostUnregister, Cuda cuMemHostUnregister;
}

fn can_reach(machine: &mut Machine, can: &mut i32, from: i32, to: i32) -> Outcome {
    *can = machine.can_reach(from, to)?.into();
    Ok(())
}

fn enable_peer(machine: &mut Machine, peer: i32, _flags: u32) -> Outcome {
    machine.enable_peer(peer as usize)
}

fn enable_peer_context(machine: &mut Machine, context: usize, _flags: u32) -> Outcome {
    machine.enable_peer(contexts::device_of(context))
}

/// The only attribute that it knows is whether the link has atomics.
fn link_attribute(
    machine: &mut Machine,
    value: &mut i32,
    attribute: i32,
    from: i32,
    to: i32,
) -> Outcome {
    let of_atomics = match machine.vendor {
        Vendor::Hip => 2,
        Vendor::Cuda => 3,
    };
    let is_known = attribute == of_atomics && from != to;
    require(is_known, "an unknown attribute of a link")?;
    *value = machine.gpu(from)?.has_remote_atomics().into();
    Ok(())
}

/// # Safety
/// `handle` has room for one. It need not be aligned, since the drivers declare it as bytes.
unsafe fn get_handle(machine: &mut Machine, handle: *mut Handle, address: usize) -> Outcome {
    let exported = machine.export(address)?;
    // SAFETY: there is room for it.
    unsafe { handle.write_unaligned(exported) };
    Ok(())
}

fn open(machine: &mut Machine, address: &mut usize, handle: Handle, flags: u32) -> Outcome {
    *address = machine.import(handle, flags)?;
    Ok(())
}

fn close(machine: &mut Machine, address: usize) -> Outcome {
    release(machine.remove(address)?, Release::Close)
}

fn register(machine: &mut Machine, address: usize, bytes: usize, flags: u32) -> Outcome {
    let otherwise = "registered memory that is not portable and mapped";
    require(flags == PORTABLE_AND_MAPPED, otherwise)?;
    machine.register(address..address + bytes)
}

fn unregister(machine: &mut Machine, address: usize) -> Outcome {
    release(machine.remove(address)?, Release::Unregister)
}
