//! The calls that are left: to LLVM's intrinsics, and to the functions of `primitives` that stand for instructions.

use fatbin_format::code_object::spirv::Parameter;
use rspirv::dr::Operand;
use rspirv::spirv::{BuiltIn, Capability, Op, OpenclStd100Op, Scope};

use super::encoder::Encoder;
use super::scalar::{Part, Scalar};
use super::translator::Translator;
use crate::fault::Fault;
use crate::intel::primitives;
use crate::llvm::Instruction;
use crate::target::START_MARK;

/// How the intrinsics begin that only tell the optimiser something.
const HINTS: [&str; 7] = [
    "llvm.assume",
    "llvm.dbg.",
    "llvm.donothing",
    "llvm.experimental.noalias.scope.decl",
    "llvm.fake.use",
    "llvm.lifetime.",
    "llvm.sideeffect",
];

/// Whether `instruction` makes no code. Its operands need not be values.
pub fn is_hint(instruction: Instruction) -> bool {
    let name = instruction.callee().map(|callee| callee.name());
    let is_listed = name.is_some_and(|name| HINTS.iter().any(|start| name.starts_with(start)));
    is_listed || is_black_box(instruction)
}

/// `core::hint::black_box` is assembly without text or a result.
fn is_black_box(instruction: Instruction) -> bool {
    let text = instruction.called().and_then(|called| called.as_assembly());
    instruction.ty().is_void() && text.is_some_and(|text| text.is_empty())
}

impl<'m> Translator<'m, '_> {
    pub fn call(&mut self, call: Instruction<'m>) -> Result<Option<Part>, Fault> {
        let Some(callee) = call.callee() else {
            return Err(refuse_assembly(call));
        };
        let name = callee.name();
        if name.starts_with("llvm.amdgcn.") {
            return Err(Fault::OnlyOnAmd(name));
        }
        let refusal = || Fault::Untranslatable(format!("`{name}`"));
        let mut arguments = Vec::new();
        for argument in call.arguments() {
            arguments.push(self.part(argument).map_err(|_| refusal())?);
        }
        let axis = || call.arguments()[0].as_integer().ok_or_else(refusal);

        let result = match name.as_str() {
            primitives::BARRIER => {
                self.encoder.barrier(Scope::Workgroup);
                return Ok(None);
            }
            primitives::WAVE_BARRIER => {
                self.encoder.barrier(Scope::Subgroup);
                return Ok(None);
            }
            primitives::LOCAL_ID => self.encoder.id_along(BuiltIn::LocalInvocationId, axis()?),
            primitives::GROUP_ID => self.encoder.id_along(BuiltIn::WorkgroupId, axis()?),
            primitives::LANE => self.encoder.lane(),
            primitives::BALLOT => self.encoder.ballot(arguments[0]),
            primitives::SHUFFLE => self.encoder.shuffle(arguments[0], arguments[1]),
            primitives::REPORT_ADDRESS => self.parameter(Parameter::Report),
            _ => self
                .encoder
                .arithmetic(&name, &arguments)
                .ok_or_else(refusal)?,
        };
        Ok(Some(result))
    }
}

impl Encoder {
    /// Of the 128 lanes that a ballot has room for, the first 32.
    fn ballot(&mut self, condition: Part) -> Part {
        self.require(Capability::GroupNonUniformBallot);
        let ty = self.vector_type(Scalar::U32, 4);
        let wave = self.scope(Scope::Subgroup);
        let operands = vec![wave, condition.operand()];
        let votes = self.instruction(Op::GroupNonUniformBallot, ty, operands);
        let first_word = vec![Operand::IdRef(votes), 0_u32.into()];
        self.part(Op::CompositeExtract, Scalar::U32, first_word)
    }

    fn shuffle(&mut self, value: Part, source: Part) -> Part {
        self.require(Capability::GroupNonUniformShuffle);
        let wave = self.scope(Scope::Subgroup);
        let operands = vec![wave, value.operand(), source.operand()];
        self.part(Op::GroupNonUniformShuffle, Scalar::U32, operands)
    }

    /// A call of the function `name`. `None` if neither SPIR-V nor OpenCL has it.
    fn arithmetic(&mut self, name: &str, arguments: &[Part]) -> Option<Part> {
        Some(match stem(name)? {
            "ctpop" => self.apply(Op::BitCount, arguments[0].scalar, arguments),
            "ctlz" => self.call(OpenclStd100Op::clz, &arguments[..1]),
            "cttz" => self.call(OpenclStd100Op::ctz, &arguments[..1]),
            other => self.float_function(float_function(other)?, arguments),
        })
    }
}

/// `sqrt` for `llvm.sqrt.f32`, and for the primitive that stands for OpenCL's.
fn stem(name: &str) -> Option<&str> {
    let rest = name
        .strip_prefix("llvm.")
        .or(name.strip_prefix(primitives::OPENCL_PREFIX))?;
    rest.split(['.', '_']).next()
}

fn float_function(stem: &str) -> Option<OpenclStd100Op> {
    use OpenclStd100Op::*;

    Some(match stem {
        "ceil" => ceil,
        "copysign" => copysign,
        "cos" => cos,
        "exp2" => exp2,
        "fabs" => fabs,
        "floor" => floor,
        "fma" | "fmuladd" => fma,
        "ldexp" => ldexp,
        "log2" => log2,
        "nearbyint" | "rint" | "roundeven" => rint,
        "round" => round,
        "rsqrt" => rsqrt,
        "sin" => sin,
        "sqrt" => sqrt,
        "trunc" => trunc,
        _ => return None,
    })
}

/// Assembly from `arch::instructions!` goes by the name of its function.
fn refuse_assembly(call: Instruction) -> Fault {
    let text = call.called().and_then(|called| called.as_assembly());
    let text = text.unwrap_or_default();
    if text.contains(".error")
        && let Some(message) = text.split('"').nth(1)
    {
        return Fault::Llvm(message.to_owned());
    }
    let first_line = text.lines().next().unwrap_or_default();
    let name = first_line.strip_prefix(START_MARK).unwrap_or(first_line);
    Fault::OnlyOnAmd(name.to_owned())
}
