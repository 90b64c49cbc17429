//! Integer arithmetic: a suite and a kernel per type.

use super::{Operands, Recorder, record, suite_kernel};

/// The groups of operations. They take the names of the operands, so that each operation's text shows them.
macro_rules! operations {
    (basic, $recorder:ident, $a:ident, $b:ident, $c:ident) => {
        let shift = $b as u32;
        record!($recorder:
            $a.wrapping_add($b), $a.checked_add($b), $a.overflowing_add($b), $a.saturating_add($b),
            $a.wrapping_sub($b), $a.checked_sub($b), $a.overflowing_sub($b), $a.saturating_sub($b),
            $a.wrapping_mul($b), $a.checked_mul($b), $a.overflowing_mul($b), $a.saturating_mul($b),
            $a.wrapping_mul($b).wrapping_add($c),
            $a.checked_div($b), $a.checked_rem($b),
            $a.wrapping_neg(), $a.checked_neg(), $a.overflowing_neg(),
            $a & $b, $a | $b, $a ^ $b, !$a,
            $a.wrapping_shl(shift), $a.checked_shl(shift), $a.overflowing_shl(shift),
            $a.wrapping_shr(shift), $a.checked_shr(shift), $a.overflowing_shr(shift),
            $a.min($b), $a.max($b), $a.cmp(&$b), $a == $b, $a < $b, $a <= $b,
            $a.leading_zeros(),
        );
    };
    (further, $recorder:ident, $a:ident, $b:ident, $c:ident) => {
        let shift = $b as u32;
        let exponent = shift % 128;
        let b_or_1 = if $b == 0 { 1 } else { $b };
        record!($recorder:
            $a.wrapping_div(b_or_1), $a.overflowing_div(b_or_1), $a.saturating_div(b_or_1),
            $a.wrapping_rem(b_or_1), $a.overflowing_rem(b_or_1),
            $a.checked_div_euclid($b), $a.overflowing_div_euclid(b_or_1),
            $a.checked_rem_euclid($b), $a.overflowing_rem_euclid(b_or_1),
            // A compiler turns each of these into other multiplications and shifts.
            $a / 3, $a / 7, $a % 10, $a / 16, $a % 16,
            $a.unbounded_shl(shift), $a.unbounded_shr(shift),
            $a.rotate_left(shift), $a.rotate_right(shift), $a.rotate_left(5),
            $a.wrapping_pow(exponent), $a.overflowing_pow(exponent), $a.saturating_pow(exponent),
            $a.checked_ilog2(), $a.checked_ilog10(), $a.checked_ilog($b),
            $a.abs_diff($b), $a.midpoint($b), $a.clamp($b.min($c), $b.max($c)),
            $a.count_ones(), $a.count_zeros(), $a.leading_ones(),
            $a.trailing_zeros(), $a.trailing_ones(), $a.swap_bytes(), $a.reverse_bits(),
        );
    };
    (unsigned, $recorder:ident, $a:ident, $b:ident, $c:ident) => {
        let signed_b = $b.cast_signed();
        let c_is_odd = $c % 2 == 1;
        record!($recorder:
            $a.isqrt(), $a.div_ceil($b.max(1)), $a.is_multiple_of($b),
            $a.checked_next_multiple_of($b), $a.checked_next_power_of_two(), $a.is_power_of_two(),
            $a.overflowing_add_signed(signed_b), $a.saturating_add_signed(signed_b),
            $a.overflowing_sub_signed(signed_b), $a.saturating_sub_signed(signed_b),
            $a.checked_signed_diff($b),
            $a.carrying_add($b, c_is_odd), $a.borrowing_sub($b, c_is_odd),
            $a.carrying_mul($b, $c).0, $a.carrying_mul($b, $c).1,
            $a.carrying_mul_add($b, $c, $a).0, $a.carrying_mul_add($b, $c, $a).1,
        );
    };
    (signed, $recorder:ident, $a:ident, $b:ident, $c:ident) => {
        let unsigned_b = $b.cast_unsigned();
        record!($recorder:
            $a.checked_isqrt(), $a / -7, $a.signum(), $a.saturating_neg(),
            $a.wrapping_abs(), $a.checked_abs(), $a.overflowing_abs(), $a.saturating_abs(),
            $a.unsigned_abs(), $a.wrapping_abs() >> 1, $a.wrapping_neg() < $b,
            $a.overflowing_add_unsigned(unsigned_b), $a.saturating_add_unsigned(unsigned_b),
            $a.overflowing_sub_unsigned(unsigned_b), $a.saturating_sub_unsigned(unsigned_b),
        );
    };
}

macro_rules! suite {
    ($integer:ty, $suite:ident, $kernel:ident: $($group:ident),*) => {
        #[inline(always)]
        pub fn $suite([a, b, c]: Operands, recorder: &mut impl Recorder) {
            let [a, b, c] = [a as $integer, b as $integer, c as $integer];
            $(operations!($group, recorder, a, b, c);)*
        }

        suite_kernel!($kernel, $suite, 88);
    };
}

suite!(u8, on_u8, integers_u8: basic, further, unsigned);
suite!(u16, on_u16, integers_u16: basic, further, unsigned);
suite!(u32, on_u32, integers_u32: basic, further, unsigned);
suite!(u64, on_u64, integers_u64: basic, further, unsigned);
suite!(u128, on_u128, integers_u128: basic, further, unsigned);
suite!(i8, on_i8, integers_i8: basic, further, signed);
suite!(i16, on_i16, integers_i16: basic, further, signed);
suite!(i32, on_i32, integers_i32: basic, further, signed);
suite!(i64, on_i64, integers_i64: basic, further, signed);
suite!(i128, on_i128, integers_i128: basic, further, signed);
// To LLVM these are the 64-bit types again, so one group is enough to show that they have that width.
suite!(usize, on_usize, integers_usize: basic);
suite!(isize, on_isize, integers_isize: basic);
