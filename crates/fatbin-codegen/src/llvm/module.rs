//! A module, and the context that owns its types and hears its errors.

use std::cell::RefCell;
use std::ffi::CStr;
use std::mem::ManuallyDrop;
use std::ptr;

use super::api::*;
use super::ir::{Function, Global, Instruction, Type, Value};
use super::machine::Machine;
use super::types::Kind;

const ERROR_SEVERITY: Enum = 0;
const RETURN_STATUS: Enum = 2;
const FLAG_MUST_MATCH: Enum = 0;

thread_local! {
    /// A back end reports an error and goes on, so each one must be collected.
    static ERRORS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

extern "C" fn note_error(diagnostic: Ref, _: Ref) {
    if unsafe { LLVMGetDiagInfoSeverity(diagnostic) } == ERROR_SEVERITY {
        let text = unsafe { take_message(LLVMGetDiagInfoDescription(diagnostic)) };
        ERRORS.with_borrow_mut(|errors| errors.push(text));
    }
}

fn errors_noted() -> Result<(), String> {
    let errors = ERRORS.take();
    if errors.is_empty() {
        Ok(())
    } else {
        Err(errors.join("\n"))
    }
}

/// Copies a buffer that LLVM has allocated, and frees it.
///
/// # Safety
/// `buffer` is a live `LLVMMemoryBufferRef`, and is not used again.
unsafe fn take_buffer(buffer: Ref) -> Vec<u8> {
    let start = unsafe { LLVMGetBufferStart(buffer) };
    let len = unsafe { LLVMGetBufferSize(buffer) };
    // SAFETY: LLVM has just given this range.
    let bytes = unsafe { std::slice::from_raw_parts(start, len) }.to_vec();
    unsafe { LLVMDisposeMemoryBuffer(buffer) };
    bytes
}

pub struct Context(Ref);

impl Drop for Context {
    fn drop(&mut self) {
        unsafe { LLVMContextDispose(self.0) }
    }
}

impl Context {
    pub fn new() -> Self {
        let raw = unsafe { LLVMContextCreate() };
        unsafe { LLVMContextSetDiagnosticHandler(raw, note_error, ptr::null_mut()) };
        Self(raw)
    }

    /// Reads [bitcode](https://llvm.org/docs/BitCodeFormat.html) or
    /// [LLVM's text](https://llvm.org/docs/LangRef.html).
    pub fn parse(&self, bytes: &[u8]) -> Result<Module<'_>, String> {
        let start = bytes.as_ptr().cast();
        let name = c"".as_ptr();
        let buffer = unsafe { LLVMCreateMemoryBufferWithMemoryRangeCopy(start, bytes.len(), name) };
        let mut raw = ptr::null_mut();
        let mut error = ptr::null_mut();
        // SAFETY: this takes the buffer over, and it is not used again.
        let status = unsafe { LLVMParseIRInContext(self.0, buffer, &mut raw, &mut error) };
        if status != 0 {
            return Err(unsafe { take_message(error) });
        }
        Ok(Module { raw, context: self })
    }
}

pub struct Module<'c> {
    raw: Ref,
    context: &'c Context,
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        unsafe { LLVMDisposeModule(self.raw) }
    }
}

