//! Reads the template of a `fmt::Arguments`. The comment on that type in
//! [the source of `core`](https://doc.rust-lang.org/src/core/fmt/mod.rs.html) has the format.

use fatbin_format::text::{Align, Spec, Style};

const END: u8 = 0;
const LONG_TEXT: u8 = 0x80;

/// The first byte of a placeholder has these two bits set, and the others say which fields follow.
const PLACEHOLDER: u8 = 0xC0;
const HAS_FLAGS: u8 = 1;
const HAS_WIDTH: u8 = 2;
const HAS_PRECISION: u8 = 4;
const HAS_POSITION: u8 = 8;
const IS_OF_VARIABLE_SIZE: u8 = 16 | 32;

#[derive(Debug, PartialEq)]
pub enum Item<'a> {
    Text(&'a str),
    /// By its position. Its style is the one that it has if its trait turns out to be `Debug`.
    Argument(usize, Spec),
    /// An argument whose width or precision is another.
    OfVariableSize,
}

/// `None` unless `bytes` are one whole template.
pub fn parse(mut bytes: &[u8]) -> Option<Vec<Item<'_>>> {
    let mut items = Vec::new();
    let mut next_position = 0;
    loop {
        let len = match *bytes.split_off_first()? {
            END => return bytes.is_empty().then_some(items),
            len @ ..LONG_TEXT => len.into(),
            LONG_TEXT => number(&mut bytes, 2)?,
            first @ PLACEHOLDER.. => {
                items.push(placeholder(first, &mut bytes, &mut next_position)?);
                continue;
            }
            _ => return None,
        };
        let text = bytes.split_off(..len as usize)?;
        items.push(Item::Text(str::from_utf8(text).ok()?));
    }
}

/// Takes a little-endian number of `len` bytes.
fn number(bytes: &mut &[u8], len: usize) -> Option<u32> {
    let digits = bytes.split_off(..len)?.iter();
    Some(digits.rfold(0, |number, &byte| number << 8 | u32::from(byte)))
}

fn placeholder<'a>(first: u8, bytes: &mut &[u8], next_position: &mut usize) -> Option<Item<'a>> {
    let mut spec = Spec {
        style: Style::Debug,
        ..Spec::PLAIN
    };
    if first & HAS_FLAGS != 0 {
        spec = from_flags(number(bytes, 4)?)?;
    }
    if first & HAS_WIDTH != 0 {
        spec.width = number(bytes, 2)? as u16;
    }
    if first & HAS_PRECISION != 0 {
        spec.precision = Some(number(bytes, 2)? as u16);
    }
    let mut position = *next_position;
    if first & HAS_POSITION != 0 {
        position = number(bytes, 2)? as usize;
    }
    *next_position = position + 1;
    if first & IS_OF_VARIABLE_SIZE != 0 {
        return Some(Item::OfVariableSize);
    }
    Some(Item::Argument(position, spec))
}

/// From the bits of a `fmt::FormattingOptions`.
fn from_flags(flags: u32) -> Option<Spec> {
    let is_set = |bit: u32| flags >> bit & 1 == 1;
    let aligns = [Align::Left, Align::Right, Align::Centre];
    Some(Spec {
        fill: char::from_u32(flags & 0x1F_FFFF)?,
        align: aligns.get((flags >> 29 & 3) as usize).copied(),
        shows_sign: is_set(21),
        is_alternate: is_set(23),
        pads_with_zeros: is_set(24),
        width: 0,
        // A precision of zero has no field.
        precision: is_set(28).then_some(0),
        style: match (is_set(25), is_set(26)) {
            (true, _) => Style::DebugLowerHex,
            (_, true) => Style::DebugUpperHex,
            _ => Style::Debug,
        },
    })
}
