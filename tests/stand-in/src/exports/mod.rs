//! The drivers' functions, as [HIP] and [CUDA] declare them.
//!
//! Each file begins with a table of the names under which its functions are exported. A pointer to one
//! result is a `&mut` here, and a handle or an address on a device is a `usize`.
//!
//! [HIP]: https://rocm.docs.amd.com/projects/HIP/en/latest/
//! [CUDA]: https://docs.nvidia.com/cuda/cuda-driver-api/

mod contexts;
mod devices;
mod errors;
mod memory;
mod modules;
mod sharing;
mod streams;

const THREADS_PER_UNIT: i32 = 2048;
const SHARED_BYTES: usize = 64 << 10;

/// Exports each function under each name. It is given the vendor's machine, and then the arguments.
macro_rules! export {
    ($(fn $function:ident $parameters:tt = $($vendor:ident $name:ident),+;)*) => {
        $($(export!(@one $function $parameters $vendor $name);)+)*
    };
    (@one $function:ident ($($argument:ident: $ty:ty),*) $vendor:ident $name:ident) => {
        // SAFETY: this library is loaded in place of the one other that has the name.
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe, reason = "only some of the functions need it")]
        pub unsafe extern "C" fn $name($($argument: $ty),*) -> i32 {
            $crate::calls::call($crate::setup::Vendor::$vendor, stringify!($name), |machine| {
                // SAFETY: a function asks no more of its pointers than the driver's own does.
                unsafe { $function(machine, $($argument),*) }
            })
        }
    };
}
use export;

/// Copies `text` and a NUL.
///
/// # Safety
/// There is room for both at `to`.
unsafe fn write_text(to: *mut u8, text: &str) {
    let with_nul = format!("{text}\0");
    // SAFETY: there is room for it.
    unsafe { to.copy_from(with_nul.as_ptr(), with_nul.len()) };
}
