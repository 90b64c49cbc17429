//! What `fatbin-device` declares, for AMD, as LLVM text. There is a file for each subject.

mod maths;
mod numbers;
mod wave_shuffle;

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
    let parts = [
        numbers::definitions(target),
        primitives::system_note(""),
        wave_shuffle::definition(target),
    ];
    parts.concat()
}
