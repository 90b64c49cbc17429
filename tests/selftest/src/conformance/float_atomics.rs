//! The float atomics of `fatbin-device`. Each operation finds `a` in its cell, and is given `b`.

use fatbin_device::atomic::{AtomicF32, AtomicF64, Ordering, Relaxed};

use super::places::{Cell, cell_kernel};
use super::{Operands, Recorder};

/// Records what `$method` returns, and what it leaves if that `$is_specified`.
macro_rules! exchange {
    ($recorder:ident, $cell:ident = $a:ident, $method:ident($b:ident, $ordering:ident), $is_specified:expr) => {
        $cell.store($a, Relaxed);
        let returned = $cell.$method($b, $ordering);
        let left = $cell.load(Relaxed);
        $recorder.record(concat!("what ", stringify!($method), " returns"), returned);
        $recorder.record_if($is_specified, stringify!($method), left);
    };
}

macro_rules! float_cell {
    ($atomic:ty, $float:ty, may_flush_sums: $may_flush_sums:literal) => {
        // SAFETY: it is an atomic integer inside, and zeros are 0.0.
        unsafe impl Cell for $atomic {
            #[inline(always)]
            fn operations(
                &self,
                ordering: Ordering,
                operands: Operands,
                recorder: &mut impl Recorder,
            ) {
                let [a, b, _] = operands;
                let a = <$float>::from_bits(a as _);
                let b = <$float>::from_bits(b as _);
                recorder.set_ordering(ordering);

                let meets_subnormal =
                    a.is_subnormal() || b.is_subnormal() || (a + b).is_subnormal();
                let may_be_flushed = $may_flush_sums && meets_subnormal;
                exchange!(recorder, self = a, fetch_add(b, ordering), !may_be_flushed);

                // Either zero may win, and hardware lets a signalling NaN through.
                let quiet_bit = 1 << (<$float>::MANTISSA_DIGITS - 2);
                let signals = |value: $float| value.is_nan() && value.to_bits() & quiet_bit == 0;
                let is_open = (a == 0.0 && b == 0.0) || signals(a) || signals(b);
                exchange!(recorder, self = a, fetch_min(b, ordering), !is_open);
                exchange!(recorder, self = a, fetch_max(b, ordering), !is_open);
            }
        }
    };
}

float_cell!(AtomicF32, f32, may_flush_sums: true);
float_cell!(AtomicF64, f64, may_flush_sums: false);

cell_kernel!(atomics_f32, AtomicF32, 96);
cell_kernel!(atomics_f64, AtomicF64, 96);
