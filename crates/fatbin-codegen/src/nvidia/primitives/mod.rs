//! What `fatbin-device` declares, for NVIDIA, as LLVM text. There is a file for each subject.

mod maths;
mod numbers;

use super::atomics;
use crate::primitives;
use crate::target::Target;

pub fn for_all_targets() -> Vec<String> {
    vec![
        maths::definitions(),
        include_str!("threads.ll").into(),
        primitives::POSITION.into(),
        include_str!("waves.ll").into(),
    ]
}

pub fn for_target(target: &Target) -> String {
    numbers::definitions(target) + &atomics::system_note(target)
}
