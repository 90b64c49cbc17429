//! The raw functions, as [`llvm-c/*.h`](https://llvm.org/doxygen/group__LLVMC.html) of LLVM 22 declares them.

#![allow(non_snake_case, reason = "LLVM's own names")]

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::path::Path;
use std::sync::OnceLock;

use libloading::Library;

/// Any of LLVM's opaque `LLVM…Ref` types.
pub type Ref = *mut c_void;
pub type Bool = c_int;
/// Any of LLVM's C enums. It is a number here, since a later LLVM may add values.
pub type Enum = c_uint;
type Text = *const c_char;
type Message = *mut c_char;

static TABLE: OnceLock<Table> = OnceLock::new();

/// Loads LLVM into this process, and gives its major version. The error is the loader's.
pub fn load(path: &Path) -> Result<u32, libloading::Error> {
    // SAFETY: loading runs its initialisers, which only set up LLVM's own state, as in every rustc.
    let library = unsafe { Library::new(path)? };
    let table = Table::new(library)?;
    TABLE.get_or_init(|| table);
    let [mut major, mut minor, mut patch] = [0; 3];
    unsafe { LLVMGetVersion(&mut major, &mut minor, &mut patch) };
    Ok(major)
}

/// Makes one of LLVM's back ends, such as `AMDGPU`, ready for use. `false` if it was left out.
pub fn initialise_back_end(name: &str) -> bool {
    let call = |part: &str| {
        let symbol = format!("LLVMInitialize{name}{part}");
        // SAFETY: LLVM declares each function of such a name as `void (void)`.
        let function = unsafe { table().library.get::<extern "C" fn()>(symbol.as_bytes()) };
        function.map(|function| function()).is_ok()
    };
    let is_present = ["TargetInfo", "Target", "TargetMC", "AsmPrinter"]
        .into_iter()
        .all(call);
    // Inline assembly needs this wherever the output is not text. NVPTX has none.
    call("AsmParser");
    is_present
}

fn table() -> &'static Table {
    TABLE.get().expect("a worker loads LLVM before any job")
}

pub fn c_text(text: &str) -> CString {
    CString::new(text).expect("a name for LLVM holds no NUL")
}

/// Copies a message that LLVM has allocated, and frees it.
///
/// # Safety
/// `message` is null, or is LLVM's and is not used again.
pub unsafe fn take_message(message: Message) -> String {
    if message.is_null() {
        return String::new();
    }
    let text = unsafe { CStr::from_ptr(message) }.to_string_lossy().into();
    unsafe { LLVMDisposeMessage(message) };
    text
}

/// Walks one of LLVM's linked lists. It is read to its end first, so the caller may change it.
pub fn list(first: Ref, next: unsafe fn(Ref) -> Ref) -> Vec<Ref> {
    let mut items = Vec::new();
    let mut item = first;
    while !item.is_null() {
        items.push(item);
        item = unsafe { next(item) };
    }
    items
}

macro_rules! functions {
    ($(fn $name:ident($($argument:ident: $ty:ty),*) $(-> $result:ty)?;)*) => {
        struct Table {
            library: Library,
            $($name: unsafe extern "C" fn($($ty),*) $(-> $result)?,)*
        }

        impl Table {
            fn new(library: Library) -> Result<Self, libloading::Error> {
                Ok(Self {
                    // SAFETY: the type is that of LLVM's header, and `library` stays loaded.
                    $($name: *unsafe { library.get(stringify!($name).as_bytes())? },)*
                    library,
                })
            }
        }

        $(pub unsafe fn $name($($argument: $ty),*) $(-> $result)? {
            unsafe { (table().$name)($($argument),*) }
        })*
    };
}

