//! `as` between any two number types. These suites use the operand `a` alone.

use super::{Operands, Recorder, suite_kernel};

/// Calls the macro `$each` with `$first` and each integer type.
macro_rules! for_each_integer {
    ($each:ident!($($first:tt)*)) => {
        for_each_integer!($each, ($($first)*), u8, u16, u32, u64, u128, usize);
        for_each_integer!($each, ($($first)*), i8, i16, i32, i64, i128, isize);
    };
    ($each:ident, $first:tt, $($integer:ty),*) => {
        $($each!($first, $integer);)*
    };
}

macro_rules! cast {
    (($recorder:ident, $value:expr, $from:ty), $to:ty) => {
        let operation = concat!(stringify!($from), " as ", stringify!($to));
        $recorder.record(operation, $value as $to);
    };
}

macro_rules! cast_to_integers {
    (($recorder:ident, $bits:ident), $from:ty) => {
        for_each_integer!(cast!($recorder, $bits as $from, $from));
    };
}

macro_rules! cast_to_floats {
    (($recorder:ident, $bits:ident), $from:ty) => {
        cast!(($recorder, $bits as $from, $from), f32);
        cast!(($recorder, $bits as $from, $from), f64);
    };
}

#[inline(always)]
pub fn between_integers([a, ..]: Operands, recorder: &mut impl Recorder) {
    for_each_integer!(cast_to_integers!(recorder, a));
}

#[inline(always)]
pub fn to_floats([a, ..]: Operands, recorder: &mut impl Recorder) {
    for_each_integer!(cast_to_floats!(recorder, a));
}

#[inline(always)]
pub fn from_f32([a, ..]: Operands, recorder: &mut impl Recorder) {
    let a = f32::from_bits(a as u32);
    for_each_integer!(cast!(recorder, a, f32));
    cast!((recorder, a, f32), f64);
}

#[inline(always)]
pub fn from_f64([a, ..]: Operands, recorder: &mut impl Recorder) {
    let a = f64::from_bits(a as u64);
    for_each_integer!(cast!(recorder, a, f64));
    cast!((recorder, a, f64), f32);
}

suite_kernel!(casts_between_integers, between_integers, 144);
suite_kernel!(casts_to_floats, to_floats, 24);
suite_kernel!(casts_from_f32, from_f32, 13);
suite_kernel!(casts_from_f64, from_f64, 13);
