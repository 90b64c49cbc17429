//! Each thread's current GPU, which fatbin must leave as it found it.

use std::cell::Cell;

use crate::codes::Outcome;
use crate::log::require;
use crate::setup::{self, Vendor};

thread_local! {
    static CURRENT: [Cell<Option<usize>>; 2] = Vendor::ALL.map(|vendor| Cell::new(at_first(vendor)));
}

/// HIP begins on its first GPU, and CUDA on none.
pub fn at_first(vendor: Vendor) -> Option<usize> {
    let usual = (vendor == Vendor::Hip).then_some(0);
    setup::gpu_of_another_library().or(usual)
}

pub fn get(vendor: Vendor) -> Option<usize> {
    CURRENT.with(|current| current[vendor as usize].get())
}

pub fn set(vendor: Vendor, gpu: Option<usize>) {
    CURRENT.with(|current| current[vendor as usize].set(gpu));
}

/// The thread's GPU, as a caller asks for it before its own calls.
pub fn between_calls(vendor: Vendor) -> Outcome<Option<usize>> {
    let current = get(vendor);
    let first = at_first(vendor);
    let is_kept = current == first || (first.is_none() && current == Some(0));
    require_kept(is_kept)?;
    Ok(current)
}

pub fn require_kept(is_kept: bool) -> Outcome {
    let is_right = is_kept || setup::is_failing();
    require(is_right, "the thread was left on another GPU")
}