/// Work on the whole module. Each error is LLVM's own text.
impl Module<'_> {
    pub fn link(&mut self, other: Self) -> Result<(), String> {
        assert_eq!(self.context.0, other.context.0);
        // SAFETY: this destroys `other`, which is therefore never dropped.
        unsafe { LLVMLinkModules2(self.raw, ManuallyDrop::new(other).raw) };
        errors_noted()
    }

    /// Links in LLVM text, which is taken to be for this module's target.
    pub fn link_text(&mut self, text: &str) -> Result<(), String> {
        let other = self.context.parse(text.as_bytes())?;
        unsafe { LLVMSetTarget(other.raw, LLVMGetTarget(self.raw)) };
        unsafe { LLVMSetModuleDataLayout(other.raw, LLVMGetModuleDataLayout(self.raw)) };
        self.link(other)
    }

    /// Runs a pipeline, written as for `opt -passes`. Without a machine, no pass knows the target.
    pub fn run_passes(&mut self, passes: &str, machine: Option<&Machine>) -> Result<(), String> {
        let machine = machine.map_or(ptr::null_mut(), |machine| machine.raw);
        self.run(|options| unsafe {
            LLVMRunPasses(self.raw, c_text(passes).as_ptr(), machine, options)
        })
    }

    /// Runs a pipeline on the functions of these names alone.
    pub fn run_passes_on(&mut self, names: &[String], passes: &str) -> Result<(), String> {
        let passes = c_text(passes);
        self.run(|options| {
            let no_machine = ptr::null_mut();
            for function in names.iter().filter_map(|name| self.function(name)) {
                let error = unsafe {
                    LLVMRunPassesOnFunction(function.raw(), passes.as_ptr(), no_machine, options)
                };
                if !error.is_null() {
                    return error;
                }
            }
            ptr::null_mut()
        })
    }

    /// `run_with_options` gives an `LLVMErrorRef`, which is null if all went well.
    fn run(&self, run_with_options: impl FnOnce(Ref) -> Ref) -> Result<(), String> {
        self.verify()?;
        let options = unsafe { LLVMCreatePassBuilderOptions() };
        // As rustc and clang have it when they optimise for speed.
        unsafe { LLVMPassBuilderOptionsSetSLPVectorization(options, 1) };
        let error = run_with_options(options);
        unsafe { LLVMDisposePassBuilderOptions(options) };
        if error.is_null() {
            return errors_noted();
        }
        let message = unsafe { LLVMGetErrorMessage(error) };
        // SAFETY: the message ends with a NUL, and is copied before it is freed.
        let text = unsafe { CStr::from_ptr(message) }.to_string_lossy().into();
        unsafe { LLVMDisposeErrorMessage(message) };
        Err(text)
    }

    fn verify(&self) -> Result<(), String> {
        let mut message = ptr::null_mut();
        let is_broken = unsafe { LLVMVerifyModule(self.raw, RETURN_STATUS, &mut message) } != 0;
        let message = unsafe { take_message(message) };
        if is_broken { Err(message) } else { Ok(()) }
    }

    /// Makes the machine's output.
    pub fn emit(self, machine: &Machine) -> Result<Vec<u8>, String> {
        self.verify()?;
        let kind = machine.output as Enum;
        let mut buffer = ptr::null_mut();
        let mut error = ptr::null_mut();
        let status = unsafe {
            LLVMTargetMachineEmitToMemoryBuffer(
                machine.raw,
                self.raw,
                kind,
                &mut error,
                &mut buffer,
            )
        };
        if status != 0 {
            return Err(unsafe { take_message(error) });
        }
        let bytes = unsafe { take_buffer(buffer) };
        errors_noted()?;
        Ok(bytes)
    }

    pub fn to_bitcode(&self) -> Result<Vec<u8>, String> {
        self.verify()?;
        Ok(unsafe { take_buffer(LLVMWriteBitcodeToMemoryBuffer(self.raw)) })
    }

    pub fn set_source_name(&self, name: &str) {
        unsafe { LLVMSetSourceFileName(self.raw, name.as_ptr().cast(), name.len()) }
    }

    pub fn set_flag(&self, key: &str, value: u32) {
        let value = unsafe { LLVMValueAsMetadata(self.integer(32).constant(value.into()).0) };
        let start = key.as_ptr().cast();
        unsafe { LLVMAddModuleFlag(self.raw, FLAG_MUST_MATCH, start, key.len(), value) }
    }
}

