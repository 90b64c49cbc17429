//! Memory as bytes, which [`crate::memory`] gives types.
//!
//! From the bottom up: an [`Allocation`], a [`Span`] of one, the ways to get at a span (`access`), and new memory
//! (`allocating`). A GPU's comes from its [`pool`](crate::order::pool).

mod access;
mod allocating;
mod allocation;
mod span;

pub use access::{Bytes, on_host, serving, wait_for_others, zero};
pub use allocating::{Contents, check_alignment};
pub use allocation::Allocation;
pub use span::Span;
