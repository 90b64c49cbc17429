//! Accesses to memory that other threads may be writing.
//!
//! They are relaxed atomics, piece by piece, which cost what plain ones do. Those of `core` would not
//! do, since a piece may be a struct's padding, which has no value. Slots in an `arena` are
//! one core's, and get plain accesses, which the compiler can merge and vectorise.

use core::mem::MaybeUninit;
use core::sync::atomic::Ordering::Relaxed;

use atomic_maybe_uninit::AtomicMaybeUninit;
use atomic_maybe_uninit::raw::{AtomicLoad, AtomicStore};

use super::arena;
use super::check::{self, Use};

/// # Safety
/// `from` is valid and aligned, any bytes are a `T`, and all other access is through this module.
#[inline(always)]
#[track_caller]
pub unsafe fn read<T>(from: *const T) -> T {
    if arena::holds(from) {
        // SAFETY: a `Slot` is not `Sync`, so only the core that has the arena gets here.
        return unsafe { from.read() };
    }
    if check::is_on() {
        check::note(Use::Read, from.addr(), size_of::<T>());
    }
    let mut value = MaybeUninit::<T>::uninit();
    let to = value.as_mut_ptr();
    // SAFETY: each piece is as aligned as a `T`, or less. Together they fill `value`.
    unsafe {
        match align_of::<T>() {
            1 => load_pieces::<T, u8>(to, from),
            2 => load_pieces::<T, u16>(to, from),
            4 => load_pieces::<T, u32>(to, from),
            _ => load_pieces::<T, u64>(to, from),
        }
        value.assume_init()
    }
}

/// # Safety
/// As for [`read`].
#[inline(always)]
#[track_caller]
pub unsafe fn write<T>(to: *mut T, value: T) {
    if arena::holds(to) {
        // SAFETY: a `Slot` is not `Sync`, so only the core that has the arena gets here.
        return unsafe { to.write(value) };
    }
    if check::is_on() {
        check::note(Use::Write, to.addr(), size_of::<T>());
    }
    let from = &raw const value;
    // SAFETY: each piece is as aligned as a `T`, or less.
    unsafe {
        match align_of::<T>() {
            1 => store_pieces::<T, u8>(to, from),
            2 => store_pieces::<T, u16>(to, from),
            4 => store_pieces::<T, u32>(to, from),
            _ => store_pieces::<T, u64>(to, from),
        }
    }
}

/// Gives each byte of these slots some value, even one that was a struct's padding.
#[inline(always)]
pub fn forget_contents(start: *const u8) {
    // SAFETY: it does nothing, but the compiler must assume that it has written the slots.
    unsafe { core::arch::asm!("/* {} */", in(reg) start, options(nostack, preserves_flags)) }
}

/// # Safety
/// Both are valid and aligned, and a `Piece` is no larger than the alignment of a `T`.
#[inline(always)]
unsafe fn load_pieces<T, Piece: AtomicLoad>(to: *mut T, from: *const T) {
    for index in 0..size_of::<T>() / size_of::<Piece>() {
        // SAFETY: the piece is inside both values, and aligned.
        unsafe {
            let source = &*from.cast::<AtomicMaybeUninit<Piece>>().add(index);
            let piece = source.load(Relaxed);
            to.cast::<MaybeUninit<Piece>>().add(index).write(piece);
        }
    }
}

/// # Safety
/// Both are valid and aligned, and a `Piece` is no larger than the alignment of a `T`.
#[inline(always)]
unsafe fn store_pieces<T, Piece: AtomicStore>(to: *mut T, from: *const T) {
    for index in 0..size_of::<T>() / size_of::<Piece>() {
        // SAFETY: the piece is inside both values, and aligned.
        unsafe {
            let piece = from.cast::<MaybeUninit<Piece>>().add(index).read();
            let destination = &*to.cast::<AtomicMaybeUninit<Piece>>().add(index);
            destination.store(piece, Relaxed);
        }
    }
}
