//! PTX needs no linking, but two of its instructions must not reach NVIDIA's compiler.
//!
//! That does `neg.s16` and `abs.s16` in 32 bits, and does not cut the result back to 16. So for
//! `i16::MIN` it goes on with 32768. Its multiplication is right. The text is rewritten, since the
//! back end makes these instructions of its own accord.

pub fn without_faulty_instructions(ptx: &str) -> String {
    let mut rewritten = String::with_capacity(ptx.len());
    for line in ptx.lines() {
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
    let (result, value) = operands.trim().split_once(", ")?;
    match operation {
        "neg.s16" => Some(format!("\tmul.lo.s16 {result}, {value}, -1;")),
        "abs.s16" => Some(format!(
            "\t{{ .reg .b16 negated; mul.lo.s16 negated, {value}, -1; \
             max.s16 {result}, {value}, negated; }}"
        )),
        _ => None,
    }
}