/// What it holds.
impl Module<'_> {
    /// With those that are only declared.
    pub fn functions(&self) -> Vec<Function<'_>> {
        let first = unsafe { LLVMGetFirstFunction(self.raw) };
        let functions = list(first, LLVMGetNextFunction);
        functions.into_iter().map(Function::new).collect()
    }

    pub fn defined_functions(&self) -> Vec<Function<'_>> {
        let mut functions = self.functions();
        functions.retain(|function| function.is_defined());
        functions
    }

    pub fn instructions(&self) -> Vec<Instruction<'_>> {
        let functions = self.functions().into_iter();
        functions.flat_map(Function::instructions).collect()
    }

    pub fn function(&self, name: &str) -> Option<Function<'_>> {
        let raw = unsafe { LLVMGetNamedFunction(self.raw, c_text(name).as_ptr()) };
        (!raw.is_null()).then(|| Function::new(raw))
    }

    /// Every call to the function of this name, if there is one.
    pub fn calls_to(&self, name: &str) -> Vec<Instruction<'_>> {
        self.function(name).map(Function::calls).unwrap_or_default()
    }

    /// If the name is taken, LLVM adds a number.
    pub fn add_function<'m>(&'m self, name: &str, ty: Type<'m>) -> Function<'m> {
        // Only a function's type has a result.
        ty.result();
        Function::new(unsafe { LLVMAddFunction(self.raw, c_text(name).as_ptr(), ty.0) })
    }

    /// The function of this name, which is declared if it is not there yet.
    pub fn declare<'m>(&'m self, name: &str, ty: Type<'m>) -> Function<'m> {
        let present = self.function(name);
        present.unwrap_or_else(|| self.add_function(name, ty))
    }

    pub fn globals(&self) -> Vec<Global<'_>> {
        let globals = list(unsafe { LLVMGetFirstGlobal(self.raw) }, LLVMGetNextGlobal);
        globals.into_iter().map(Global::new).collect()
    }

    pub fn global(&self, name: &str) -> Option<Global<'_>> {
        let raw = unsafe { LLVMGetNamedGlobal(self.raw, c_text(name).as_ptr()) };
        (!raw.is_null()).then(|| Global::new(raw))
    }

    /// An internal variable that starts as the constant `contents`.
    pub fn add_global<'m>(&'m self, name: &str, contents: Value<'m>, space: u32) -> Global<'m> {
        assert!(contents.is_constant());
        let name = c_text(name);
        let ty = contents.ty().0;
        let raw = unsafe { LLVMAddGlobalInAddressSpace(self.raw, ty, name.as_ptr(), space) };
        unsafe { LLVMSetInitializer(raw, contents.0) };
        let global = Global::new(raw);
        global.make_internal();
        global
    }

    pub fn bytes(&self, bytes: &[u8]) -> Value<'_> {
        let start = bytes.as_ptr().cast();
        Value::new(unsafe { LLVMConstStringInContext2(self.context.0, start, bytes.len(), 1) })
    }

    pub fn void(&self) -> Type<'_> {
        Type::new(unsafe { LLVMVoidTypeInContext(self.context.0) })
    }

    pub fn integer(&self, bits: u32) -> Type<'_> {
        Type::new(unsafe { LLVMIntTypeInContext(self.context.0, bits) })
    }

    pub fn pointer(&self, space: u32) -> Type<'_> {
        Type::new(unsafe { LLVMPointerTypeInContext(self.context.0, space) })
    }

    /// The offset and the type of each field or element. Empty for a type that has none.
    pub fn members_of<'m>(&self, ty: Type<'m>) -> Vec<(u64, Type<'m>)> {
        match ty.as_kind() {
            Kind::Struct(fields) => {
                let layout = unsafe { LLVMGetModuleDataLayout(self.raw) };
                let offset = |index| unsafe { LLVMOffsetOfElement(layout, ty.0, index) };
                (0..fields.len() as u32).map(offset).zip(fields).collect()
            }
            Kind::Vector(element, len) | Kind::Array(element, len) => {
                let size = self.size_of(element);
                let member = |index| (index * size, element);
                (0..len as u64).map(member).collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn size_of(&self, ty: Type) -> u64 {
        unsafe { LLVMABISizeOfType(LLVMGetModuleDataLayout(self.raw), ty.0) }
    }
}
