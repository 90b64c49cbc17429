//! The Rust types that a tensor can hold, and [DLPack's](https://dmlc.github.io/dlpack/latest/c_api.html) names for them.

use dlpark::DlpackElement;
use dlpark::ffi::{DLDataType, DLDataTypeCode};
use fatbin::Plain;

/// A number, or an array of elements. An array stands for a tensor's last axis: 5 of `[f32; 3]` have the shape (5, 3).
///
/// The numbers are the integers of 8 to 64 bits, `f32` and `f64`, and with the feature `half`, `f16` and `bf16`.
///
/// ```no_run,standalone_crate
/// # use pyo3::prelude::*;
/// # fn example<'py>(call: &mut fatbin_python::Call<'py>, points: &Bound<'py, PyAny>) -> PyResult<()> {
/// // For a tensor of the shape (5, 3):
/// let points = call.input::<[f32; 3]>("points", points)?;
/// assert_eq!(points.shape(), [5]);
/// # Ok(()) }
/// ```
pub trait Element: Plain + sealed::Layout {}

pub(crate) mod sealed {
    /// An element is the product of its axes times one number, and nothing else.
    pub trait Layout {
        const NUMBER: super::DLDataType;

        /// The outermost first.
        fn axes() -> Vec<usize>;
    }
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Element for $number {}

        impl sealed::Layout for $number {
            const NUMBER: DLDataType = <$number>::DTYPE;

            fn axes() -> Vec<usize> {
                Vec::new()
            }
        }
    )*};
}

numbers!(u8, u16, u32, u64, i8, i16, i32, i64, f32, f64);
#[cfg(feature = "half")]
numbers!(half::f16, half::bf16);

impl<T: Element, const N: usize> Element for [T; N] {}

impl<T: Element, const N: usize> sealed::Layout for [T; N] {
    const NUMBER: DLDataType = T::NUMBER;

    fn axes() -> Vec<usize> {
        [vec![N], T::axes()].concat()
    }
}

/// As NumPy and PyTorch have it, such as `float32`.
pub fn name_of(number: DLDataType) -> String {
    if number.lanes != 1 {
        return format!("vectors of {} numbers", number.lanes);
    }
    let kind = match number.code {
        DLDataTypeCode::BOOL => return "bool".into(),
        DLDataTypeCode::INT => "int",
        DLDataTypeCode::UINT => "uint",
        DLDataTypeCode::FLOAT => "float",
        DLDataTypeCode::BFLOAT => "bfloat",
        DLDataTypeCode::COMPLEX => "complex",
        DLDataTypeCode(code) => return format!("DLPack's type {code}"),
    };
    format!("{kind}{}", number.bits)
}
