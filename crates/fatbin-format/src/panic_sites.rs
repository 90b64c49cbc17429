//! How a GPU tells the host where a kernel panicked, and why.
//!
//! The builder numbers the kernels, the places in the source that can panic, and the messages, and puts
//! those lists into the object. A thread that panics then only has to store one number, its *code*, and
//! the *values* that its message shows.
//!
//! A code is the sum of three *parts*: one for the kernel, one for the place and one for the message. Less one, it
//! is a number whose digits are those three, the kernel's lowest, each in the base of its list's length.

use std::ffi::CStr;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::text::{Scalar, Spec, Value};

/// Where the first panic of a launch goes. A launch brings its own, so that a panic stays with its stream.
///
/// - The *gate* is in the device's memory. It begins with a `u32` that is zero until a thread panics, and holds the
///   address of the report.
/// - The *report* is in pinned memory, where the host reads it with no call to the driver. The thread that found the
///   gate open stores its code there, as a `u32`, and its values. Each value lies at the start of its room, and
///   leaves the rest as it was.
pub struct PanicRecord;

impl PanicRecord {
    /// Which of a launch's words is the gate's address.
    pub const GATE_WORD: usize = 3;
    pub const GATE_BYTES: usize = 16;
    /// Of the report's address in the gate.
    pub const LINK_OFFSET: usize = 8;

    pub const VALUES_OFFSET: usize = 16;
    pub const VALUE_BYTES: usize = 16;
    pub const MAX_VALUES: usize = 16;
    pub const REPORT_BYTES: usize = Self::VALUES_OFFSET + Self::MAX_VALUES * Self::VALUE_BYTES;
}

/// The lists. In an object they are [MessagePack](https://msgpack.org), with structs as arrays.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct PanicSites {
    kernels: Vec<String>,
    files: Vec<String>,
    /// The number of a file, a line and a column.
    places: Vec<(usize, u32, u32)>,
    messages: Vec<Vec<Piece>>,
}

/// A stretch of a message.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Piece {
    Text(String),
    /// The next of the values.
    Scalar(Spec, Scalar),
}

/// What one code stands for.
#[derive(Debug, PartialEq, Eq)]
pub struct PanicSite<'a> {
    pub kernel: &'a str,
    pub file: &'a str,
    pub line: u32,
    pub column: u32,
    /// Empty if it has no message.
    pub pieces: &'a [Piece],
}

impl PanicSite<'_> {
    /// `values` are those of a [`PanicRecord`].
    pub fn message(&self, values: &[u8]) -> Option<String> {
        let mut values = values.as_chunks::<{ PanicRecord::VALUE_BYTES }>().0.iter();
        let mut message = String::new();
        for piece in self.pieces {
            match piece {
                Piece::Text(text) => message += text,
                Piece::Scalar(spec, scalar) => {
                    let bits = u128::from_le_bytes(*values.next()?);
                    spec.append(&Value::Scalar(*scalar, bits), &mut message)?;
                }
            }
        }
        (!self.pieces.is_empty()).then_some(message)
    }
}

impl PanicSite<'static> {
    /// Stands in for a code that is not listed.
    pub const UNKNOWN: Self = Self {
        kernel: "?",
        file: "?",
        line: 0,
        column: 0,
        pieces: &[],
    };
}

impl PanicSites {
    /// The symbol of the lists.
    pub const SYMBOL: &CStr = c"fatbin_panic_sites";

    /// With no places yet. The position of a kernel is its part of a code.
    pub fn new(kernels: Vec<String>) -> Self {
        Self {
            kernels,
            ..Self::default()
        }
    }

    /// Lists a place, and gives its part of a code.
    ///
    /// `None` if the codes would not fit 32 bits.
    pub fn add(&mut self, file: &str, line: u32, column: u32) -> Option<u32> {
        let file_number = match self.files.iter().position(|known| known == file) {
            Some(number) => number,
            None => {
                self.files.push(file.to_owned());
                self.files.len() - 1
            }
        };
        self.places.push((file_number, line, column));
        let last_code = u32::try_from(self.places.len() * self.kernels.len()).ok()?;
        Some(last_code + 1 - self.kernels.len() as u32)
    }

    /// Lists a message, and gives its part of a code; that of no message is zero. The places come first.
    ///
    /// `None` if the codes would not fit 32 bits.
    pub fn add_message(&mut self, pieces: Vec<Piece>) -> Option<u32> {
        let known = self.messages.iter().position(|known| *known == pieces);
        let number = 1 + known.unwrap_or(self.messages.len());
        let codes_per_message = self.places.len() * self.kernels.len();
        let last_code = u32::try_from((number + 1) * codes_per_message).ok()?;
        if known.is_none() {
            self.messages.push(pieces);
        }
        Some(last_code - codes_per_message as u32)
    }

