use fatbin_format::code_object::Format;
use fatbin_format::processor::{AMD, AmdProcessor, Kind};
use fatbin_format::{Feature, TargetId};

use super::{Processor, Targets};

pub struct Amd;

impl Targets for Amd {
    fn processors(&self) -> Vec<Processor> {
        let real = AMD.iter().filter(|amd| amd.kind != Kind::Generic);
        real.map(|amd| (amd.name.to_owned(), amd.products))
            .collect()
    }

    /// The families of AMD's TheRock, such as `gfx110X-all`.
    fn ids_of(&self, word: &str) -> Option<Vec<String>> {
        let (pattern, kind) = word.split_once('-').unwrap_or((word, "all"));
        let is_of_kind: fn(&AmdProcessor) -> bool = match kind {
            "all" => |amd| amd.kind != Kind::Generic,
            "dgpu" => |amd| amd.kind == Kind::Discrete,
            "igpu" => |amd| amd.kind == Kind::Integrated,
            // For data centres.
            "dcgpu" => |amd| amd.kind == Kind::Discrete && amd.has(Feature::Sramecc),
            _ => return None,
        };
        let fits = |name: &str| match pattern.strip_suffix('x') {
            Some(stem) => name.len() == pattern.len() && name.starts_with(stem),
            None => name == pattern,
        };
        let members = AMD.iter().filter(|amd| is_of_kind(amd) && fits(amd.name));
        let names: Vec<_> = members.map(|amd| amd.name.to_owned()).collect();
        (!names.is_empty()).then_some(names)
    }

    fn advice_on(&self, _word: &str) -> Option<String> {
        None
    }

    fn format(&self, id: &TargetId, code_object_version: Option<u8>) -> Result<Format, String> {
        let usual = if id.is_generic() { 6 } else { 5 };
        let version = code_object_version.unwrap_or(usual);
        if id.is_generic() && version < 6 {
            let name = id.processor();
            return Err(format!(
                "generic targets such as {name} need code object version 6: remove `code-object-version`"
            ));
        }
        if !(4..=6).contains(&version) {
            return Err(format!(
                "there is no code object version {version} to build: use 4, 5 or 6"
            ));
        }
        Ok(Format::CodeObject(version))
    }
}
