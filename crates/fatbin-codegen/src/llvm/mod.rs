//! The part of [LLVM's C API](https://llvm.org/doxygen/group__LLVMC.html) that the stage uses.
//!
//! The library is the one that rustc runs with, so it is found and loaded at run time. That rules
//! out the usual bindings, which link to one LLVM when they are built.
//!
//! # Why the handles are safe
//!
//! A handle such as [`Value`] borrows its [`Module`]. Whatever lets LLVM free part of a module
//! (linking, passes, emitting) takes `&mut Module` or the module itself, so no handle outlives its
//! object. [`Instruction::erase`] only unlinks, and frees nothing. Each kind of value has a type of
//! its own, which is made only after LLVM has confirmed the kind. Edits can still leave invalid IR,
//! so LLVM's verifier sees a module before any pass does.
//!
//! Every `unsafe` block in this folder is one call on handles that are live and of the right kind
//! for those reasons. Only a block that needs more has a comment of its own.

#![allow(clippy::undocumented_unsafe_blocks, reason = "argued once, above")]

mod api;
mod builder;
mod constant;
mod float;
mod instruction;
mod ir;
mod machine;
mod metadata;
mod module;
mod opcodes;
mod operation;
mod symbol;
mod types;
mod value;

pub use api::load;
pub use builder::Builder;
pub use instruction::Ordering;
pub use ir::{Block, Function, Global, Instruction, Type, Value};
pub use machine::{Machine, Output, Processor, set_options};
pub use module::{Context, Module};
pub use operation::{
    Comparison, FloatOperation, IntegerOperation, Operation, Relation, Sign, Update,
};
pub use symbol::Place;
pub use types::Kind;
pub use value::Opcode;
