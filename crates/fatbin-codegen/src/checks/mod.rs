//! A *check* is a branch of which one way is bound to end in a panic. Safe Rust has one before nearly
//! every access, so the passes that come after the optimiser take care to make them cheap.

mod check;
mod merge;
mod runs;
mod ways;

pub use check::Check;
pub use merge::merge;
pub use ways::{blocks_that_can_go_on, returning_blocks, ways_on};
