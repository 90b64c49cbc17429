//! PTX needs no linking, but a few of the back end's instructions must not reach NVIDIA's compiler.
//!
//! The text is rewritten, since the back end makes these instructions of its own accord. They are described in
//! <https://docs.nvidia.com/cuda/parallel-thread-execution/#instruction-set>.

use super::atomics;

pub fn without_faulty_instructions(ptx: &str) -> String {
    let mut rewritten = String::with_capacity(ptx.len());
    for line in atomics::with_system_scope(ptx).lines() {
        match replacement(line) {
            Some(instructions) => rewritten += &instructions,
            None => rewritten += line,
        }
        rewritten.push('\n');
    }
    rewritten
}

fn replacement(line: &str) -> Option<String> {
    let statement = line.trim().strip_suffix(';')?;
    let (operation, operands) = statement.split_once(char::is_whitespace)?;
    let (destination, value) = operands.trim().split_once(", ")?;
    if operation.starts_with("st.") {
        return store_after_cutting(operation, destination, value);
    }
    multiplication_for(operation, destination, value)
}

/// NVIDIA's compiler does `neg.s16` and `abs.s16` in 32 bits, and does not cut the result back to 16.
/// So for `i16::MIN` it goes on with 32768. Its multiplication is right.
fn multiplication_for(operation: &str, result: &str, value: &str) -> Option<String> {
    match operation {
        "neg.s16" => Some(format!("\tmul.lo.s16 {result}, {value}, -1;")),
        "abs.s16" => Some(format!(
            "\t{{ .reg .b16 negated; mul.lo.s16 negated, {value}, -1; \
             max.s16 {result}, {value}, negated; }}"
        )),
        _ => None,
    }
}

/// A store from a wider register should take its low bits. But if the register holds a float, NVIDIA's
/// compiler converts that to an integer. It gets `cvt` right, and makes no instruction of it.
fn store_after_cutting(operation: &str, address: &str, value: &str) -> Option<String> {
    let (_, ty) = operation.rsplit_once('.')?;
    let bits: u32 = ty.strip_prefix(['b', 'u', 's'])?.parse().ok()?;
    let mut cuts = String::new();
    let mut elements = Vec::new();
    for (position, element) in value.trim_matches(['{', '}']).split(", ").enumerate() {
        match register_bits(element) {
            Some(wider) if wider > bits => {
                let cut = format!("cut{position}");
                cuts += &format!(".reg .u{bits} {cut}; cvt.u{bits}.u{wider} {cut}, {element}; ");
                elements.push(cut);
            }
            _ => elements.push(element.to_owned()),
        }
    }
    if cuts.is_empty() {
        return None;
    }
    let value = match &elements[..] {
        [only] => only.clone(),
        several => format!("{{{}}}", several.join(", ")),
    };
    Some(format!("\t{{ {cuts}{operation} {address}, {value}; }}"))
}

/// By the names that the back end gives its registers.
fn register_bits(operand: &str) -> Option<u32> {
    match operand.trim_end_matches(|letter: char| letter.is_ascii_digit()) {
        "%rs" => Some(16),
        "%r" => Some(32),
        "%rd" => Some(64),
        _ => None,
    }
}

#[test]
fn only_a_store_from_a_wider_register_is_cut_first() {
    assert_eq!(
        replacement("\tst.global.b32 \t[%rd1+4], %rd2;").unwrap(),
        "\t{ .reg .u32 cut0; cvt.u32.u64 cut0, %rd2; st.global.b32 [%rd1+4], cut0; }"
    );
    assert_eq!(
        replacement("\tst.v2.b8 \t[%rd1], {7, %rs2};").unwrap(),
        "\t{ .reg .u8 cut1; cvt.u8.u16 cut1, %rs2; st.v2.b8 [%rd1], {7, cut1}; }"
    );
    for line in ["st.b32 [%rd1], %r2;", "st.b8 [%rd1], 7;", "ld.b8 %r1, [x];"] {
        assert_eq!(replacement(line), None);
    }
}
