//! What a kernel has before its first instruction: parameters, its stack, and the addresses of statics.

use fatbin_format::code_object::spirv::Parameter;
use fatbin_format::{Signature, Word as LaunchWord};
use rspirv::dr::Operand;
use rspirv::spirv::FunctionParameterAttribute::{NoAlias, NoWrite};
use rspirv::spirv::{Decoration, Op, StorageClass, Word};

use super::encoder::without_result;
use super::scalar::{Part, Scalar};
use super::translator::Translator;
use crate::fault::Fault;
use crate::llvm::{Function, Global, Instruction, Value};
use crate::symbols::space;

/// OpenCL promises room for 128 parameters of 8 bytes. Some are for those that are no word of the launch.
const MAX_WORDS_AS_PARAMETERS: usize = 100;

const IN_BUFFER: Scalar = Scalar::Pointer(StorageClass::CrossWorkgroup);

impl<'m> Translator<'m, '_> {
    /// The kernel takes a parameter only if this is called for it.
    pub fn parameter(&mut self, parameter: Parameter) -> Part {
        let scalar = match parameter {
            Parameter::Value(_) => Scalar::U64,
            _ => IN_BUFFER,
        };
        let ty = self.encoder.ty(scalar);
        let id = self.parameter_of_type(parameter, ty);
        Part { id, scalar }
    }

    fn parameter_of_type(&mut self, parameter: Parameter, ty: Word) -> Word {
        let new = || (self.encoder.new_id(), ty);
        let &mut (id, _) = self.parameters.entry(parameter).or_insert_with(new);
        id
    }

    /// Gives a translation to each word of the launch that `function` uses.
    pub fn take_words(&mut self, function: Function<'m>, signature: &Signature) {
        let values = function.parameters();
        let is_used = |value: &Value| !value.users().is_empty();
        let used = values.iter().filter(|value| is_used(value));
        let are_too_many = used.count() > MAX_WORDS_AS_PARAMETERS;
        for (position, (value, word)) in values.into_iter().zip(signature.words()).enumerate() {
            if !is_used(&value) {
                continue;
            }
            let part = match Parameter::of_word(position, word) {
                Parameter::Value(_) if are_too_many => {
                    let all_words = self.parameter(Parameter::Words);
                    self.encoder.read_word(all_words, position)
                }
                // The device library takes it for a number.
                Parameter::Gate => {
                    let gate = self.parameter(Parameter::Gate);
                    self.encoder.as_integer(gate)
                }
                other => self.parameter(other),
            };
            if word == LaunchWord::ReadOnlyPointer {
                for promise in [NoAlias, NoWrite] {
                    let details = [promise.into()];
                    self.encoder
                        .decorate(part.id, Decoration::FuncParamAttr, &details);
                }
            }
            self.values.insert(value, vec![part]);
        }
    }

    /// Gives the id and the type of each, in the order in which the kernel takes them.
    pub fn name_parameters(&mut self) -> Vec<(Word, Word)> {
        for (parameter, &(id, _)) in &self.parameters {
            let operands = vec![Operand::IdRef(id), parameter.to_string().into()];
            let name = without_result(Op::Name, operands);
            self.encoder.module.debug_names.push(name);
        }
        self.parameters.values().copied().collect()
    }

    /// SPIR-V wants a function's variables before any other instruction.
    pub fn make_room_on_stack(&mut self, instructions: &[Instruction<'m>]) -> Result<(), Fault> {
        let class = StorageClass::Function;
        let mut variables = Vec::new();
        for &alloca in instructions {
            let Some(element) = alloca.allocated_type() else {
                continue;
            };
            let Some(count) = alloca.operands()[0].as_integer() else {
                let what = "a local array of no fixed length";
                return Err(Fault::Untranslatable(what.into()));
            };
            let bytes = count * self.module.size_of(element);
            let alignment = alloca.alignment();
            let ty = self.array_type(class, bytes, alignment);
            let encoder = &mut self.encoder;
            let variable = encoder.instruction(Op::Variable, ty, vec![class.into()]);
            encoder.decorate(variable, Decoration::Alignment, &[alignment.into()]);
            variables.push((alloca, variable));
        }
        for (alloca, variable) in variables {
            let pointer = self.encoder.pointer_to_bytes(class, variable);
            self.values.insert(*alloca, vec![pointer]);
        }
        Ok(())
    }

    /// That of a pointer to an array which holds `bytes`. Its elements are as wide as a register, if it is so aligned.
    fn array_type(&mut self, class: StorageClass, bytes: u64, alignment: u32) -> Word {
        let element_bytes = alignment.clamp(1, 4);
        let element = self.encoder.ty(Scalar::Integer(8 * element_bytes));
        let len = bytes.div_ceil(element_bytes.into()).max(1);
        let len = self.encoder.constant(Scalar::U64, len);
        let operands = vec![Operand::IdRef(element), len.operand()];
        let array = self.encoder.declare(Op::TypeArray, None, operands);
        self.encoder.pointer_type(class, array)
    }

    pub fn address_of(&mut self, global: Global<'m>) -> Result<Part, Fault> {
        if global.ty().address_space() == Some(space::SHARED) {
            return Ok(self.shared_memory(global));
        }
        let Some(offset) = self.layout.offset_of(global) else {
            return Err(Fault::Undefined(vec![global.name()]));
        };
        let statics = self.parameter(Parameter::Statics);
        let address = self.encoder.offset(statics, offset as u64);
        let scalar = Scalar::of(global.ty())?;
        Ok(self.encoder.cast_address_space(address, scalar))
    }

    fn shared_memory(&mut self, global: Global<'m>) -> Part {
        let parameter = match global.contents() {
            // The count of parameters only grows, so it tells the arrays apart.
            Some(contents) => Parameter::Shared {
                number: self.parameters.len(),
                bytes: self.module.size_of(contents.ty()) as usize,
            },
            None => Parameter::AddedShared,
        };
        // A driver aligns the memory for the type that the parameter points to.
        let class = StorageClass::Workgroup;
        let sixteen_bytes = self.encoder.vector_type(Scalar::U32, 4);
        let ty = self.encoder.pointer_type(class, sixteen_bytes);
        let id = self.parameter_of_type(parameter, ty);
        self.encoder.pointer_to_bytes(class, id)
    }
}
