//! Casts between floats and 128-bit integers, made of 64-bit casts. They round and saturate as `as` does.

/// `value` as `top * 2^shift`, where `top` rounds to a float as `value` would.
#[inline(always)]
fn narrow(value: u128) -> (u64, u32) {
    let high_half = (value >> 64) as u64;
    let shift = 64 - high_half.leading_zeros();
    let top = (value >> shift) as u64;
    // A float keeps at most 53 bits, so the lowest of these 64 only has to break a tie.
    let has_lost_bits = u128::from(top) << shift != value;
    (top | u64::from(has_lost_bits), shift)
}

macro_rules! casts {
    (
        $float:ident with $bits:ident:
        $from_unsigned:ident, $from_signed:ident, $to_unsigned:ident, $to_signed:ident
    ) => {
        #[unsafe(no_mangle)]
        fn $from_unsigned(value: u128) -> $float {
            let (top, shift) = narrow(value);
            let exponent_step: $bits = 1 << ($float::MANTISSA_DIGITS - 1);
            let scale = $float::from_bits($float::to_bits(1.0) + shift as $bits * exponent_step);
            top as $float * scale
        }

        #[unsafe(no_mangle)]
        fn $from_signed(value: i128) -> $float {
            let magnitude = $from_unsigned(value.unsigned_abs());
            if value < 0 { -magnitude } else { magnitude }
        }

        #[unsafe(no_mangle)]
        fn $to_unsigned(value: $float) -> u128 {
            const TWO_TO_THE_64: $float = 18_446_744_073_709_551_616.0;
            // Dividing by a power of two is exact. So is the subtraction, which only clears bits.
            // A negative number or a NaN makes both halves zero.
            let high_half = (value / TWO_TO_THE_64) as u64;
            if high_half == u64::MAX {
                return u128::MAX;
            }
            let low_half = (value - high_half as $float * TWO_TO_THE_64) as u64;
            u128::from(high_half) << 64 | u128::from(low_half)
        }

        #[unsafe(no_mangle)]
        fn $to_signed(value: $float) -> i128 {
            let magnitude = $to_unsigned(value.abs());
            if value < 0.0 {
                0_i128.saturating_sub_unsigned(magnitude)
            } else {
                0_i128.saturating_add_unsigned(magnitude)
            }
        }
    };
}

casts!(f32 with u32: fatbin_u128_to_f32, fatbin_i128_to_f32, fatbin_f32_to_u128, fatbin_f32_to_i128);
casts!(f64 with u64: fatbin_u128_to_f64, fatbin_i128_to_f64, fatbin_f64_to_u128, fatbin_f64_to_i128);
