//! Addresses, loads and stores.

use rspirv::dr::Operand;
use rspirv::spirv::{MemoryAccess, Op, OpenclStd100Op, StorageClass, Word};

use super::encoder::Encoder;
use super::scalar::{Part, Scalar, unknown};
use super::strides::varies_along_x;
use super::translator::Translator;
use crate::fault::Fault;
use crate::llvm::{Instruction, Kind, Sign, Type, Value};

/// Where an access is, and what is known of it.
#[derive(Clone, Copy)]
struct Place {
    pointer: Part,
    alignment: u64,
    is_volatile: bool,
    /// Whether it loads a vector whose address differs between lanes.
    is_strided_vector: bool,
}

impl Place {
    fn operands(self) -> [Operand; 2] {
        let mut access = MemoryAccess::ALIGNED;
        access.set(MemoryAccess::VOLATILE, self.is_volatile);
        [access.into(), (self.alignment as u32).into()]
    }
}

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
        if ty == self.ty(pointer.scalar) {
            return pointer.id;
        }
        self.instruction(Op::Bitcast, ty, vec![pointer.operand()])
    }

    /// The reverse of [`Self::pointer_to`], for any type but a byte.
    pub fn pointer_to_bytes(&mut self, class: StorageClass, typed: Word) -> Part {
        self.part(
            Op::Bitcast,
            Scalar::Pointer(class),
            vec![Operand::IdRef(typed)],
        )
    }

    pub fn offset(&mut self, pointer: Part, bytes: u64) -> Part {
        if bytes == 0 {
            return pointer;
        }
        let bytes = self.constant(Scalar::U64, bytes);
        self.apply(
            Op::InBoundsPtrAccessChain,
            pointer.scalar,
            &[pointer, bytes],
        )
    }

    /// The address of element `index`, where each has `size` bytes.
    fn element(&mut self, op: Op, pointer: Part, index: Part, size: u64) -> Part {
        let index = self.extend(index, 64, Sign::Signed);
        if ![2, 4, 8].contains(&size) {
            let bytes = if size == 1 {
                index
            } else {
                self.apply_with(Op::IMul, index, size)
            };
            return self.apply(op, pointer.scalar, &[pointer, bytes]);
        }
        // A vectoriser then sees a run of elements.
        let class = class_of(pointer);
        let element = self.ty(Scalar::Integer(8 * size as u32));
        let (typed, ty) = (
            self.pointer_to(element, pointer),
            self.pointer_type(class, element),
        );
        let moved = self.instruction(op, ty, vec![Operand::IdRef(typed), index.operand()]);
        self.pointer_to_bytes(class, moved)
    }

    pub fn cast_address_space(&mut self, pointer: Part, scalar: Scalar) -> Part {
        match class_of(pointer) {
            _ if pointer.scalar == scalar => pointer,
            StorageClass::Generic => self.apply(Op::GenericCastToPtr, scalar, &[pointer]),
            _ => self.apply(Op::PtrCastToGeneric, scalar, &[pointer]),
        }
    }

    fn further(&mut self, place: Place, bytes: u64) -> Place {
        Place {
            pointer: self.offset(place.pointer, bytes),
            alignment: 1 << (place.alignment | bytes).trailing_zeros(),
            ..place
        }
    }

    fn read(&mut self, ty: Word, place: Place) -> Word {
        let pointer = Operand::IdRef(self.pointer_to(ty, place.pointer));
        self.instruction(Op::Load, ty, [&[pointer][..], &place.operands()].concat())
    }

    /// Intel's vectoriser for the CPU would take a strided load apart, and gather each element. OpenCL's function it keeps.
    fn read_vector(&mut self, scalar: Scalar, len: usize, place: Place) -> Word {
        let ty = self.vector_type(scalar, len);
        // That function assumes the alignment of an element.
        if !place.is_strided_vector
            || place.is_volatile
            || place.alignment < u64::from(scalar.bits() / 8)
        {
            return self.read(ty, place);
        }
        let element = self.ty(scalar);
        let pointer = Operand::IdRef(self.pointer_to(element, place.pointer));
        let offset = self.constant(Scalar::U64, 0).operand();
        self.call_giving(
            ty,
            OpenclStd100Op::vloadn,
            vec![offset, pointer, (len as u32).into()],
        )
    }

    fn write(&mut self, ty: Word, value: Word, place: Place) {
        let pointer = self.pointer_to(ty, place.pointer);
        let operands = [[pointer, value].map(Operand::IdRef), place.operands()];
        self.statement(Op::Store, operands.concat());
    }

    /// An aligned word of the launch's own.
    pub fn read_word(&mut self, words: Part, position: usize) -> Part {
        let (pointer, scalar) = (self.offset(words, 8 * position as u64), Scalar::U64);
        let ty = self.ty(scalar);
        let id = self.read(
            ty,
            Place {
                pointer,
                alignment: 8,
                is_volatile: false,
                is_strided_vector: false,
            },
        );
        Part { id, scalar }
    }
}

