//! What choosing the code costs a program when it starts.

use std::time::Instant;

use anyhow::{Result, ensure};
use fatbin_format::bundle::Bundle;
use fatbin_format::code_object::Header;

use crate::bench::Bench;

pub fn run(bench: &Bench) -> Result<()> {
    let seconds = unpack_and_rank(&std::fs::read(&bench.bundle)?)?;
    let context = bench.seconds_to_create_context;
    println!(
        "unpack and rank: {:.3} ms, {:.2}% of a context's {:.0} ms",
        seconds * 1e3,
        100.0 * seconds / context,
        context * 1e3
    );
    Ok(())
}

/// Once, cold, as a program does it.
fn unpack_and_rank(bundle: &[u8]) -> Result<f64> {
    let start = Instant::now();
    let bundle = Bundle::parse(bundle)?;
    let headers = bundle
        .entries()
        .map(|(_, bytes)| Header::parse(bytes))
        .collect::<Result<Vec<_>, _>>()?;
    let ranking = fatbin_format::rank::rank(&"sm_90".parse()?, None, &headers);
    ensure!(!ranking.candidates.is_empty(), "the bundle has no PTX");
    Ok(start.elapsed().as_secs_f64())
}
