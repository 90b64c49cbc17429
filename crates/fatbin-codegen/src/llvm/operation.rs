//! All that an instruction says beside its operands, for a back end of our own. The numbers are those of `Core.h`.
//!
//! [`Opcode`](super::Opcode) is the coarser view that the passes take.

use super::api::*;
use super::ir::{Type, Value};
use super::opcodes::*;

/// How an integer's top bit is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Unsigned,
    Signed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntegerOperation {
    Add,
    Subtract,
    Multiply,
    Divide(Sign),
    Remainder(Sign),
    ShiftLeft,
    ShiftRight(Sign),
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatOperation {
    Negate,
    Add,
    Subtract,
    Multiply,
    Divide,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Equal,
    Unequal,
    Greater,
    GreaterOrEqual,
    Less,
    LessOrEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    /// Of integers or pointers.
    Integers(Relation, Sign),
    /// `if_nan` is the result if either is NaN. Without a relation, any others give the opposite.
    Floats {
        relation: Option<Relation>,
        if_nan: bool,
    },
}

/// What an `atomicrmw` does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    Swap,
    Add,
    Subtract,
    And,
    Nand,
    Or,
    Xor,
    Max(Sign),
    Min(Sign),
    FloatAdd,
    FloatSubtract,
    FloatMax,
    FloatMin,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Operation<'m> {
    Integer(IntegerOperation),
    Float(FloatOperation),
    Compare(Comparison),
    /// A cast that keeps the bits, as far as they fit, and fills up with zeros.
    Reinterpret,
    SignExtend,
    FloatToInteger(Sign),
    IntegerToFloat(Sign),
    FloatToFloat,
    AddressSpaceCast,
    ElementAddress {
        element: Type<'m>,
        is_in_bounds: bool,
    },
    ExtractElement,
    InsertElement,
    /// With the indices that lead to the field.
    ExtractField(Vec<u32>),
    InsertField(Vec<u32>),
    Select,
    Freeze,
    Load,
    Store,
    Fence,
    CompareExchange,
    Update(Update),
    Call,
}

impl<'m> Value<'m> {
    /// Of an instruction or a constant expression. `None` for any other value, for a phi, an `alloca` and a
    /// terminator, and for what Rust does not make.
    pub fn operation(self) -> Option<Operation<'m>> {
        use {FloatOperation as Float, IntegerOperation as Integer, Sign::*};

