//! The ids that the hardware gives a thread.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{BuiltIn, Capability, Decoration, LinkageType, Op, StorageClass, Word};

use super::encoder::Encoder;
use super::scalar::{Part, Scalar};

impl Encoder {
    pub fn id_along(&mut self, built_in: BuiltIn, axis: u64) -> Part {
        let id = self.wide_id_along(built_in, axis);
        self.integer_as(id, Scalar::U32)
    }

    pub fn wide_id_along(&mut self, built_in: BuiltIn, axis: u64) -> Part {
        let ty = self.vector_type(Scalar::U64, 3);
        let ids = self.read_built_in(built_in, ty);
        let operands = vec![Operand::IdRef(ids), (axis as u32).into()];
        self.part(Op::CompositeExtract, Scalar::U64, operands)
    }

    pub fn lane(&mut self) -> Part {
        let scalar = Scalar::U32;
        let ty = self.ty(scalar);
        let id = self.read_built_in(BuiltIn::SubgroupLocalInvocationId, ty);
        Part { id, scalar }
    }

    fn read_built_in(&mut self, built_in: BuiltIn, ty: Word) -> Word {
        let known = self.built_ins.iter().find(|(known, _)| *known == built_in);
        let variable = match known {
            Some(&(_, variable)) => variable,
            None => self.declare_built_in(built_in, ty),
        };
        self.instruction(Op::Load, ty, vec![Operand::IdRef(variable)])
    }

    /// Drivers read SPIR-V with Khronos's translator, which wants each to be imported under this name.
    fn declare_built_in(&mut self, built_in: BuiltIn, ty: Word) -> Word {
        let pointer_type = self.pointer_type(StorageClass::Input, ty);
        let variable = self.new_id();
        let declaration = Instruction::new(
            Op::Variable,
            Some(pointer_type),
            Some(variable),
            vec![StorageClass::Input.into()],
        );
        self.module.types_global_values.push(declaration);
        let import = [
            format!("__spirv_BuiltIn{built_in:?}").into(),
            LinkageType::Import.into(),
        ];
        self.require(Capability::Linkage);
        self.decorate(variable, Decoration::BuiltIn, &[built_in.into()]);
        self.decorate(variable, Decoration::Constant, &[]);
        self.decorate(variable, Decoration::LinkageAttributes, &import);
        self.built_ins.push((built_in, variable));
        variable
    }
}
