//! Collects the instructions of one module. Each type, constant and capability is declared once, at its first use.
//!
//! Each goes to its section of the [module](https://registry.khronos.org/SPIR-V/specs/unified1/SPIRV.html#_logical_layout_of_a_module).

use std::collections::HashMap;

use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, FunctionControl, MemoryModel, Op,
    OpenclStd100Op, StorageClass, Word,
};

use super::scalar::{Part, Scalar};

pub struct Encoder {
    pub module: dr::Module,
    /// Of the one function. Instructions go to the last.
    pub blocks: Vec<dr::Block>,
    /// Those that are read, with their variables.
    pub built_ins: Vec<(BuiltIn, Word)>,
    last_id: Word,
    declared: HashMap<Instruction, Word>,
    opencl: Word,
}

impl Encoder {
    pub fn new() -> Self {
        let mut encoder = Self {
            module: dr::Module::new(),
            blocks: Vec::new(),
            built_ins: Vec::new(),
            last_id: 0,
            declared: HashMap::new(),
            opencl: 0,
        };
        encoder.require(Capability::Kernel);
        encoder.require(Capability::Addresses);
        encoder.opencl = encoder.new_id();
        let import = Instruction::new(
            Op::ExtInstImport,
            None,
            Some(encoder.opencl),
            vec!["OpenCL.std".into()],
        );
        encoder.module.ext_inst_imports.push(import);
        let models = vec![
            AddressingModel::Physical64.into(),
            MemoryModel::OpenCL.into(),
        ];
        encoder.module.memory_model = Some(without_result(Op::MemoryModel, models));
        encoder
    }

    pub fn new_id(&mut self) -> Word {
        self.last_id += 1;
        self.last_id
    }

    pub fn require(&mut self, capability: Capability) {
        let instruction = without_result(Op::Capability, vec![capability.into()]);
        if !self.module.capabilities.contains(&instruction) {
            self.module.capabilities.push(instruction);
        }
    }

    pub fn require_extension(&mut self, name: &str) {
        let instruction = without_result(Op::Extension, vec![name.into()]);
        if !self.module.extensions.contains(&instruction) {
            self.module.extensions.push(instruction);
        }
    }

    pub fn decorate(&mut self, id: Word, decoration: Decoration, details: &[Operand]) {
        let operands = [&[Operand::IdRef(id), decoration.into()], details].concat();
        let annotation = without_result(Op::Decorate, operands);
        self.module.annotations.push(annotation);
    }

    /// A type or a constant.
    pub fn declare(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let mut instruction = Instruction::new(op, ty, None, operands);
        if let Some(&id) = self.declared.get(&instruction) {
            return id;
        }
        let id = self.new_id();
        self.declared.insert(instruction.clone(), id);
        instruction.result_id = Some(id);
        self.module.types_global_values.push(instruction);
        id
    }

    pub fn ty(&mut self, scalar: Scalar) -> Word {
        let bits = scalar.held_bits();
        match scalar {
            Scalar::Bool => self.declare(Op::TypeBool, None, Vec::new()),
            Scalar::Integer(_) | Scalar::BFloat => {
                match bits {
                    8 => self.require(Capability::Int8),
                    16 => self.require(Capability::Int16),
                    64 => self.require(Capability::Int64),
                    _ => {}
                }
                self.declare(Op::TypeInt, None, vec![bits.into(), 0_u32.into()])
            }
            Scalar::Half | Scalar::Float | Scalar::Double => {
                match bits {
                    16 => self.require(Capability::Float16),
                    64 => self.require(Capability::Float64),
                    _ => {}
                }
                self.declare(Op::TypeFloat, None, vec![bits.into()])
            }
            Scalar::Pointer(class) => {
                let byte = self.ty(Scalar::Integer(8));
                self.pointer_type(class, byte)
            }
        }
    }

    pub fn pointer_type(&mut self, class: StorageClass, pointee: Word) -> Word {
        if class == StorageClass::Generic {
            self.require(Capability::GenericPointer);
        }
        let operands = vec![class.into(), Operand::IdRef(pointee)];
        self.declare(Op::TypePointer, None, operands)
    }

    pub fn vector_type(&mut self, element: Scalar, len: usize) -> Word {
        let element = Operand::IdRef(self.ty(element));
        self.declare(Op::TypeVector, None, vec![element, (len as u32).into()])
    }

