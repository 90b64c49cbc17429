//! The types that a translated value is made of.
//!
//! A value of LLVM's becomes a list of [`Part`]s: one for each lane of a vector and each field of a struct, and one
//! for each 64 bits of an integer, the lowest first.

use rspirv::spirv::{StorageClass, Word};

use crate::fault::Fault;
use crate::llvm::{Kind, Type};
use crate::symbols::space;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Bool,
    /// Of 1 to 64 bits. It is held in the next width that SPIR-V has, with zeros above.
    Integer(u32),
    Half,
    /// It is held as its 16 bits.
    BFloat,
    Float,
    Double,
    /// Every pointer is one to bytes, and is cast for each access.
    Pointer(StorageClass),
}

/// A value of SPIR-V's.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub id: Word,
    pub scalar: Scalar,
}

impl Scalar {
    pub const U32: Self = Self::Integer(32);
    pub const U64: Self = Self::Integer(64);

    pub fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::Integer(bits) => bits,
            Self::Half | Self::BFloat => 16,
            Self::Float => 32,
            Self::Double | Self::Pointer(_) => 64,
        }
    }

    /// The width of the integer that holds so many bits.
    pub fn held_bits(self) -> u32 {
        self.bits().next_power_of_two().max(8)
    }

    /// Those of each part of a value of type `ty`.
    pub fn all_in(ty: Type) -> Result<Vec<Self>, Fault> {
        Ok(match ty.as_kind() {
            Kind::Void => Vec::new(),
            Kind::Integer(1) => vec![Self::Bool],
            Kind::Integer(bits) => {
                let from = |first_bit: u32| Self::Integer((bits - first_bit).min(64));
                (0..bits).step_by(64).map(from).collect()
            }
            Kind::Half => vec![Self::Half],
            Kind::BFloat => vec![Self::BFloat],
            Kind::Float => vec![Self::Float],
            Kind::Double => vec![Self::Double],
            Kind::Pointer(space) => {
                let class = storage_class(space).ok_or_else(|| unknown(ty))?;
                vec![Self::Pointer(class)]
            }
            Kind::Vector(element, len) | Kind::Array(element, len) => {
                Self::all_in(element)?.repeat(len)
            }
            Kind::Struct(fields) => {
                let mut scalars = Vec::new();
                for field in fields {
                    scalars.extend(Self::all_in(field)?);
                }
                scalars
            }
            Kind::Other => return Err(unknown(ty)),
        })
    }

    /// For a type that has one part.
    pub fn of(ty: Type) -> Result<Self, Fault> {
        match Self::all_in(ty)?[..] {
            [only] => Ok(only),
            _ => Err(unknown(ty)),
        }
    }
}

fn storage_class(space: u32) -> Option<StorageClass> {
    match space {
        space::GENERIC => Some(StorageClass::Generic),
        space::GLOBAL | space::CONSTANT => Some(StorageClass::CrossWorkgroup),
        space::SHARED => Some(StorageClass::Workgroup),
        space::STACK => Some(StorageClass::Function),
        _ => None,
    }
}

/// The refusal of an operation that has no translation for `ty`.
pub fn unknown(ty: Type) -> Fault {
    Fault::Untranslatable(format!("this operation on LLVM's type `{}`", ty.name()))
}
