//! A test double for `libamdhip64` and `libcuda`. It never ships.
//!
//! It judges code by the ELF or the PTX alone, with none of fatbin's parsers or ranking, and runs a kernel's
//! CPU build in place of its GPU code. Work is held back until it is waited for, so a missing wait shows.
//!
//! - `STAND_IN_HIP` and `STAND_IN_CUDA` describe each machine as JSON: `version`, `init_error` (-1 crashes), and `gpus`, each with
//!   `arch` and maybe `integrated`, `memory`, `load_error`, `refuses`, `island` and `atomics`. GPUs reach each
//!   other if their `island` is the same. With `atomics` false, it has none in memory that is not its own.
//! - `STAND_IN_EXPORTS` is a folder, whose files hold the memory that processes can export.
//! - `STAND_IN_SEED` has streams run ahead at random, in any order that their events allow.
//! - `STAND_IN_CURRENT` is the GPU that another library has made current on every thread, which must stay so.
//! - `STAND_IN_FAIL` is `N,CODE` to fail the Nth call, or `N,CODE,lost` to fail all from it on.
//! - `STAND_IN_LOG` gets a line per `call`, `load`, `violation` and `leak`.

#![allow(non_snake_case, reason = "the drivers' own names")]

mod calls;
mod codes;
mod current;
mod exports;
mod judge;
mod log;
mod machine;
mod memory;
mod modules;
mod panics;
mod printing;
/// The kernel that `cargo fatbin new --python` writes.
#[path = "../../../crates/cargo-fatbin/templates/python/gpu.rs"]
#[allow(
    dead_code,
    unused_attributes,
    reason = "it is a crate's root, and is only launched by name"
)]
mod python_template;
mod run;
mod setup;
mod sharing;
mod streams;

/// The kernels of programs that need MPI to build, and so cannot be dependencies.
#[cfg(feature = "all-kernels")]
#[allow(
    dead_code,
    unused_attributes,
    reason = "they are crates' roots, and are only launched by name"
)]
#[path = "../../.."]
mod of_ranks {
    #[path = "examples/getmem/src/lib.rs"]
    mod getmem;
    #[path = "examples/halo/src/lib.rs"]
    mod halo;
    #[path = "tests/ranks/src/lib.rs"]
    mod ranks_test;
}

// Linking them registers their kernels.
use cells_gpu as _;
#[cfg(feature = "all-kernels")]
use {peer_copy as _, pipeline as _, selftest as _, smooth as _, square as _, two_libraries as _};
