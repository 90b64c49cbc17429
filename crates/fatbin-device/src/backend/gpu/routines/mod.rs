//! What a CPU gets from its C library or the compiler's, and a GPU lacks or gets wrong.
//!
//! `fatbin-codegen` finds these by name, and calls them in place of such functions and instructions.

mod bytes;
mod wide_casts;

/// `%` on floats. NVIDIA's code for it rounds the quotient, and so is not exact.
#[unsafe(no_mangle)]
fn fatbin_remainder_f32(dividend: f32, divisor: f32) -> f32 {
    libm::fmodf(dividend, divisor)
}

#[unsafe(no_mangle)]
fn fatbin_remainder_f64(dividend: f64, divisor: f64) -> f64 {
    libm::fmod(dividend, divisor)
}
