//! Only on Linux do processes share memory.

use std::io;
use std::ops::Range;

use super::FileName;

pub enum SharedFile {}

fn unsupported() -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, "that needs Linux")
}

impl SharedFile {
    pub fn create(_bytes: usize) -> io::Result<Self> {
        Err(unsupported())
    }

    pub fn open(_name: FileName) -> io::Result<Self> {
        Err(unsupported())
    }

    pub fn name(&self) -> FileName {
        match *self {}
    }

    pub fn addresses(&self) -> Range<usize> {
        match *self {}
    }

    pub fn shut_out_others(&self) -> bool {
        match *self {}
    }
}
