//! A panic in the module, with as much of its message as is known so far.
//!
//! It is a call to a function that is only declared. The function's name lists the message's parts, so
//! they come through any pass. The arguments are the location, and then the operands of each part.

use fatbin_format::text::{Scalar, Spec, Value as Sent};
use fatbin_format::{PanicRecord, Piece};
use serde::{Deserialize, Serialize};

use crate::llvm::{Builder, Function, Instruction, Module, Place, Value};
use crate::symbols::PANIC_AT;

/// Stands for what a GPU cannot send.
const PLACEHOLDER: &str = "<not sent>";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Part {
    Text(String),
    /// Its operand is its bits.
    Scalar(Spec, Scalar),
    /// Its operands are an address and a length. Inlining may yet make them constant.
    Str(Spec),
    /// Its operands are the two words of a `fmt::Arguments`.
    Arguments,
    /// Its operands are the address of a value, and the function that formats that.
    Argument(Spec),
}

impl Part {
    fn operand_count(&self) -> usize {
        match self {
            Self::Text(_) => 0,
            Self::Scalar(..) => 1,
            Self::Str(_) | Self::Arguments | Self::Argument(_) => 2,
        }
    }
}

/// A part with its operands.
#[derive(Clone, Debug, PartialEq)]
pub struct Slot<'m> {
    pub part: Part,
    pub operands: Vec<Value<'m>>,
}

impl<'m> Slot<'m> {
    pub fn new<const N: usize>(part: Part, operands: [Value<'m>; N]) -> Self {
        assert_eq!(part.operand_count(), N);
        let operands = operands.into();
        Self { part, operands }
    }

    pub fn text(text: &str) -> Self {
        Self::new(Part::Text(text.to_owned()), [])
    }

    pub fn placeholder() -> Self {
        Self::text(PLACEHOLDER)
    }

    /// Whether it keeps a value out of registers.
    pub fn is_in_memory(&self) -> bool {
        matches!(self.part, Part::Arguments | Part::Argument(_))
    }

    pub fn or_placeholder(self) -> Self {
        if self.is_in_memory() {
            Self::placeholder()
        } else {
            self
        }
    }

    /// `None` unless it is known while building.
    pub fn constant_text(&self) -> Option<String> {
        let (spec, value) = match (&self.part, &self.operands[..]) {
            (Part::Text(text), _) => return Some(text.clone()),
            (&Part::Scalar(spec, scalar), [bits]) if scalar.bits() <= 64 => {
                (spec, Sent::Scalar(scalar, bits.as_integer()?.into()))
            }
            (&Part::Str(spec), &[start, len]) => {
                (spec, Sent::Text(constant_str(start, len.as_integer()?)?))
            }
            _ => return None,
        };
        let mut text = String::new();
        spec.append(&value, &mut text)?;
        Some(text)
    }
}

/// All the bytes of the constant at `start`.
pub fn constant_bytes(start: Value<'_>) -> Option<&[u8]> {
    let global = start.without_casts().as_global()?;
    global.constant_contents()?.as_bytes()
}

pub fn constant_str(start: Value, len: u64) -> Option<String> {
    if len == 0 {
        return Some(String::new());
    }
    let bytes = constant_bytes(start)?.get(..len as usize)?;
    String::from_utf8(bytes.into()).ok()
}

pub struct Panic<'m> {
    pub call: Instruction<'m>,
    /// The address of a `core::panic::Location`.
    pub location: Value<'m>,
    /// None at all if it has no message.
    pub(super) slots: Vec<Slot<'m>>,
}

impl<'m> Panic<'m> {
    /// The functions whose calls are panics.
    pub fn functions_in(module: &'m Module) -> Vec<Function<'m>> {
        let mut functions = module.functions();
        functions.retain(|function| function.name().starts_with(PANIC_AT));
        functions
    }

    pub fn all_in(module: &'m Module) -> Vec<Self> {
        let mut panics = Vec::new();
        for function in Self::functions_in(module) {
            // The handler's own has nothing after the prefix.
            let list = &function.name()[PANIC_AT.len()..];
            let parts: Vec<Part> = serde_json::from_str(list).unwrap_or_default();
            for call in function.calls() {
                let arguments = call.arguments();
                let mut operands = arguments[1..].iter().copied();
                let slot = |part: &Part| Slot {
                    part: part.clone(),
                    operands: operands.by_ref().take(part.operand_count()).collect(),
                };
                panics.push(Self {
                    call,
                    location: arguments[0],
                    slots: parts.iter().map(slot).collect(),
                });
            }
        }
        panics
    }

    /// Puts a panic with this message in the place of `call`, which never returns.
    pub(super) fn replace(
        module: &'m Module,
        call: Instruction<'m>,
        location: Value<'m>,
        slots: Vec<Slot<'m>>,
    ) {
        let parts: Vec<_> = slots.iter().map(|slot| &slot.part).collect();
        let list = serde_json::to_string(&parts).expect("texts and numbers can be written");
        let operands = slots.iter().flat_map(|slot| slot.operands.iter().copied());
        let arguments: Vec<_> = [location].into_iter().chain(operands).collect();
        let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
        let name = format!("{PANIC_AT}{list}");
        let function = module.declare(&name, module.void().function(&types));
        for flag in ["noreturn", "nounwind", "cold", "convergent"] {
            function.add_flag(Place::Function, flag);
        }
        Builder::before(call).call(function, &arguments);
        call.erase();
    }

    pub(super) fn rewrite(self, module: &'m Module, slots: Vec<Slot<'m>>) {
        Self::replace(module, self.call, self.location, slots);
    }

    /// The message for the host's list, and the numbers that the thread must store for it.
    pub fn message(&self) -> Option<(Vec<Piece>, Vec<Value<'m>>)> {
        let mut pieces = Vec::new();
        let mut numbers = Vec::new();
        for slot in &self.slots {
            let has_room = numbers.len() < PanicRecord::MAX_VALUES;
            if let Some(text) = slot.constant_text() {
                pieces.push(Piece::Text(text));
            } else if has_room && let Part::Scalar(spec, scalar) = slot.part {
                pieces.push(Piece::Scalar(spec, scalar));
                numbers.push(slot.operands[0]);
            } else {
                pieces.push(Piece::Text(PLACEHOLDER.into()));
            }
        }
        let says_nothing = pieces.is_empty() || pieces == [Piece::Text(PLACEHOLDER.into())];
        (!says_nothing).then_some((pieces, numbers))
    }
}
