//! How a histogram sorts values into bins.

use fatbin_device::Plain;

/// Chooses the bin in which [`histogram`](crate::histogram) counts a value.
///
/// It is itself passed to the device, so it may hold settings.
///
/// ```
/// use fatbin_device::Plain;
/// use fatbin_primitives::Binning;
///
/// #[derive(Clone, Copy, Plain)]
/// #[repr(C)]
/// pub struct ByMagnitude;
///
/// impl Binning<u64> for ByMagnitude {
///     fn bin(self, value: u64, _bins: usize) -> Option<usize> {
///         Some(value.checked_ilog2()? as usize)
///     }
/// }
/// ```
pub trait Binning<T>: Plain {
    /// The bin for `value`, of `bins` in all. With `None`, or a bin past the last, it is not counted.
    fn bin(self, value: T, bins: usize) -> Option<usize>;
}

/// An integer is the number of its own bin.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct ByValue;

impl<T: TryInto<usize>> Binning<T> for ByValue {
    #[inline(always)]
    fn bin(self, value: T, _: usize) -> Option<usize> {
        value.try_into().ok()
    }
}

/// Bins of equal width for the floats in `start..end`. Others, and NaNs, are not counted.
///
/// A value within rounding of the edge between two bins may be in either, but in the same one on
/// every device. The range's width must be finite.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Even<T> {
    /// The least value of the first bin.
    pub start: T,
    /// The least value past the last bin.
    pub end: T,
}

macro_rules! even {
    ($($float:ty),*) => {$(
        impl Binning<$float> for Even<$float> {
            #[inline(always)]
            fn bin(self, value: $float, bins: usize) -> Option<usize> {
                let bins_per_unit = bins as $float / (self.end - self.start);
                let bin = ((value - self.start) * bins_per_unit) as usize;
                // Rounding may carry a value just below `end` past the last bin.
                let bin = bin.min(bins.saturating_sub(1));
                (self.start..self.end).contains(&value).then_some(bin)
            }
        }
    )*};
}

even!(f32, f64);
