//! The processor's number, and its dot products.

use crate::primitives::{self, Bytes};
use crate::target::Target;

const FIRST_WITH_DOT_PRODUCTS: u32 = 61;

const SIGNED_DOT: &str = "llvm.nvvm.idp4a.s.s(i32 %left, i32 %right, i32 %sum)";
const UNSIGNED_DOT: &str = "llvm.nvvm.idp4a.u.u(i32 %left, i32 %right, i32 %sum)";

pub fn definitions(target: &Target) -> String {
    let sm = target.id().sm().unwrap_or_default();
    let has_dots = sm >= FIRST_WITH_DOT_PRODUCTS;
    let parts = [
        primitives::processor(sm),
        primitives::dot_product(Bytes::Signed, has_dots.then_some(SIGNED_DOT)),
        primitives::dot_product(Bytes::Unsigned, has_dots.then_some(UNSIGNED_DOT)),
    ];
    parts.concat()
}