    /// The code which says that the threads of a block did not meet, in the kernel at this position.
    ///
    /// It has no place, and is counted from the top, so it needs no entry in the lists.
    pub fn missed_barrier(kernel: u32) -> u32 {
        u32::MAX - kernel
    }

    pub fn look_up(&self, code: u32) -> Option<PanicSite<'_>> {
        static MISSED_BARRIER: LazyLock<[Piece; 1]> = LazyLock::new(|| {
            let text =
                "only some threads of a block reached a barrier; the device `check` names its line";
            [Piece::Text(text.into())]
        });
        self.look_up_listed(code).or_else(|| {
            Some(PanicSite {
                kernel: self.kernels.get((u32::MAX - code) as usize)?,
                pieces: &*MISSED_BARRIER,
                ..PanicSite::UNKNOWN
            })
        })
    }

    fn look_up_listed(&self, code: u32) -> Option<PanicSite<'_>> {
        let number = code.checked_sub(1)? as usize;
        let place_and_message = number.checked_div(self.kernels.len())?;
        let message = place_and_message.checked_div(self.places.len())?;
        let (file, line, column) = self.places[place_and_message % self.places.len()];
        let pieces = match message.checked_sub(1) {
            Some(position) => self.messages.get(position)?.as_slice(),
            None => &[],
        };
        Some(PanicSite {
            kernel: &self.kernels[number % self.kernels.len()],
            file: self.files.get(file)?,
            line,
            column,
            pieces,
        })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        rmp_serde::to_vec(self).expect("strings and numbers can be written")
    }

    pub fn parse(bytes: &[u8]) -> Option<Self> {
        rmp_serde::from_slice(bytes).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(text: &str) -> Vec<Piece> {
        vec![Piece::Text(text.into())]
    }

    #[test]
    fn each_kernel_place_and_message_has_a_code_of_its_own_and_no_other_number_is_one() {
        let kernels = ["first", "second", "third"];
        let places = [("a.rs", 1, 2), ("b.rs", 3, 4), ("a.rs", 5, 6)];
        let mut sites = PanicSites::new(kernels.map(String::from).into());
        let parts = places.map(|(file, line, column)| sites.add(file, line, column).unwrap());
        let mut messages = vec![(0, Vec::new())];
        for message in ["one", "two", "one"] {
            messages.push((sites.add_message(text(message)).unwrap(), text(message)));
        }
        let sites = PanicSites::parse(&sites.to_bytes()).unwrap();

        for (part, (file, line, column)) in parts.into_iter().zip(places) {
            for (position, kernel) in (0..).zip(kernels) {
                for (message_part, pieces) in &messages {
                    let expected = PanicSite {
                        kernel,
                        file,
                        line,
                        column,
                        pieces,
                    };
                    let code = part + position + message_part;
                    assert_eq!(sites.look_up(code), Some(expected));
                }
            }
        }
        let missed = sites.look_up(PanicSites::missed_barrier(2)).unwrap();
        assert_eq!(missed.kernel, "third");
        assert!(missed.message(&[]).unwrap().contains("barrier"));
        for number in [0, 28, PanicSites::missed_barrier(3)] {
            assert_eq!(sites.look_up(number), None);
        }
        assert_eq!(PanicSites::default().look_up(1), None);
    }

    #[test]
    fn a_message_whose_codes_would_not_fit_is_left_out() {
        let mut sites = PanicSites::new(vec![String::new(); 1 << 15]);
        for line in 0..1 << 15 {
            sites.add("a.rs", line, 1).unwrap();
        }
        assert_eq!(sites.add_message(text("one")), Some(1 << 30));
        assert_eq!(sites.add_message(text("two")), Some(2 << 30));
        assert_eq!(sites.add_message(text("three")), None);
    }

    #[test]
    fn a_message_takes_each_value_from_the_start_of_its_room() {
        let pieces = [
            Piece::Scalar(Spec::PLAIN, Scalar::I8),
            Piece::Text(" and ".into()),
            Piece::Scalar(Spec::PLAIN, Scalar::U16),
        ];
        let site = PanicSite {
            pieces: &pieces,
            ..PanicSite::UNKNOWN
        };
        let mut values = [0x55; 2 * PanicRecord::VALUE_BYTES];
        values[0] = 0xFE;
        values[PanicRecord::VALUE_BYTES..][..2].copy_from_slice(&300_u16.to_le_bytes());
        assert_eq!(site.message(&values).as_deref(), Some("-2 and 300"));
        assert_eq!(site.message(&values[1..]), None);
        assert_eq!(PanicSite::UNKNOWN.message(&values), None);
    }
}