    /// The value with these bits. Those that `scalar` lacks are dropped, and a pointer is null.
    pub fn constant(&mut self, scalar: Scalar, bits: u64) -> Part {
        let bits = bits & (u64::MAX >> (64 - scalar.bits()));
        let (op, operands) = match scalar {
            Scalar::Bool if bits == 0 => (Op::ConstantFalse, Vec::new()),
            Scalar::Bool => (Op::ConstantTrue, Vec::new()),
            Scalar::Pointer(_) => (Op::ConstantNull, Vec::new()),
            _ if scalar.held_bits() == 64 => (Op::Constant, vec![bits.into()]),
            _ => (Op::Constant, vec![(bits as u32).into()]),
        };
        let ty = self.ty(scalar);
        let id = self.declare(op, Some(ty), operands);
        Part { id, scalar }
    }

    /// Later instructions go to a new block with this label.
    pub fn begin_block(&mut self, label: Word) {
        let label = Some(Instruction::new(Op::Label, None, Some(label), Vec::new()));
        self.blocks.push(dr::Block {
            label,
            instructions: Vec::new(),
        });
    }

    /// Makes a function of the blocks so far, and gives its id. `parameters` are ids with their types.
    pub fn end_function(&mut self, parameters: &[(Word, Word)]) -> Word {
        let id = self.new_id();
        let void = self.declare(Op::TypeVoid, None, Vec::new());
        let mut types = vec![Operand::IdRef(void)];
        types.extend(parameters.iter().map(|&(_, ty)| Operand::IdRef(ty)));
        let ty = self.declare(Op::TypeFunction, None, types);
        let head = vec![FunctionControl::NONE.into(), Operand::IdRef(ty)];
        let declare = |&(id, ty): &(Word, Word)| {
            Instruction::new(Op::FunctionParameter, Some(ty), Some(id), Vec::new())
        };
        self.module.functions.push(dr::Function {
            def: Some(Instruction::new(Op::Function, Some(void), Some(id), head)),
            parameters: parameters.iter().map(declare).collect(),
            blocks: std::mem::take(&mut self.blocks),
            end: Some(without_result(Op::FunctionEnd, Vec::new())),
        });
        id
    }

    fn push(&mut self, instruction: Instruction) {
        let block = self.blocks.last_mut().expect("a block has been begun");
        block.instructions.push(instruction);
    }

    /// An instruction that gives nothing.
    pub fn statement(&mut self, op: Op, operands: Vec<Operand>) {
        self.push(without_result(op, operands));
    }

    /// An instruction that gives a value of any type.
    pub fn instruction(&mut self, op: Op, ty: Word, operands: Vec<Operand>) -> Word {
        let id = self.new_id();
        self.push(Instruction::new(op, Some(ty), Some(id), operands));
        id
    }

    /// An instruction that gives a `scalar`.
    pub fn part(&mut self, op: Op, scalar: Scalar, operands: Vec<Operand>) -> Part {
        let ty = self.ty(scalar);
        let id = self.instruction(op, ty, operands);
        Part { id, scalar }
    }

    /// The same, with parts as its operands.
    pub fn apply(&mut self, op: Op, scalar: Scalar, operands: &[Part]) -> Part {
        self.part(op, scalar, operands.iter().map(Part::operand).collect())
    }

    /// `op` on `left` and a constant of its type.
    pub fn apply_with(&mut self, op: Op, left: Part, right: u64) -> Part {
        let right = self.constant(left.scalar, right);
        self.apply(op, left.scalar, &[left, right])
    }

    pub fn select(&mut self, condition: Part, then: Part, otherwise: Part) -> Part {
        self.apply(Op::Select, then.scalar, &[condition, then, otherwise])
    }

    /// One of [OpenCL's functions](https://registry.khronos.org/SPIR-V/specs/unified1/OpenCL.ExtendedInstructionSet.100.html),
    /// whose result has the type of its first argument.
    pub fn call(&mut self, function: OpenclStd100Op, arguments: &[Part]) -> Part {
        let scalar = arguments[0].scalar;
        let ty = self.ty(scalar);
        let id = self.call_giving(ty, function, arguments.iter().map(Part::operand).collect());
        Part { id, scalar }
    }

    /// The same, with a result of any type.
    pub fn call_giving(
        &mut self,
        ty: Word,
        function: OpenclStd100Op,
        arguments: Vec<Operand>,
    ) -> Word {
        let mut operands = vec![
            Operand::IdRef(self.opencl),
            Operand::LiteralExtInstInteger(function as u32),
        ];
        operands.extend(arguments);
        self.instruction(Op::ExtInst, ty, operands)
    }
}

impl Part {
    pub fn operand(&self) -> Operand {
        Operand::IdRef(self.id)
    }
}

pub fn without_result(op: Op, operands: Vec<Operand>) -> Instruction {
    Instruction::new(op, None, None, operands)
}
