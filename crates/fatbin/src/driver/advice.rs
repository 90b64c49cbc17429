//! What helps against the errors that HIP and CUDA number alike.

use std::ffi::c_int;

use super::OUT_OF_MEMORY;

pub fn on(code: c_int) -> Option<&'static str> {
    Some(match code {
        OUT_OF_MEMORY => "free some memory, or use another device",
        214 => {
            "the GPU's memory has an error that ECC could not correct: have the GPU reset, or use another"
        }
        701 => "the kernel needs too many registers for this block size; use smaller blocks",
        702 => {
            "the display's watchdog stopped the kernel, and this process cannot use the GPU again: start again, with less work in each launch"
        }
        700 | 709 | 714..=719 | 999 => {
            "the device has faulted or is lost; start again, or use another device"
        }
        _ => return None,
    })
}
