//! What helps against the errors that only CUDA has.

use std::ffi::c_int;

use crate::os::nvidia;

pub fn on(call: &str, code: c_int) -> Option<&'static str> {
    Some(match code {
        46 => {
            "another process has the GPU to itself, or its compute mode forbids its use: see `nvidia-smi -q -d COMPUTE`"
        }
        221 => nvidia::IF_COMPILER_IS_MISSING,
        223 => "the driver's PTX compiler is turned off: unset CUDA_DISABLE_PTX_JIT",
        999 if call == "cuInit" => nvidia::IF_START_FAILS,
        _ => return None,
    })
}
