//! The [settings of an AMD GPU](https://llvm.org/docs/AMDGPUUsage.html#target-features) that code may depend on.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    Sramecc,
    Xnack,
}

impl Feature {
    /// In canonical order.
    pub const ALL: [Self; 2] = [Self::Sramecc, Self::Xnack];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Sramecc => "sramecc",
            Self::Xnack => "xnack",
        }
    }

    /// `xnack+` or `xnack-`.
    pub fn signed(self, is_on: bool) -> String {
        format!("{}{}", self.name(), if is_on { '+' } else { '-' })
    }

    /// The reverse of [`Self::signed`].
    pub(crate) fn parse_signed(text: &str) -> Option<(Self, bool)> {
        let name = text.strip_suffix(['+', '-'])?;
        let feature = Self::ALL
            .into_iter()
            .find(|feature| feature.name() == name)?;
        Some((feature, text.ends_with('+')))
    }
}
