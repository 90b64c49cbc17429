//! NVIDIA's [PTX](https://docs.nvidia.com/cuda/parallel-thread-execution/), as LLVM lays it out.

use std::ffi::CStr;

use super::{Arguments, Code};
use crate::codes::{INVALID_IMAGE, NO_BINARY_FOR_GPU, Outcome, UNSUPPORTED_PTX_VERSION};
use crate::setup::sm_number;

/// `version` is CUDA's major and minor as one number, 1200 for 12.0.
pub fn load(image: &CStr, device: &str, version: u64) -> Outcome<Code> {
    let text = image.to_str().map_err(|_| INVALID_IMAGE)?;
    let target = directive(text, ".target ")?;
    let ptx_version = directive(text, ".version ")?;
    if cuda_needed(ptx_version) > version {
        return Err(UNSUPPORTED_PTX_VERSION);
    }
    let has_undefined_function = text.contains(".extern .func");
    if sm_number(target) > sm_number(device) || has_undefined_function {
        return Err(NO_BINARY_FOR_GPU);
    }
    Ok(Code {
        target: target.into(),
        variables: text.lines().filter_map(variable).collect(),
        kernels: text.split(".entry ").skip(1).map(kernel).collect(),
    })
}

/// The rest of the first line that begins with `start`.
fn directive<'a>(text: &'a str, start: &str) -> Outcome<&'a str> {
    let rest = text.lines().find_map(|line| line.strip_prefix(start));
    rest.ok_or(INVALID_IMAGE)
}

/// PTX 7.n came with CUDA 11.n, and so on. Any CUDA will do for an older one.
fn cuda_needed(ptx_version: &str) -> u64 {
    let (major, minor) = ptx_version.split_once('.').unwrap();
    let major: u64 = major.parse().unwrap();
    if major < 7 {
        return 0;
    }
    let minor: u64 = minor.parse().unwrap();
    (major + 4) * 100 + minor
}

/// Reads what follows `.entry`, as in `name(.param .u64 first, .param .u64 .ptr second)`.
fn kernel(entry: &str) -> (String, Arguments) {
    let (head, _body) = entry.split_once(')').unwrap();
    let (name, parameters) = head.split_once('(').unwrap();
    let mut arguments = Arguments::default();
    for parameter in parameters.split(".param").skip(1) {
        assert!(parameter.starts_with(" .u64"));
        if parameter.contains(".ptr") {
            arguments.pointer_offsets.push(arguments.bytes);
        }
        arguments.bytes += size_of::<u64>();
    }
    (name.into(), arguments)
}

/// Reads `.visible .global .align 4 .u32 name;` or `.visible .global .align 1 .b8 name[3] = {1, 2};`.
fn variable(line: &str) -> Option<(String, Vec<u8>)> {
    let declaration = line.strip_prefix(".visible .global ")?;
    let words = declaration.split(|letter| " []={},;".contains(letter));
    let mut words = words.filter(|word| !word.is_empty()).skip(2);
    let ty = words.next()?;
    let name = words.next()?.into();
    let len = match ty {
        ".u32" => 4,
        ".b8" => words.next()?.parse().ok()?,
        _ => return None,
    };
    let mut contents: Vec<u8> = words.map(|byte| byte.parse().unwrap()).collect();
    contents.resize(len, 0);
    Some((name, contents))
}
