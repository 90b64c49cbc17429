//! GPU target IDs, code objects and offload bundles, and which of them a device can run.
//!
//! This is the core that the builder and the run time share. It does no I/O and trusts no input.
//! Programs use it through `fatbin` and `cargo-fatbin`; its own API is internal to those two.

#![forbid(unsafe_code)]
#![doc(hidden)]

pub mod bundle;
pub mod code_object;
mod contents;
mod feature;
mod mangling;
mod outcome;
mod panic_sites;
pub mod processor;
pub mod rank;
mod signature;
mod target;
pub mod text;
mod vendor;
mod version;

pub use contents::{Contents, StoredHeader};
pub use feature::Feature;
pub use outcome::{Outcome, Refused};
pub use panic_sites::{PanicRecord, PanicSite, PanicSites, Piece};
pub use signature::{Signature, Word};
pub use target::{ParseTargetError, TargetId};
pub use vendor::Vendor;
pub use version::Version;
