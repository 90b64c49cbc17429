//! Functions and global variables: what a module names.

use std::ptr;

use super::api::*;
use super::ir::{Block, Function, Global, Instruction, Type, Value};

const EXTERNAL_LINKAGE: Enum = 0;
const INTERNAL_LINKAGE: Enum = 8;
const PROTECTED_VISIBILITY: Enum = 2;

/// Where an attribute stands, on a function or on a call.
#[derive(Clone, Copy)]
pub enum Place {
    Function,
    Result,
    Parameter(usize),
}

impl Place {
    pub(super) fn index(self) -> u32 {
        match self {
            Self::Function => u32::MAX,
            Self::Result => 0,
            Self::Parameter(position) => position as u32 + 1,
        }
    }

    /// Every place of a function with this many parameters.
    pub(super) fn all(parameters: usize) -> impl Iterator<Item = Self> {
        let parameters = (0..parameters).map(Self::Parameter);
        [Self::Function, Self::Result].into_iter().chain(parameters)
    }
}

pub(super) fn attribute_kind(name: &str) -> u32 {
    let kind = unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) };
    assert!(kind != 0, "LLVM has no attribute `{name}`");
    kind
}

/// An attribute without a value, such as `convergent`, in the context of `owner`.
pub(super) fn flag(owner: Value, name: &str) -> Ref {
    unsafe { LLVMCreateEnumAttribute(owner.ty().context(), attribute_kind(name), 0) }
}

macro_rules! linkage {
    ($($symbol:ident),*) => {$(
        impl $symbol<'_> {
            /// Whether this module has its body or its contents.
            pub fn is_defined(self) -> bool {
                unsafe { LLVMIsDeclaration(self.raw()) == 0 }
            }

            /// Whether it is an intrinsic, or one of LLVM's own lists.
            pub fn belongs_to_llvm(self) -> bool {
                self.name().starts_with("llvm.")
            }

            /// Lets LLVM change or drop it as it likes.
            pub fn make_internal(self) {
                unsafe { LLVMSetLinkage(self.raw(), INTERNAL_LINKAGE) };
                unsafe { LLVMSetComdat(self.raw(), ptr::null_mut()) };
                unsafe { LLVMSetSection(self.raw(), c"".as_ptr()) };
            }

            /// Lets the driver find it by name.
            pub fn export(self) {
                unsafe { LLVMSetLinkage(self.raw(), EXTERNAL_LINKAGE) };
                unsafe { LLVMSetVisibility(self.raw(), PROTECTED_VISIBILITY) };
            }
        }
    )*};
}

linkage!(Function, Global);

impl<'m> Global<'m> {
    /// `None` unless it is defined, and never written.
    pub fn constant_contents(self) -> Option<Value<'m>> {
        let contents = self.contents()?;
        let is_constant = unsafe { LLVMIsGlobalConstant(self.raw()) } != 0;
        is_constant.then_some(contents)
    }

    /// What it starts as. `None` unless it is defined.
    pub fn contents(self) -> Option<Value<'m>> {
        let contents = || Value::new(unsafe { LLVMGetInitializer(self.raw()) });
        self.is_defined().then(contents)
    }

    /// Zero if none is stated.
    pub fn alignment(self) -> u32 {
        unsafe { LLVMGetAlignment(self.raw()) }
    }

    pub fn make_constant(self) {
        unsafe { LLVMSetGlobalConstant(self.raw(), 1) }
    }

    pub fn set_alignment(self, bytes: u32) {
        unsafe { LLVMSetAlignment(self.raw(), bytes) }
    }
}

