//! The declarations and calls of a [PTX](https://docs.nvidia.com/cuda/parallel-thread-execution/index.html) module. The
//! rest is left to the driver, which compiles it.

mod calls;
pub mod names;
mod words;

use std::collections::HashSet;
use std::iter::Peekable;

use calls::{Calls, with_unbounded_stack};
use words::words;

use super::{Argument, CodeObject, Error, Format, Header, Kernel, corrupt};
use crate::{Signature, TargetId, Vendor};

const WAVE_SIZE: u32 = 32;
/// Of a kernel that states no limit of its own.
const MAX_BLOCK_THREADS: u32 = 1024;
/// More than any real `.param` has.
const MAX_PARAMETER_WORDS: usize = 16;

pub fn header(bytes: &[u8]) -> Result<Header, Error> {
    let first_words: Vec<_> = words(bytes).take(4).collect();
    let [".version", version, ".target", target] = first_words[..] else {
        return Err(Error::Unrecognised);
    };
    let target = TargetId::bare(target).filter(|target| target.vendor() == Vendor::Nvidia);
    let target = target.ok_or_else(|| corrupt("its .target is no SM"))?;
    let version = version
        .parse()
        .map_err(|_| corrupt("its .version is no version"))?;
    Ok(Header {
        target,
        format: Format::Ptx(version),
    })
}

pub fn parse(bytes: &[u8], header: Header) -> Result<CodeObject, Error> {
    // A driver reads up to the first NUL.
    let text = bytes.strip_suffix(&[0]).unwrap_or(bytes);
    if text.contains(&0) {
        return Err(corrupt("a zero byte in the text"));
    }
    let mut object = CodeObject {
        header,
        kernels: Vec::new(),
        signatures: Default::default(),
        undefined_symbols: Vec::new(),
    };
    let mut words = words(text).peekable();
    let mut calls = Calls::default();
    while let Some(word) = words.next() {
        match word {
            ".entry" => {
                let name = names::kernel_of(next(&mut words)?);
                object.kernels.push(entry(name, &mut words)?);
                calls.insert(name, body(&mut words)?);
            }
            ".func" => {
                let function = statement(&mut words)?;
                if let Some(name) = function.name
                    && function.has_body
                {
                    calls.insert(name, body(&mut words)?);
                }
            }
            ".extern" => {
                // The launch supplies shared memory.
                let is_shared = next(&mut words)? == ".shared";
                let declaration = statement(&mut words)?;
                if let Some(name) = declaration.name
                    && !is_shared
                {
                    object.undefined_symbols.push(name.to_owned());
                }
            }
            "{" => drop(body(&mut words)?),
            "}" => return Err(corrupt("a stray }")),
            _ => {
                if let Some(kernel) = Signature::kernel_of(word)
                    && let Some(signature) = signature(&mut words)
                {
                    object.signatures.insert(kernel, signature);
                }
            }
        }
    }
    let unbounded = with_unbounded_stack(calls);
    for kernel in &mut object.kernels {
        kernel.uses_dynamic_stack = unbounded.contains_key(kernel.name.as_str());
    }
    Ok(object)
}

fn next<'a>(words: &mut impl Iterator<Item = &'a str>) -> Result<&'a str, Error> {
    words
        .next()
        .ok_or_else(|| corrupt("it ends in the middle of a declaration"))
}

/// After `{`: skips to its `}`, and gives what is called in between.
fn body<'a>(words: &mut impl Iterator<Item = &'a str>) -> Result<HashSet<&'a str>, Error> {
    let mut depth = 1_usize;
    let mut callees = HashSet::new();
    while depth > 0 {
        match next(words)? {
            "{" => depth += 1,
            "}" => depth -= 1,
            "call" | "call.uni" => callees.extend(statement(words)?.name),
            _ => {}
        }
    }
    Ok(callees)
}

