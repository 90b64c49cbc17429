use super::{Error, corrupt};

/// Takes little-endian fields off the front of a slice.
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn bytes(&mut self, len: u64) -> Result<&'a [u8], Error> {
        let len = usize::try_from(len).unwrap_or(usize::MAX);
        self.0
            .split_off(..len)
            .ok_or_else(|| corrupt("it ends too soon"))
    }

    /// A number of `len` bytes, at most 8.
    pub fn number(&mut self, len: u64) -> Result<u64, Error> {
        let mut number = 0;
        for &byte in self.bytes(len)?.iter().rev() {
            number = number << 8 | u64::from(byte);
        }
        Ok(number)
    }

    pub fn u64(&mut self) -> Result<u64, Error> {
        self.number(8)
    }
}
