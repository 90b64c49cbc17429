//! The lanes of vectors and the fields of structs. Each has parts of its own, so they take no instruction.

use std::ops::Range;

use super::scalar::{Part, Scalar, unknown};
use crate::fault::Fault;
use crate::llvm::{Kind, Operation, Type, Value};

/// Takes out or puts in a lane or a field. `None` for any other operation.
pub fn extract_or_insert(
    operation: Operation,
    operands: &[Value],
    inputs: &[&[Part]],
) -> Result<Option<Vec<Part>>, Fault> {
    let lane = operands.last().and_then(|index| index.as_integer());
    let (indices, new) = match (operation, lane) {
        (Operation::ExtractElement, Some(lane)) => (vec![lane as u32], None),
        (Operation::InsertElement, Some(lane)) => (vec![lane as u32], Some(inputs[1])),
        (Operation::ExtractField(indices), _) => (indices, None),
        (Operation::InsertField(indices), _) => (indices, Some(inputs[1])),
        _ => return Ok(None),
    };
    let range = parts_at(operands[0].ty(), &indices)?;
    let whole = inputs[0];
    let parts = match new {
        Some(new) => [&whole[..range.start], new, &whole[range.end..]].concat(),
        None => whole[range].to_vec(),
    };
    Ok(Some(parts))
}

/// Which parts of a value of type `ty` are the member that `indices` lead to.
fn parts_at(mut ty: Type, indices: &[u32]) -> Result<Range<usize>, Fault> {
    let mut start = 0;
    for &index in indices {
        let members = match ty.as_kind() {
            Kind::Struct(fields) => fields,
            Kind::Vector(element, len) | Kind::Array(element, len) => vec![element; len],
            _ => Vec::new(),
        };
        ty = *members.get(index as usize).ok_or_else(|| unknown(ty))?;
        for &earlier in &members[..index as usize] {
            start += Scalar::all_in(earlier)?.len();
        }
    }
    Ok(start..start + Scalar::all_in(ty)?.len())
}
