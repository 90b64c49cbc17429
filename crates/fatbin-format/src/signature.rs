/// What `#[kernel]` records about a kernel, in the symbol [`Signature::PREFIX`] + its name.
///
/// The text is 16 hex digits that identify the kernel's source, 12 for the layout of its types, 4 that give its
/// largest block, and then `p` or `v` for each 8-byte word of its arguments that is a pointer or a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature(String);

impl Signature {
    pub const PREFIX: &str = "fatbin_signature_";

    pub fn parse(text: &[u8]) -> Option<Self> {
        let (hashes, words) = text.split_at_checked(32)?;
        let is_valid = hashes.iter().all(u8::is_ascii_hexdigit)
            && words.iter().all(|word| b"pv".contains(word));
        is_valid.then(|| Self(String::from_utf8_lossy(text).into_owned()))
    }

    pub fn as_bytes(&self) -> &[u8] {
        self.0.as_bytes()
    }

    pub fn source_hash(&self) -> &str {
        &self.0[..16]
    }

    pub fn max_block_threads(&self) -> u32 {
        u32::from_str_radix(&self.0[28..32], 16).expect("`parse` has checked the digits")
    }

    /// For each word, whether it is a pointer.
    pub fn pointers(&self) -> impl ExactSizeIterator<Item = bool> {
        self.0[32..].bytes().map(|word| word == b'p')
    }
}
