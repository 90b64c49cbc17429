//! [Target IDs](https://clang.llvm.org/docs/ClangOffloadBundler.html#target-id): `gfx90a:sramecc+:xnack-`,
//! `gfx11-generic`, `sm_75`, `spirv64`.

use std::fmt;
use std::str::FromStr;

use crate::processor::{AMD, AmdProcessor, Kind, NVIDIA, NvidiaProcessor};
use crate::{Feature, Vendor};

/// The one target of all Intel's GPUs, whose driver compiles it.
const SPIRV: &str = "spirv64";

/// A well-formed ID of a device or of what code was built for. Its processor may be newer than our table.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TargetId {
    processor: String,
    /// By [`Feature`]; `None` is "any".
    features: [Option<bool>; 2],
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ParseTargetError {
    #[error("{name:?} is not a processor that fatbin knows{}", advice(name))]
    UnknownProcessor { name: String },
    #[error("{0:?} is not a feature: write `xnack` or `sramecc`, then `+` or `-`")]
    UnknownFeature(String),
    #[error("{} is given twice: keep one", .0.name())]
    RepeatedFeature(Feature),
    #[error("{processor} has no {} setting: remove it", feature.name())]
    UnsupportedFeature { processor: String, feature: Feature },
}

fn advice(name: &str) -> String {
    let known = AMD
        .iter()
        .map(|amd| amd.name.to_owned())
        .chain(NVIDIA.iter().map(|nvidia| format!("sm_{}", nvidia.sm)))
        .chain([SPIRV.to_owned()]);
    let nearest = known
        .map(|known| (strsim::osa_distance(name, &known), known))
        .min_by_key(|(distance, _)| *distance);
    match nearest {
        Some((0..=2, known)) => format!(": did you mean {known}?"),
        _ => ": `cargo fatbin targets --all` lists those".to_owned(),
    }
}

impl FromStr for TargetId {
    type Err = ParseTargetError;

    /// Takes any letter case, and the triple in front as rocminfo and the bundler print it.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const LONGEST: usize = 96;
        let text: String = text
            .trim()
            .chars()
            .take(LONGEST)
            .map(|c| c.to_ascii_lowercase())
            .collect();
        let mut parts = without_triple(&text).split(':').map(str::trim);
        let name = parts.next().unwrap_or_default();
        let mut id = Self::bare(name)
            .ok_or_else(|| ParseTargetError::UnknownProcessor { name: name.into() })?;
        for part in parts {
            let (feature, is_on) = Feature::parse_signed(part)
                .ok_or_else(|| ParseTargetError::UnknownFeature(part.into()))?;
            if id.vendor() != Vendor::Amd {
                return Err(ParseTargetError::UnsupportedFeature {
                    processor: id.processor,
                    feature,
                });
            }
            if id.feature(feature).is_some() {
                return Err(ParseTargetError::RepeatedFeature(feature));
            }
            id.features[feature as usize] = Some(is_on);
        }
        Ok(id)
    }
}

/// `gfx90a` for `hipv4-amdgcn-amd-amdhsa--gfx90a`.
fn without_triple(text: &str) -> &str {
    let around_triple = Vendor::ALL
        .iter()
        .find_map(|vendor| text.split_once(vendor.triple()));
    match around_triple {
        Some(("" | "hip-" | "hipv4-", id)) => id.trim_start_matches('-'),
        _ => text,
    }
}

fn is_processor_name(name: &str) -> bool {
    if let Some(version) = name.strip_prefix("gfx") {
        return match version.strip_suffix("-generic") {
            Some(family) => family
                .splitn(2, '-')
                .all(|number| is_short_number(number, 10)),
            None => version.len() >= 3 && is_short_number(version, 16),
        };
    }
    if let Some(version) = name.strip_prefix("sm_") {
        let number = version.strip_suffix(['a', 'f']).unwrap_or(version);
        return is_short_number(number, 10);
    }
    name == SPIRV
}

