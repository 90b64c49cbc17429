//! Runs the checks that are named, or all, and prints a line for each. Start it with `mpirun`.

mod exports;
mod failures;
mod heap;
mod messages;

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use fatbin::Device;
use fatbin_mpi::mpi::topology::SimpleCommunicator;
use fatbin_mpi::mpi::traits::Communicator;
use fatbin_mpi::{Ranks, mpi, open_device};

/// One rank's place in the job.
struct Job {
    world: SimpleCommunicator,
    device: Device,
}

impl Job {
    fn run<T>(&self, job: impl FnOnce(&Ranks) -> Result<T>) -> Result<T> {
        Ranks::run(&self.world, Ok(self.device.clone()), job)
    }
}

type Checks = &'static [(&'static str, fn(&Job) -> Result<()>)];

const GROUPS: [Checks; 4] = [
    heap::CHECKS,
    messages::CHECKS,
    exports::CHECKS,
    failures::CHECKS,
];

fn main() -> Result<ExitCode> {
    let started = mpi::initialize_with_threading(mpi::Threading::Funneled);
    let (universe, _) = started.context("MPI has been started already")?;
    let Err(error) = run(universe.world()) else {
        return Ok(ExitCode::SUCCESS);
    };
    // In one write, or the ranks' words would mix, and while MPI runs, or the launcher could end this rank first.
    let line = format!("Error: {error:#}\n");
    eprint!("{line}");
    Ok(ExitCode::FAILURE)
}

fn run(world: SimpleCommunicator) -> Result<()> {
    let device = open_device(&fatbin::embedded!());
    let device = Ranks::run(&world, device, |ranks| anyhow::Ok(ranks.device().clone()))?;
    let job = Job { world, device };
    let named: Vec<String> = std::env::args().skip(1).collect();
    // These two are for the launcher's caller to judge.
    if named == ["killed"] {
        return failures::killed(&job);
    }
    if named == ["large"] {
        return job.run(|ranks| Ok(ranks.symmetric::<u8>(16 << 20).map(drop)?));
    }
    ensure_known(&named)?;
    for &(name, check) in GROUPS.into_iter().flatten() {
        if !named.is_empty() && !named.iter().any(|wanted| wanted == name) {
            continue;
        }
        let rank = job.world.rank();
        if let Err(error) = check(&job).and_then(|()| check_that_nothing_is_shared()) {
            println!("{name}: FAILED on rank {rank}: {error:#}");
            job.world.abort(1);
        }
        if rank == 0 {
            println!("{name}: ok");
        }
    }
    Ok(())
}

/// A misspelt name must not pass by running nothing.
fn ensure_known(names: &[String]) -> Result<()> {
    let known = Vec::from_iter(GROUPS.into_iter().flatten().map(|(name, _)| *name));
    for name in names {
        ensure!(
            known.contains(&name.as_str()),
            "`{name}` is no check: name some of {}",
            known.join(", ")
        );
    }
    Ok(())
}

/// How many of fatbin's shared files this process has mapped.
fn shared_files() -> Result<usize> {
    let maps = std::fs::read_to_string("/proc/self/maps")?;
    Ok(maps.matches("memfd:fatbin-").count())
}

fn check_that_nothing_is_shared() -> Result<()> {
    let count = shared_files()?;
    ensure!(count == 0, "{count} shared files are left");
    Ok(())
}

/// Names the first element that differs.
fn same<T: PartialEq + std::fmt::Debug>(found: &[T], expected: &[T]) -> Result<()> {
    ensure!(found.len() == expected.len(), "the lengths differ");
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        ensure!(
            found == expected,
            "element {index} is {found:?}, not {expected:?}"
        );
    }
    Ok(())
}

/// They differ by rank and by element.
fn numbers_of(rank: usize, len: usize) -> Vec<u32> {
    let number = |index| (index as u32).wrapping_mul(64) + rank as u32 + 1;
    (0..len).map(number).collect()
}

fn fails_with<T>(outcome: Result<T, impl std::fmt::Display>, words: &str) -> Result<()> {
    let message = outcome.err().map(|error| format!("{error:#}"));
    let has_words = message.as_ref().is_some_and(|text| text.contains(words));
    ensure!(
        has_words,
        "expected an error about {words:?}, got {message:?}"
    );
    Ok(())
}
