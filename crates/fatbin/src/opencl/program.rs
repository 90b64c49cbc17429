//! Has the driver compile a module, or take what it made of that in an earlier run.

use std::ffi::CString;
use std::ptr::null_mut;
use std::sync::Arc;

use super::api::{self, Api};
use super::cache::Entry;
use super::context::{Context, Owned};
use crate::{Error, Result};

/// How much of the compiler's words an error quotes.
const LOG_LETTERS: usize = 500;

/// `name` is that of the kernel in `module`.
pub fn build(context: &Arc<Context>, module: &[u8], name: &str) -> Result<Owned> {
    let device = context.device;
    let entry = Entry::of(&[
        device.identity.as_bytes(),
        device.options.as_bytes(),
        module,
    ]);
    // A driver may refuse what it has made itself, as after an update that has kept its version.
    if let Some(binary) = entry.read()
        && let Ok(program) = from_binary(context, &binary)
    {
        return Ok(program);
    }
    // SAFETY: the module has so many bytes, and the handle is a new program's.
    let program = unsafe {
        let handle =
            context
                .api()
                .program_from_spirv(context.handle, module.as_ptr(), module.len())?;
        context.own(handle, Api::release_program)
    };
    if let Err(error) = compile(&program) {
        let id = &context.id;
        let log = log_of(&program).unwrap_or_default();
        return Err(Error::BadCode(format!(
            "{id} cannot compile kernel `{name}`: {error}: {log:.LOG_LETTERS$}; update the driver, or use another device"
        )));
    }
    if let Ok(binary) = binary_of(&program) {
        entry.write(&binary);
    }
    Ok(program)
}

fn from_binary(context: &Arc<Context>, binary: &[u8]) -> Result<Owned> {
    let api = context.api();
    let device = &context.device.handle;
    // SAFETY: each list has one item, the cache has checked that the bytes are those that the driver gave, and the
    // handle is a new program's.
    let program = unsafe {
        let handle = api.program_from_binary(
            context.handle,
            1,
            device,
            &binary.len(),
            &binary.as_ptr(),
            null_mut(),
        )?;
        context.own(handle, Api::release_program)
    };
    compile(&program)?;
    Ok(program)
}

fn compile(program: &Owned) -> Result<()> {
    let device = program.context.device;
    let options = CString::new(&*device.options).expect("our options hold no NUL");
    // SAFETY: the program is of this device's context. Without a callback, the call waits for the compiler.
    unsafe {
        device
            .api
            .build(program.handle, 1, &device.handle, options.as_ptr(), 0, 0)
    }
}

/// As one line.
fn log_of(program: &Owned) -> Result<String> {
    let device = program.context.device;
    let which = api::PROGRAM_BUILD_LOG;
    // SAFETY: the program is live, and `bytes` gives the call room for what it writes.
    let log = api::bytes(|room, to, len| unsafe {
        device
            .api
            .build_info(program.handle, device.handle, which, room, to, len)
    })?;
    let log = String::from_utf8_lossy(&log).replace(char::is_control, " ");
    Ok(Vec::from_iter(log.split_whitespace()).join(" "))
}

fn binary_of(program: &Owned) -> Result<Vec<u8>> {
    let api = program.context.api();
    // SAFETY: the program is live, and `number` gives the call room for the one size that it writes.
    let len = api::number(|room, to, len| unsafe {
        api.program_info(program.handle, api::PROGRAM_BINARY_SIZES, room, to, len)
    })?;
    let mut binary = vec![0_u8; len as usize];
    let mut places = [binary.as_mut_ptr()];
    // SAFETY: the program has one device, and the one place has room for its binary.
    unsafe {
        api.program_info(
            program.handle,
            api::PROGRAM_BINARIES,
            size_of_val(&places),
            places.as_mut_ptr().cast(),
            null_mut(),
        )?;
    }
    Ok(binary)
}
