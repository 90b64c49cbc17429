//! The handles. Each is a pointer into a module that lives for `'m`.

use std::marker::PhantomData;
use std::ops::Deref;

use super::api::Ref;

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        ///
        /// The order is that of addresses, which differs between runs: never let it reach the output.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name<'m>(pub(super) Ref, PhantomData<&'m ()>);

        impl $name<'_> {
            pub(super) fn new(raw: Ref) -> Self {
                assert!(!raw.is_null(), "LLVM gave no {}", stringify!($name));
                Self(raw, PhantomData)
            }
        }
    )*};
}

handles! {
    /// Anything that can be an operand.
    Value,
    /// The type of a value.
    Type,
    /// A basic block.
    Block,
}

macro_rules! kinds_of_value {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name<'m>(pub(super) Value<'m>);

        impl $name<'_> {
            pub(super) fn new(raw: Ref) -> Self {
                Self(Value::new(raw))
            }

            pub(super) fn raw(self) -> Ref {
                self.0.0
            }
        }

        impl<'m> Deref for $name<'m> {
            type Target = Value<'m>;

            fn deref(&self) -> &Value<'m> {
                &self.0
            }
        }
    )*};
}

kinds_of_value! {
    /// A function, with or without a body.
    Function,
    /// A global variable or constant.
    Global,
    /// An instruction in a block.
    Instruction,
}

/// For LLVM's functions that take an array.
pub(super) fn raw_values(values: &[Value]) -> Vec<Ref> {
    values.iter().map(|value| value.0).collect()
}
