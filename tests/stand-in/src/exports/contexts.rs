//! Choosing the thread's GPU. CUDA has one context for each, whose handle is the GPU's number plus one.

use super::export;
use crate::codes::Outcome;
use crate::log::violation;
use crate::machine::Machine;
use crate::setup::Vendor::{Cuda, Hip};
use crate::{current, setup};

export! {
    fn set_device(ordinal: i32) = Hip hipSetDevice;
    fn get_device(ordinal: &mut i32) = Hip hipGetDevice;
    fn set_context(context: usize) = Cuda cuCtxSetCurrent;
    fn get_context(context: &mut usize) = Cuda cuCtxGetCurrent;
    fn retain(context: &mut usize, device: i32) = Cuda cuDevicePrimaryCtxRetain;
    fn release(device: i32) = Cuda cuDevicePrimaryCtxRelease;
    fn state(device: i32, flags: *mut u32, is_active: &mut i32) = Cuda cuDevicePrimaryCtxGetState;
}

const NO_CONTEXT: usize = 0;

fn context_of(device: usize) -> usize {
    device + 1
}

pub fn device_of(context: usize) -> usize {
    context - 1
}

fn set_device(machine: &mut Machine, ordinal: i32) -> Outcome {
    machine.gpu(ordinal)?;
    current::set(Hip, Some(ordinal as usize));
    Ok(())
}

fn get_device(_: &mut Machine, ordinal: &mut i32) -> Outcome {
    let device = current::between_calls(Hip)?;
    *ordinal = device.expect("HIP always has one") as i32;
    Ok(())
}

fn set_context(_: &mut Machine, context: usize) -> Outcome {
    let device = (context != NO_CONTEXT).then(|| device_of(context));
    current::set(Cuda, device);
    Ok(())
}

fn get_context(_: &mut Machine, context: &mut usize) -> Outcome {
    let device = current::between_calls(Cuda)?;
    *context = device.map_or(NO_CONTEXT, context_of);
    Ok(())
}

fn retain(machine: &mut Machine, context: &mut usize, device: i32) -> Outcome {
    machine.contexts.push(device);
    *context = context_of(device as usize);
    Ok(())
}

fn release(machine: &mut Machine, device: i32) -> Outcome {
    let Some(share) = machine.contexts.iter().position(|&held| held == device) else {
        return Err(violation("a context is released twice"));
    };
    machine.contexts.remove(share);
    Ok(())
}

fn state(machine: &mut Machine, device: i32, _flags: *mut u32, is_active: &mut i32) -> Outcome {
    let is_ours = machine.contexts.contains(&device);
    let is_another_librarys = setup::gpu_of_another_library() == Some(device as usize);
    *is_active = i32::from(is_ours || is_another_librarys);
    Ok(())
}
