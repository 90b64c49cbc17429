//! Tells from a crate's text what a feature does to it.

/// From the weakest to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Usage {
    /// `#[cfg(feature = "name")]` or `cfg_attr`: there is more code with it.
    Adds,
    /// `cfg!`, `not` or `cfg_if!`: there is other code without it.
    Chooses,
    /// A build script asks cargo for it.
    InBuildScript,
}

pub fn of(feature: &str, source: &str) -> Option<Usage> {
    let lines = source
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"));
    let code: String = lines.flat_map(str::split_whitespace).collect();
    let variable = format!(
        "\"CARGO_FEATURE_{}\"",
        feature.to_uppercase().replace('-', "_")
    );
    let asks_for_all =
        code.contains("\"CARGO_CFG_FEATURE\"") && code.contains(&format!("\"{feature}\""));
    if code.contains(&variable) || asks_for_all {
        return Some(Usage::InBuildScript);
    }
    let test = format!("feature=\"{feature}\"");
    let usage_at = |(position, _)| {
        let (before, condition) = code[..position].rsplit_once("cfg")?;
        let is_an_attribute = condition.starts_with('(') && !before.ends_with("if#[");
        let is_cfg_attr = condition.starts_with("_attr");
        let only_adds = is_cfg_attr || (is_an_attribute && !is_negated(condition));
        Some(if only_adds {
            Usage::Adds
        } else {
            Usage::Chooses
        })
    };
    code.match_indices(&test).filter_map(usage_at).max()
}

/// Whether a `not(` is still open at the end of `condition`.
fn is_negated(condition: &str) -> bool {
    let mut open = Vec::new();
    for (position, character) in condition.char_indices() {
        match character {
            '(' => open.push(condition[..position].ends_with("not")),
            ')' => drop(open.pop()),
            _ => {}
        }
    }
    open.contains(&true)
}

#[test]
fn adding_is_told_from_choosing() {
    use Usage::*;

    for (source, expected) in [
        ("#[cfg(feature = 'finer')] mod a;", None),
        ("// cfg!(feature = 'fine')", None),
        ("#[cfg(feature = 'fine')] mod a;", Some(Adds)),
        ("#[cfg(all(not(test), feature='fine'))] mod a;", Some(Adds)),
        ("#![cfg_attr(not(feature = 'fine'), no_std)]", Some(Adds)),
        (
            "#[cfg(not(any(a, feature = 'fine')))] mod a;",
            Some(Chooses),
        ),
        ("if cfg!(feature = 'fine') {}", Some(Chooses)),
        ("cfg_if! { if #[cfg(feature = 'fine')] {} }", Some(Chooses)),
        ("env::var('CARGO_FEATURE_FINE')", Some(InBuildScript)),
    ] {
        assert_eq!(
            of("fine", &source.replace('\'', "\"")),
            expected,
            "{source}"
        );
    }
}
