//! The atomics of `core`. Each operation finds `a` in its cell, and is given `b`.

use core::ptr::without_provenance_mut;
use core::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{
    AtomicBool, AtomicI8, AtomicI16, AtomicI32, AtomicI64, AtomicIsize, AtomicPtr, AtomicU8,
    AtomicU16, AtomicU32, AtomicU64, AtomicUsize,
};

use super::outcome::Exchange;
use super::places::{Cell, cell_kernel};
use super::{Operands, Recorder};

/// What is left of an ordering for a load, or for an exchange that fails.
#[inline(always)]
fn for_load(ordering: Ordering) -> Ordering {
    match ordering {
        Relaxed | Release => Relaxed,
        Acquire | AcqRel => Acquire,
        _ => SeqCst,
    }
}

/// What is left of an ordering for a store.
#[inline(always)]
fn for_store(ordering: Ordering) -> Ordering {
    match ordering {
        Relaxed | Acquire => Relaxed,
        Release | AcqRel => Release,
        _ => SeqCst,
    }
}

/// Sets the cell to `$a` before each operation, and records what that returns and leaves.
macro_rules! exchanges {
    ($recorder:ident, $cell:ident = $a:ident: $($name:expr => $operation:expr),* $(,)?) => {$(
        $cell.store($a, Relaxed);
        let returned = $operation;
        let left = $cell.load(Relaxed);
        $recorder.record($name, Exchange { returned, left });
    )*};
}

/// `exchanges!` for methods that take a value and an ordering.
macro_rules! methods {
    ($recorder:ident, $cell:ident = $a:ident, $b:expr, $ordering:ident: $($method:ident),*) => {
        $recorder.set_ordering($ordering);
        exchanges!($recorder, $cell = $a: $(stringify!($method) => $cell.$method($b, $ordering)),*);
    };
}

/// What every atomic type has. The comparisons expect `$c`, which often is `$a`.
macro_rules! common_operations {
    ($recorder:ident, $cell:ident = $a:ident, $b:ident, $c:ident, $ordering:ident) => {
        methods!($recorder, $cell = $a, $b, $ordering: swap);
        let on_failure = for_load($ordering);
        exchanges!($recorder, $cell = $a:
            "store and load" => {
                $cell.store($b, for_store($ordering));
                $cell.load(for_load($ordering))
            },
            "compare_exchange" => $cell.compare_exchange($c, $b, $ordering, on_failure),
            // This is the loop around `compare_exchange_weak`, which alone may fail for no reason.
            "try_update" => $cell.try_update($ordering, on_failure, |old| (old == $c).then_some($b)),
        );
    };
}

/// With `only`, those methods alone get every ordering: the others are the same instructions as another type's.
macro_rules! integer_cell {
    ($atomic:ty, $integer:ty $(, only $($method:ident),*)?) => {
        // SAFETY: it is an atomic integer.
        unsafe impl Cell for $atomic {
            #[inline(always)]
            fn operations(&self, ordering: Ordering, operands: Operands, recorder: &mut impl Recorder) {
                let [a, b, c] = operands;
                let [a, b, c] = [a as $integer, b as $integer, c as $integer];
                common_operations!(recorder, self = a, b, c, ordering);
                methods!(recorder, self = a, b, ordering:
                    fetch_add, fetch_sub, fetch_and, fetch_nand, fetch_or, fetch_xor, fetch_min, fetch_max
                );
            }

            $(
                #[inline(always)]
                fn own_operations(&self, ordering: Ordering, operands: Operands, recorder: &mut impl Recorder) {
                    let [a, b, _] = operands;
                    let [a, b] = [a as $integer, b as $integer];
                    methods!(recorder, self = a, b, ordering: $($method),*);
                }
            )?
        }
    };
}

integer_cell!(AtomicU8, u8);
integer_cell!(AtomicU16, u16);
integer_cell!(AtomicU32, u32);
integer_cell!(AtomicU64, u64);
integer_cell!(AtomicI8, i8, only fetch_min, fetch_max);
integer_cell!(AtomicI16, i16, only fetch_min, fetch_max);
integer_cell!(AtomicI32, i32, only fetch_min, fetch_max);
integer_cell!(AtomicI64, i64, only fetch_min, fetch_max);
integer_cell!(AtomicUsize, usize, only fetch_add);
integer_cell!(AtomicIsize, isize, only fetch_add);

// SAFETY: it is one atomic byte, and zero is `false`.
unsafe impl Cell for AtomicBool {
    #[inline(always)]
    fn operations(&self, ordering: Ordering, [a, b, c]: Operands, recorder: &mut impl Recorder) {
        let [a, b, c] = [a & 1 == 1, b & 1 == 1, c & 1 == 1];
        common_operations!(recorder, self = a, b, c, ordering);
        methods!(recorder, self = a, b, ordering: fetch_and, fetch_nand, fetch_or, fetch_xor);
        exchanges!(recorder, self = a: "fetch_not" => self.fetch_not(ordering));
    }

    /// The others are those of `AtomicU8`.
    #[inline(always)]
    fn own_operations(&self, ordering: Ordering, operands: Operands, recorder: &mut impl Recorder) {
        let [a, b, _] = operands;
        let [a, b] = [a & 1 == 1, b & 1 == 1];
        methods!(recorder, self = a, b, ordering: fetch_nand);
    }
}

// SAFETY: it is an atomic pointer, and zeros are null.
unsafe impl Cell for AtomicPtr<u8> {
    #[inline(always)]
    fn operations(&self, ordering: Ordering, [a, b, c]: Operands, recorder: &mut impl Recorder) {
        let pointer = |bits: u128| without_provenance_mut::<u8>(bits as usize);
        let [a, b, c] = [pointer(a), pointer(b), pointer(c)];
        common_operations!(recorder, self = a, b, c, ordering);
        methods!(recorder, self = a, b.addr(), ordering:
            fetch_byte_add, fetch_byte_sub, fetch_and, fetch_or, fetch_xor
        );
    }

    /// The others take an integer, and are those of `AtomicU64`.
    #[inline(always)]
    fn own_operations(&self, ordering: Ordering, operands: Operands, recorder: &mut impl Recorder) {
        let pointer = |bits: u128| without_provenance_mut::<u8>(bits as usize);
        let [a, b, c] = operands;
        let [a, b, c] = [pointer(a), pointer(b), pointer(c)];
        common_operations!(recorder, self = a, b, c, ordering);
    }
}

cell_kernel!(atomics_u8, AtomicU8, 192);
cell_kernel!(atomics_u16, AtomicU16, 192);
cell_kernel!(atomics_u32, AtomicU32, 192);
cell_kernel!(atomics_u64, AtomicU64, 192);
cell_kernel!(atomics_i8, AtomicI8, 72);
cell_kernel!(atomics_i16, AtomicI16, 72);
cell_kernel!(atomics_i32, AtomicI32, 72);
cell_kernel!(atomics_i64, AtomicI64, 72);
cell_kernel!(atomics_usize, AtomicUsize, 60);
cell_kernel!(atomics_isize, AtomicIsize, 60);
cell_kernel!(atomics_bool, AtomicBool, 48);
cell_kernel!(atomics_ptr, AtomicPtr<u8>, 84);
