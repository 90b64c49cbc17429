//! The host's side of symmetric memory.

#![allow(missing_docs, reason = "exported only through `__private`")]

use super::Neighbour;
use crate::call::{Access, Packed, Storage};

/// What a kernel's `Symmetric` is made of.
pub struct SymmetricParts<'a, T> {
    pub own: &'a dyn Storage<T>,
    /// For each rank, the address of its part, or zero if that is out of reach.
    pub addresses: &'a dyn Storage<usize>,
    /// The ranks that are in reach, this one first.
    pub neighbours: &'a dyn Storage<Neighbour>,
    pub has_atomic_updates: bool,
}

/// Memory of which every rank has a part.
///
/// # Safety
/// Each part that is in reach is as long as `own`, and is the device's to use, as is each neighbour's board. Until
/// the kernels that use `neighbours` are done, these stay so, and nothing but such kernels uses the parts.
#[diagnostic::on_unimplemented(
    message = "this kernel takes symmetric memory of `{T}` here, not `{Self}`",
    note = "pass the `Window` that `SymmetricBuffer::open` of `fatbin-mpi` gives"
)]
pub unsafe trait SymmetricStorage<T> {
    fn parts(&self) -> SymmetricParts<'_, T>;
}

pub fn pack<'call, T>(memory: &'call dyn SymmetricStorage<T>, packed: &mut Packed<'call>) {
    let parts = memory.parts();
    packed.push_buffer(parts.own, Access::Write);
    packed.push_buffer(parts.addresses, Access::Read);
    packed.push_buffer(parts.neighbours, Access::Read);
    packed.push_value(u64::from(parts.has_atomic_updates));
    packed.reaches_other_ranks = true;
}
