//! Reads what the host must know of one kernel's module. The format is that of
//! <https://registry.khronos.org/SPIR-V/specs/unified1/SPIRV.html#_physical_layout_of_a_spir_v_module_and_instruction>.

use std::collections::{HashMap, HashSet};
use std::fmt;

use spirv::{Capability, ExecutionMode, MAGIC_NUMBER, Op};

use crate::code_object::{Error, corrupt};
use crate::{PanicRecord, Signature, Word};

const HEADER_WORDS: usize = 5;

/// The `OpString` that begins so holds the kernel's [`Signature`].
pub const SIGNATURE_LABEL: &str = "fatbin signature ";

pub struct Module {
    pub bytes: Vec<u8>,
    /// Of its one entry point.
    pub symbol: String,
    pub signature: Signature,
    pub parameters: Vec<Parameter>,
    pub needs: Vec<Need>,
    /// `None` if the kernel leaves that to the driver.
    ///
    /// If it does not, a block must be launched as one row of threads, which the kernel then arranges itself. OpenCL
    /// does not say which threads of a block with several rows share a wave.
    pub wave_size: Option<u32>,
}

/// What a driver must be given for one parameter. It displays as the parameter's `OpName`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Parameter {
    /// This word of the launch, which is a value.
    Value(usize),
    /// This word of the launch, which is a buffer's address. The next word is its length.
    Buffer(usize),
    /// A copy of all the launch's words in memory, for a kernel that uses more than a driver passes.
    Words,
    /// The gate of the [`PanicRecord`].
    Gate,
    /// Its report. A driver makes ready only the memory that it is told of, so the gate's link would not do.
    Report,
    /// The address of the [`Statics`](super::Statics).
    Statics,
    /// One of the kernel's arrays in shared memory. As a variable of the module, Intel's runtime for the CPU would
    /// sometimes give it two addresses.
    Shared { number: usize, bytes: usize },
    /// The shared memory that the launch adds.
    AddedShared,
}

/// A type that not every device has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    F16,
    F64,
}

impl Parameter {
    /// For the word at `position`.
    pub fn of_word(position: usize, word: Word) -> Self {
        match word {
            _ if position == PanicRecord::GATE_WORD => Self::Gate,
            Word::Value => Self::Value(position),
            Word::Pointer | Word::ReadOnlyPointer => Self::Buffer(position),
        }
    }

    fn named(name: &str, signature: &Signature) -> Option<Self> {
        if let Some(digits) = name.strip_prefix("word") {
            let position = digits.parse().ok()?;
            let word = signature.words().nth(position)?;
            return Some(Self::of_word(position, word));
        }
        if let Some(rest) = name.strip_prefix("shared") {
            let (number, bytes) = rest.split_once("_of_")?;
            let number = number.parse().ok()?;
            let bytes = bytes.parse().ok()?;
            return Some(Self::Shared { number, bytes });
        }
        let others = [
            Self::Words,
            Self::Gate,
            Self::Report,
            Self::Statics,
            Self::AddedShared,
        ];
        others.into_iter().find(|one| one.to_string() == name)
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(position) | Self::Buffer(position) => write!(f, "word{position}"),
            Self::Words => f.write_str("all_words"),
            Self::Gate => f.write_str("gate"),
            Self::Report => f.write_str("report"),
            Self::Statics => f.write_str("statics"),
            Self::Shared { number, bytes } => write!(f, "shared{number}_of_{bytes}"),
            Self::AddedShared => f.write_str("added_shared"),
        }
    }
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::F16 => "f16",
            Self::F64 => "f64",
        })
    }
}

/// What the instructions have said so far.
#[derive(Default)]
struct Findings {
    symbols: Vec<String>,
    signature: Option<Signature>,
    names: HashMap<u32, String>,
    pointer_types: HashSet<u32>,
    /// The id of each, and whether it is a pointer.
    parameters: Vec<(u32, bool)>,
    needs: Vec<Need>,
    wave_size: Option<u32>,
    /// Whether the last instruction has ended a function.
    is_finished: bool,
}

