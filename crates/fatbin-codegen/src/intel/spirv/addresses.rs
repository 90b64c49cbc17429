//! Works out addresses, and casts them. Between accesses, each is a pointer to bytes.

use rspirv::dr::Operand;
use rspirv::spirv::{Op, StorageClass, Word};

use super::encoder::Encoder;
use super::scalar::{Part, Scalar, unknown};
use super::translator::Translator;
use crate::fault::Fault;
use crate::llvm::{Kind, Sign, Type, Value};

fn class_of(pointer: Part) -> StorageClass {
    match pointer.scalar {
        Scalar::Pointer(class) => class,
        _ => unreachable!("LLVM has verified that an address is a pointer"),
    }
}

impl Encoder {
    /// `pointer` as one to the type `pointee`.
    pub fn pointer_to(&mut self, pointee: Word, pointer: Part) -> Word {
        let ty = self.pointer_type(class_of(pointer), pointee);
        let own_type = self.ty(pointer.scalar);
        if ty == own_type {
            return pointer.id;
        }
        self.instruction(Op::Bitcast, ty, vec![pointer.operand()])
    }

    /// The reverse of [`Self::pointer_to`], for any type but a byte.
    pub fn pointer_to_bytes(&mut self, class: StorageClass, typed: Word) -> Part {
        let scalar = Scalar::Pointer(class);
        self.part(Op::Bitcast, scalar, vec![Operand::IdRef(typed)])
    }

    pub fn offset(&mut self, pointer: Part, bytes: u64) -> Part {
        if bytes == 0 {
            return pointer;
        }
        let bytes = self.constant(Scalar::U64, bytes);
        let op = Op::InBoundsPtrAccessChain;
        self.apply(op, pointer.scalar, &[pointer, bytes])
    }

    /// The address of element `index`, where each has `size` bytes.
    fn element(&mut self, op: Op, pointer: Part, index: Part, size: u64) -> Part {
        let index = self.extend(index, 64, Sign::Signed);
        match size {
            1 => self.apply(op, pointer.scalar, &[pointer, index]),
            // With a pointer to an integer of that size, a vectoriser sees a run of elements.
            2 | 4 | 8 => {
                let class = class_of(pointer);
                let element = self.ty(Scalar::Integer(8 * size as u32));
                let typed = self.pointer_to(element, pointer);
                let ty = self.pointer_type(class, element);
                let moved = self.instruction(op, ty, vec![Operand::IdRef(typed), index.operand()]);
                self.pointer_to_bytes(class, moved)
            }
            _ => {
                let bytes = self.apply_with(Op::IMul, index, size);
                self.apply(op, pointer.scalar, &[pointer, bytes])
            }
        }
    }

    pub fn cast_address_space(&mut self, pointer: Part, scalar: Scalar) -> Part {
        if pointer.scalar == scalar {
            return pointer;
        }
        let op = match class_of(pointer) {
            StorageClass::Generic => Op::GenericCastToPtr,
            _ => Op::PtrCastToGeneric,
        };
        self.apply(op, scalar, &[pointer])
    }
}

impl<'m> Translator<'m, '_> {
    /// LLVM's [`getelementptr`](https://llvm.org/docs/LangRef.html#getelementptr-instruction).
    pub fn element_address(
        &mut self,
        element: Type<'m>,
        is_in_bounds: bool,
        operands: &[Value<'m>],
    ) -> Result<Part, Fault> {
        let op = if is_in_bounds {
            Op::InBoundsPtrAccessChain
        } else {
            Op::PtrAccessChain
        };
        let mut pointer = self.part(operands[0])?;
        // The first index counts whole elements, and each later one goes into the last.
        let mut ty = element.array(0);
        for &index in &operands[1..] {
            if let Kind::Array(inner, _) | Kind::Vector(inner, _) = ty.as_kind() {
                ty = inner;
                if !index.is_all_zeros() {
                    let index = self.part(index)?;
                    let size = self.module.size_of(ty);
                    pointer = self.encoder.element(op, pointer, index, size);
                }
            } else {
                let field = index.as_integer().ok_or_else(|| unknown(ty))?;
                let (offset, inner) = self.module.members_of(ty)[field as usize];
                pointer = self.encoder.offset(pointer, offset);
                ty = inner;
            }
        }
        Ok(pointer)
    }
}
