use super::Instructions;

/// Each of these is one instruction in code that is compiled for a CPU that has it, as a kernel is.
/// Elsewhere it is a call to the C library, with the same result.
macro_rules! instructions {
    ($($float:ty),*) => {$(
        impl Instructions for $float {
            inlined! {
                fn fma(self, factor: Self, addend: Self) -> Self { self.mul_add(factor, addend) }
                fn square_root(self) -> Self { self.sqrt() }
                fn whole_below(self) -> Self { self.floor() }
                fn whole_above(self) -> Self { self.ceil() }
                fn whole_part(self) -> Self { self.trunc() }
                fn nearest_whole(self) -> Self { self.round_ties_even() }
                fn quick_recip(self) -> Self { 1.0 / self }
                fn quick_rsqrt(self) -> Self { 1.0 / self.sqrt() }
            }
        }
    )*};
}

instructions!(f32, f64);
