//! The functions about errors. They are not logged, and never fail.

use std::ffi::{CStr, c_char};

use crate::calls::LAST_HIP_ERROR;
use crate::codes::SUCCESS;

const ERROR_NAME: &CStr = c"standInError";

#[unsafe(no_mangle)]
pub extern "C" fn hipGetErrorName(_code: i32) -> *const c_char {
    ERROR_NAME.as_ptr()
}

#[unsafe(no_mangle)]
pub extern "C" fn hipGetLastError() -> i32 {
    LAST_HIP_ERROR.take()
}

#[unsafe(no_mangle)]
pub extern "C" fn cuGetErrorName(_code: i32, name: &mut *const c_char) -> i32 {
    *name = ERROR_NAME.as_ptr();
    SUCCESS
}
