//! What `fatbin-device` declares, for Intel, as LLVM text. There is a file for each subject.
//!
//! LLVM has no intrinsics for SPIR-V's own instructions. The functions named here stand in for them: they are only
//! ever declared, and `spirv/calls.rs` translates each call.

mod maths;

use crate::primitives;
use crate::target::Target;

/// `i32 (i32 axis)`: OpenCL's local id, and its group id.
pub const LOCAL_ID: &str = "fatbin_target_local_id";
pub const GROUP_ID: &str = "fatbin_target_group_id";
/// `void ()`: each also makes the writes of the block, or of the wave, visible to it.
pub const BARRIER: &str = "fatbin_target_barrier";
pub const WAVE_BARRIER: &str = "fatbin_target_wave_barrier";
/// `i32 ()`: the thread's number in its wave.
pub const LANE: &str = "fatbin_target_lane";
/// `i32 (i1 condition)`
pub const BALLOT: &str = "fatbin_target_ballot";
/// `i32 (i32 value, i32 source)`
pub const SHUFFLE: &str = "fatbin_target_shuffle";
/// `ptr addrspace(1) ()`
pub const REPORT_ADDRESS: &str = "fatbin_target_report_address";
/// With a name such as `rsqrt_f32`: that function of OpenCL's.
pub const OPENCL_PREFIX: &str = "fatbin_target_opencl_";

/// These three are defined by [`for_target`].
pub const WAVE_SIZE: &str = "fatbin_target_wave_size";
pub const THREAD_ID: &str = "fatbin_target_thread_id";
pub const THREAD_ID_IN_ROW: &str = "fatbin_target_thread_id_in_row";

pub fn for_all_targets() -> Vec<String> {
    vec![
        maths::definitions(),
        include_str!("threads.ll").into(),
        include_str!("waves.ll").into(),
    ]
}

pub fn for_target(target: &Target) -> String {
    let wave_size = format!(
        "define linkonce_odr i32 @{WAVE_SIZE}() alwaysinline {{
           ret i32 {}
         }}\n",
        target.wave_size
    );
    let parts = [
        include_str!("deferred.ll"),
        &primitives::system_note(""),
        &wave_size,
        // No processor has this number, so `arch::gfx` gives `None`.
        &primitives::processor(0),
        &dot_product("i8", "sext"),
        &dot_product("u8", "zext"),
    ];
    parts.concat()
}

/// Byte by byte: the instruction for it is an extension that older drivers lack.
fn dot_product(name: &str, extend: &str) -> String {
    let mut steps = String::from("%sum0 = add i32 %sum, 0\n");
    for byte in 0..4 {
        let next = byte + 1;
        steps += &format!(
            "%left{byte} = extractelement <4 x i8> %left.bytes, i32 {byte}
             %right{byte} = extractelement <4 x i8> %right.bytes, i32 {byte}
             %left.wide{byte} = {extend} i8 %left{byte} to i32
             %right.wide{byte} = {extend} i8 %right{byte} to i32
             %product{byte} = mul i32 %left.wide{byte}, %right.wide{byte}
             %sum{next} = add i32 %sum{byte}, %product{byte}\n"
        );
    }
    format!(
        "define linkonce_odr i32 @fatbin_target_dot4_{name}(i32 %left, i32 %right, i32 %sum) alwaysinline {{
           %left.bytes = bitcast i32 %left to <4 x i8>
           %right.bytes = bitcast i32 %right to <4 x i8>
           {steps}
           ret i32 %sum4
         }}\n"
    )
}
