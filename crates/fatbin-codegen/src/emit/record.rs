//! The record of the first panic, and the code that writes and reads it.
//!
//! A trap would take the driver's context with it, so a thread that panics just ends.

use fatbin_format::PanicSites;

use crate::backend::Dialect;
use crate::fault::Fault;
use crate::llvm::Module;
use crate::symbols::{LEAVE_IF_SET, RECORD_OF_BLOCK, RECORD_OF_DEVICE, REPORT};

/// Defines the functions, and inlines them.
///
/// They end the thread in assembly, which to LLVM is a statement like any other. So it moves neither
/// that nor the code after it, whatever shape the branches around them have been given.
pub fn link(module: &mut Module, dialect: &Dialect) -> Result<(), Fault> {
    let Dialect {
        block_scope,
        device_scope,
        end_thread,
        ..
    } = dialect;
    let record = PanicSites::RECORD.to_string_lossy();
    // The fence makes the record visible to the block before this thread's end releases a barrier.
    let text = format!(
        r#"
        @{record} = protected addrspace(1) externally_initialized global i32 0

        define linkonce_odr void @{REPORT}(i32 %code) alwaysinline {{
          cmpxchg ptr addrspace(1) @{record}, i32 0, i32 %code
            syncscope("{device_scope}") monotonic monotonic
          fence syncscope("{block_scope}") release
          call void asm sideeffect "{end_thread}", ""() memory(inaccessiblemem: readwrite)
          ret void
        }}

        define linkonce_odr i32 @{RECORD_OF_BLOCK}() alwaysinline {{
          %code = load atomic i32, ptr addrspace(1) @{record}
            syncscope("{block_scope}") monotonic, align 4
          ret i32 %code
        }}

        define linkonce_odr i32 @{RECORD_OF_DEVICE}() alwaysinline {{
          %code = load atomic i32, ptr addrspace(1) @{record}
            syncscope("{device_scope}") monotonic, align 4
          ret i32 %code
        }}

        define linkonce_odr void @{LEAVE_IF_SET}(i32 %code) alwaysinline {{
          %is.empty = icmp eq i32 %code, 0
          br i1 %is.empty, label %stay, label %leave, !prof !0
        leave:
          call void asm sideeffect "{end_thread}", ""() memory(inaccessiblemem: readwrite)
          br label %stay
        stay:
          ret void
        }}

        !0 = !{{!"branch_weights", i32 2000, i32 1}}
        "#
    );
    module.link_text(&text)?;
    Ok(module.run_passes("always-inline,globaldce", None)?)
}
