use fatbin_format::TargetId;
use fatbin_format::code_object::Format;
use fatbin_format::processor::{NVIDIA, NvidiaProcessor};

use super::{Processor, Targets};

pub struct Nvidia;

impl Targets for Nvidia {
    fn processors(&self) -> Vec<Processor> {
        let processor = |nvidia: &NvidiaProcessor| (format!("sm_{}", nvidia.sm), nvidia.products);
        NVIDIA.iter().map(processor).collect()
    }

    /// PyTorch's `8.0+PTX`, CMake's `75-real` and nvcc's `compute_75`.
    fn ids_of(&self, word: &str) -> Option<Vec<String>> {
        let (sm, letters) = split_at_letters(word)?;
        letters.is_empty().then(|| vec![format!("sm_{sm}")])
    }

    fn advice_on(&self, word: &str) -> Option<String> {
        let lower = word.to_ascii_lowercase();
        let (sm, "a" | "f") = split_at_letters(&lower)? else {
            return None;
        };
        Some(format!(
            "{word:?} is code that later GPUs cannot run, which fatbin does not build: write sm_{sm}"
        ))
    }

    fn format(&self, id: &TargetId, code_object_version: Option<u8>) -> Result<Format, String> {
        if code_object_version.is_some() {
            let name = id.processor();
            return Err(format!(
                "{name} is built as PTX: remove `code-object-version`"
            ));
        }
        let processor = id.nvidia().expect("the target is in our table");
        Ok(Format::Ptx(processor.ptx))
    }
}

/// An SM of our table, and any letters after it.
fn split_at_letters(word: &str) -> Option<(u32, &str)> {
    let mut rest = word;
    for prefix in ["sm_", "compute_"] {
        rest = rest.strip_prefix(prefix).unwrap_or(rest);
    }
    // All our code for NVIDIA is PTX, which does for each of these.
    for suffix in ["+ptx", "-real", "-virtual"] {
        rest = rest.strip_suffix(suffix).unwrap_or(rest);
    }
    let number = rest.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let digits = match number.split_once('.') {
        Some((major, minor)) if minor.len() == 1 => format!("{major}{minor}"),
        _ => number.to_owned(),
    };
    let processor = NvidiaProcessor::with_sm(digits.parse().ok()?)?;
    Some((processor.sm, &rest[number.len()..]))
}
