//! 16-bit floats, as LLVM's own types. Each back end picks the instructions that its processor has.

use crate::fault::Fault;
use crate::llvm::Module;
use crate::symbols;

/// The `half` crate's conversions in software, on which all arithmetic of `f16` rests, and the
/// primitives that give the same bits but for those of a NaN. Under other names they would only be
/// slow. Those of `bf16` are so short that rustc has inlined them already.
const SUBSTITUTES: [(&str, &str); 2] = [
    (
        "half::binary16::arch::f16_to_f32_fallback",
        "fatbin_bits_to_f32_f16",
    ),
    (
        "half::binary16::arch::f32_to_f16_fallback",
        "fatbin_round_to_bits_f16",
    ),
];

pub fn link(module: &mut Module) -> Result<(), Fault> {
    module.link_text(&definitions("f16", "half"))?;
    module.link_text(&definitions("bf16", "bfloat"))?;
    substitute(module);
    Ok(())
}

fn substitute(module: &Module) {
    for function in module.functions() {
        let symbol = function.name();
        // Few symbols are worth demangling.
        if !symbol.contains("4half") {
            continue;
        }
        let path = symbols::readable(&symbol);
        let row = SUBSTITUTES.iter().find(|(original, _)| *original == path);
        let Some(primitive) = row.and_then(|(_, name)| module.function(name)) else {
            continue;
        };
        if primitive.function_type() != function.function_type() {
            continue;
        }
        for call in function.calls() {
            call.replace_with_call(primitive, &call.arguments());
        }
    }
}

/// What `half_float.rs` of `fatbin-device` declares, for the format that Rust and LLVM call so.
fn definitions(name: &str, ty: &str) -> String {
    let pair = format!("<2 x {ty}>");
    let mut text = format!(
        "define float @fatbin_bits_to_f32_{name}(i16 %bits) alwaysinline {{
           %narrow = bitcast i16 %bits to {ty}
           %wide = fpext {ty} %narrow to float
           ret float %wide
         }}

         define i16 @fatbin_round_to_bits_{name}(float %wide) alwaysinline {{
           %narrow = fptrunc float %wide to {ty}
           %bits = bitcast {ty} %narrow to i16
           ret i16 %bits
         }}

         define i32 @fatbin_round_pair_{name}(float %low, float %high) alwaysinline {{
           %begun = insertelement <2 x float> poison, float %low, i32 0
           %wide = insertelement <2 x float> %begun, float %high, i32 1
           %narrow = fptrunc <2 x float> %wide to {pair}
           %bits = bitcast {pair} %narrow to i32
           ret i32 %bits
         }}

         define i32 @fatbin_fuse_{name}(i32 %left, i32 %right, i32 %addend) alwaysinline {{
           %x = bitcast i32 %left to {pair}
           %y = bitcast i32 %right to {pair}
           %z = bitcast i32 %addend to {pair}
           %result = call {pair} @llvm.fma.v2{name}({pair} %x, {pair} %y, {pair} %z)
           %bits = bitcast {pair} %result to i32
           ret i32 %bits
         }}\n"
    );
    for (operation, opcode) in [("add", "fadd"), ("subtract", "fsub"), ("multiply", "fmul")] {
        text += &format!(
            "define i32 @fatbin_{operation}_{name}(i32 %left, i32 %right) alwaysinline {{
               %x = bitcast i32 %left to {pair}
               %y = bitcast i32 %right to {pair}
               %result = {opcode} {pair} %x, %y
               %bits = bitcast {pair} %result to i32
               ret i32 %bits
             }}\n"
        );
    }
    text
}
