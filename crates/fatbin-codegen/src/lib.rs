//! The last step of compiling kernels: from rustc's LLVM bitcode to verified GPU code.
//!
//! ```text
//! bitcode of each crate → prepare, once per vendor → emit, once per target → verify
//! ```
//!
//! rustc cannot name a GPU's shared memory, scopes or wave operations. So `fatbin-device` only
//! declares such *primitives*, rustc stops before it optimises, and this crate does the rest.
//!
//! - **It uses the LLVM inside the user's Rust**, so that building needs nothing else. That is also
//!   the only LLVM that is sure to read that rustc's bitcode.
//! - **`prepare` knows no processor.** It links, simplifies, and makes the module legal for a GPU.
//!   Whatever a kernel may not do is refused there, so all targets get the same verdict.
//! - **`emit` decides all that depends on the processor**, and makes the machine code.
//! - **LLVM runs in worker processes**, since it aborts on some inputs. A worker is the calling
//!   program itself, started again: see `worker`.
//! - **A vendor is a folder** behind the trait `Backend`, and no other code tells vendors apart.
//!
//! It knows nothing of cargo. Start at [`Stage`]. The API is internal to `cargo-fatbin`.

mod amd;
mod backend;
mod backends;
mod checks;
mod divergence;
mod editing;
mod emit;
mod fault;
mod graphs;
mod handing_down;
mod intel;
mod llvm;
mod nvidia;
mod prepare;
mod primitives;
mod stage;
mod symbols;
mod target;
mod tools;
mod verify;
mod worker;

pub use backends::rustc_flags;
pub use fault::{Error, Fault};
pub use stage::{Prepared, Stage};
pub use target::{Object, Target};
pub use tools::Tools;

/// Differs between any two versions of this crate's source. A cache of its output must hash it.
pub const SOURCE_HASH: &str = env!("SOURCE_HASH");
