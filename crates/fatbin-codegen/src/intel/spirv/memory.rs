//! Loads and stores.

use rspirv::dr::Operand;
use rspirv::spirv::{MemoryAccess, Op, OpenclStd100Op, Word};

use super::encoder::Encoder;
use super::scalar::{Part, Scalar, unknown};
use super::strides::varies_along_x;
use super::translator::Translator;
use crate::fault::Fault;
use crate::llvm::{Instruction, Kind, Type, Value};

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

impl Encoder {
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
        let is_aligned = place.alignment >= u64::from(scalar.bits() / 8);
        if !place.is_strided_vector || place.is_volatile || !is_aligned {
            return self.read(ty, place);
        }
        let element = self.ty(scalar);
        let pointer = Operand::IdRef(self.pointer_to(element, place.pointer));
        let offset = self.constant(Scalar::U64, 0).operand();
        let arguments = vec![offset, pointer, (len as u32).into()];
        self.call_giving(ty, OpenclStd100Op::vloadn, arguments)
    }

    fn write(&mut self, ty: Word, value: Word, place: Place) {
        let pointer = self.pointer_to(ty, place.pointer);
        let operands = [[pointer, value].map(Operand::IdRef), place.operands()];
        self.statement(Op::Store, operands.concat());
    }

    /// An aligned word of the launch's own.
    pub fn read_word(&mut self, words: Part, position: usize) -> Part {
        let place = Place {
            pointer: self.offset(words, 8 * position as u64),
            alignment: 8,
            is_volatile: false,
            is_strided_vector: false,
        };
        let scalar = Scalar::U64;
        let ty = self.ty(scalar);
        let id = self.read(ty, place);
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
    fn form_of(&self, ty: Type<'m>) -> Result<Form<'m>, Fault> {
        let scalars = Scalar::all_in(ty)?;
        let is_whole = |scalar: &Scalar| scalar.bits() == scalar.held_bits();
        // Narrow lanes go four bytes at a time.
        let lane = match scalars.first() {
            Some(&first) if first.bits() >= 32 => first,
            _ => Scalar::U32,
        };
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
                    let piece_type = self.encoder.ty(scalar);
                    let place = self.encoder.further(place, offset);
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
        let parts = self.parts(operands[0])?;
        let place = self.place_of(store, operands[1])?;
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
                    let piece_type = self.encoder.ty(piece.scalar);
                    let place = self.encoder.further(place, offset);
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