/// How a value lies in memory.
enum Form<'m> {
    /// As one of SPIR-V's vectors.
    Vector(Scalar, usize),
    /// As these values, each at its offset.
    Members(Vec<(u64, Type<'m>)>),
    /// As these scalars, one after another, each of a width that SPIR-V has.
    Pieces(Vec<Scalar>),
}

impl<'m> Translator<'m, '_> {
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
                    pointer = self
                        .encoder
                        .element(op, pointer, index, self.module.size_of(ty));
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

    fn form_of(&self, ty: Type<'m>) -> Result<Form<'m>, Fault> {
        let scalars = Scalar::all_in(ty)?;
        let is_whole = |scalar: &Scalar| scalar.bits() == scalar.held_bits();
        // Narrow lanes go four bytes at a time.
        let lane = scalars
            .first()
            .copied()
            .filter(|first| first.bits() >= 32)
            .unwrap_or(Scalar::U32);
        let bits: u32 = scalars.iter().map(|scalar| scalar.bits()).sum();
        let is_vector = [2, 4].map(|len| len * lane.bits()).contains(&bits);
        Ok(match (ty.as_kind(), &scalars[..]) {
            (Kind::Vector(element, _), [first, ..])
                if element.bits().is_some() && is_whole(first) && is_vector =>
            {
                Form::Vector(lane, (bits / lane.bits()) as usize)
            }
            (Kind::Vector(..), _) if !scalars.iter().all(is_whole) => {
                Form::Pieces(pieces_for(&scalars))
            }
            (Kind::Vector(..) | Kind::Array(..) | Kind::Struct(_), _) => {
                Form::Members(self.module.members_of(ty))
            }
            (Kind::Integer(_), _) => Form::Pieces(pieces_for(&scalars)),
            // LLVM has left room for 32 bits, as on AMD. rustc itself stores only generic pointers.
            (Kind::Pointer(_), _) if self.module.size_of(ty) < 8 => return Err(unknown(ty)),
            _ => Form::Pieces(scalars),
        })
    }

    fn place_of(&mut self, access: Instruction<'m>, address: Value<'m>) -> Result<Place, Fault> {
        Ok(Place {
            pointer: self.part(address)?,
            alignment: access.alignment().into(),
            is_volatile: access.is_volatile(),
            is_strided_vector: matches!(access.ty().as_kind(), Kind::Vector(..))
                && varies_along_x(address),
        })
    }

    pub fn load(&mut self, load: Instruction<'m>) -> Result<Vec<Part>, Fault> {
        let place = self.place_of(load, load.operands()[0])?;
        self.load_from(place, load.ty())
    }

    fn load_from(&mut self, place: Place, ty: Type<'m>) -> Result<Vec<Part>, Fault> {
        let mut parts = Vec::new();
        match self.form_of(ty)? {
            Form::Vector(scalar, len) => {
                let vector = self.encoder.read_vector(scalar, len, place);
                for lane in 0..len as u32 {
                    let operands = vec![Operand::IdRef(vector), lane.into()];
                    parts.push(self.encoder.part(Op::CompositeExtract, scalar, operands));
                }
                parts = self.encoder.regroup(&parts, &Scalar::all_in(ty)?);
            }
            Form::Members(members) => {
                for (offset, member) in members {
                    let place = self.encoder.further(place, offset);
                    parts.extend(self.load_from(place, member)?);
                }
            }
            Form::Pieces(pieces) => {
                let mut offset = 0;
                for scalar in pieces {
                    let (piece_type, place) =
                        (self.encoder.ty(scalar), self.encoder.further(place, offset));
                    let id = self.encoder.read(piece_type, place);
                    parts.push(Part { id, scalar });
                    offset += u64::from(scalar.bits() / 8);
                }
                parts = self.encoder.regroup(&parts, &Scalar::all_in(ty)?);
            }
        }
        Ok(parts)
    }

    pub fn store(&mut self, store: Instruction<'m>) -> Result<(), Fault> {
        let operands = store.operands();
        let (parts, place) = (self.parts(operands[0])?, self.place_of(store, operands[1])?);
        self.store_to(place, operands[0].ty(), &parts)
    }

    fn store_to(&mut self, place: Place, ty: Type<'m>, mut parts: &[Part]) -> Result<(), Fault> {
        match self.form_of(ty)? {
            Form::Vector(scalar, len) => {
                let vector_type = self.encoder.vector_type(scalar, len);
                let lanes = self.encoder.regroup(parts, &vec![scalar; len]);
                let lanes = lanes.iter().map(Part::operand).collect();
                let vector = self
                    .encoder
                    .instruction(Op::CompositeConstruct, vector_type, lanes);
                self.encoder.write(vector_type, vector, place);
            }
            Form::Members(members) => {
                for (offset, member) in members {
                    let (of_member, rest) = parts.split_at(Scalar::all_in(member)?.len());
                    let place = self.encoder.further(place, offset);
                    self.store_to(place, member, of_member)?;
                    parts = rest;
                }
            }
            Form::Pieces(pieces) => {
                let mut offset = 0;
                for piece in self.encoder.regroup(parts, &pieces) {
                    let (piece_type, place) = (
                        self.encoder.ty(piece.scalar),
                        self.encoder.further(place, offset),
                    );
                    self.encoder.write(piece_type, piece.id, place);
                    offset += u64::from(piece.scalar.bits() / 8);
                }
            }
        }
        Ok(())
    }
}

/// The fewest integers that cover the bytes of `scalars`, and no more.
fn pieces_for(scalars: &[Scalar]) -> Vec<Scalar> {
    let bits: u32 = scalars.iter().map(|scalar| scalar.bits()).sum();
    let mut bytes = bits.div_ceil(8);
    let mut pieces = Vec::new();
    while bytes > 0 {
        let piece_bytes = 1 << bytes.min(8).ilog2();
        pieces.push(Scalar::Integer(8 * piece_bytes));
        bytes -= piece_bytes;
    }
    pieces
}
