//! One form for whatever an operation returns.

use core::cmp::Ordering;
use core::num::FpCategory;

use fatbin_device::Plain;

#[derive(Clone, Copy, Debug, PartialEq, Plain)]
#[repr(C)]
pub struct Bits {
    pub low: u64,
    pub high: u64,
    /// 1 for `None`, `Err` or an overflow.
    pub flag: u64,
}

impl Bits {
    #[inline(always)]
    fn new(value: u128) -> Self {
        Self {
            low: value as u64,
            high: (value >> 64) as u64,
            flag: 0,
        }
    }

    #[inline(always)]
    fn with_flag(self, flag: bool) -> Self {
        Self {
            flag: flag.into(),
            ..self
        }
    }
}

pub trait Outcome: Copy {
    fn bits(self) -> Bits;

    /// Whether a device that gave `found` agrees.
    fn allows(self, found: Bits) -> bool {
        self.bits() == found
    }
}

macro_rules! integers {
    ($($integer:ty as $unsigned:ty),*) => {$(
        impl Outcome for $integer {
            #[inline(always)]
            fn bits(self) -> Bits {
                Bits::new(self as $unsigned as u128)
            }
        }
    )*};
}

integers!(u8 as u8, u16 as u16, u32 as u32, u64 as u64, u128 as u128);
integers!(i8 as u8, i16 as u16, i32 as u32, i64 as u64, i128 as u128);
integers!(usize as usize, isize as usize, *mut u8 as usize);
integers!(bool as u8, Ordering as u8, FpCategory as u8);

macro_rules! floats {
    ($($float:ty),*) => {$(
        impl Outcome for $float {
            #[inline(always)]
            fn bits(self) -> Bits {
                self.to_bits().bits()
            }

            /// Rust leaves a NaN's sign and payload open.
            fn allows(self, found: Bits) -> bool {
                let found_nan = <$float>::from_bits(found.low as _).is_nan();
                self.bits() == found || (self.is_nan() && found_nan)
            }
        }
    )*};
}

floats!(f32, f64);

impl<T: Outcome> Outcome for Option<T> {
    #[inline(always)]
    fn bits(self) -> Bits {
        match self {
            Some(value) => value.bits(),
            None => Bits::new(0).with_flag(true),
        }
    }
}

impl<T: Outcome> Outcome for Result<T, T> {
    #[inline(always)]
    fn bits(self) -> Bits {
        let (Ok(value) | Err(value)) = self;
        value.bits().with_flag(self.is_err())
    }
}

impl<T: Outcome> Outcome for (T, bool) {
    #[inline(always)]
    fn bits(self) -> Bits {
        let (value, has_overflowed) = self;
        value.bits().with_flag(has_overflowed)
    }
}

/// What an atomic operation returned, in the low half, and what it left in memory, in the high half.
#[derive(Clone, Copy)]
pub struct Exchange<Returned, Left> {
    pub returned: Returned,
    pub left: Left,
}

impl<Returned: Outcome, Left: Outcome> Outcome for Exchange<Returned, Left> {
    #[inline(always)]
    fn bits(self) -> Bits {
        Bits {
            high: self.left.bits().low,
            ..self.returned.bits()
        }
    }
}
