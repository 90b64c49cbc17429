//! Lays out the module's statics and constant tables in the one piece of memory that [`Statics`] describes.

use std::collections::HashMap;

use fatbin_format::code_object::spirv::Statics;
use fatbin_format::text::Printed;

use crate::fault::Fault;
use crate::llvm::{Global, Module, Opcode, Operation, Value};
use crate::symbols::space;

/// That of the memory which the host gives them.
const MAX_ALIGNMENT: usize = 256;
/// An atomic on fewer bytes works on all these.
const MIN_ALIGNMENT: usize = 4;

#[derive(Default)]
pub struct Layout<'m> {
    pub statics: Statics,
    offsets: HashMap<Global<'m>, usize>,
}

impl<'m> Layout<'m> {
    pub fn of(module: &'m Module) -> Result<Self, Fault> {
        let mut globals = Vec::new();
        for global in module.globals() {
            let is_shared = global.ty().address_space() == Some(space::SHARED);
            if is_shared || global.users().is_empty() {
                continue;
            }
            if let Some(contents) = global.contents() {
                globals.push((global, contents));
            }
        }
        // Zeros at the end are not stored.
        globals.sort_by_key(|(_, contents)| contents.is_all_zeros());

        let mut layout = Self::default();
        for &(global, contents) in &globals {
            let alignment = (global.alignment() as usize).max(MIN_ALIGNMENT);
            if alignment > MAX_ALIGNMENT {
                let what = format!("a static that is aligned to more than {MAX_ALIGNMENT} bytes");
                return Err(Fault::Untranslatable(what));
            }
            let offset = layout.statics.bytes.next_multiple_of(alignment);
            let end = offset + module.size_of(contents.ty()) as usize;
            layout.statics.bytes = end.next_multiple_of(MIN_ALIGNMENT);
            layout.offsets.insert(global, offset);
            if global.name().as_bytes() == Printed::SYMBOL.to_bytes() {
                layout.statics.print_buffer = Some(offset);
            }
        }
        for (global, contents) in globals {
            layout.put(module, layout.offsets[&global], contents)?;
        }
        Ok(layout)
    }

    pub fn offset_of(&self, global: Global<'m>) -> Option<usize> {
        self.offsets.get(&global).copied()
    }

    fn put(&mut self, module: &'m Module, offset: usize, constant: Value<'m>) -> Result<(), Fault> {
        let ty = constant.ty();
        if becomes_zeros(constant) {
            return Ok(());
        }
        if let Some(bytes) = constant.as_bytes() {
            self.write(offset, bytes);
        } else if let Some(words) = constant.as_words() {
            let bytes = Vec::from_iter(words.into_iter().flat_map(u64::to_le_bytes));
            let len = ty.bits().unwrap_or(0).div_ceil(8) as usize;
            self.write(offset, &bytes[..len]);
        } else if ty.address_space().is_some() {
            let (address, is_of_static) = self.address(module, constant).ok_or_else(unreadable)?;
            self.write(offset, &address.to_le_bytes());
            if is_of_static {
                self.statics.pointers.push(offset);
            }
        } else {
            let members = module.members_of(ty);
            if members.is_empty() {
                return Err(unreadable());
            }
            for (index, (inner_offset, _)) in members.into_iter().enumerate() {
                let member = constant.member(index).ok_or_else(unreadable)?;
                self.put(module, offset + inner_offset as usize, member)?;
            }
        }
        Ok(())
    }

    /// A constant pointer as a number, and whether that counts from the start of the statics.
    fn address(&self, module: &Module, pointer: Value<'m>) -> Option<(u64, bool)> {
        let pointer = pointer.without_casts();
        if let Some(global) = pointer.as_global() {
            return Some((self.offset_of(global)? as u64, true));
        }
        match (pointer.operation(), &pointer.operands()[..]) {
            (Some(Operation::ElementAddress { element, .. }), &[base, index]) => {
                let (start, is_of_static) = self.address(module, base)?;
                let offset = index.as_integer()?.wrapping_mul(module.size_of(element));
                Some((start.wrapping_add(offset), is_of_static))
            }
            (_, [number]) if pointer.opcode() == Opcode::IntegerToPointer => {
                Some((number.as_integer()?, false))
            }
            _ => pointer.is_all_zeros().then_some((0, false)),
        }
    }

    fn write(&mut self, offset: usize, bytes: &[u8]) {
        let contents = &mut self.statics.contents;
        contents.resize(contents.len().max(offset + bytes.len()), 0);
        contents[offset..][..bytes.len()].copy_from_slice(bytes);
    }
}

/// SPIR-V has no `freeze`, so what is undefined gets a value. Nothing calls through a pointer, so a function's
/// address, as in a vtable, may be null.
pub fn becomes_zeros(constant: Value) -> bool {
    constant.is_all_zeros() || constant.is_undefined() || constant.as_function().is_some()
}

fn unreadable() -> Fault {
    Fault::Untranslatable("a static whose first value is worked out from addresses".into())
}
