//! The processor's number, and its dot products.

use fatbin_format::TargetId;
use fatbin_format::processor::AMD;

use crate::primitives::{self, Bytes};
use crate::target::Target;

/// The last argument of each asks for a sum that wraps.
const UNSIGNED_DOT: &str = "llvm.amdgcn.udot4(i32 %left, i32 %right, i32 %sum, i1 false)";
const SIGNED_DOT: &str = "llvm.amdgcn.sdot4(i32 %left, i32 %right, i32 %sum, i1 false)";
/// From `gfx1100` on, one instruction takes bytes of either kind.
const MIXED_DOT: &str =
    "llvm.amdgcn.sudot4(i1 true, i32 %left, i1 true, i32 %right, i32 %sum, i1 false)";

pub fn definitions(target: &Target) -> String {
    let gfx = number_of(target.id());
    let signed = match gfx {
        0x906 | 0x908 | 0x90a | 0x942 | 0x950 => Some(SIGNED_DOT),
        0x1011 | 0x1012 | 0x1030..0x1100 => Some(SIGNED_DOT),
        0x1100.. => Some(MIXED_DOT),
        _ => None,
    };
    // A processor has both kinds, or neither.
    let unsigned = signed.map(|_| UNSIGNED_DOT);
    let parts = [
        primitives::processor(gfx),
        primitives::dot_product(Bytes::Signed, signed),
        primitives::dot_product(Bytes::Unsigned, unsigned),
    ];
    parts.concat()
}

/// The digits of the processor's name, or of the first in a generic target's family.
fn number_of(id: &TargetId) -> u32 {
    let first_member = AMD.iter().find(|one| one.family == Some(id.processor()));
    let name = first_member.map_or(id.processor(), |member| member.name);
    u32::from_str_radix(name.trim_start_matches("gfx"), 16).unwrap_or_default()
}