impl Findings {
    fn note(&mut self, opcode: Option<Op>, operands: &[u32]) {
        self.is_finished = opcode == Some(Op::FunctionEnd);
        match (opcode, operands) {
            (Some(Op::Capability), &[number]) => match Capability::from_u32(number) {
                Some(Capability::Float16) => self.needs.push(Need::F16),
                Some(Capability::Float64) => self.needs.push(Need::F64),
                _ => {}
            },
            (Some(Op::EntryPoint), [_, _, name @ ..]) => self.symbols.push(text_of(name)),
            (Some(Op::ExecutionMode), &[_, mode, size])
                if mode == ExecutionMode::SubgroupSize as u32 =>
            {
                self.wave_size = Some(size);
            }
            (Some(Op::String), [_, text @ ..]) => {
                if let Some(signature) = text_of(text).strip_prefix(SIGNATURE_LABEL) {
                    self.signature = Signature::parse(signature.as_bytes());
                }
            }
            (Some(Op::Name), [id, name @ ..]) => drop(self.names.insert(*id, text_of(name))),
            (Some(Op::TypePointer), &[id, ..]) => drop(self.pointer_types.insert(id)),
            (Some(Op::FunctionParameter), &[ty, id]) => {
                self.parameters.push((id, self.pointer_types.contains(&ty)));
            }
            _ => {}
        }
    }
}

/// The string that `words` begin with.
fn text_of(words: &[u32]) -> String {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes());
    let text: Vec<u8> = bytes.take_while(|&byte| byte != 0).collect();
    String::from_utf8_lossy(&text).into_owned()
}

fn read_instructions(bytes: &[u8]) -> Result<Findings, Error> {
    let (words, rest) = bytes.as_chunks();
    let words: Vec<u32> = words.iter().copied().map(u32::from_le_bytes).collect();
    if !rest.is_empty() || words.len() < HEADER_WORDS || words[0] != MAGIC_NUMBER {
        return Err(corrupt("a member is not SPIR-V"));
    }
    let mut findings = Findings::default();
    let mut remaining = &words[HEADER_WORDS..];
    while let Some(&first) = remaining.first() {
        let len = first as usize >> 16;
        let opcode = Op::from_u32(first & 0xffff);
        let Some([_, operands @ ..]) = remaining.split_off(..len) else {
            return Err(corrupt("an instruction has a wrong length"));
        };
        findings.note(opcode, operands);
    }
    Ok(findings)
}

impl Module {
    /// Without what a launch adds.
    pub fn declared_shared_bytes(&self) -> usize {
        let add = |sum: usize, parameter: &Parameter| match *parameter {
            Parameter::Shared { bytes, .. } => sum.saturating_add(bytes),
            _ => sum,
        };
        self.parameters.iter().fold(0, add)
    }

    pub(super) fn parse(bytes: &[u8]) -> Result<Self, Error> {
        let findings = read_instructions(bytes)?;
        let is_one_whole_kernel = findings.symbols.len() == 1 && findings.is_finished;
        let Some(signature) = findings.signature.filter(|_| is_one_whole_kernel) else {
            return Err(corrupt("a module is not one whole kernel"));
        };
        let parameter = |&(id, is_pointer): &(u32, bool)| {
            let name = findings.names.get(&id)?;
            let parameter = Parameter::named(name, &signature)?;
            let is_value = matches!(parameter, Parameter::Value(_));
            (is_value != is_pointer).then_some(parameter)
        };
        let parameters: Option<_> = findings.parameters.iter().map(parameter).collect();
        Ok(Self {
            bytes: bytes.to_vec(),
            symbol: findings.symbols[0].clone(),
            parameters: parameters.ok_or_else(|| corrupt("a parameter is none of the host's"))?,
            signature,
            needs: findings.needs,
            wave_size: findings.wave_size,
        })
    }
}