/// After a kernel's name: `(.param .u64 .ptr .align 1 a, .param .align 8 .b8 b[24]) directives {`.
fn entry<'a>(
    name: &str,
    words: &mut Peekable<impl Iterator<Item = &'a str>>,
) -> Result<Kernel, Error> {
    let mut kernel = Kernel {
        name: name.to_owned(),
        wave_size: WAVE_SIZE,
        max_block_threads: MAX_BLOCK_THREADS,
        ..Kernel::default()
    };
    let mut declaration = Vec::new();
    loop {
        match next(words)? {
            "{" => return Ok(kernel),
            "," | ")" if declaration.first() == Some(&".param") => {
                let start = kernel
                    .arguments
                    .last()
                    .map_or(0, |last| last.offset + last.size);
                let argument =
                    parameter(&declaration, start).ok_or_else(|| corrupt("a malformed .param"))?;
                kernel.arguments.push(argument);
                declaration.clear();
            }
            "(" => {}
            ".maxntid" => kernel.max_block_threads = block_limit(words)?,
            word if declaration.len() < MAX_PARAMETER_WORDS => declaration.push(word),
            _ => {}
        }
    }
}

/// After `.maxntid`: the sides of the largest block, such as `256` or `16, 16, 1`.
fn block_limit<'a>(words: &mut Peekable<impl Iterator<Item = &'a str>>) -> Result<u32, Error> {
    let mut threads = 1_u32;
    loop {
        let side = next(words)?
            .parse()
            .map_err(|_| corrupt("a malformed .maxntid"))?;
        threads = threads.saturating_mul(side);
        if words.next_if_eq(&",").is_none() {
            return Ok(threads);
        }
    }
}

/// The argument that `words` declare, at `start` or as soon after it as its alignment allows.
fn parameter(words: &[&str], start: u32) -> Option<Argument> {
    let word_after = |marker: &str| {
        let position = words.iter().position(|word| *word == marker)?;
        words.get(position + 1)
    };
    let element_bits = words.iter().find_map(|word| bits_of_type(word))?;
    let element_bytes = element_bits / 8;
    let is_pointer = words.iter().any(|word| word.starts_with(".ptr"));
    let align = match word_after(".align") {
        // After `.ptr`, the alignment is that of what it points at.
        Some(number) if !is_pointer => number.parse().ok()?,
        _ => element_bytes,
    };
    let count = match word_after("[") {
        Some(number) => number.parse().ok()?,
        None => 1,
    };
    let size = element_bytes.checked_mul(count)?;
    let offset = start.checked_next_multiple_of(align)?;
    // The next argument starts from this sum.
    offset.checked_add(size)?;
    Some(Argument {
        offset,
        size,
        is_pointer,
    })
}

/// 64 for `.u64`.
fn bits_of_type(word: &str) -> Option<u32> {
    let name = word.strip_prefix('.')?;
    let digits = name.strip_prefix(['b', 'u', 's', 'f'])?;
    digits.parse().ok()
}

/// A declaration or a call.
struct Statement<'a> {
    /// The first outside parentheses.
    name: Option<&'a str>,
    /// Whether `{` ends it, and not `;`.
    has_body: bool,
}

fn statement<'a>(words: &mut impl Iterator<Item = &'a str>) -> Result<Statement<'a>, Error> {
    let mut name = None;
    let mut in_parentheses = false;
    loop {
        match next(words)? {
            end @ (";" | "{") => {
                let has_body = end == "{";
                return Ok(Statement { name, has_body });
            }
            "(" => in_parentheses = true,
            ")" => in_parentheses = false,
            word if name.is_none() && !in_parentheses && is_name(word) => name = Some(word),
            _ => {}
        }
    }
}

fn is_name(word: &str) -> bool {
    word.starts_with(|c: char| c.is_alphabetic() || "_$%".contains(c))
}

/// After the name: `[42] = {54, 51, ...};`.
fn signature<'a>(words: &mut impl Iterator<Item = &'a str>) -> Option<Signature> {
    let values = words
        .take_while(|word| *word != ";")
        .skip_while(|word| *word != "{");
    let text: Vec<u8> = values.filter_map(|word| word.parse().ok()).collect();
    Signature::parse(&text)
}
