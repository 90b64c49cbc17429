//! How a GPU tells the host where a kernel panicked.
//!
//! The builder numbers the kernels, and the places in the source that can panic, and puts both lists
//! into the object. A thread that panics then only has to store one number, its *code*.

use std::ffi::CStr;

use serde::{Deserialize, Serialize};

/// The lists. In an object they are [MessagePack](https://msgpack.org), with structs as arrays.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct PanicSites {
    kernels: Vec<String>,
    files: Vec<String>,
    /// The number of a file, a line and a column.
    places: Vec<(usize, u32, u32)>,
}

/// What one code stands for.
#[derive(Debug, PartialEq, Eq)]
pub struct PanicSite<'a> {
    pub kernel: &'a str,
    pub file: &'a str,
    pub line: u32,
    pub column: u32,
}

impl PanicSite<'static> {
    /// Stands in for a code that is not listed.
    pub const UNKNOWN: Self = Self {
        kernel: "?",
        file: "?",
        line: 0,
        column: 0,
    };
}

impl PanicSites {
    /// The symbol of the lists.
    pub const SYMBOL: &CStr = c"fatbin_panic_sites";
    /// The symbol of a `u32` that holds the code of the first panic, and zero until there is one.
    pub const RECORD: &CStr = c"fatbin_panic";

    /// With no places yet. The position of a kernel is its part of a code.
    pub fn new(kernels: Vec<String>) -> Self {
        Self {
            kernels,
            ..Self::default()
        }
    }

    /// Lists a place, and gives its part of a code; a code is the sum of both parts.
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

    pub fn look_up(&self, code: u32) -> Option<PanicSite<'_>> {
        let number = code.checked_sub(1)? as usize;
        let place = number.checked_div(self.kernels.len())?;
        let &(file, line, column) = self.places.get(place)?;
        Some(PanicSite {
            kernel: &self.kernels[number % self.kernels.len()],
            file: self.files.get(file)?,
            line,
            column,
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

    #[test]
    fn each_kernel_and_place_has_a_code_of_its_own_and_no_other_number_is_one() {
        let kernels = ["first", "second", "third"];
        let places = [("a.rs", 1, 2), ("b.rs", 3, 4), ("a.rs", 5, 6)];
        let mut sites = PanicSites::new(kernels.map(String::from).into());
        let parts = places.map(|(file, line, column)| sites.add(file, line, column).unwrap());
        let sites = PanicSites::parse(&sites.to_bytes()).unwrap();

        for (part, (file, line, column)) in parts.into_iter().zip(places) {
            for (position, kernel) in (0..).zip(kernels) {
                let expected = PanicSite {
                    kernel,
                    file,
                    line,
                    column,
                };
                assert_eq!(sites.look_up(part + position), Some(expected));
            }
        }
        for number in [0, 10, u32::MAX] {
            assert_eq!(sites.look_up(number), None);
        }
        assert_eq!(PanicSites::default().look_up(1), None);
    }
}
