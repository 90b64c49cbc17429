//! A radix sort, from the least significant byte up. No block ever waits for another.
//!
//! A pass takes three launches, which share out the tiles in *groups* of consecutive ones:
//!
//! 1. [`count_digits`] counts each digit's keys in each group, and before each tile within its group.
//! 2. [`place_groups`] turns the groups' counts into the place of each one's first key of each digit.
//! 3. [`move_keys`] sorts each tile by the digit in shared memory, and writes its runs to their places.
//!
//! A short last tile is filled up with the greatest key. The sort is stable, so those end up past the
//! last real one, where nothing is written.

mod count;
mod moves;
mod pass;
mod rank;

pub use count::{count_digits, place_groups};
#[allow(unused_imports, reason = "only the host needs the number")]
pub use moves::{MAX_WAVES, move_keys};
#[allow(unused_imports, reason = "only the host needs some")]
pub use pass::{DIGITS, MAX_GROUPS, NoValue, Pass, staging_len, tile_len};
