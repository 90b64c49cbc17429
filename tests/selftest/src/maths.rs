//! The functions of `fatbin_device::math`.

use fatbin_device::math::{self, Float};
use fatbin_device::{Output, Thread, kernel};

fn functions<F: Float>([x, y, positive]: [F; 3]) -> [F; 9] {
    use math::{ceil, cos, exp, floor, fma, ln, pow, sin, sqrt};
    [
        sqrt(positive),
        fma(x, y, positive),
        floor(x),
        ceil(x),
        sin(x),
        cos(x),
        exp(y),
        ln(positive),
        pow(positive, y),
    ]
}

#[kernel]
pub fn maths_f32(thread: Thread, inputs: &[[f32; 3]], mut results: Output<[f32; 9]>) {
    results.set(functions(inputs[thread.index()]));
}

#[kernel]
pub fn maths_f64(thread: Thread, inputs: &[[f64; 3]], mut results: Output<[f64; 9]>) {
    results.set(functions(inputs[thread.index()]));
}
