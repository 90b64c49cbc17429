//! The frames that vendors fill in to define their primitives, in
//! [LLVM's text](https://llvm.org/docs/LangRef.html).

/// A thread's position along an axis, for a back end that needs no promise about the sum.
pub const POSITION: &str = "
define i32 @fatbin_position(i32 %block, i32 %size, i32 %in.block) alwaysinline {
  %first = mul i32 %block, %size
  %position = add i32 %first, %in.block
  ret i32 %position
}";

/// Defines primitives that only hand their one argument, of type `ty`, to another function.
///
/// Each of `pairs` is a primitive and that function.
pub fn forwarding(ty: &str, pairs: &[(&str, &str)]) -> String {
    let mut text = String::new();
    for (primitive, callee) in pairs {
        text += &format!(
            "define {ty} @{primitive}({ty} %x) alwaysinline {{
               %result = call {ty} @{callee}({ty} %x)
               ret {ty} %result
             }}\n"
        );
    }
    text
}

/// Defines what comes before each atomic update at system scope.
///
/// `body` is empty for a back end that keeps an update's scope by itself.
pub fn system_note(body: &str) -> String {
    format!(
        "define linkonce_odr void @fatbin_target_note_system_update() alwaysinline {{
           {body}
           ret void
         }}\n"
    )
}

/// Whether a dot product's bytes have a sign.
#[derive(Clone, Copy)]
pub enum Bytes {
    Signed,
    Unsigned,
}

/// Defines what `arch::sm` or `arch::gfx` gives.
pub fn processor(number: u32) -> String {
    format!(
        "define linkonce_odr i32 @fatbin_target_processor() alwaysinline {{
           ret i32 {number}
         }}\n"
    )
}

/// Defines a dot product of `%left` and `%right` that adds to `%sum`. It calls `intrinsic`, which has
/// its arguments. Without one it multiplies byte by byte.
pub fn dot_product(bytes: Bytes, intrinsic: Option<&str>) -> String {
    let (name, extend) = match bytes {
        Bytes::Signed => ("i8", "sext"),
        Bytes::Unsigned => ("u8", "zext"),
    };
    let body = match intrinsic {
        Some(intrinsic) => format!("%result = call i32 @{intrinsic}"),
        None => format!(
            "%left.bytes = bitcast i32 %left to <4 x i8>
             %right.bytes = bitcast i32 %right to <4 x i8>
             %left.wide = {extend} <4 x i8> %left.bytes to <4 x i32>
             %right.wide = {extend} <4 x i8> %right.bytes to <4 x i32>
             %products = mul <4 x i32> %left.wide, %right.wide
             %total = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %products)
             %result = add i32 %total, %sum"
        ),
    };
    format!(
        "define linkonce_odr i32 @fatbin_target_dot4_{name}(
           i32 %left, i32 %right, i32 %sum
         ) alwaysinline {{
           {body}
           ret i32 %result
         }}\n"
    )
}
