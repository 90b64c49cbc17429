//! The buffer that kernels print into. `print/` of `fatbin-device` writes it.
//!
//! It opens with two `u64`s: how many words the lines have asked for, and how many lines found no room.
//! The rest is little-endian 32-bit words. Each item begins with a *tag*, which has a letter in its low
//! byte and a count above that:
//!
//! | Letter | Item | Count | Then |
//! |---|---|---|---|
//! | `1`, `2` | a line for standard output, or error | its further words | the format string, and the arguments |
//! | `u`, `i`, `f`, `b`, `c` | an integer, a float, a `bool` or a `char` | its bytes | those, in whole words |
//! | `s` | a `str` | its bytes | those, in whole words |
//! | `[`, `(`, `?` | a list, a tuple or an `Option` | its items | those |
//!
//! Unused words are zero. They can lie between lines, where a panic has ended a thread that had taken room.

use std::ffi::CStr;

use super::line;
use super::value::{Scalar, Value};

/// Deeper items could overflow the reader's stack.
const MAX_DEPTH: usize = 64;

/// What one `println!` or the like gave.
#[derive(Debug, PartialEq, Eq)]
pub struct Line {
    pub is_error: bool,
    pub text: String,
}

/// The start of the buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Printed {
    words_asked_for: u64,
    pub lost_lines: u64,
}

impl Printed {
    /// The symbol of the buffer. If no kernel prints, it is no more than the header.
    pub const SYMBOL: &CStr = c"fatbin_printed";
    pub const HEADER_BYTES: usize = 16;
    /// The room for lines, after the header.
    pub const CAPACITY_BYTES: usize = 4 << 20;

    pub fn parse(header: [u8; Self::HEADER_BYTES]) -> Self {
        let both = u128::from_le_bytes(header);
        Self {
            words_asked_for: both as u64,
            lost_lines: (both >> 64) as u64,
        }
    }

    pub fn is_empty(self) -> bool {
        self.words_asked_for == 0 && self.lost_lines == 0
    }

    /// How many of the bytes after the header may have been written.
    pub fn used_bytes(self) -> usize {
        let bytes = self.words_asked_for.saturating_mul(4);
        bytes.min(Self::CAPACITY_BYTES as u64) as usize
    }

    /// Reads the bytes after the header. `None` stands for a line that makes no sense.
    pub fn lines(bytes: &[u8]) -> impl Iterator<Item = Option<Line>> {
        let mut words = Words(bytes.as_chunks().0);
        std::iter::from_fn(move || {
            let (letter, count) = words.first_used_tag()?;
            let is_line = matches!(letter, b'1' | b'2');
            let contents = words.take(count).filter(|_| is_line);
            let Some(contents) = contents else {
                // Nothing shows where the next line begins.
                words.0 = &[];
                return Some(None);
            };
            let is_error = letter == b'2';
            Some(contents.line().map(|text| Line { is_error, text }))
        })
    }
}

struct Words<'a>(&'a [[u8; 4]]);

impl<'a> Words<'a> {
    fn take(&mut self, count: usize) -> Option<Self> {
        self.0.split_off(..count).map(Words)
    }

    /// Its letter and its count.
    fn tag(&mut self) -> Option<(u8, usize)> {
        let tag = u32::from_le_bytes(*self.0.split_off_first()?);
        Some((tag as u8, tag as usize >> 8))
    }

    fn first_used_tag(&mut self) -> Option<(u8, usize)> {
        loop {
            let tag = self.tag()?;
            if tag != (0, 0) {
                return Some(tag);
            }
        }
    }

    fn bytes(&mut self, count: usize) -> Option<&'a [u8]> {
        let words = self.take(count.div_ceil(4))?;
        words.0.as_flattened().get(..count)
    }

    fn line(mut self) -> Option<String> {
        let Value::Text(format) = self.value(0)? else {
            return None;
        };
        let mut arguments = Vec::new();
        while !self.0.is_empty() {
            arguments.push(self.value(0)?);
        }
        line::format(&format, &arguments)
    }

    fn items(&mut self, count: usize, depth: usize) -> Option<Vec<Value>> {
        (0..count).map(|_| self.value(depth + 1)).collect()
    }

    fn value(&mut self, depth: usize) -> Option<Value> {
        if depth >= MAX_DEPTH {
            return None;
        }
        let (letter, count) = self.tag()?;
        let scalar = match (letter, count) {
            (b'[', _) => return self.items(count, depth).map(Value::List),
            (b'(', _) => return self.items(count, depth).map(Value::Tuple),
            (b'?', 0) => return Some(Value::Optional(None)),
            (b'?', 1) => {
                let inner = self.value(depth + 1)?;
                return Some(Value::Optional(Some(Box::new(inner))));
            }
            (b's', _) => {
                let text = str::from_utf8(self.bytes(count)?).ok()?;
                return Some(Value::Text(text.into()));
            }
            (b'b', 1) => Scalar::Bool,
            (b'c', 4) => Scalar::Char,
            _ => Scalar::named(&format!("{}{}", char::from(letter), 8 * count))?,
        };
        let bytes = self.bytes(count)?.iter();
        let bits = bytes.rfold(0, |bits, &byte| bits << 8 | u128::from(byte));
        Some(Value::Scalar(scalar, bits))
    }
}
