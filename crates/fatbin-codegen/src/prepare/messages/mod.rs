//! Works out each panic's message while building, so that a thread has at most a few numbers to store.
//!
//! `core` hands a panic a `fmt::Arguments`: a template, and for each argument its address and the function
//! that formats it. A GPU cannot call those, but their names tell the types. So the stage takes the
//! `Arguments` apart, a level at a time, and lets the optimiser find out what is constant:
//!
//! ```text
//! panic_fmt(template, arguments)
//! panic "the index is " {argument}  (address, <usize as Display>::fmt)
//! panic "the index is " {u64}       (index)
//! ```
//!
//! What cannot be worked out becomes a placeholder. None of this layout is stable, so it is first tried on
//! a sample whose message is known. If that comes out wrong, panics have no message.

mod arguments;
pub mod in_loops;
mod panic;
mod template;

use fatbin_format::text::{Align, Scalar, Spec, Style};

pub use panic::Panic;
use panic::{Part, Slot};

use crate::fault::Fault;
use crate::llvm::{Function, Module};
use crate::symbols;

/// Takes the two words of an `Arguments`, and a location.
const PANIC_FMT: &str = "core::panicking::panic_fmt";

/// In `backend/gpu/mod.rs` of `fatbin-device`.
const SAMPLE: &str = "fatbin_sample_panic";

/// `assert_eq!` with a message takes four.
const MAX_LEVELS: usize = 8;

/// Forwards what was stored to the loads that the last level has added.
const FORWARD: &str = "sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg";

/// Keeps `Arguments` from being inlined into the handler, which would drop them. It comes before inlining.
pub fn intercept(module: &Module) {
    let mut functions = module.functions();
    functions.retain(|function| symbols::readable(&function.name()) == PANIC_FMT);
    for call in functions.into_iter().flat_map(Function::calls) {
        if let [template, arguments, location] = call.arguments()[..]
            && template.ty() == location.ty()
            && arguments.ty() == location.ty()
        {
            let slot = Slot::new(Part::Arguments, [template, arguments]);
            Panic::replace(module, call, location, vec![slot]);
        }
    }
    if let Some(sample) = module.function(SAMPLE) {
        sample.export();
    }
}

/// Leaves only texts and numbers in each message. The way to each panic must have been inlined.
pub fn take_apart(module: &mut Module) -> Result<(), Fault> {
    take_apart_where(module, |function| function == SAMPLE)?;
    let is_layout_known = is_sample_right(module);
    if let Some(sample) = module.function(SAMPLE) {
        sample.make_internal();
    }
    if is_layout_known {
        take_apart_where(module, |_| true)?;
    }
    let mut changed = Vec::new();
    for panic in Panic::all_in(module) {
        if panic.slots.iter().any(Slot::is_in_memory) {
            changed.push(panic.call.block().function().name());
            let mut slots = Vec::new();
            if is_layout_known {
                slots.extend(panic.slots.iter().cloned().map(Slot::or_placeholder));
            }
            panic.rewrite(module, slots);
        }
    }
    forward(module, changed)?;
    // The code that formats is no longer needed.
    Ok(module.run_passes("globaldce", None)?)
}

fn take_apart_where(module: &mut Module, is_wanted: impl Fn(&str) -> bool) -> Result<(), Fault> {
    for _ in 0..MAX_LEVELS {
        let mut changed = Vec::new();
        for panic in Panic::all_in(module) {
            let function = panic.call.block().function().name();
            if !is_wanted(&function) {
                continue;
            }
            let has_changed = arguments::open_one_level(module, panic);
            if has_changed {
                changed.push(function);
            }
        }
        if changed.is_empty() {
            break;
        }
        forward(module, changed)?;
    }
    Ok(())
}

fn forward(module: &mut Module, mut functions: Vec<String>) -> Result<(), Fault> {
    functions.sort();
    functions.dedup();
    if !functions.is_empty() {
        module.run_passes_on(&functions, FORWARD)?;
    }
    Ok(())
}

fn is_sample_right(module: &Module) -> bool {
    let Some(sample) = module.function(SAMPLE) else {
        return false;
    };
    let mut panics = Panic::all_in(module);
    panics.retain(|panic| panic.call.block().function() == sample);
    let [panic] = &panics[..] else {
        return false;
    };
    let [first, second] = sample.parameters()[..] else {
        return false;
    };
    let ornate = Spec {
        fill: '*',
        align: Some(Align::Centre),
        shows_sign: true,
        width: 9,
        precision: Some(3),
        style: Style::DebugLowerHex,
        ..Spec::PLAIN
    };
    let padded = Spec {
        align: Some(Align::Left),
        is_alternate: true,
        pads_with_zeros: true,
        ..Spec::PLAIN
    };
    let expected = [
        Slot::text("a "),
        Slot::new(Part::Scalar(ornate, Scalar::U64), [second]),
        Slot::new(Part::Scalar(padded, Scalar::U64), [first]),
        Slot::text(" sample"),
    ];
    panic.slots == expected
}
