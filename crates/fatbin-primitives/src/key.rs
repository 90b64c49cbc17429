//! What can be sorted.

use fatbin_device::Plain;

/// A number that [`sort`](crate::sort) can order: any integer of up to 64 bits, `f32` or `f64`.
///
/// Floats are ordered as by [`f32::total_cmp`]: `-0.0` comes before `0.0`, and NaNs lie at the ends.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the key of a radix sort",
    note = "sort numbers, and carry other data along as the values of `sort_pairs`"
)]
pub trait Key: Digits {}

impl<T: Digits> Key for T {}

/// A key as a number of base 256 that sorts as the key does. Other crates cannot name this.
pub trait Digits: Plain {
    /// The key that sorts last.
    const GREATEST: Self;

    /// The digit at `place`, which counts from the least significant and wraps after the last.
    fn digit(self, place: u32) -> usize;
}

macro_rules! digits {
    ($number:ty, $greatest:expr, |$key:ident| $unsigned:expr) => {
        impl Digits for $number {
            const GREATEST: Self = $greatest;

            #[inline(always)]
            fn digit(self, place: u32) -> usize {
                let $key = self;
                $unsigned.wrapping_shr(8 * place) as usize & 0xff
            }
        }
    };
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        digits!($integer, Self::MAX, |key| key ^ Self::MIN);
    )*};
}

macro_rules! floats {
    ($($float:ty as $signed:ty),*) => {$(
        digits!($float, Self::from_bits(<$signed>::MAX.cast_unsigned()), |key| {
            // A negative number has all its bits flipped, and another only its sign.
            let bits = key.to_bits().cast_signed();
            bits ^ (bits >> (<$signed>::BITS - 1) | <$signed>::MIN)
        });
    )*};
}

integers!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);
floats!(f32 as i32, f64 as i64);
