//! An instruction as LLVM text: a call of an intrinsic, or of
//! [inline assembly](https://llvm.org/docs/LangRef.html#inline-assembler-expressions).

use super::description::{Description, Kind, Operand};
use crate::target::{END_MARK, START_MARK};

/// Its parameters are `%address0`, for the result, and so on.
pub fn function(name: &str, addresses: usize, body: &str) -> String {
    let parameters = Vec::from_iter((0..addresses).map(|index| format!("ptr %address{index}")));
    format!(
        "define void @{name}({}) alwaysinline {{\n{body}\nret void\n}}",
        parameters.join(", ")
    )
}

/// Assembly that no target accepts.
pub fn error(rust_name: &str, why: &str) -> String {
    let first_line = why.lines().next().unwrap_or_default();
    let reason = first_line.rsplit("error: ").next().unwrap_or_default();
    let message = format!("`{rust_name}` cannot be used: {reason}");
    let message = message.replace(['"', '\\'], "'").replace('$', "$$");
    let assembly = marked(rust_name, &format!(".error \"{message}\""));
    format!("call void asm sideeffect \"{assembly}\", \"\"()")
}

/// Loads the operands, runs the instruction, and stores its result.
pub fn body(rust_name: &str, description: &Description) -> Result<String, String> {
    let mut lines = Vec::new();
    // For each parameter, its registers' values with their types.
    let mut arguments = Vec::new();
    for (index, Operand { ty, count, .. }) in (1..).zip(&description.parameters) {
        let mut values = Vec::new();
        for part in 0..*count {
            let place = format!("%place{index}.{part}");
            let value = format!("%in{index}.{part}");
            lines.push(format!(
                "{place} = getelementptr {ty}, ptr %address{index}, i32 {part}"
            ));
            lines.push(format!("{value} = load {ty}, ptr {place}, align 2"));
            values.push(format!("{ty} {value}"));
        }
        arguments.push(values.join(", "));
    }

    let callee = match description.kind {
        Kind::Intrinsic => intrinsic(description, &arguments)?,
        Kind::Assembly | Kind::PureAssembly => assembly(rust_name, description, &arguments)?,
    };
    let result = &description.result;
    let ty = match result.count {
        0 | 1 => result.ty.clone(),
        count => format!("{{ {} }}", vec![result.ty.as_str(); count].join(", ")),
    };
    if result.count == 0 {
        lines.push(format!("call void {callee}"));
    } else {
        lines.push(format!("%result = call {ty} {callee}"));
        lines.push(format!("store {ty} %result, ptr %address0, align 2"));
    }
    Ok(lines.join("\n"))
}

fn intrinsic(description: &Description, arguments: &[String]) -> Result<String, String> {
    let names = description.parameters.iter().map(|one| one.name);
    let values = Vec::from_iter(names.zip(arguments.iter().cloned()));
    let call = substitute(description.text.trim(), &values)?;
    if !call.starts_with("llvm.") {
        return Err("an intrinsic's name begins with `llvm.`".into());
    }
    Ok(format!("@{call}"))
}

fn assembly(
    rust_name: &str,
    description: &Description,
    arguments: &[String],
) -> Result<String, String> {
    let mut constraints = Vec::new();
    let mut registers = Vec::new();
    // The text may write its result before it has read every operand, so they share no register.
    let result = [(&description.result, "=&")];
    let parameters = description.parameters.iter().map(|one| (one, ""));
    for (operand, use_of_it) in result.into_iter().chain(parameters) {
        let numbers = constraints.len()..constraints.len() + operand.count;
        let list = Vec::from_iter(numbers.map(|number| format!("${{{number}}}"))).join(", ");
        match operand.count {
            0 => continue,
            1 => registers.push((operand.name, list)),
            _ => registers.push((operand.name, format!("{{{list}}}"))),
        }
        let constraint = format!("{use_of_it}{}", operand.register);
        constraints.extend(vec![constraint; operand.count]);
    }
    let (effect, attributes) = if description.kind == Kind::PureAssembly {
        ("", "memory(none) nounwind willreturn")
    } else {
        constraints.push("~{memory}".into());
        ("sideeffect", "nounwind")
    };
    let text = marked(rust_name, &substitute(description.text, &registers)?);
    let constraints = constraints.join(",");
    let arguments = arguments.join(", ");
    Ok(format!(
        "asm {effect} \"{text}\", \"{constraints}\"({arguments}) {attributes}"
    ))
}

/// Puts its value in place of each `$name`.
fn substitute(text: &str, values: &[(&str, String)]) -> Result<String, String> {
    let mut pieces = text.split('$');
    let mut substituted = String::from_iter(pieces.next());
    for piece in pieces {
        let rest = piece.trim_start_matches(|one: char| one.is_alphanumeric() || one == '_');
        let name = &piece[..piece.len() - rest.len()];
        let Some((_, value)) = values.iter().find(|(known, _)| *known == name) else {
            return Err(format!("it has no operand `${name}`"));
        };
        substituted += value;
        substituted += rest;
    }
    Ok(substituted)
}

/// Between its marks, as the contents of one of LLVM's strings.
fn marked(rust_name: &str, assembly: &str) -> String {
    let text = format!("{START_MARK}{rust_name}\n\t{assembly}\n\t{END_MARK}");
    String::from_iter(text.bytes().map(|byte| format!("\\{byte:02X}")))
}
