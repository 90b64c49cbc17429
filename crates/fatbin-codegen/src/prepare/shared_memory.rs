//! Gives each `Shared` parameter a variable of its own in shared memory.
//!
//! The back end then knows its address, its alignment, and that it overlaps no other.

use crate::fault::Fault;
use crate::llvm::{Builder, Module};
use crate::symbols::{self, space};

/// `SHARED_ALIGN` of `fatbin-device`.
const ALIGNMENT: u32 = 16;

/// The calls must be in their kernels by now, and no pass may have copied one.
pub fn lay_out(module: &Module) -> Result<(), Fault> {
    for call in module.calls_to(symbols::SHARED_MEMORY) {
        let Some(bytes) = call.arguments()[0].as_integer() else {
            return Err(Fault::Unexpected(
                "its shared memory has no fixed size".into(),
            ));
        };
        let rubbish = module.integer(8).array(bytes).undefined();
        let variable = module.add_global("shared", rubbish, space::SHARED);
        variable.set_alignment(ALIGNMENT);
        let address = Builder::before(call).cast(*variable, call.ty());
        call.replace_with(address);
    }
    Ok(())
}
