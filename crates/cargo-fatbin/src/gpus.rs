//! The real GPUs that fatbin knows, by processor and by product name.

use anyhow::{Result, bail};
use fatbin_format::code_object::Header;
use fatbin_format::rank::rank;
use fatbin_format::{Feature, TargetId};
use serde::Serialize;

use crate::output::join;
use crate::vendors;

/// A real processor, and the products that have it.
#[derive(Clone, Serialize)]
pub struct Gpu {
    pub processor: TargetId,
    pub products: &'static [&'static str],
}

pub fn known_gpus() -> impl Iterator<Item = Gpu> {
    let processors = vendors::all().flat_map(|vendor| vendor.processors());
    processors.filter_map(|(name, products)| {
        let processor = TargetId::bare(&name)?;
        Some(Gpu {
            processor,
            products,
        })
    })
}

impl Gpu {
    /// Every ID that it can report, the usual one first.
    pub fn variants(&self) -> Vec<TargetId> {
        let mut variants = vec![self.processor.clone()];
        let Some(amd) = self.processor.amd() else {
            return variants;
        };
        for feature in Feature::ALL {
            if !amd.has(feature) {
                continue;
            }
            let usual = feature == Feature::Sramecc;
            let mut with_both_settings = Vec::new();
            for id in variants {
                with_both_settings.push(id.clone().with_feature(feature, Some(usual)));
                with_both_settings.push(id.with_feature(feature, Some(!usual)));
            }
            variants = with_both_settings;
        }
        variants
    }

    /// Whether `object` runs on some variant of it.
    pub fn runs(&self, object: &Header) -> bool {
        self.variants().iter().any(|variant| {
            let ranking = rank(variant, None, std::slice::from_ref(object));
            !ranking.candidates.is_empty()
        })
    }
}

/// A target ID, or the usual ID of a product such as `RX 6700 XT`.
pub fn find_device(text: &str) -> Result<TargetId> {
    let error = match text.parse::<TargetId>() {
        Ok(id) if id.is_generic() => {
            bail!("{id} is a target and no device: name one of its members")
        }
        Ok(id) => return Ok(id),
        Err(error) => error,
    };
    let wanted = product_words(text);
    let is_intels = |word: &String| ["intel", "arc", "iris", "uhd"].contains(&word.as_str());
    if wanted.iter().any(is_intels) {
        return Ok(TargetId::spirv());
    }
    let mut found = with_product(|words| words == wanted);
    if found.is_empty() && !wanted.is_empty() {
        found = with_product(|words| words.windows(wanted.len()).any(|window| window == wanted));
    }
    let lower = text.to_lowercase();
    let was_meant_as_an_id = lower.contains("gfx") || lower.contains("sm_");
    match &found[..] {
        [only] => Ok(only.variants().swap_remove(0)),
        [] if was_meant_as_an_id => Err(error.into()),
        [] => bail!(
            "{text:?} is no GPU that fatbin knows by name: give its ID, such as gfx1031, which `rocminfo` prints, sm_86 or spirv64"
        ),
        several => {
            bail!(
                "{text:?} could be {}: give more of the name",
                join(several.iter().map(|gpu| &gpu.processor), " or ")
            )
        }
    }
}

/// Those with a product whose [words](product_words) match.
fn with_product(is_match: impl Fn(&[String]) -> bool) -> Vec<Gpu> {
    let product_matches = |product: &&str| is_match(&product_words(product));
    known_gpus()
        .filter(|gpu| gpu.products.iter().any(product_matches))
        .collect()
}

/// Runs of letters and of digits, without the brand, so that `rx6700xt` is `AMD Radeon RX 6700 XT`.
fn product_words(name: &str) -> Vec<String> {
    const BRANDS: [&str; 9] = [
        "amd", "radeon", "instinct", "nvidia", "geforce", "tesla", "tm", "r", "graphics",
    ];
    let characters: Vec<char> = name.to_lowercase().chars().collect();
    let runs = characters.chunk_by(|a, b| {
        (a.is_alphabetic(), a.is_numeric()) == (b.is_alphabetic(), b.is_numeric())
    });
    runs.filter(|run| run[0].is_alphanumeric())
        .map(String::from_iter)
        .filter(|word| !BRANDS.contains(&word.as_str()))
        .collect()
}
