//! What the host and the GPU code of a kernel must agree on.

use crate::mangling::{demangle, mangle};

// Where each group of digits ends.
const SOURCE_END: usize = 16;
const LAYOUT_END: usize = SOURCE_END + 12;
const DIGITS_END: usize = LAYOUT_END + 4;

/// What `#[kernel]` records about a kernel, in the symbol [`Signature::symbol`].
///
/// The text is 16 hex digits that identify the kernel's source, 12 for the layout of its types, 4
/// that give its largest block, and then a letter for each [`Word`] of its arguments.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct Signature(String);

/// Eight bytes of a kernel's arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    /// `v`
    Value,
    /// `p`
    Pointer,
    /// `r`: a pointer to memory that nothing writes while the kernel runs.
    ReadOnlyPointer,
}

impl Word {
    fn from_letter(letter: u8) -> Option<Self> {
        match letter {
            b'v' => Some(Self::Value),
            b'p' => Some(Self::Pointer),
            b'r' => Some(Self::ReadOnlyPointer),
            _ => None,
        }
    }
}

impl Signature {
    pub const PREFIX: &str = "fatbin_signature_";

    /// Where the signature of the kernel of this name is.
    pub fn symbol(kernel: &str) -> String {
        format!("{}{}", Self::PREFIX, mangle(kernel))
    }

    /// The reverse of [`Self::symbol`].
    pub(crate) fn kernel_of(symbol: &str) -> Option<String> {
        symbol.strip_prefix(Self::PREFIX).map(demangle)
    }

    pub fn parse(text: &[u8]) -> Option<Self> {
        let (digits, letters) = text.split_at_checked(DIGITS_END)?;
        let is_word = |&letter: &u8| Word::from_letter(letter).is_some();
        let is_valid = digits.iter().all(u8::is_ascii_hexdigit) && letters.iter().all(is_word);
        is_valid.then(|| Self(String::from_utf8_lossy(text).into_owned()))
    }

    pub fn as_bytes(&self) -> &[u8] {
        self.0.as_bytes()
    }

    /// The digits that identify the kernel's source.
    pub(crate) fn source(&self) -> &str {
        &self.0[..SOURCE_END]
    }

    pub fn max_block_threads(&self) -> u32 {
        let digits = &self.0[LAYOUT_END..DIGITS_END];
        u32::from_str_radix(digits, 16).expect("`parse` has checked the digits")
    }

    pub fn words(&self) -> impl Iterator<Item = Word> {
        self.0[DIGITS_END..].bytes().filter_map(Word::from_letter)
    }
}

impl TryFrom<String> for Signature {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Self::parse(text.as_bytes()).ok_or("not a kernel's signature")
    }
}
