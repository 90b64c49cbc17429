//! Refuses what the real loaders refuse, and reads what they read.

pub mod elf;
pub mod ptx;

use std::collections::HashMap;

pub struct Code {
    /// Such as `gfx90a:xnack-`.
    pub target: String,
    pub kernels: HashMap<String, Arguments>,
    /// What each exported variable holds at first.
    pub variables: HashMap<String, Vec<u8>>,
}

/// What a kernel takes.
#[derive(Clone, Default)]
pub struct Arguments {
    pub pointer_offsets: Vec<usize>,
    pub bytes: usize,
}
