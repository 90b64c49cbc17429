//! Declares tables of driver functions.

use std::ffi::c_int;

/// A driver's result. It is a number, not an enum, since every release adds codes.
#[must_use]
pub struct Status {
    pub code: c_int,
    pub call: &'static str,
}

/// An opaque handle of the driver's. As a number it may cross threads, which both drivers allow.
pub type Handle = usize;

/// Makes `struct $table`, with a method per function and `resolve`. A function may list a name per vendor,
/// HIP's first; `resolve` takes the position of the one to use.
macro_rules! function_table {
    ($(#[$doc:meta])* $table:ident { $(fn $method:ident($($argument:ident: $ty:ty),*) = $hip:ident $(, $cuda:ident)?;)* }) => {
        $(#[$doc])*
        pub struct $table {
            $($method: (unsafe extern "C" fn($($ty),*) -> std::ffi::c_int, &'static str),)*
        }

        impl $table {
            pub fn resolve(lookup: $crate::discovery::Lookup, name_position: usize) -> Result<Self, String> {
                Ok(Self {$($method: {
                    let name = [stringify!($hip) $(, stringify!($cuda))?][name_position];
                    let address = lookup(name).ok_or_else(|| format!("it lacks the function {name}"))?;
                    type Function = unsafe extern "C" fn($($ty),*) -> std::ffi::c_int;
                    // SAFETY: the driver's function of that name has this signature.
                    (unsafe { std::mem::transmute::<*const std::ffi::c_void, Function>(address) }, name)
                },)*})
            }

            $(
                /// # Safety
                /// As the driver documents this function.
                #[allow(clippy::too_many_arguments)]
                pub unsafe fn $method(&self, $($argument: $ty),*) -> $crate::driver::Status {
                    // SAFETY: the address is that of the driver's function, whose library is never unloaded, and the
                    // arguments are as the driver documents them.
                    $crate::driver::Status { code: unsafe { (self.$method.0)($($argument),*) }, call: self.$method.1 }
                }
            )*
        }
    };
    // A table whose first names are HIP's. A test compares their signatures with those of `hip-runtime-sys`.
    (hip: $(#[$doc:meta])* $table:ident { $(fn $method:ident($($argument:ident: $ty:ty),*) = $hip:ident $(, $cuda:ident)?;)* }) => {
        $crate::driver::function_table!($(#[$doc])* $table { $(fn $method($($argument: $ty),*) = $hip $(, $cuda)?;)* });

        #[cfg(feature = "link-hip")]
        impl $table {
            pub fn linked(name: &str) -> Option<*const std::ffi::c_void> {
                match name {
                    $(stringify!($hip) => Some(hip_runtime_sys::$hip as *const std::ffi::c_void),)*
                    _ => None,
                }
            }
        }

        #[test]
        #[allow(non_snake_case, reason = "each table's test has its name")]
        fn $table() {
            use $crate::driver::reference::{infer, sizes};
            $(assert_eq!(
                sizes(|| hip_runtime_sys::$hip as unsafe extern "C" fn($(infer!($ty)),*) -> _),
                [$(size_of::<$ty>(),)* size_of::<std::ffi::c_int>()],
                stringify!($hip)
            );)*
        }
    };
}
pub(crate) use function_table;

/// Reads a function's signature from its type, without linking it.
#[cfg(test)]
pub mod reference {
    pub trait Function {
        fn sizes() -> Vec<usize>;
    }

    macro_rules! functions {
        () => {};
        ($first:ident $($rest:ident)*) => {
            impl<R, $first, $($rest),*> Function for unsafe extern "C" fn($first, $($rest),*) -> R {
                fn sizes() -> Vec<usize> {
                    vec![size_of::<$first>(), $(size_of::<$rest>(),)* size_of::<R>()]
                }
            }
            functions!($($rest)*);
        };
    }
    functions!(A B C D E F G H I J K);

    impl<R> Function for unsafe extern "C" fn() -> R {
        fn sizes() -> Vec<usize> {
            vec![size_of::<R>()]
        }
    }

    /// Of each argument, then of the result.
    pub fn sizes<F: Function>(_never_called: impl Fn() -> F) -> Vec<usize> {
        F::sizes()
    }

    macro_rules! infer {
        ($ty:ty) => {
            _
        };
    }
    pub(crate) use infer;
}
