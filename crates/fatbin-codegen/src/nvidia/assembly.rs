//! Checks a kernel's own PTX, as far as that is possible without NVIDIA's compiler.
//!
//! The back end copies it unread, and one wrong instruction makes a driver refuse the whole module.
//! The facts are from <https://docs.nvidia.com/cuda/parallel-thread-execution/#instruction-set>.

use fatbin_format::code_object::Header;

use crate::fault::Fault;
use crate::target::{END_MARK, START_MARK};

/// Instructions by the first processor that has any form of them.
const INSTRUCTIONS: [(u32, &str); 9] = [
    (
        35,
        "abs activemask add addc and atom bar barrier bfe bfi bfind bra brev brkpt brx call clz \
         cnot copysign cos cvt cvta div ex2 exit fma fns isspacep istypep ld ldu lg2 mad mad24 \
         madc max membar min mov mul mul24 neg not or pmevent popc prefetch prefetchu prmt rcp red \
         rem ret rsqrt sad selp set setp shf shfl shl shr sin slct sqrt st sub subc suld suq sured \
         sust testp tex tld4 trap txq vabsdiff vabsdiff2 vabsdiff4 vadd vadd2 vadd4 vavrg2 vavrg4 \
         vmad vmax vmax2 vmax4 vmin vmin2 vmin4 vote vset vset2 vset4 vshl vshr vsub vsub2 vsub4 xor",
    ),
    (50, "lop3"),
    (52, "alloca stackrestore stacksave"),
    (61, "dp2a dp4a"),
    (70, "bmsk fence match mma nanosleep szext wmma"),
    (75, "ldmatrix movmatrix tanh"),
    (80, "applypriority cp createpolicy discard mbarrier redux"),
    (
        90,
        "elect getctarank griddepcontrol mapa multimem setmaxnreg stmatrix tensormap wgmma",
    ),
    (100, "clusterlaunchcontrol tcgen05"),
];

pub fn check(ptx: &str) -> Result<(), Fault> {
    let header = Header::parse(ptx.as_bytes()).ok();
    let sm = header.and_then(|header| header.target.sm()).unwrap_or(0);
    for rest in ptx.split(START_MARK).skip(1) {
        let marked = rest.split(END_MARK).next().unwrap_or_default();
        let (name, assembly) = marked.split_once('\n').unwrap_or_default();
        if let Some(message) = assembly.trim().strip_prefix(".error ") {
            return Err(Fault::Llvm(message.trim_matches('"').to_owned()));
        }
        if let Err(why) = check_statements(assembly, sm) {
            return Err(Fault::Llvm(format!("`{name}` cannot be used: {why}")));
        }
    }
    Ok(())
}

fn check_statements(assembly: &str, sm: u32) -> Result<(), String> {
    let code = without_comments(assembly);
    let mut statements = Vec::from_iter(code.split(';'));
    if let Some(unfinished) = statements.pop().and_then(instruction_in) {
        return Err(format!("`{unfinished}` lacks its semicolon"));
    }
    for instruction in statements.into_iter().filter_map(instruction_in) {
        let has_it = |names: &str| names.split(' ').any(|name| name == instruction);
        match INSTRUCTIONS.iter().find(|(_, names)| has_it(names)) {
            None => return Err(format!("PTX has no instruction `{instruction}`")),
            Some((first, _)) if *first > sm => {
                return Err(format!("`{instruction}` needs sm_{first}"));
            }
            Some(_) => {}
        }
    }
    Ok(())
}

fn without_comments(assembly: &str) -> String {
    let lines = assembly.lines().filter_map(|line| line.split("//").next());
    let text = Vec::from_iter(lines).join(" ");
    let pieces = text
        .split("/*")
        .filter_map(|piece| piece.rsplit("*/").next());
    Vec::from_iter(pieces).join(" ")
}

/// The instruction's name without its suffixes. `None` for a declaration, or for nothing.
fn instruction_in(statement: &str) -> Option<&str> {
    let words = statement.split(|one: char| one.is_whitespace() || one == '{' || one == '}');
    for word in words.map(without_label) {
        let is_guard = word.starts_with('@');
        if word.is_empty() || is_guard {
            continue;
        }
        let name = word.split('.').next()?;
        return (!name.is_empty()).then_some(name);
    }
    None
}

/// A colon after a dot belongs to a suffix, as in `ld.shared::cta`.
fn without_label(word: &str) -> &str {
    match word.split_once(':') {
        Some((label, rest)) if !label.contains('.') => rest,
        _ => word,
    }
}

#[test]
fn statements_are_found_among_the_rest() {
    let loop_ = "{ .reg .pred p; // nonsense; here
        again: ld.shared::cta.u32 a, [b]; /* more; nonsense */ @!p bra again; done: }";
    assert_eq!(check_statements(loop_, 35), Ok(()));
    for (assembly, sm, why) in [
        ("{ @p redux.sync.add.u32 a, b, -1; }", 75, "needs sm_80"),
        (
            "add.u32 a, b, c; next:prnt.b32 a, b;",
            90,
            "no instruction `prnt`",
        ),
        ("mov.b32 a, {b, c}", 90, "`mov` lacks its semicolon"),
    ] {
        let error = check_statements(assembly, sm).unwrap_err();
        assert!(error.contains(why), "{assembly}: {error}");
    }
}
