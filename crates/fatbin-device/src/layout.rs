//! Tells types apart that have the same size, so that code built for one is not given the other.

/// A hash of a type's name and of its fields' names, offsets and types.
///
/// It is [FNV-1a](http://www.isthe.com/chongo/tech/comp/fnv/), which can be worked out in a `const`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Layout(pub(crate) u64);

impl Layout {
    /// Of a type without fields, so far.
    pub const fn of<T>(name: &str) -> Self {
        Self(0xcbf2_9ce4_8422_2325)
            .with_bytes(name.as_bytes())
            .with_number(size_of::<T>() as u64)
            .with_number(align_of::<T>() as u64)
    }

    pub(crate) const fn with_number(self, number: u64) -> Self {
        self.with_bytes(&number.to_le_bytes())
    }

    pub(crate) const fn with_bytes(mut self, mut bytes: &[u8]) -> Self {
        while let [byte, rest @ ..] = bytes {
            self.0 = (self.0 ^ *byte as u64).wrapping_mul(0x0100_0000_01b3);
            bytes = rest;
        }
        self
    }
}

/// What the host can pass to a kernel, by value or in a buffer.
pub(crate) trait HasLayout {
    const LAYOUT: Layout;
}

impl HasLayout for bool {
    const LAYOUT: Layout = Layout::of::<Self>("bool");
}