impl<'m> Function<'m> {
    /// Of the function itself; `ty` gives that of its address.
    pub fn function_type(self) -> Type<'m> {
        Type::new(unsafe { LLVMGlobalGetValueType(self.raw()) })
    }

    pub fn parameters(self) -> Vec<Value<'m>> {
        let count = unsafe { LLVMCountParams(self.raw()) };
        let parameter = |index| Value::new(unsafe { LLVMGetParam(self.raw(), index) });
        (0..count).map(parameter).collect()
    }

    /// The entry block comes first.
    pub fn blocks(self) -> Vec<Block<'m>> {
        let first = unsafe { LLVMGetFirstBasicBlock(self.raw()) };
        let blocks = list(first, LLVMGetNextBasicBlock);
        blocks.into_iter().map(Block::new).collect()
    }

    pub fn instructions(self) -> Vec<Instruction<'m>> {
        let blocks = self.blocks().into_iter();
        blocks.flat_map(Block::instructions).collect()
    }

    /// The calls that name this function.
    pub fn calls(self) -> Vec<Instruction<'m>> {
        let users = self.users().into_iter().filter_map(Value::as_instruction);
        users.filter(|user| user.callee() == Some(self)).collect()
    }

    pub fn append_block(self) -> Block<'m> {
        let context = self.ty().context();
        Block::new(unsafe { LLVMAppendBasicBlockInContext(context, self.raw(), c"".as_ptr()) })
    }

    pub fn convention(self) -> u32 {
        unsafe { LLVMGetFunctionCallConv(self.raw()) }
    }

    pub fn set_convention(self, convention: u32) {
        unsafe { LLVMSetFunctionCallConv(self.raw(), convention) }
    }

    pub fn has_flag(self, name: &str) -> bool {
        let index = Place::Function.index();
        let kind = attribute_kind(name);
        let attribute = unsafe { LLVMGetEnumAttributeAtIndex(self.raw(), index, kind) };
        !attribute.is_null()
    }

    pub fn add_flag(self, place: Place, name: &str) {
        unsafe { LLVMAddAttributeAtIndex(self.raw(), place.index(), flag(*self, name)) }
    }

    pub fn remove_flag(self, name: &str) {
        let index = Place::Function.index();
        let kind = attribute_kind(name);
        unsafe { LLVMRemoveEnumAttributeAtIndex(self.raw(), index, kind) }
    }

    /// Sets an attribute of the form `"key"="value"`.
    pub fn set_text(self, key: &str, value: &str) {
        let attribute = unsafe {
            LLVMCreateStringAttribute(
                self.ty().context(),
                key.as_ptr().cast(),
                key.len() as u32,
                value.as_ptr().cast(),
                value.len() as u32,
            )
        };
        unsafe { LLVMAddAttributeAtIndex(self.raw(), Place::Function.index(), attribute) }
    }

    pub fn remove_text(self, key: &str) {
        let index = Place::Function.index();
        let len = key.len() as u32;
        unsafe { LLVMRemoveStringAttributeAtIndex(self.raw(), index, key.as_ptr().cast(), len) }
    }

    /// Moves the name, the body and the function's own attributes to a new internal function with
    /// these parameters, since a function's type cannot change. This one is left as a declaration.
    ///
    /// The caller must replace the old parameters in the body.
    pub fn move_body(self, parameters: &[Type<'m>]) -> Self {
        let name = c_text(&self.name());
        self.set_name("");
        let module = unsafe { LLVMGetGlobalParent(self.raw()) };
        let ty = self.function_type().result().function(parameters);
        let new = Self::new(unsafe { LLVMAddFunction(module, name.as_ptr(), ty.0) });
        for block in self.blocks() {
            unsafe { LLVMRemoveBasicBlockFromParent(block.0) };
            unsafe { LLVMAppendExistingBasicBlock(new.raw(), block.0) };
        }
        new.make_internal();
        new.set_convention(self.convention());
        new.copy_attributes_at(Place::Function, self);
        unsafe { LLVMSetSubprogram(new.raw(), LLVMGetSubprogram(self.raw())) };
        unsafe { LLVMGlobalClearMetadata(self.raw()) };
        unsafe { LLVMSetLinkage(self.raw(), EXTERNAL_LINKAGE) };
        new
    }

    /// As [`Self::move_body`], for the same parameters and one more at the end.
    pub fn with_one_more_parameter(self, ty: Type<'m>) -> Self {
        let old_parameters = self.parameters();
        let types = old_parameters.iter().map(|parameter| parameter.ty());
        let new = self.move_body(&Vec::from_iter(types.chain([ty])));
        for place in Place::all(old_parameters.len()) {
            new.copy_attributes_at(place, self);
        }
        for (old, new) in old_parameters.into_iter().zip(new.parameters()) {
            old.replace_uses_with(new);
        }
        new
    }

    fn copy_attributes_at(self, place: Place, from: Self) {
        let index = place.index();
        let count = unsafe { LLVMGetAttributeCountAtIndex(from.raw(), index) };
        let mut attributes = vec![ptr::null_mut(); count as usize];
        // SAFETY: there is room for as many as LLVM has counted.
        unsafe { LLVMGetAttributesAtIndex(from.raw(), index, attributes.as_mut_ptr()) };
        for attribute in attributes {
            unsafe { LLVMAddAttributeAtIndex(self.raw(), index, attribute) };
        }
    }
}
