//! Gives each panic a code that names its kernel, its place and its message. [`PanicSites`] has the format.
//!
//! The handler gets the address of a `core::panic::Location`. Each of those is given one more field,
//! its part of the code, and the handler loads that. Nearly always the address is a constant, so the
//! optimiser folds the load, and neither the location nor its file's name stays in the code.

use std::collections::HashMap;

use fatbin_format::PanicSites;

use super::messages::Panic;
use crate::fault::Fault;
use crate::handing_down::hand_down;
use crate::llvm::{Builder, Function, Global, Module, Place, Value};
use crate::symbols::{self, space};
use crate::target::Kernels;

/// A `Location` is the address and the length of a file's name, a line and a column.
const LOCATION_BYTES: usize = 24;

pub fn number(module: &Module, kernels: &Kernels) -> Result<(), Fault> {
    check_layout(module)?;
    let mut sites = PanicSites::new(kernels.keys().cloned().collect());
    for global in module.globals() {
        if let Some(location) = Location::in_global(global) {
            let part = sites.add(&location.file, location.line, location.column);
            append_field(module, global, part.ok_or(Fault::TooManyPanicSites)?);
        }
    }
    report_codes(module, &kernel_parts(module, kernels), &mut sites);

    let symbol = PanicSites::SYMBOL.to_string_lossy();
    let list = module.add_global(&symbol, module.bytes(&sites.to_bytes()), space::GLOBAL);
    list.make_constant();
    list.export();
    Ok(())
}

struct Location {
    file: String,
    line: u32,
    column: u32,
}

impl Location {
    /// Goes by the shape. To take another constant for a location does no harm.
    fn in_global(global: Global) -> Option<Self> {
        let [name, numbers] = global.constant_contents()?.operands()[..] else {
            return None;
        };
        let name = name.without_casts().as_global()?.constant_contents()?;
        let file = name.as_bytes()?.strip_suffix(&[0])?;
        let (len, position) = numbers.as_bytes()?.split_first_chunk()?;
        let (&[line, column], []) = position.as_chunks() else {
            return None;
        };
        if u64::from_le_bytes(*len) != file.len() as u64 {
            return None;
        }
        Some(Self {
            file: String::from_utf8_lossy(file).into(),
            line: u32::from_le_bytes(line),
            column: u32::from_le_bytes(column),
        })
    }
}

/// The layout is not stable, so a later Rust must not be misread.
fn check_layout(module: &Module) -> Result<(), Fault> {
    for panic in Panic::all_in(module) {
        let global = panic.location.without_casts().as_global();
        if global.is_some_and(|global| Location::in_global(global).is_none()) {
            return Err(Fault::Unexpected(
                "a panic's location has a new layout".into(),
            ));
        }
    }
    Ok(())
}

fn append_field<'m>(module: &'m Module, location: Global<'m>, part: u32) {
    let contents = location.constant_contents().expect("it was read as one");
    let fields = [contents, module.integer(32).constant(part.into())];
    let space = location.ty().address_space().unwrap_or(space::GENERIC);
    let longer = module.add_global("location", Value::packed_struct(&fields), space);
    longer.make_constant();
    longer.set_alignment(8);
    location.replace_uses_with(*longer);
}

/// For each function that can panic, the value that holds its kernel's part of the code.
fn kernel_parts<'m>(module: &'m Module, kernels: &Kernels) -> HashMap<Function<'m>, Value<'m>> {
    let number = module.integer(32);
    let mut parts = HashMap::new();
    for (position, name) in (0..).zip(kernels.keys()) {
        if let Some(entry_point) = module.function(&symbols::entry_point(name)) {
            parts.insert(entry_point, number.constant(position));
        }
    }
    hand_down(module, number, parts, Panic::functions_in(module))
}

fn report_codes<'m>(
    module: &'m Module,
    kernel_parts: &HashMap<Function<'m>, Value<'m>>,
    sites: &mut PanicSites,
) {
    let number = module.integer(32);
    let report = module.declare(symbols::REPORT, module.void().variadic_function(number));
    for flag in ["noreturn", "nounwind", "cold", "nocallback"] {
        report.add_flag(Place::Function, flag);
    }
    for panic in Panic::all_in(module) {
        // Without a message, or without room for one in the list, the code names just the place.
        let mut message_part = 0;
        let mut arguments = Vec::new();
        if let Some((pieces, values)) = panic.message()
            && let Some(part) = sites.add_message(pieces)
        {
            message_part = part;
            arguments = values;
        }

        let builder = Builder::before(panic.call);
        let field = builder.element(number, panic.location, LOCATION_BYTES / 4);
        let kernel_part = kernel_parts[&panic.call.block().function()];
        let other_parts = builder.add(kernel_part, number.constant(message_part.into()));
        let location_part = builder.load(number, field);
        let code = builder.add(location_part, other_parts);
        arguments.insert(0, code);
        builder.call(report, &arguments);
        panic.call.erase();
    }
}
