//! The float arithmetic of `core`: a suite and a kernel per type.

use super::{Operands, Recorder, record, suite_kernel};

macro_rules! suite {
    ($float:ty, $suite:ident, $kernel:ident) => {
        #[inline(always)]
        pub fn $suite([a, b, c]: Operands, recorder: &mut impl Recorder) {
            let a = <$float>::from_bits(a as _);
            let b = <$float>::from_bits(b as _);
            let c = <$float>::from_bits(c as _);
            record!(recorder:
                a + b, a - b, a * b, a / b, a % b, -a,
                // A compiler may take these for a reciprocal, an identity or a fused operation.
                a / 3.0, a / 4.0, a % 1.0, a + 0.0, a * 0.0, 0.0 - a, a * c + b, b - c * c,
                a.abs(), a.copysign(b), a.signum(), a.recip(), a.midpoint(b),
                a.next_up(), a.next_down(), a.to_degrees(), a.to_radians(),
                a == b, a != b, a < b, a <= b, a > b, a >= b, a.partial_cmp(&b), a.total_cmp(&b),
                a.classify(), a.is_nan(), a.is_infinite(), a.is_finite(), a.is_normal(),
                a.is_subnormal(), a.is_sign_negative(),
                // A GPU's instructions for these treat NaNs and zeros in their own way.
                if a < b { a } else { b }, if a > b { a } else { b }, a.clamp(0.0, 1.0),
                (b <= c).then(|| a.clamp(b, c)),
            );

            // Of 0.0 and -0.0, either may be the result. A NaN loses, even a signalling one.
            let are_both_zero = a == 0.0 && b == 0.0;
            recorder.record_if(!are_both_zero, "a.min(b)", a.min(b));
            recorder.record_if(!are_both_zero, "a.max(b)", a.max(b));
        }

        suite_kernel!($kernel, $suite, 44);
    };
}

suite!(f32, on_f32, floats_f32);
suite!(f64, on_f64, floats_f64);
