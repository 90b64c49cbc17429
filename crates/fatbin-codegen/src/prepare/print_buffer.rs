//! Gives the module the buffer that [`Printed`] describes. Only one that prints gets room for lines.

use fatbin_format::text::Printed;

use crate::fault::Fault;
use crate::llvm::{Builder, Module};

/// `ptr ()` and `i64 ()`, which `print/gpu.rs` of `fatbin-device` declares. The capacity is in words.
const BUFFER: &str = "fatbin_print_buffer";
const CAPACITY: &str = "fatbin_print_capacity";

/// It comes before the optimiser, which can then drop the test of each line's size.
pub fn set_capacity(module: &Module) {
    let words = Printed::CAPACITY_BYTES as u64 / 4;
    for call in module.calls_to(CAPACITY) {
        call.replace_with(module.integer(64).constant(words));
    }
}

/// It comes after the optimiser, which has dropped the printing that no kernel gets to.
pub fn add(module: &mut Module) -> Result<(), Fault> {
    let mut bytes = Printed::HEADER_BYTES;
    if !module.calls_to(BUFFER).is_empty() {
        bytes += Printed::CAPACITY_BYTES;
    }
    let symbol = Printed::SYMBOL.to_string_lossy();
    module.link_text(&format!(
        "@{symbol} = protected addrspace(1) externally_initialized global [{bytes} x i8] \
         zeroinitializer, align 8"
    ))?;
    let buffer = module.global(&symbol).expect("it has just been linked");
    for call in module.calls_to(BUFFER) {
        let address = Builder::before(call).cast(*buffer, call.ty());
        call.replace_with(address);
    }
    Ok(())
}