functions! {
    fn LLVMGetVersion(major: *mut c_uint, minor: *mut c_uint, patch: *mut c_uint);
    fn LLVMDisposeMessage(message: Message);
    fn LLVMParseCommandLineOptions(count: c_int, options: *const Text, overview: Text);

    // Contexts and modules
    fn LLVMContextCreate() -> Ref;
    fn LLVMContextDispose(context: Ref);
    fn LLVMContextSetDiagnosticHandler(context: Ref, handler: extern "C" fn(Ref, Ref), data: Ref);
    fn LLVMGetDiagInfoDescription(diagnostic: Ref) -> Message;
    fn LLVMGetDiagInfoSeverity(diagnostic: Ref) -> Enum;
    fn LLVMCreateMemoryBufferWithMemoryRangeCopy(start: Text, len: usize, name: Text) -> Ref;
    fn LLVMGetBufferStart(buffer: Ref) -> *const u8;
    fn LLVMGetBufferSize(buffer: Ref) -> usize;
    fn LLVMDisposeMemoryBuffer(buffer: Ref);
    fn LLVMParseIRInContext(context: Ref, buffer: Ref, module: *mut Ref, error: *mut Message) -> Bool;
    fn LLVMWriteBitcodeToMemoryBuffer(module: Ref) -> Ref;
    fn LLVMDisposeModule(module: Ref);
    fn LLVMLinkModules2(into: Ref, from: Ref) -> Bool;
    fn LLVMVerifyModule(module: Ref, action: Enum, error: *mut Message) -> Bool;
    fn LLVMSetSourceFileName(module: Ref, name: Text, len: usize);
    fn LLVMGetTarget(module: Ref) -> Text;
    fn LLVMSetTarget(module: Ref, triple: Text);
    fn LLVMGetModuleDataLayout(module: Ref) -> Ref;
    fn LLVMSetModuleDataLayout(module: Ref, layout: Ref);
    fn LLVMABISizeOfType(layout: Ref, ty: Ref) -> u64;
    fn LLVMOffsetOfElement(layout: Ref, ty: Ref, field: c_uint) -> u64;
    fn LLVMAddModuleFlag(module: Ref, behaviour: Enum, key: Text, len: usize, value: Ref);
    fn LLVMGetGlobalParent(global: Ref) -> Ref;

    // Passes and back ends
    fn LLVMCreatePassBuilderOptions() -> Ref;
    fn LLVMDisposePassBuilderOptions(options: Ref);
    fn LLVMPassBuilderOptionsSetSLPVectorization(options: Ref, is_on: Bool);
    fn LLVMRunPasses(module: Ref, passes: Text, machine: Ref, options: Ref) -> Ref;
    fn LLVMRunPassesOnFunction(function: Ref, passes: Text, machine: Ref, options: Ref) -> Ref;
    fn LLVMGetErrorMessage(error: Ref) -> Message;
    fn LLVMDisposeErrorMessage(message: Message);
    fn LLVMGetTargetFromTriple(triple: Text, target: *mut Ref, error: *mut Message) -> Bool;
    fn LLVMCreateTargetMachine(target: Ref, triple: Text, processor: Text, features: Text, level: Enum, relocation: Enum, model: Enum) -> Ref;
    fn LLVMDisposeTargetMachine(machine: Ref);
    fn LLVMTargetMachineEmitToMemoryBuffer(machine: Ref, module: Ref, kind: Enum, error: *mut Message, buffer: *mut Ref) -> Bool;

    // Types and constants
    fn LLVMTypeOf(value: Ref) -> Ref;
    fn LLVMGetTypeKind(ty: Ref) -> Enum;
    fn LLVMGetTypeContext(ty: Ref) -> Ref;
    fn LLVMPrintTypeToString(ty: Ref) -> Message;
    fn LLVMVoidTypeInContext(context: Ref) -> Ref;
    fn LLVMIntTypeInContext(context: Ref, bits: c_uint) -> Ref;
    fn LLVMPointerTypeInContext(context: Ref, space: c_uint) -> Ref;
    fn LLVMGetPointerAddressSpace(ty: Ref) -> c_uint;
    fn LLVMGetIntTypeWidth(ty: Ref) -> c_uint;
    fn LLVMGetElementType(ty: Ref) -> Ref;
    fn LLVMGetArrayLength2(ty: Ref) -> u64;
    fn LLVMGetVectorSize(ty: Ref) -> c_uint;
    fn LLVMCountStructElementTypes(ty: Ref) -> c_uint;
    fn LLVMStructGetTypeAtIndex(ty: Ref, field: c_uint) -> Ref;
    fn LLVMArrayType2(element: Ref, len: u64) -> Ref;
    fn LLVMFunctionType(result: Ref, parameters: *const Ref, count: c_uint, is_variadic: Bool) -> Ref;
    fn LLVMGetReturnType(function_type: Ref) -> Ref;
    fn LLVMConstInt(ty: Ref, value: u64, sign_extend: Bool) -> Ref;
    fn LLVMConstIntGetZExtValue(constant: Ref) -> u64;
    fn LLVMGetPoison(ty: Ref) -> Ref;
    fn LLVMGetUndef(ty: Ref) -> Ref;
    fn LLVMConstStringInContext2(context: Ref, start: Text, len: usize, without_nul: Bool) -> Ref;
    fn LLVMConstStructInContext(context: Ref, fields: *const Ref, count: c_uint, is_packed: Bool) -> Ref;
    fn LLVMIsConstantString(constant: Ref) -> Bool;
    fn LLVMGetAsString(constant: Ref, len: *mut usize) -> *const u8;
    fn LLVMIsNull(constant: Ref) -> Bool;
    fn LLVMIsUndef(constant: Ref) -> Bool;
    fn LLVMConstBitCast(constant: Ref, ty: Ref) -> Ref;
    fn LLVMGetAggregateElement(constant: Ref, index: c_uint) -> Ref;
    fn LLVMGetInlineAsmAsmString(assembly: Ref, len: *mut usize) -> *const u8;
    fn LLVMGetConstOpcode(expression: Ref) -> Enum;

    // Values
    fn LLVMIsAConstant(value: Ref) -> Ref;
    fn LLVMIsAConstantDataArray(value: Ref) -> Ref;
    fn LLVMIsAConstantExpr(value: Ref) -> Ref;
    fn LLVMIsAConstantFP(value: Ref) -> Ref;
    fn LLVMIsAConstantInt(value: Ref) -> Ref;
    fn LLVMIsAFunction(value: Ref) -> Ref;
    fn LLVMIsAGlobalVariable(value: Ref) -> Ref;
    fn LLVMIsAInlineAsm(value: Ref) -> Ref;
    fn LLVMIsAInstruction(value: Ref) -> Ref;
    fn LLVMIsAUser(value: Ref) -> Ref;
    fn LLVMGetValueName2(value: Ref, len: *mut usize) -> *const u8;
    fn LLVMSetValueName2(value: Ref, name: Text, len: usize);
    fn LLVMGetNumOperands(user: Ref) -> c_int;
    fn LLVMGetOperand(user: Ref, index: c_uint) -> Ref;
    fn LLVMSetOperand(user: Ref, index: c_uint, value: Ref);
    fn LLVMGetFirstUse(value: Ref) -> Ref;
    fn LLVMGetNextUse(one_use: Ref) -> Ref;
    fn LLVMGetUser(one_use: Ref) -> Ref;
    fn LLVMReplaceAllUsesWith(old: Ref, new: Ref);

    // Functions and global variables
    fn LLVMGetFirstFunction(module: Ref) -> Ref;
    fn LLVMGetNextFunction(function: Ref) -> Ref;
    fn LLVMGetNamedFunction(module: Ref, name: Text) -> Ref;
    fn LLVMAddFunction(module: Ref, name: Text, ty: Ref) -> Ref;
    fn LLVMGetFirstGlobal(module: Ref) -> Ref;
    fn LLVMGetNextGlobal(global: Ref) -> Ref;
    fn LLVMGetNamedGlobal(module: Ref, name: Text) -> Ref;
    fn LLVMAddGlobalInAddressSpace(module: Ref, ty: Ref, name: Text, space: c_uint) -> Ref;
    fn LLVMGetInitializer(global: Ref) -> Ref;
    fn LLVMSetInitializer(global: Ref, value: Ref);
    fn LLVMIsGlobalConstant(global: Ref) -> Bool;
    fn LLVMSetGlobalConstant(global: Ref, is_constant: Bool);
    fn LLVMGlobalGetValueType(global: Ref) -> Ref;
    fn LLVMGlobalClearMetadata(global: Ref);
    fn LLVMIsDeclaration(global: Ref) -> Bool;
    fn LLVMSetLinkage(global: Ref, linkage: Enum);
    fn LLVMSetVisibility(global: Ref, visibility: Enum);
    fn LLVMSetComdat(global: Ref, comdat: Ref);
    fn LLVMSetSection(global: Ref, section: Text);
    fn LLVMGetAlignment(value: Ref) -> c_uint;
    fn LLVMSetAlignment(value: Ref, bytes: c_uint);
    fn LLVMCountParams(function: Ref) -> c_uint;
    fn LLVMGetParam(function: Ref, index: c_uint) -> Ref;
    fn LLVMGetFunctionCallConv(function: Ref) -> c_uint;
    fn LLVMSetFunctionCallConv(function: Ref, convention: c_uint);
    fn LLVMGetSubprogram(function: Ref) -> Ref;
    fn LLVMSetSubprogram(function: Ref, subprogram: Ref);

    // Attributes and metadata
    fn LLVMGetEnumAttributeKindForName(name: Text, len: usize) -> c_uint;
    fn LLVMCreateEnumAttribute(context: Ref, kind: c_uint, value: u64) -> Ref;
    fn LLVMCreateStringAttribute(context: Ref, key: Text, key_len: c_uint, value: Text, value_len: c_uint) -> Ref;
    fn LLVMAddAttributeAtIndex(function: Ref, index: c_uint, attribute: Ref);
    fn LLVMGetEnumAttributeAtIndex(function: Ref, index: c_uint, kind: c_uint) -> Ref;
    fn LLVMRemoveEnumAttributeAtIndex(function: Ref, index: c_uint, kind: c_uint);
    fn LLVMRemoveStringAttributeAtIndex(function: Ref, index: c_uint, key: Text, len: c_uint);
    fn LLVMGetAttributeCountAtIndex(function: Ref, index: c_uint) -> c_uint;
    fn LLVMGetAttributesAtIndex(function: Ref, index: c_uint, attributes: *mut Ref);
    fn LLVMAddCallSiteAttribute(call: Ref, index: c_uint, attribute: Ref);
    fn LLVMRemoveCallSiteEnumAttribute(call: Ref, index: c_uint, kind: c_uint);
    fn LLVMGetCallSiteAttributeCount(call: Ref, index: c_uint) -> c_uint;
    fn LLVMGetCallSiteAttributes(call: Ref, index: c_uint, attributes: *mut Ref);
    fn LLVMGetCallSiteEnumAttribute(call: Ref, index: c_uint, kind: c_uint) -> Ref;
    fn LLVMGetEnumAttributeValue(attribute: Ref) -> u64;
    fn LLVMGetMDKindIDInContext(context: Ref, name: Text, len: c_uint) -> c_uint;
    fn LLVMMDNodeInContext2(context: Ref, operands: *const Ref, count: usize) -> Ref;
    fn LLVMMDStringInContext2(context: Ref, start: Text, len: usize) -> Ref;
    fn LLVMTemporaryMDNode(context: Ref, operands: *const Ref, count: usize) -> Ref;
    fn LLVMMetadataReplaceAllUsesWith(temporary: Ref, replacement: Ref);
    fn LLVMGetMDNodeNumOperands(node: Ref) -> c_uint;
    fn LLVMGetMDNodeOperands(node: Ref, operands: *mut Ref);
    fn LLVMGetMetadata(instruction: Ref, kind: c_uint) -> Ref;
    fn LLVMMetadataAsValue(context: Ref, metadata: Ref) -> Ref;
    fn LLVMValueAsMetadata(value: Ref) -> Ref;
    fn LLVMSetMetadata(instruction: Ref, kind: c_uint, node: Ref);

    // Blocks and instructions
    fn LLVMGetFirstBasicBlock(function: Ref) -> Ref;
    fn LLVMGetNextBasicBlock(block: Ref) -> Ref;
    fn LLVMAppendBasicBlockInContext(context: Ref, function: Ref, name: Text) -> Ref;
    fn LLVMRemoveBasicBlockFromParent(block: Ref);
    fn LLVMAppendExistingBasicBlock(function: Ref, block: Ref);
    fn LLVMGetBasicBlockParent(block: Ref) -> Ref;
    fn LLVMBasicBlockAsValue(block: Ref) -> Ref;
    fn LLVMGetBasicBlockTerminator(block: Ref) -> Ref;
    fn LLVMGetFirstInstruction(block: Ref) -> Ref;
    fn LLVMGetNextInstruction(instruction: Ref) -> Ref;
    fn LLVMGetInstructionParent(instruction: Ref) -> Ref;
    fn LLVMGetInstructionOpcode(instruction: Ref) -> Enum;
    fn LLVMInstructionClone(instruction: Ref) -> Ref;
    fn LLVMInstructionRemoveFromParent(instruction: Ref);
    fn LLVMInstructionSetDebugLoc(instruction: Ref, location: Ref);
    fn LLVMGetNumSuccessors(terminator: Ref) -> c_uint;
    fn LLVMGetSuccessor(terminator: Ref, index: c_uint) -> Ref;
    fn LLVMSetSuccessor(terminator: Ref, index: c_uint, block: Ref);
    fn LLVMGetIncomingBlock(phi: Ref, index: c_uint) -> Ref;
    fn LLVMAddIncoming(phi: Ref, values: *const Ref, blocks: *const Ref, count: c_uint);
    fn LLVMGetCalledFunctionType(call: Ref) -> Ref;
    fn LLVMSetInstructionCallConv(call: Ref, convention: c_uint);
    fn LLVMGetAllocatedType(alloca: Ref) -> Ref;
    fn LLVMGetGEPSourceElementType(address: Ref) -> Ref;
    fn LLVMIsInBounds(address: Ref) -> Bool;
    fn LLVMGetNumIndices(instruction: Ref) -> c_uint;
    fn LLVMGetIndices(instruction: Ref) -> *const c_uint;
    fn LLVMGetICmpPredicate(comparison: Ref) -> Enum;
    fn LLVMGetFCmpPredicate(comparison: Ref) -> Enum;
    fn LLVMGetNSW(instruction: Ref) -> Bool;
    fn LLVMGetNUW(instruction: Ref) -> Bool;
    fn LLVMGetIsDisjoint(instruction: Ref) -> Bool;
    fn LLVMGetVolatile(access: Ref) -> Bool;
    fn LLVMGetAtomicRMWBinOp(update: Ref) -> Enum;
    fn LLVMGetFastMathFlags(instruction: Ref) -> Enum;
    fn LLVMSetFastMathFlags(instruction: Ref, flags: Enum);
    fn LLVMIsAtomic(instruction: Ref) -> Bool;
    fn LLVMGetOrdering(access: Ref) -> Enum;
    fn LLVMSetOrdering(access: Ref, ordering: Enum);
    fn LLVMGetCmpXchgSuccessOrdering(exchange: Ref) -> Enum;
    fn LLVMSetCmpXchgSuccessOrdering(exchange: Ref, ordering: Enum);
    fn LLVMGetCmpXchgFailureOrdering(exchange: Ref) -> Enum;
    fn LLVMSetCmpXchgFailureOrdering(exchange: Ref, ordering: Enum);
    fn LLVMGetSyncScopeID(context: Ref, name: Text, len: usize) -> c_uint;
    fn LLVMGetAtomicSyncScopeID(atomic: Ref) -> c_uint;
    fn LLVMSetAtomicSyncScopeID(atomic: Ref, scope: c_uint);

    // Making instructions
    fn LLVMCreateBuilderInContext(context: Ref) -> Ref;
    fn LLVMDisposeBuilder(builder: Ref);
    fn LLVMPositionBuilderBefore(builder: Ref, instruction: Ref);
    fn LLVMPositionBuilderAtEnd(builder: Ref, block: Ref);
    fn LLVMInsertIntoBuilder(builder: Ref, instruction: Ref);
    fn LLVMBuildAlloca(builder: Ref, ty: Ref, name: Text) -> Ref;
    fn LLVMBuildLoad2(builder: Ref, ty: Ref, address: Ref, name: Text) -> Ref;
    fn LLVMBuildStore(builder: Ref, value: Ref, address: Ref) -> Ref;
    fn LLVMBuildInBoundsGEP2(builder: Ref, ty: Ref, address: Ref, indices: *const Ref, count: c_uint, name: Text) -> Ref;
    fn LLVMBuildBitCast(builder: Ref, address: Ref, ty: Ref, name: Text) -> Ref;
    fn LLVMBuildPointerCast(builder: Ref, address: Ref, ty: Ref, name: Text) -> Ref;
    fn LLVMBuildAdd(builder: Ref, left: Ref, right: Ref, name: Text) -> Ref;
    fn LLVMBuildLShr(builder: Ref, value: Ref, bits: Ref, name: Text) -> Ref;
    fn LLVMBuildTrunc(builder: Ref, value: Ref, ty: Ref, name: Text) -> Ref;
    fn LLVMBuildSwitch(builder: Ref, value: Ref, otherwise: Ref, cases: c_uint) -> Ref;
    fn LLVMAddCase(switch: Ref, value: Ref, to: Ref);
    fn LLVMBuildSelect(builder: Ref, condition: Ref, then: Ref, otherwise: Ref, name: Text) -> Ref;
    fn LLVMBuildIsNotNull(builder: Ref, value: Ref, name: Text) -> Ref;
    fn LLVMBuildCall2(builder: Ref, ty: Ref, callee: Ref, arguments: *const Ref, count: c_uint, name: Text) -> Ref;
    fn LLVMBuildFenceSyncScope(builder: Ref, ordering: Enum, scope: c_uint, name: Text) -> Ref;
    fn LLVMBuildPhi(builder: Ref, ty: Ref, name: Text) -> Ref;
    fn LLVMBuildBr(builder: Ref, to: Ref) -> Ref;
    fn LLVMBuildCondBr(builder: Ref, condition: Ref, then: Ref, otherwise: Ref) -> Ref;
    fn LLVMBuildRet(builder: Ref, value: Ref) -> Ref;
    fn LLVMBuildRetVoid(builder: Ref) -> Ref;
    fn LLVMBuildUnreachable(builder: Ref) -> Ref;
}
