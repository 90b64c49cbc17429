//! What a device would get from a list of targets. It asks the same ranking that programs use at run time.

use std::fmt;

use fatbin_format::code_object::Header;
use fatbin_format::rank::{self, Fit, Ranking};
use fatbin_format::{Outcome, Refused, TargetId, Version};
use serde::Serialize;

#[derive(Serialize)]
pub struct Verdict {
    device: TargetId,
    #[serde(flatten)]
    outcome: Outcome,
    /// Generics that the driver is offered for a processor that our table lacks.
    last_resort: Vec<TargetId>,
}

impl Verdict {
    pub fn new(device: &TargetId, runtime: Option<Version>, objects: &[Header]) -> Self {
        let ranking = rank::rank(device, runtime, objects);
        Self::of(ranking, device, runtime, objects)
    }

    pub fn of(
        ranking: Ranking,
        device: &TargetId,
        runtime: Option<Version>,
        objects: &[Header],
    ) -> Self {
        let entry_to_add = ranking.entry_to_add(device, runtime, objects);
        let refused = Refused::near_misses(&ranking, objects);
        let target = |&(index, _): &(usize, Fit)| objects[index].target.clone();
        let (guesses, sure): (Vec<_>, Vec<_>) = ranking
            .candidates
            .into_iter()
            .partition(|&(_, fit)| fit == Fit::Guess);
        let reason = match sure.first() {
            Some((_, fit)) => fit.to_string(),
            None => "no target is known to run on it".into(),
        };
        let outcome = Outcome {
            selected: sure.first().map(target),
            reason,
            refused,
            add_to_targets: entry_to_add.filter(|_| sure.is_empty()),
        };
        Self {
            device: device.clone(),
            outcome,
            last_resort: guesses.iter().map(target).collect(),
        }
    }

    pub fn selected(&self) -> Option<&TargetId> {
        self.outcome.selected.as_ref()
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} {}", self.device, self.outcome.phrases().join("\n  "))?;
        for guess in &self.last_resort {
            writeln!(f, "  {guess} is tried last: {}", Fit::Guess)?;
        }
        Ok(())
    }
}
