//! Gives a value of each kernel to the functions that it calls.

use std::collections::HashMap;

use crate::graphs;
use crate::llvm::{Builder, Function, Module, Type, Value};

/// For each function that leads to one of `wanted_by`, the value of the kernel that has called it.
///
/// `of_entry_points` are the values, of type `ty`. Any other function gets its own as one more parameter, since
/// several kernels may call it.
pub fn hand_down<'m>(
    module: &'m Module,
    ty: Type<'m>,
    of_entry_points: HashMap<Function<'m>, Value<'m>>,
    wanted_by: impl IntoIterator<Item = Function<'m>>,
) -> HashMap<Function<'m>, Value<'m>> {
    let mut values = of_entry_points;
    let on_the_way = graphs::before(&graphs::calls(module), wanted_by);
    let mut callees = module.defined_functions();
    callees.retain(|function| on_the_way.contains(function) && !values.contains_key(function));
    let mut replacements = Vec::new();
    for old in callees {
        let new = old.with_one_more_parameter(ty);
        let parameter = new.parameters().pop().expect("one has just been added");
        values.insert(new, parameter);
        replacements.push((old, new));
    }
    for (old, new) in replacements {
        for call in old.calls() {
            let mut arguments = call.arguments();
            arguments.push(values[&call.block().function()]);
            let new_call = Builder::before(call).call(new, &arguments);
            new_call.copy_call_attributes(call);
            call.replace_with(*new_call);
        }
        // Its address may still be data, as in a vtable, but nothing calls through a pointer.
        old.replace_uses_with(*new);
    }
    values
}