fn is_short_number(text: &str, radix: u32) -> bool {
    (1..=4).contains(&text.len()) && text.chars().all(|c| c.is_digit(radix))
}

impl TargetId {
    /// The ID with no features, if `name` has the form of a processor's name.
    pub fn bare(name: &str) -> Option<Self> {
        is_processor_name(name).then(|| Self {
            processor: name.to_ascii_lowercase(),
            features: [None; 2],
        })
    }

    pub fn spirv() -> Self {
        Self {
            processor: SPIRV.into(),
            features: [None; 2],
        }
    }

    /// Parses something to build for: the processor is in our table and has the features.
    pub fn parse_known(text: &str) -> Result<Self, ParseTargetError> {
        let id: Self = text.parse()?;
        let amd = id.amd();
        let is_known = amd.is_some() || id.nvidia().is_some() || id.vendor() == Vendor::Intel;
        if !is_known {
            return Err(ParseTargetError::UnknownProcessor { name: id.processor });
        }
        for (feature, _) in id.stated_features() {
            if !amd.is_some_and(|amd| amd.has(feature)) {
                return Err(ParseTargetError::UnsupportedFeature {
                    processor: id.processor,
                    feature,
                });
            }
        }
        Ok(id)
    }

    pub fn processor(&self) -> &str {
        &self.processor
    }

    pub fn vendor(&self) -> Vendor {
        if self.processor.starts_with("gfx") {
            Vendor::Amd
        } else if self.processor == SPIRV {
            Vendor::Intel
        } else {
            Vendor::Nvidia
        }
    }

    pub fn amd(&self) -> Option<&'static AmdProcessor> {
        AmdProcessor::named(&self.processor)
    }

    pub fn nvidia(&self) -> Option<&'static NvidiaProcessor> {
        NvidiaProcessor::with_sm(self.sm()?)
    }

    /// 75 for `sm_75`. `None` for `sm_90a`, which runs on no other SM.
    pub fn sm(&self) -> Option<u32> {
        self.processor.strip_prefix("sm_")?.parse().ok()
    }

    /// 10 for `gfx1030` and for `gfx10-3-generic`.
    pub fn amd_major(&self) -> Option<u32> {
        let version = self.processor.strip_prefix("gfx")?;
        let major = match version.split_once('-') {
            Some((major, _)) => major,
            // The minor version and the stepping have a digit each.
            None => &version[..version.len() - 2],
        };
        major.parse().ok()
    }

    /// Those that code for it can have, the usual one first.
    pub fn wave_sizes(&self) -> &'static [u32] {
        match (self.vendor(), self.amd()) {
            // Every GPU of Intel's has 16 lanes, and the later ones no longer have 8.
            (Vendor::Intel, _) => &[16, 8, 32],
            (_, Some(amd)) => amd.wave_sizes,
            _ if self.amd_major() == Some(9) => &[64],
            _ => &[32],
        }
    }

    pub fn is_generic(&self) -> bool {
        self.processor.ends_with("-generic")
    }

    pub fn is_integrated(&self) -> bool {
        self.amd().is_some_and(|amd| amd.kind == Kind::Integrated)
    }

    pub fn feature(&self, feature: Feature) -> Option<bool> {
        self.features[feature as usize]
    }

    pub fn with_feature(mut self, feature: Feature, setting: Option<bool>) -> Self {
        self.features[feature as usize] = setting;
        self
    }

    pub fn stated_features(&self) -> impl Iterator<Item = (Feature, bool)> + use<> {
        Feature::ALL
            .into_iter()
            .zip(self.features)
            .filter_map(|(feature, setting)| Some((feature, setting?)))
    }

    /// Whether both are for one processor and some device would match both.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.processor == other.processor
            && self
                .stated_features()
                .all(|(feature, is_on)| other.feature(feature) != Some(!is_on))
    }
}

impl fmt::Display for TargetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = self.processor.clone();
        for (feature, is_on) in self.stated_features() {
            text += ":";
            text += &feature.signed(is_on);
        }
        f.pad(&text)
    }
}

impl serde::Serialize for TargetId {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
