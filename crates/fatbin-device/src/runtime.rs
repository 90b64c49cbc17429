//! What a `no_std` program must bring, for the crate of entry points that the builder generates.
//!
//! These are symbols, not inline functions, so they are compiled there, once per processor.

/// Defines the panic handler, its record, and the C functions that `core` calls.
#[doc(hidden)]
#[macro_export]
macro_rules! __runtime {
    () => {
        #[unsafe(export_name = "fatbin_panic")]
        static mut PANIC: $crate::__private::PanicRecord = $crate::__private::PanicRecord::empty();

        #[panic_handler]
        fn panic(info: &::core::panic::PanicInfo<'_>) -> ! {
            // SAFETY: nothing else on the device touches the record.
            unsafe { $crate::__private::PanicRecord::report(&raw mut PANIC, info) }
        }

        #[unsafe(no_mangle)]
        unsafe extern "gpu-kernel" fn fatbin_describe_panic() {
            // SAFETY: the host launches one thread of this, when nothing else runs.
            unsafe { (*(&raw mut PANIC)).describe() }
        }

        // LLVM turns `memcpy`, `memmove` and `memset` into loops by itself. This linkage drops the unused.
        #[unsafe(no_mangle)]
        #[linkage = "linkonce_odr"]
        unsafe extern "C" fn memcmp(left: *const u8, right: *const u8, len: usize) -> i32 {
            // SAFETY: C's contract for `memcmp`.
            unsafe { $crate::__private::compare_bytes(left, right, len) }
        }

        #[unsafe(no_mangle)]
        #[linkage = "linkonce_odr"]
        unsafe extern "C" fn bcmp(left: *const u8, right: *const u8, len: usize) -> i32 {
            // SAFETY: C's contract for `bcmp`.
            unsafe { $crate::__private::compare_bytes(left, right, len) }
        }

        #[unsafe(no_mangle)]
        #[linkage = "linkonce_odr"]
        unsafe extern "C" fn strlen(text: *const u8) -> usize {
            // SAFETY: C's contract for `strlen`.
            unsafe { $crate::__private::bytes_before_nul(text) }
        }
    };
}

/// # Safety
/// Both pointers are valid for `len` bytes.
#[inline(always)]
pub unsafe fn compare_bytes(left: *const u8, right: *const u8, len: usize) -> i32 {
    // SAFETY: the caller's promise.
    let difference = |index| unsafe { i32::from(*left.add(index)) - i32::from(*right.add(index)) };
    (0..len)
        .map(difference)
        .find(|&difference| difference != 0)
        .unwrap_or(0)
}

/// # Safety
/// `text` is valid up to a zero byte.
#[inline(always)]
pub unsafe fn bytes_before_nul(text: *const u8) -> usize {
    // SAFETY: the caller's promise.
    (0..usize::MAX)
        .take_while(|&index| unsafe { *text.add(index) } != 0)
        .count()
}
