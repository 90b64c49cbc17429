use fatbin_format::TargetId;
use fatbin_format::code_object::{Format, spirv};

use super::{Processor, Targets};

/// They all run the one target, so they count as one processor.
const PRODUCTS: &[&str] = &[
    "Intel Arc",
    "Intel Iris Xe",
    "Intel UHD Graphics",
    "Intel Data Center GPU",
];

/// What a user may write who knows other tools.
const OTHER_NAMES: [&str; 9] = [
    "intel",
    "opencl",
    "spirv",
    "spir-v",
    "spir64",
    "spir64_gen",
    "dg2",
    "pvc",
    "bmg",
];

pub struct Intel;

impl Targets for Intel {
    fn processors(&self) -> Vec<Processor> {
        vec![(TargetId::spirv().to_string(), PRODUCTS)]
    }

    fn ids_of(&self, _word: &str) -> Option<Vec<String>> {
        None
    }

    fn advice_on(&self, word: &str) -> Option<String> {
        let is_intels = OTHER_NAMES
            .iter()
            .any(|name| name.eq_ignore_ascii_case(word));
        is_intels.then(|| {
            format!("one target serves all Intel's GPUs: write \"spirv64\" in place of {word:?}")
        })
    }

    fn format(&self, id: &TargetId, code_object_version: Option<u8>) -> Result<Format, String> {
        if code_object_version.is_some() {
            let name = id.processor();
            return Err(format!(
                "{name} is built as SPIR-V: remove `code-object-version`"
            ));
        }
        Ok(Format::Spirv(spirv::VERSION))
    }
}
