//! The operations of `core`, for comparing a device with the CPU bit for bit.
//!
//! A *suite* is a function that applies operations to three operands and hands each outcome to a
//! [`Recorder`]. A kernel runs it with one that fills a table. The host then runs the same function with
//! one that compares, and so learns the name of each entry.

pub mod atomics;
pub mod casts;
pub mod float_atomics;
pub mod floats;
pub mod integers;
mod outcome;
pub mod places;

use fatbin_device::{Output, Plain};
pub use outcome::{Bits, Outcome};

/// The bits of `a`, `b` and `c`, of which a suite takes as many as its type has.
pub type Operands = [u128; 3];

/// [`Operands`] in a buffer, which holds nothing wider than 64 bits.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct PackedOperands {
    low: [u64; 3],
    high: [u64; 3],
}

impl PackedOperands {
    pub fn new(operands: Operands) -> Self {
        Self {
            low: operands.map(|operand| operand as u64),
            high: operands.map(|operand| (operand >> 64) as u64),
        }
    }

    #[inline(always)]
    fn unpack(&self) -> Operands {
        let join = |index: usize| u128::from(self.high[index]) << 64 | u128::from(self.low[index]);
        [join(0), join(1), join(2)]
    }
}

/// Takes the outcomes of a suite, which are as many and in the same order for any operands.
pub trait Recorder {
    /// Takes an outcome that may be anything unless `is_specified`.
    fn record_if(&mut self, is_specified: bool, operation: &'static str, outcome: impl Outcome);

    #[inline(always)]
    fn record(&mut self, operation: &'static str, outcome: impl Outcome) {
        self.record_if(true, operation, outcome);
    }

    /// Says in which memory the operations that follow work.
    #[inline(always)]
    fn set_place(&mut self, _place: &'static str) {}

    /// Says which ordering the operations that follow have.
    #[inline(always)]
    fn set_ordering(&mut self, _ordering: core::sync::atomic::Ordering) {}
}

/// A thread's table of outcomes, and how far it is filled.
struct Table<'output, const LEN: usize> {
    entries: &'output mut [Bits; LEN],
    filled: usize,
}

impl<'output, const LEN: usize> Table<'output, LEN> {
    #[inline(always)]
    fn new(output: &'output mut Output<[Bits; LEN]>) -> Self {
        Self {
            entries: output.get_mut().expect("a table for each thread"),
            filled: 0,
        }
    }
}

impl<const LEN: usize> Recorder for Table<'_, LEN> {
    #[inline(always)]
    fn record_if(&mut self, _: bool, _: &'static str, outcome: impl Outcome) {
        self.entries[self.filled] = outcome.bits();
        self.filled += 1;
    }
}

/// Records each expression under its own text.
macro_rules! record {
    ($recorder:ident: $($operation:expr),* $(,)?) => {
        $($recorder.record(stringify!($operation), $operation);)*
    };
}
use record;

/// A kernel that runs `$suite`, which has at most `$len` outcomes, on each thread's operands.
macro_rules! suite_kernel {
    ($kernel:ident, $suite:path, $len:literal) => {
        #[fatbin_device::kernel(max_block_threads = 256)]
        pub fn $kernel(
            thread: fatbin_device::Thread,
            operands: &[$crate::conformance::PackedOperands],
            mut outcomes: fatbin_device::Output<[$crate::conformance::Bits; $len]>,
        ) {
            let mut table = $crate::conformance::Table::new(&mut outcomes);
            $suite(operands[thread.index()].unpack(), &mut table);
        }
    };
}
use suite_kernel;