        Some(match self.opcode_number()? {
            ADD => Operation::Integer(Integer::Add),
            SUB => Operation::Integer(Integer::Subtract),
            MUL => Operation::Integer(Integer::Multiply),
            UDIV => Operation::Integer(Integer::Divide(Unsigned)),
            SDIV => Operation::Integer(Integer::Divide(Signed)),
            UREM => Operation::Integer(Integer::Remainder(Unsigned)),
            SREM => Operation::Integer(Integer::Remainder(Signed)),
            SHL => Operation::Integer(Integer::ShiftLeft),
            LSHR => Operation::Integer(Integer::ShiftRight(Unsigned)),
            ASHR => Operation::Integer(Integer::ShiftRight(Signed)),
            AND => Operation::Integer(Integer::And),
            OR if self.is_disjoint_or() => Operation::Integer(Integer::Add),
            OR => Operation::Integer(Integer::Or),
            XOR => Operation::Integer(Integer::Xor),
            FNEG => Operation::Float(Float::Negate),
            FADD => Operation::Float(Float::Add),
            FSUB => Operation::Float(Float::Subtract),
            FMUL => Operation::Float(Float::Multiply),
            FDIV => Operation::Float(Float::Divide),
            ICMP => {
                let predicate = unsafe { LLVMGetICmpPredicate(self.0) };
                Operation::Compare(integer_comparison(predicate)?)
            }
            FCMP => {
                let predicate = unsafe { LLVMGetFCmpPredicate(self.0) };
                Operation::Compare(float_comparison(predicate)?)
            }
            TRUNC | ZEXT | PTRTOINT | INTTOPTR | BITCAST | PTRTOADDR => Operation::Reinterpret,
            SEXT => Operation::SignExtend,
            FPTOUI => Operation::FloatToInteger(Unsigned),
            FPTOSI => Operation::FloatToInteger(Signed),
            UITOFP => Operation::IntegerToFloat(Unsigned),
            SITOFP => Operation::IntegerToFloat(Signed),
            FPTRUNC | FPEXT => Operation::FloatToFloat,
            ADDRSPACECAST => Operation::AddressSpaceCast,
            GETELEMENTPTR => Operation::ElementAddress {
                element: Type::new(unsafe { LLVMGetGEPSourceElementType(self.0) }),
                is_in_bounds: unsafe { LLVMIsInBounds(self.0) } != 0,
            },
            EXTRACTELEMENT => Operation::ExtractElement,
            INSERTELEMENT => Operation::InsertElement,
            EXTRACTVALUE => Operation::ExtractField(self.indices()),
            INSERTVALUE => Operation::InsertField(self.indices()),
            SELECT => Operation::Select,
            FREEZE => Operation::Freeze,
            LOAD => Operation::Load,
            STORE => Operation::Store,
            FENCE => Operation::Fence,
            CMPXCHG => Operation::CompareExchange,
            ATOMICRMW => {
                let number = unsafe { LLVMGetAtomicRMWBinOp(self.0) };
                Operation::Update(update(number)?)
            }
            CALL => Operation::Call,
            _ => return None,
        })
    }

    /// Whether it is an `or` of operands that share no bit. That counts as an addition.
    fn is_disjoint_or(self) -> bool {
        self.as_instruction().is_some()
            && self.opcode_number() == Some(OR)
            && unsafe { LLVMGetIsDisjoint(self.0) } != 0
    }

    /// Whether it is an instruction that promises not to overflow with this sign.
    pub fn cannot_wrap(self, sign: Sign) -> bool {
        use IntegerOperation::{Add, Multiply, ShiftLeft, Subtract};

        if self.is_disjoint_or() {
            return true;
        }
        let can_promise = matches!(
            self.operation(),
            Some(Operation::Integer(Add | Subtract | Multiply | ShiftLeft))
        );
        if !can_promise || self.as_instruction().is_none() {
            return false;
        }
        match sign {
            Sign::Unsigned => unsafe { LLVMGetNUW(self.0) != 0 },
            Sign::Signed => unsafe { LLVMGetNSW(self.0) != 0 },
        }
    }

    fn indices(self) -> Vec<u32> {
        let start = unsafe { LLVMGetIndices(self.0) };
        let len = unsafe { LLVMGetNumIndices(self.0) };
        // SAFETY: LLVM has just given this range, and it is copied at once.
        unsafe { std::slice::from_raw_parts(start, len as usize) }.to_vec()
    }
}

/// From `LLVMIntPredicate`.
fn integer_comparison(predicate: Enum) -> Option<Comparison> {
    use Relation::*;

    const ORDERS: [Relation; 4] = [Greater, GreaterOrEqual, Less, LessOrEqual];
    Some(match predicate as usize {
        32 => Comparison::Integers(Equal, Sign::Unsigned),
        33 => Comparison::Integers(Unequal, Sign::Unsigned),
        number @ 34..38 => Comparison::Integers(ORDERS[number - 34], Sign::Unsigned),
        number @ 38..42 => Comparison::Integers(ORDERS[number - 38], Sign::Signed),
        _ => return None,
    })
}

/// From `LLVMRealPredicate`. The optimiser has folded the two predicates that are constants.
fn float_comparison(predicate: Enum) -> Option<Comparison> {
    use Relation::*;

    const RELATIONS: [Relation; 6] = [Equal, Greater, GreaterOrEqual, Less, LessOrEqual, Unequal];
    let relation = match predicate as usize {
        number @ 1..7 => Some(RELATIONS[number - 1]),
        7 | 8 => None,
        number @ 9..15 => Some(RELATIONS[number - 9]),
        _ => return None,
    };
    let if_nan = predicate >= 8;
    Some(Comparison::Floats { relation, if_nan })
}

/// From `LLVMAtomicRMWBinOp`.
fn update(number: Enum) -> Option<Update> {
    use Sign::*;
    use Update::*;

    let in_order = [
        Swap,
        Add,
        Subtract,
        And,
        Nand,
        Or,
        Xor,
        Max(Signed),
        Min(Signed),
        Max(Unsigned),
        Min(Unsigned),
        FloatAdd,
        FloatSubtract,
        FloatMax,
        FloatMin,
    ];
    in_order.get(number as usize).copied()
}
