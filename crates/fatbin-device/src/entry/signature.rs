//! What tells the host that a kernel's GPU code is of the same source and types as its own.

use super::Entry;
use crate::layout::Layout;
use crate::shape::Shape;

/// For text that a macro cannot read, such as `module_path!()`.
pub const fn hash_of(text: &str) -> u64 {
    Layout::of::<()>(text).0
}

/// How many hex digits a signature begins with.
pub const SIGNATURE_DIGITS: usize = 32;

/// The text that each code object carries per kernel. `fatbin_format::Signature` describes it, and reads it.
///
/// `listing` tells the instances of a generic kernel apart. It is zero for any other kernel.
pub const fn signature<K: Entry, const LEN: usize>(listing: u64) -> [u8; LEN] {
    let parameters = K::PARAMETERS;
    let source = K::SOURCE ^ listing;
    let layout_and_block = K::SHAPE.layout << 16 | K::MAX_BLOCK_THREADS as u64;
    let number = (source as u128) << 64 | layout_and_block as u128;
    let mut text = [b'v'; LEN];
    let mut index = 0;
    while index < SIGNATURE_DIGITS {
        text[index] = b"0123456789abcdef"[(number >> (124 - 4 * index)) as usize & 0xf];
        index += 1;
    }
    index = 0;
    while index < parameters.len() {
        let letters = parameters[index].letters;
        let start = SIGNATURE_DIGITS + Shape::first(parameters, index).words;
        let (_, from_start) = text.split_at_mut(start);
        let (its_own, _) = from_start.split_at_mut(letters.len());
        its_own.copy_from_slice(letters);
        index += 1;
    }
    text
}
