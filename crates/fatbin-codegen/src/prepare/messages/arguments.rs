//! Takes one level of a `fmt::Arguments` apart, as `core/src/fmt/{mod,rt}.rs` of Rust 1.95 lay it out.

use fatbin_format::text::{Scalar, Spec, Style};

use super::panic::{Panic, Part, Slot, constant_bytes, constant_str};
use super::template::{self, Item};
use crate::llvm::{Builder, Module, Opcode, Value};
use crate::symbols::{self, space};

/// A trait's first method comes after the type's destructor, size and alignment.
const FIRST_METHOD: usize = 3;

/// Gives whether anything was known well enough to be opened.
pub fn open_one_level<'m>(module: &'m Module, panic: Panic<'m>) -> bool {
    let reader = Reader {
        module,
        builder: Builder::before(panic.call),
    };
    let mut slots = Vec::new();
    for slot in &panic.slots {
        match reader.open(slot) {
            Some(opened) => slots.extend(opened),
            None => slots.push(slot.clone()),
        }
    }
    let has_changed = slots != panic.slots;
    if has_changed {
        panic.rewrite(module, slots);
    }
    has_changed
}

/// Adds loads just before a panic.
struct Reader<'m> {
    module: &'m Module<'m>,
    builder: Builder<'m>,
}

impl<'m> Reader<'m> {
    fn open(&self, slot: &Slot<'m>) -> Option<Vec<Slot<'m>>> {
        match (&slot.part, &slot.operands[..]) {
            (Part::Arguments, &[template, arguments]) => self.arguments(template, arguments),
            (&Part::Argument(spec), &[address, formatter]) => {
                let name = symbols::readable(&formatter.as_function()?.name());
                let opened = self.argument(spec, address, &name);
                Some(vec![opened.unwrap_or_else(Slot::placeholder)])
            }
            _ => Some(vec![Slot::text(&slot.constant_text()?)]),
        }
    }

    fn arguments(&self, template: Value<'m>, arguments: Value<'m>) -> Option<Vec<Slot<'m>>> {
        // A plain text has twice its length and one in the place of its arguments.
        if arguments.opcode() == Opcode::IntegerToPointer {
            let word = arguments.operands()[0].as_integer()?;
            if word % 2 == 0 {
                return None;
            }
            let text = constant_str(template, word / 2)?;
            return Some(vec![Slot::text(&text)]);
        }
        let is_array = arguments.without_casts().opcode() == Opcode::Alloca;
        if !is_array && !arguments.is_constant() {
            return None;
        }
        let slot = |item| match item {
            Item::Text(text) => Slot::text(text),
            Item::Argument(position, spec) => {
                let address = self.pointer(arguments, 2 * position);
                let formatter = self.pointer(arguments, 2 * position + 1);
                Slot::new(Part::Argument(spec), [address, formatter])
            }
            Item::OfVariableSize => Slot::placeholder(),
        };
        let items = template::parse(constant_bytes(template)?)?;
        Some(items.into_iter().map(slot).collect())
    }

    /// `formatter` is a name such as `<&u32 as core::fmt::Debug>::fmt`.
    fn argument(&self, spec: Spec, address: Value<'m>, formatter: &str) -> Option<Slot<'m>> {
        let inside = formatter.strip_prefix('<')?;
        let (ty, rest) = inside.rsplit_once(" as core::fmt::")?;
        let (trait_name, _) = rest.split_once(">::fmt")?;
        let style = match trait_name {
            "Display" => Style::Display,
            // The template has said whether it is in hexadecimal.
            "Debug" => spec.style,
            "LowerHex" => Style::LowerHex,
            "UpperHex" => Style::UpperHex,
            "Octal" => Style::Octal,
            "Binary" => Style::Binary,
            "LowerExp" => Style::LowerExp,
            "UpperExp" => Style::UpperExp,
            _ => return None,
        };
        self.value(Spec { style, ..spec }, address, ty)
    }

    fn value(&self, spec: Spec, address: Value<'m>, ty: &str) -> Option<Slot<'m>> {
        if ty == "core::fmt::Arguments" {
            let words = [self.pointer(address, 0), self.pointer(address, 1)];
            return Some(Slot::new(Part::Arguments, words));
        }
        let Some(referent) = ty.strip_prefix("&mut ").or(ty.strip_prefix('&')) else {
            let scalar = Scalar::named(ty)?;
            let integer = self.module.integer(scalar.bits());
            let bits = self.builder.load(integer, address);
            return Some(Slot::new(Part::Scalar(spec, scalar), [bits]));
        };
        let target = self.pointer(address, 0);
        match referent {
            "str" => {
                let place_of_len = self.word(address, 1);
                let len = self.builder.load(self.module.integer(64), place_of_len);
                Some(Slot::new(Part::Str(spec), [target, len]))
            }
            "dyn core::fmt::Debug" | "dyn core::fmt::Display" => {
                let vtable = self.pointer(address, 1);
                let formatter = self.pointer(vtable, FIRST_METHOD);
                Some(Slot::new(Part::Argument(spec), [target, formatter]))
            }
            _ => self.value(spec, target, referent),
        }
    }

    fn word(&self, words: Value<'m>, position: usize) -> Value<'m> {
        let word = self.module.integer(64);
        self.builder.element(word, words, position)
    }

    fn pointer(&self, words: Value<'m>, position: usize) -> Value<'m> {
        let pointer = self.module.pointer(space::GENERIC);
        self.builder.load(pointer, self.word(words, position))
    }
}
