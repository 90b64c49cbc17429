//! The atomics that OpenCL lacks: those of 8 and 16 bits, `nand`, and arithmetic on floats.
//!
//! Each becomes a compare-and-swap loop on the 32 or 64 bits that hold the value.

use super::text::resize;
use crate::backend::Dialect;
use crate::llvm::{Instruction, Operation, Ordering, Sign, Update};

pub fn body_for(atomic: Instruction, dialect: &Dialect) -> Option<String> {
    let operation = atomic.operation()?;
    let operands = atomic.operands();
    let (address, value_type) = match operation {
        Operation::Load => ("%a", atomic.ty()),
        Operation::Store => ("%b", operands[0].ty()),
        _ => ("%a", operands[1].ty()),
    };
    let bits = value_type.bits()?;
    let is_missing = matches!(
        operation,
        Operation::Update(
            Update::Nand
                | Update::FloatAdd
                | Update::FloatSubtract
                | Update::FloatMax
                | Update::FloatMin
        )
    );
    if bits >= 32 && !is_missing {
        return None;
    }

    let ty = value_type.name();
    let pointer = atomic.atomic_address()?.ty().name();
    let scopes = [dialect.block_scope, dialect.device_scope];
    let scope = scopes.into_iter().find(|scope| atomic.has_scope(scope));
    let scope = scope.map_or(String::new(), |scope| format!("syncscope(\"{scope}\")"));
    let ordering = name_of(atomic.ordering());
    let word_bits = bits.max(32);
    let word = format!("i{word_bits}");
    let low_bits = if bits < 32 { 3 } else { 0 };
    let shift = resize("%skipped.bits", 64, word_bits);
    let find_word = format!(
        "%address = ptrtoint {pointer} {address} to i64
         %skipped = and i64 %address, {low_bits}
         %back = sub i64 0, %skipped
         %word = getelementptr i8, {pointer} {address}, i64 %back
         %skipped.bits = shl i64 %skipped, 3
         %shift = {shift}"
    );
    let old_bits = resize("%lowered", word_bits, bits);
    let take_old = format!(
        "%lowered = lshr {word} %seen, %shift
         %old.bits = {old_bits}
         %old = bitcast i{bits} %old.bits to {ty}"
    );
    let load = |name, ordering| {
        let bytes = word_bits / 8;
        format!("{name} = load atomic {word}, {pointer} %word {scope} {ordering}, align {bytes}")
    };

    if operation == Operation::Load {
        let load = load("%seen", ordering);
        return Some(format!("{find_word}\n{load}\n{take_old}\nret {ty} %old"));
    }
    let make_new = match operation {
        Operation::Store => format!("%new = bitcast {ty} %a to {ty}"),
        Operation::Update(update) => updated(update, &ty),
        _ => format!(
            "%is.expected = icmp eq {ty} %old, %b
             %new = select i1 %is.expected, {ty} %c, {ty} %old"
        ),
    };
    let finish = match operation {
        Operation::Store => "ret void".into(),
        Operation::Update(_) => format!("ret {ty} %old"),
        _ => format!(
            "%begun = insertvalue {{ {ty}, i1 }} poison, {ty} %old, 0
             %result = insertvalue {{ {ty}, i1 }} %begun, i1 %is.expected, 1
             ret {{ {ty}, i1 }} %result"
        ),
    };
    let load = load("%first", "monotonic");
    let changes = resize("%changes", bits, word_bits);
    Some(format!(
        "  {find_word}
           {load}
           br label %try
         try:
           %seen = phi {word} [%first, %start], [%found, %try]
           {take_old}
           {make_new}
           %new.bits = bitcast {ty} %new to i{bits}
           %changes = xor i{bits} %old.bits, %new.bits
           %wide = {changes}
           %placed = shl {word} %wide, %shift
           %wanted = xor {word} %seen, %placed
           %outcome = cmpxchg {pointer} %word, {word} %seen, {word} %wanted {scope} {ordering} monotonic
           %found = extractvalue {{ {word}, i1 }} %outcome, 0
           %is.done = extractvalue {{ {word}, i1 }} %outcome, 1
           br i1 %is.done, label %end, label %try
         end:
           {finish}"
    ))
}

/// Assigns `%new`, from `%old` and `%b`.
fn updated(update: Update, ty: &str) -> String {
    let operator = |opcode| format!("%new = {opcode} {ty} %old, %b");
    let intrinsic = |name| format!("%new = call {ty} @llvm.{name}({ty} %old, {ty} %b)");
    match update {
        Update::Swap => format!("%new = bitcast {ty} %b to {ty}"),
        Update::Add => operator("add"),
        Update::Subtract => operator("sub"),
        Update::And => operator("and"),
        Update::Nand => format!("%both = and {ty} %old, %b\n%new = xor {ty} %both, -1"),
        Update::Or => operator("or"),
        Update::Xor => operator("xor"),
        Update::Max(Sign::Signed) => intrinsic("smax"),
        Update::Max(Sign::Unsigned) => intrinsic("umax"),
        Update::Min(Sign::Signed) => intrinsic("smin"),
        Update::Min(Sign::Unsigned) => intrinsic("umin"),
        Update::FloatAdd => operator("fadd"),
        Update::FloatSubtract => operator("fsub"),
        Update::FloatMax => intrinsic("maxnum"),
        Update::FloatMin => intrinsic("minnum"),
    }
}

fn name_of(ordering: Ordering) -> &'static str {
    match ordering {
        Ordering::Relaxed => "monotonic",
        Ordering::Acquire => "acquire",
        Ordering::Release => "release",
        Ordering::AcquireRelease => "acq_rel",
        Ordering::Sequential => "seq_cst",
    }
}
