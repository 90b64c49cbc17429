//! The arithmetic that every device has for both types. Only the quick operations differ between devices.

#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
mod cpu;
#[cfg(any(target_arch = "amdgpu", target_arch = "nvptx64"))]
mod gpu;

/// Its methods avoid the names of those of `std`. Or where a kernel calls `x.sqrt()`, rustc would point to this trait,
/// which no user can reach.
pub trait Instructions: Copy {
    fn fma(self, factor: Self, addend: Self) -> Self;
    fn square_root(self) -> Self;
    fn whole_below(self) -> Self;
    fn whole_above(self) -> Self;
    fn whole_part(self) -> Self;

    /// A half is rounded to the even one.
    fn nearest_whole(self) -> Self;

    /// Within 1 ulp, for a normal number. A subnormal result may be 0.
    fn quick_recip(self) -> Self;

    /// Within 2 ulp, for a positive normal number. A negative one gives NaN.
    fn quick_rsqrt(self) -> Self;
}
