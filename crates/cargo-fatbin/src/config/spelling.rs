//! Targets as other tools write them: PyTorch's `8.0+PTX`, CMake's `75-real`, nvcc's `compute_75`, and the
//! families of AMD's TheRock, such as `gfx110X-all`.

use crate::vendors;

/// The IDs that `word` stands for. One that is in no other tool's spelling stands for itself.
pub fn ids_of(word: &str) -> Vec<String> {
    let lower = word.to_ascii_lowercase();
    let ids = vendors::all().find_map(|vendor| vendor.ids_of(&lower));
    ids.unwrap_or_else(|| vec![word.into()])
}

/// What to write in place of a word that other tools take, and that has no plain meaning here.
pub fn advice_on(word: &str) -> Option<String> {
    match word.to_ascii_lowercase().as_str() {
        "native" | "auto" => Some(format!(
            "{word:?} would make a release depend on the machine that builds it: name the GPUs, as `cargo fatbin doctor` shows them; `cargo fatbin run` and `test` pick this machine's from the list"
        )),
        "all" | "all-major" | "common" => Some(format!(
            "{word:?} means other GPUs in every tool: write \"sm_35\" for all of NVIDIA's, and take AMD's from `cargo fatbin targets --all`"
        )),
        "90a" => Some("\"90a\" could be of either vendor: write gfx90a or sm_90".into()),
        _ => vendors::all().find_map(|vendor| vendor.advice_on(word)),
    }
}
