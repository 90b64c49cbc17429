//! How to format one value: [what follows the colon](https://doc.rust-lang.org/std/fmt/#formatting-parameters) in
//! `{:>8.2e}`.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spec {
    pub fill: char,
    /// Without one, numbers go right and all else left.
    pub align: Option<Align>,
    /// `+`
    pub shows_sign: bool,
    /// `#`
    pub is_alternate: bool,
    /// `0`
    pub pads_with_zeros: bool,
    pub width: u16,
    pub precision: Option<u16>,
    pub style: Style,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Align {
    Left,
    Centre,
    Right,
}

/// The trait of [`std::fmt`] that does the work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Style {
    Display,
    Debug,
    /// `x?`
    DebugLowerHex,
    /// `X?`
    DebugUpperHex,
    LowerHex,
    UpperHex,
    Octal,
    Binary,
    LowerExp,
    UpperExp,
}

impl Spec {
    /// That of `{}`.
    pub const PLAIN: Self = Self {
        fill: ' ',
        align: None,
        shows_sign: false,
        is_alternate: false,
        pads_with_zeros: false,
        width: 0,
        precision: None,
        style: Style::Display,
    };
}

impl Style {
    pub(super) fn is_debug(self) -> bool {
        matches!(
            self,
            Self::Debug | Self::DebugLowerHex | Self::DebugUpperHex
        )
    }
}
