//! Runs a suite of atomic operations in each kind of memory.

use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};

use fatbin_device::{Shared, Thread};

use super::{Operands, Recorder};

/// The most threads that a block of these kernels may have.
pub const BLOCK: usize = 128;

/// An atomic type with a suite.
///
/// # Safety
/// It has at most 8 bytes, all of which may change through `&`, and zeros are a valid value.
pub unsafe trait Cell: Default {
    /// Records each operation with one ordering.
    fn operations(&self, ordering: Ordering, operands: Operands, recorder: &mut impl Recorder);

    /// Records the operations that no other type's suite has with every ordering.
    #[inline(always)]
    fn own_operations(&self, ordering: Ordering, operands: Operands, recorder: &mut impl Recorder) {
        self.operations(ordering, operands, recorder);
    }
}

/// Written out, so that each operation is compiled with a constant ordering, as in a user's kernel.
#[inline(always)]
fn with_each_ordering(cell: &impl Cell, operands: Operands, recorder: &mut impl Recorder) {
    cell.operations(Relaxed, operands, recorder);
    cell.own_operations(Acquire, operands, recorder);
    cell.own_operations(Release, operands, recorder);
    cell.own_operations(AcqRel, operands, recorder);
    cell.own_operations(SeqCst, operands, recorder);
}

#[inline(always)]
fn in_each_place<C: Cell>(
    in_buffer: &C,
    in_shared: &C,
    operands: Operands,
    recorder: &mut impl Recorder,
) {
    recorder.set_place("in a buffer");
    with_each_ordering(in_buffer, operands, recorder);
    recorder.set_place("in shared memory");
    with_each_ordering(in_shared, operands, recorder);
    recorder.set_place("on the stack");
    with_each_ordering(&C::default(), operands, recorder);

    // The compiler cannot know which memory this is, and the lanes of a wave differ.
    let on_stack = C::default();
    let [_, _, c] = operands;
    let (place, chosen) = match c as u8 % 3 {
        0 => ("in a buffer, chosen at run time", in_buffer),
        1 => ("in shared memory, chosen at run time", in_shared),
        _ => ("on the stack, chosen at run time", &on_stack),
    };
    recorder.set_place(place);
    chosen.operations(AcqRel, operands, recorder);
}

/// The suite as the host runs it.
pub fn on_host<C: Cell>(operands: Operands, recorder: &mut impl Recorder) {
    in_each_place(&C::default(), &C::default(), operands, recorder);
}

/// The suite as a kernel runs it. The cells of neighbouring threads touch, so narrow ones share a word.
#[inline(always)]
pub(super) fn on_device<C: Cell>(
    thread: Thread,
    buffer: &[AtomicU64],
    shared: &Shared<[AtomicU64; BLOCK]>,
    operands: Operands,
    recorder: &mut impl Recorder,
) {
    let in_buffer = &as_cells::<C>(buffer)[thread.index()];
    let in_shared = &as_cells::<C>(&shared[..])[thread.index_in_block()];
    in_each_place(in_buffer, in_shared, operands, recorder);
}

/// As many cells as `words` has words, from its start.
#[inline(always)]
fn as_cells<C: Cell>(words: &[AtomicU64]) -> &[C] {
    // SAFETY: a cell is no larger than a word and is as mutable through `&`. The words begin as zeros,
    // and a launch uses them as cells of one type only.
    unsafe { core::slice::from_raw_parts(words.as_ptr().cast(), words.len()) }
}

/// A kernel that runs the suite of `$cell`, which has at most `$len` outcomes. It needs whole blocks, and a
/// buffer of zeros with a word per thread.
macro_rules! cell_kernel {
    ($kernel:ident, $cell:ty, $len:literal) => {
        #[fatbin_device::kernel(max_block_threads = 256)]
        pub fn $kernel(
            thread: fatbin_device::Thread,
            shared: fatbin_device::Shared<
                [core::sync::atomic::AtomicU64; $crate::conformance::places::BLOCK],
            >,
            buffer: &[core::sync::atomic::AtomicU64],
            operands: &[$crate::conformance::PackedOperands],
            mut outcomes: fatbin_device::Output<[$crate::conformance::Bits; $len]>,
        ) {
            let operands = operands[thread.index()].unpack();
            let mut table = $crate::conformance::Table::new(&mut outcomes);
            $crate::conformance::places::on_device::<$cell>(
                thread, buffer, &shared, operands, &mut table,
            );
        }
    };
}
pub(super) use cell_kernel;
