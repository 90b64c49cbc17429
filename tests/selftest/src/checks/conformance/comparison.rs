//! Finds and words the differences between a device's outcomes and the host's.

use std::fmt::Write;
use std::sync::atomic::Ordering;

use anyhow::{Result, bail};
use selftest::conformance::{Bits, Operands, Outcome, Recorder};

/// How many failing operations a verdict shows.
const MOST_SHOWN: usize = 12;

/// An operation that failed, in whichever memory and with whichever ordering.
struct Difference {
    subject: &'static str,
    operation: &'static str,
    first_case: String,
    cases: usize,
}

#[derive(Default)]
pub struct Differences(Vec<Difference>);

impl Differences {
    fn note(
        &mut self,
        subject: &'static str,
        operation: &'static str,
        case: impl FnOnce() -> String,
    ) {
        let is_same =
            |known: &&mut Difference| known.subject == subject && known.operation == operation;
        match self.0.iter_mut().find(is_same) {
            Some(known) => known.cases += 1,
            None => self.0.push(Difference {
                subject,
                operation,
                first_case: case(),
                cases: 1,
            }),
        }
    }

    pub fn verdict(self) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        let mut text = format!("operations that differ from the CPU's: {}", self.0.len());
        for difference in self.0.iter().take(MOST_SHOWN) {
            let Difference {
                subject,
                operation,
                first_case,
                cases,
            } = difference;
            write!(
                text,
                "\n  {subject} `{operation}`{first_case} (cases: {cases})"
            )?;
        }
        bail!(text)
    }
}

/// Takes the host's outcomes for one thread's operands, and holds each against the device's.
pub struct Comparison<'a> {
    subject: &'static str,
    operands: Operands,
    found: std::slice::Iter<'a, Bits>,
    place: Option<&'static str>,
    ordering: Option<Ordering>,
    differences: &'a mut Differences,
}

impl<'a> Comparison<'a> {
    pub fn new(
        subject: &'static str,
        operands: Operands,
        found: &'a [Bits],
        differences: &'a mut Differences,
    ) -> Self {
        Self {
            subject,
            operands,
            found: found.iter(),
            place: None,
            ordering: None,
            differences,
        }
    }

    fn note(&mut self, operation: &'static str, found: Bits, expected: Bits) {
        self.differences.note(self.subject, operation, || {
            let [a, b, c] = self.operands;
            let setting = match (self.place, self.ordering) {
                (Some(place), Some(ordering)) => format!(", {ordering:?}, {place},"),
                _ => String::new(),
            };
            let found = in_hex(found);
            let expected = in_hex(expected);
            format!(
                "{setting} with a = {a:#x}, b = {b:#x}, c = {c:#x} gives {found}, not {expected}"
            )
        });
    }
}

impl Recorder for Comparison<'_> {
    // Or the host's build would hold thousands of copies.
    #[inline(never)]
    fn record_if(&mut self, is_specified: bool, operation: &'static str, expected: impl Outcome) {
        let found = *self.found.next().expect("room for every outcome");
        if is_specified && !expected.allows(found) {
            self.note(operation, found, expected.bits());
        }
    }

    fn set_place(&mut self, place: &'static str) {
        self.place = Some(place);
    }

    fn set_ordering(&mut self, ordering: Ordering) {
        self.ordering = Some(ordering);
    }
}

fn in_hex(Bits { low, high, flag }: Bits) -> String {
    let number = match high {
        0 => format!("{low:#x}"),
        _ => format!("{high:#x}_{low:016x}"),
    };
    match flag {
        0 => number,
        _ => format!("{number} and None, Err or overflow"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict_on(found: impl Outcome, expected: impl Outcome) -> Result<()> {
        let mut differences = Differences::default();
        let found = [found.bits()];
        Comparison::new("f32", [1, 2, 255], &found, &mut differences).record("a % b", expected);
        differences.verdict()
    }

    #[test]
    fn only_the_bits_of_a_nan_may_differ() {
        assert!(verdict_on(-f32::NAN, f32::NAN).is_ok());
        assert!(verdict_on(f32::INFINITY, f32::NAN).is_err());
        assert!(verdict_on(f64::NAN, 1.0_f64).is_err());
        assert!(verdict_on(Some(0_u8), None::<u8>).is_err());
        assert!(verdict_on(1_u128 << 64, 0_u128).is_err());

        let error = verdict_on(0.0_f32, -0.0_f32).unwrap_err().to_string();
        let case = "f32 `a % b` with a = 0x1, b = 0x2, c = 0xff gives 0x0, not 0x80000000";
        assert!(error.contains(case), "{error}");
    }
}
