//! Puts what a kernel's CPU build prints where its GPU code would: into the module's buffer.

use std::cell::RefCell;

use fatbin_device::print::{Channel, divert, encode};

use crate::codes::Outcome;
use crate::log::require;
use crate::machine::Machine;

/// The buffer begins with two counters of 8 bytes: the words that were asked for, and the lines that were lost.
const HEADER_BYTES: usize = 16;
const WORD_BYTES: usize = 4;

thread_local!(static LINES: RefCell<Vec<(Channel, String)>> = RefCell::default());

/// This library has its own copy of `fatbin-device`, so the program's is not affected.
pub fn listen() {
    divert(Some(|channel, text| {
        LINES.with_borrow_mut(|lines| lines.push((channel, text.into())));
    }));
}

pub fn report(machine: &mut Machine, module: usize) -> Outcome {
    for (channel, text) in LINES.take() {
        let buffer = machine.variable(module, "fatbin_printed")?;
        let (header, room) = buffer.split_at_mut(HEADER_BYTES);
        require(!room.is_empty(), "the GPU code cannot print")?;
        let (words_asked_for, lost_lines) = header.split_at_mut(HEADER_BYTES / 2);

        let mut line = Vec::new();
        let values = ("{}", (text.as_str(), ()));
        encode(channel, &values, &mut |word| {
            line.extend(word.to_le_bytes())
        });
        let start = WORD_BYTES * add(words_asked_for, line.len() / WORD_BYTES);
        if let Some(place) = room.get_mut(start..start + line.len()) {
            let is_clear = place.iter().all(|&byte| byte == 0);
            require(is_clear, "old lines were left in the buffer")?;
            place.copy_from_slice(&line);
        } else {
            add(lost_lines, 1);
        }
    }
    Ok(())
}

/// Gives the old count.
fn add(counter: &mut [u8], amount: usize) -> usize {
    let old = usize::from_le_bytes(counter.try_into().unwrap());
    counter.copy_from_slice(&(old + amount).to_le_bytes());
    old
}
