//! The C functions that `core` calls. LLVM turns `memcpy`, `memmove` and `memset` into loops itself.

/// # Safety
/// Both pointers are valid for `len` bytes.
#[unsafe(no_mangle)]
unsafe extern "C" fn fatbin_memcmp(left: *const u8, right: *const u8, len: usize) -> i32 {
    for index in 0..len {
        // SAFETY: the index is below `len`.
        let (left, right) = unsafe { (*left.add(index), *right.add(index)) };
        if left != right {
            return i32::from(left) - i32::from(right);
        }
    }
    0
}

/// # Safety
/// `text` is valid up to a zero byte.
#[unsafe(no_mangle)]
unsafe extern "C" fn fatbin_strlen(text: *const u8) -> usize {
    let mut len = 0;
    // SAFETY: no byte before this one was zero.
    while unsafe { *text.add(len) } != 0 {
        len += 1;
    }
    len
}
