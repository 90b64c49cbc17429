//! What a constant holds.

use super::api::*;
use super::ir::{Type, Value};

impl<'m> Value<'m> {
    /// Whether it is `undef` or `poison`.
    pub fn is_undefined(self) -> bool {
        unsafe { LLVMIsUndef(self.0) != 0 }
    }

    /// Whether it is a constant of which every bit is zero.
    pub fn is_all_zeros(self) -> bool {
        self.is_constant() && unsafe { LLVMIsNull(self.0) != 0 }
    }

    /// The bits of a constant integer or float, 64 at a time from the lowest.
    pub fn as_words(self) -> Option<Vec<u64>> {
        let is_number = self.is(LLVMIsAConstantInt) || self.is(LLVMIsAConstantFP);
        if !is_number {
            return None;
        }
        let bits = self.ty().bits()?;
        let context = self.ty().context();
        let integer = |bits| Type::new(unsafe { LLVMIntTypeInContext(context, bits) });
        let number = Self::new(unsafe { LLVMConstBitCast(self.0, integer(bits).0) });
        if bits <= 64 {
            return Some(vec![number.as_integer()?]);
        }
        // A builder works out an operation on constants itself, and inserts nothing.
        let builder = unsafe { LLVMCreateBuilderInContext(context) };
        let word = |first_bit: u32| {
            let distance = number.ty().constant(first_bit.into());
            let name = c"".as_ptr();
            let shifted = unsafe { LLVMBuildLShr(builder, number.0, distance.0, name) };
            let low_bits = unsafe { LLVMBuildTrunc(builder, shifted, integer(64).0, name) };
            Self::new(low_bits).as_integer()
        };
        let words = (0..bits).step_by(64).map(word).collect();
        unsafe { LLVMDisposeBuilder(builder) };
        words
    }

    /// A field or an element of a constant.
    pub fn member(self, index: usize) -> Option<Self> {
        assert!(self.is_constant());
        let raw = unsafe { LLVMGetAggregateElement(self.0, index as u32) };
        (!raw.is_null()).then(|| Self::new(raw))
    }

    /// The text, if this is inline assembly.
    pub fn as_assembly(self) -> Option<String> {
        if !self.is_assembly() {
            return None;
        }
        let mut len = 0;
        let start = unsafe { LLVMGetInlineAsmAsmString(self.0, &mut len) };
        // SAFETY: LLVM has just given this range, and it is copied at once.
        let bytes = unsafe { std::slice::from_raw_parts(start, len) };
        Some(String::from_utf8_lossy(bytes).into())
    }
}
