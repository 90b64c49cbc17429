//! The limit on a thread's stack. It differs by generation, and only the back end knows the spills.

use crate::fault::Fault;

/// Reads `stack frame size (600004) exceeds limit (131056) in function 'name'`.
pub fn too_large(error: &str) -> Option<Fault> {
    let number_after = |words: &str| {
        let (_, rest) = error.split_once(words)?;
        let (digits, _) = rest.split_once(')')?;
        digits.parse().ok()
    };
    Some(Fault::StackTooLarge {
        bytes: number_after("stack frame size (")?,
        limit: number_after("exceeds limit (")?,
    })
}
