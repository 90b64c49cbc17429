//! Reads the name that `arch::instructions!` of `fatbin-device` gives a function.
//!
//! After a prefix it has a line each for the Rust function's name, the *form*, the result's type and the parameters,
//! and then the instruction's text. The form is the kind of instruction, how the vendor holds arrays, and its letters
//! for registers.

const PREFIX: &str = "fatbin_instruction\n";

/// Rust's names for a type, LLVM's, and the place of its register among a description's letters.
const SCALARS: [(&[&str], &str, usize); 7] = [
    (&["u16", "i16"], "i16", 0),
    (&["f16"], "half", 0),
    (&["bf16"], "bfloat", 0),
    (&["u32", "i32"], "i32", 1),
    (&["u64", "i64", "usize", "isize"], "i64", 2),
    (&["f32"], "float", 3),
    (&["f64"], "double", 4),
];
const POINTER: (&str, usize) = ("ptr", 2);

/// More than any instruction takes.
const MAX_ARRAY_LEN: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Assembly,
    PureAssembly,
    Intrinsic,
}

pub struct Description<'a> {
    pub kind: Kind,
    /// It has no registers if there is no result.
    pub result: Operand<'a>,
    pub parameters: Vec<Operand<'a>>,
    pub text: &'a str,
}

/// A value that lies in `count` registers, or ranges of registers, of one type.
pub struct Operand<'a> {
    pub name: &'a str,
    /// As LLVM writes it.
    pub ty: String,
    pub count: usize,
    /// LLVM's letter for the kind of register.
    pub register: char,
}

/// How a vendor holds operands.
#[derive(Clone, Copy)]
struct Registers<'a> {
    splits_arrays: bool,
    letters: &'a str,
}

/// The name of the Rust function, and the rest. `None` if `symbol` is no instruction's.
pub fn split(symbol: &str) -> Option<(&str, &str)> {
    symbol.strip_prefix(PREFIX)?.split_once('\n')
}

impl<'a> Description<'a> {
    /// The error says why this vendor's code cannot use the instruction.
    pub fn parse(description: &'a str) -> Result<Self, String> {
        let lines = Vec::from_iter(description.splitn(4, '\n'));
        let [form, result, parameters, text] = lines[..] else {
            return Err("its description is cut short".into());
        };
        let [kind, arrays, letters] = Vec::from_iter(form.split(' '))[..] else {
            return Err("it is for another vendor".into());
        };
        let kind = match kind {
            "intrinsic" => Kind::Intrinsic,
            "pure_asm" => Kind::PureAssembly,
            _ => Kind::Assembly,
        };
        let registers = Registers {
            splits_arrays: arrays == "split",
            letters,
        };
        let result = match result {
            "" => Operand::nothing(),
            ty => Operand::parse("result", ty, registers)?,
        };
        let parameters = parameters.split(',').filter_map(|one| one.split_once(':'));
        let parameters = parameters.map(|(name, ty)| Operand::parse(name, ty, registers));
        Ok(Self {
            kind,
            result,
            parameters: parameters.collect::<Result<_, _>>()?,
            text,
        })
    }
}

impl<'a> Operand<'a> {
    fn nothing() -> Self {
        Self {
            name: "",
            ty: "void".into(),
            count: 0,
            register: ' ',
        }
    }

    fn parse(name: &'a str, rust_type: &str, registers: Registers) -> Result<Self, String> {
        Self::of_type(name, rust_type, registers).ok_or_else(|| {
            format!("`{rust_type}` is no number of 16 to 64 bits, raw pointer, or array of those")
        })
    }

    fn of_type(name: &'a str, rust_type: &str, registers: Registers) -> Option<Self> {
        let (element, len) = match rust_type.strip_prefix('[') {
            Some(array) => {
                let (element, len) = array.strip_suffix(']')?.rsplit_once(';')?;
                (element, len.trim().parse().ok()?)
            }
            None => (rust_type, 1),
        };
        if !(1..=MAX_ARRAY_LEN).contains(&len) {
            return None;
        }
        let (scalar, place) = scalar(element)?;
        let (ty, count) = if len > 1 && !registers.splits_arrays {
            (format!("<{len} x {scalar}>"), 1)
        } else {
            (scalar.to_owned(), len)
        };
        let register = registers.letters.chars().nth(place)?;
        Some(Self {
            name,
            ty,
            count,
            register,
        })
    }
}

fn scalar(rust_type: &str) -> Option<(&'static str, usize)> {
    if rust_type.starts_with('*') {
        return Some(POINTER);
    }
    let name = rust_type.rsplit("::").next()?.trim();
    let row = SCALARS.iter().find(|(names, ..)| names.contains(&name));
    row.map(|&(_, ty, place)| (ty, place))
}
