//! From the bitcode of each crate to one module that is legal on a GPU, and fit for any processor.

mod atomics;
mod calls;
mod entry_points;
mod fusing;
pub mod inlining;
pub mod link;
mod local_arrays;
mod messages;
mod names;
mod panic_sites;
mod primitives;
mod print_buffer;
mod recursion;
mod routines;
mod shared_memory;

use crate::backend::Backend;
use crate::fault::Fault;
use crate::llvm::Module;
use crate::target::Kernels;

/// `module` is what `link` gave, and `kernels` are those of its kernels to keep.
pub fn run(module: &mut Module, kernels: &Kernels, backend: &dyn Backend) -> Result<(), Fault> {
    let dialect = backend.dialect();
    primitives::link(module, dialect)?;
    routines::substitute(module)?;
    entry_points::make(module, kernels, backend)?;
    print_buffer::set_capacity(module);

    messages::intercept(module);
    inlining::first_round(module, messages::in_loops::is_check)?;
    messages::take_apart(module)?;
    messages::in_loops::shorten(module);
    shared_memory::lay_out(module)?;
    fusing::allow_where_asked(module)?;
    let cycles = recursion::Cycle::all_in(module);
    inlining::simplify(module)?;
    recursion::dissolve_or_refuse(module, cycles)?;
    inlining::gather_atomics_and_barriers(module, dialect)?;
    print_buffer::add(module)?;
    calls::check(module)?;

    atomics::legalise(module, dialect)?;
    panic_sites::number(module, kernels)?;
    module.run_passes("always-inline,globaldce", None)?;
    local_arrays::move_to_registers(module)?;
    names::make_plain(module);
    Ok(())
}
