//! The code that writes and reads a launch's [`PanicRecord`].
//!
//! A trap would take the driver's context with it, so a thread that panics just ends.
//!
//! The record has two halves. The *gate* is in the device's memory, and the first thread to panic closes it. It
//! holds a *link* to the *report*, where that thread stores its code and its values for the host.
//!
//! The functions here are written in [LLVM's text](https://llvm.org/docs/LangRef.html).

use std::collections::{BTreeMap, HashMap};

use fatbin_format::PanicRecord;

use crate::backend::{Dialect, Ending};
use crate::fault::Fault;
use crate::handing_down::hand_down;
use crate::llvm::{Function, Module, Value};
use crate::symbols::{ENTRY_PREFIX, LEAVE_IF_SET, RECORD_OF_BLOCK, RECORD_OF_DEVICE, REPORT};

/// Defines the functions, and inlines them.
///
/// Where they end the thread in assembly, that to LLVM is a statement like any other. So it moves neither
/// that nor the code after it, whatever shape the branches around them have been given.
pub fn link(module: &mut Module, dialect: &Dialect) -> Result<(), Fault> {
    let definitions = pass_gates(module, dialect);
    let mut text = match dialect.ending {
        Ending::Instruction(assembly) => leave_if_set(assembly),
        Ending::Return { find_report } => {
            format!("declare ptr addrspace(1) @{find_report}() memory(none)")
        }
    };
    text.extend(definitions.into_values());
    module.link_text(&text)?;
    Ok(module.run_passes("always-inline,globaldce", None)?)
}

/// Has each use of the record call a function that takes the gate's address first, and for a report just its
/// values. Gives the text of those functions, by their names.
fn pass_gates(module: &Module, dialect: &Dialect) -> BTreeMap<String, String> {
    let uses = [REPORT, RECORD_OF_BLOCK, RECORD_OF_DEVICE];
    let gates = gates(module, &uses);
    let mut definitions = BTreeMap::new();
    for used in uses {
        for call in module.calls_to(used) {
            let mut arguments = call.arguments();
            arguments.insert(0, gates[&call.block().function()]);
            let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
            // The values come after the gate and the code.
            let of_values: Vec<_> = types.iter().skip(2).map(|ty| ty.name()).collect();
            let name = format!("{used}_of_{}", of_values.concat());
            let function = module.declare(&name, call.ty().function(&types));
            call.replace_with_call(function, &arguments);
            let definition = match used {
                REPORT => report(&name, &of_values, dialect),
                RECORD_OF_BLOCK => look(&name, dialect.block_scope),
                _ => look(&name, dialect.device_scope),
            };
            definitions.insert(name, definition);
        }
    }
    definitions
}

/// The address of the gate, in each function that leads to one of `uses`.
fn gates<'m>(module: &'m Module, uses: &[&str]) -> HashMap<Function<'m>, Value<'m>> {
    let mut of_entry_points = HashMap::new();
    for function in module.defined_functions() {
        if function.name().starts_with(ENTRY_PREFIX) {
            of_entry_points.insert(function, function.parameters()[PanicRecord::GATE_WORD]);
        }
    }
    let wanted_by = uses.iter().filter_map(|name| module.function(name));
    hand_down(module, module.integer(64), of_entry_points, wanted_by)
}

/// Defines a function that reads the gate, as the threads of `scope` see it.
fn look(name: &str, scope: &str) -> String {
    format!(
        r#"
        define linkonce_odr i32 @{name}(i64 %address) alwaysinline {{
          %gate = inttoptr i64 %address to ptr addrspace(1)
          %flag = load atomic i32, ptr addrspace(1) %gate syncscope("{scope}") monotonic, align 4
          ret i32 %flag
        }}
        "#
    )
}

fn end_thread(assembly: &str) -> String {
    format!(r#"call void asm sideeffect "{assembly}", ""() memory(inaccessiblemem: readwrite)"#)
}

fn leave_if_set(assembly: &str) -> String {
    let end_thread = end_thread(assembly);
    format!(
        r#"
        define linkonce_odr void @{LEAVE_IF_SET}(i32 %flag) alwaysinline {{
          %is.empty = icmp eq i32 %flag, 0
          br i1 %is.empty, label %stay, label %leave, !prof !0
        leave:
          {end_thread}
          br label %stay
        stay:
          ret void
        }}

        !0 = !{{!"branch_weights", i32 2000, i32 1}}
        "#
    )
}

/// Only the thread that has closed the gate stores its code and values. The host reads them once all have ended.
///
/// A compare-and-swap could close it too. But with one anywhere in a kernel, NVIDIA's compiler spends two more
/// registers on every thread, and two more instructions on each access.
fn report(name: &str, types: &[String], dialect: &Dialect) -> String {
    let Dialect {
        block_scope,
        device_scope,
        ..
    } = dialect;
    let link_offset = PanicRecord::LINK_OFFSET;
    let mut parameters = String::new();
    let mut stores = String::new();
    for (position, ty) in types.iter().enumerate() {
        let offset = PanicRecord::VALUES_OFFSET + position * PanicRecord::VALUE_BYTES;
        parameters += &format!(", {ty} %value{position}");
        stores += &format!(
            "%place{position} = getelementptr i8, ptr addrspace(1) %report, i64 {offset}
             store {ty} %value{position}, ptr addrspace(1) %place{position}\n"
        );
    }
    let find_report = match dialect.ending {
        Ending::Instruction(_) => "load ptr addrspace(1), ptr addrspace(1) %link".into(),
        Ending::Return { find_report } => format!("call ptr addrspace(1) @{find_report}()"),
    };
    let after_stores = match dialect.ending {
        Ending::Instruction(_) => "br label %end",
        // The gate is closed by now, so this loop runs once. Intel's vectoriser for the CPU skips a loop that no lane
        // is in. Any other stores it makes under a mask, which costs a kernel that never panics half its speed.
        Ending::Return { .. } => {
            "%now = load volatile i32, ptr addrspace(1) %gate
             %is.open = icmp eq i32 %now, 0
             br i1 %is.open, label %first, label %end"
        }
    };
    let end_thread = match dialect.ending {
        Ending::Instruction(assembly) => end_thread(assembly),
        Ending::Return { .. } => String::new(),
    };
    // The fence makes the gate visible to the block before this thread's end releases a barrier.
    format!(
        r#"
        define linkonce_odr void @{name}(i64 %address, i32 %code{parameters}) alwaysinline {{
          %gate = inttoptr i64 %address to ptr addrspace(1)
          %before = atomicrmw xchg ptr addrspace(1) %gate, i32 1
            syncscope("{device_scope}") monotonic
          %is.first = icmp eq i32 %before, 0
          br i1 %is.first, label %first, label %end
        first:
          %link = getelementptr i8, ptr addrspace(1) %gate, i64 {link_offset}
          %report = {find_report}
          store i32 %code, ptr addrspace(1) %report
          {stores}
          {after_stores}
        end:
          fence syncscope("{block_scope}") release
          {end_thread}
          ret void
        }}
        "#
    )
}
