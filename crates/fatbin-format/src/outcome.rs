//! What a device gets and why, in the words and the JSON that the builder and the run time share.

use serde::Serialize;

use crate::TargetId;
use crate::code_object::Header;
use crate::processor::AmdProcessor;
use crate::rank::{Ranking, Refusal};

#[derive(Debug, Default, Serialize)]
pub struct Outcome {
    pub selected: Option<TargetId>,
    pub reason: String,
    pub refused: Vec<Refused>,
    /// The line that `targets.toml` lacks.
    pub add_to_targets: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Refused {
    pub target: TargetId,
    pub reason: String,
}

impl Refused {
    /// Those of `objects` that `ranking` left out though they are for the right processor or family.
    pub fn near_misses(ranking: &Ranking, objects: &[Header]) -> Vec<Self> {
        let refused = |(index, why): &(usize, Refusal)| Self::new(&objects[*index], why);
        ranking.near_misses.iter().map(refused).collect()
    }

    pub fn new(object: &Header, reason: impl ToString) -> Self {
        Self {
            target: object.target.clone(),
            reason: reason.to_string(),
        }
    }
}

impl Outcome {
    /// What it gets and why, then each refusal, then the remedy.
    pub fn phrases(&self) -> Vec<String> {
        let selected = match &self.selected {
            Some(target) => target.to_string(),
            None => "nothing".into(),
        };
        let mut phrases = vec![format!("gets {selected}: {}", self.reason)];
        let amd = self.selected.as_ref().and_then(TargetId::amd);
        if let Some(doubt) = amd.and_then(AmdProcessor::doubt) {
            phrases.push(format!("unverified: {doubt}"));
        }
        for Refused { target, reason } in &self.refused {
            phrases.push(format!("{target} was refused: {reason}"));
        }
        if let Some(line) = &self.add_to_targets {
            phrases.push(format!("add to targets.toml: {line}"));
        }
        phrases
    }
}
