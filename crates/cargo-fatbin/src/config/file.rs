//! The syntax of `targets.toml`, which is [TOML](https://toml.io).

use std::collections::HashMap;
use std::fmt;
use std::path::PathBuf;

use anyhow::{Result, anyhow};
use serde::de::value::MapAccessDeserializer;
use serde::{Deserialize, Deserializer, de};
use toml::Spanned;

use super::source::Source;
use super::spelling;
use crate::host_target::HostTarget;

const MAX_HOSTS: usize = 100;

pub struct Contents {
    pub kernels: PathBuf,
    pub has_named_kernels: bool,
    pub host: PathBuf,
    pub entries: Vec<Entry>,
    pub hosts: Vec<HostTarget>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    kernels: Option<PathBuf>,
    host: Option<PathBuf>,
    #[serde(default)]
    targets: Vec<Spanned<IdOrTable>>,
    #[serde(default)]
    hosts: Vec<Spanned<String>>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Entry {
    id: String,
    #[serde(alias = "wave_size")]
    pub wave_size: Option<u32>,
    #[serde(alias = "code_object_version")]
    pub code_object_version: Option<u8>,
    /// In the file's text; `None` on the command line.
    #[serde(skip)]
    offset: Option<usize>,
}

impl Entry {
    pub fn from_flag(list: &str) -> Self {
        Self {
            id: list.into(),
            ..Self::default()
        }
    }

    /// An entry may be a pasted list. An empty one in the file is kept, to be refused.
    pub fn ids(&self) -> Vec<String> {
        let is_separator = |c: char| c == ',' || c == ';' || c.is_whitespace();
        let mut words: Vec<_> = self.id.split(is_separator).collect();
        words.retain(|word| !word.is_empty());
        if words.is_empty() {
            words.push("");
        }
        // `75-real;75-virtual` names one target in two ways, which is no mistake.
        let mut first_spellings = HashMap::new();
        let mut ids = Vec::new();
        for word in words {
            for id in spelling::ids_of(word) {
                let first = *first_spellings.entry(id.clone()).or_insert(word);
                if first == word {
                    ids.push(id);
                }
            }
        }
        ids
    }

    /// Such as `on line 7`.
    pub fn place_in(&self, source: &Source) -> String {
        match self.offset {
            Some(offset) => format!("on line {}", source.line_number(offset)),
            None => "earlier in the list".into(),
        }
    }

    /// `problem`, with the place where this entry was written.
    pub fn describe(&self, problem: &str, source: &Source) -> String {
        match self.offset {
            Some(offset) => source.quote(offset, problem),
            None => format!("--offload-arch: {problem}"),
        }
    }
}

/// Serde's untagged enums would lose both the position and the cause of an error.
struct IdOrTable(Entry);

impl<'de> Deserialize<'de> for IdOrTable {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = Entry;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a target such as \"gfx1100\" or { id = \"gfx1100\", wave-size = 64 }")
            }

            fn visit_str<E: de::Error>(self, id: &str) -> Result<Entry, E> {
                Ok(Entry::from_flag(id))
            }

            fn visit_map<A: de::MapAccess<'de>>(self, table: A) -> Result<Entry, A::Error> {
                Entry::deserialize(MapAccessDeserializer::new(table))
            }
        }

        deserializer.deserialize_any(Visitor).map(Self)
    }
}

pub fn parse(source: &Source) -> Result<Contents> {
    let file: File = toml::from_str(source.text()).map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start);
        anyhow!(source.quote(offset, error.message()))
    })?;
    let placed = |entry: Spanned<IdOrTable>| Entry {
        offset: Some(entry.span().start),
        ..entry.into_inner().0
    };
    Ok(Contents {
        hosts: parse_hosts(&file.hosts, source)?,
        has_named_kernels: file.kernels.is_some(),
        kernels: file.kernels.unwrap_or("gpu".into()),
        host: file.host.unwrap_or("cpu".into()),
        entries: file.targets.into_iter().map(placed).collect(),
    })
}

fn parse_hosts(names: &[Spanned<String>], source: &Source) -> Result<Vec<HostTarget>> {
    let mut hosts = Vec::new();
    for name in names {
        let refuse = |problem: String| anyhow!(source.quote(name.span().start, &problem));
        let host = name.get_ref().parse().map_err(refuse)?;
        if hosts.contains(&host) {
            return Err(refuse(format!("{host} is listed twice: keep one")));
        }
        if hosts.len() == MAX_HOSTS {
            let problem = format!("there are more hosts than the limit of {MAX_HOSTS}");
            return Err(refuse(problem));
        }
        hosts.push(host);
    }
    Ok(hosts)
}
