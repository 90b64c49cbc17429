//! `halo FILE` prints what `cells FILE --until-stable` does, with the rows split among the ranks. Start it with `mpirun`.

#![forbid(unsafe_code)]

mod band;
mod reading;
mod split;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use band::Band;
use fatbin_mpi::mpi::collective::SystemOperation;
use fatbin_mpi::mpi::topology::SimpleCommunicator;
use fatbin_mpi::mpi::traits::{Communicator, CommunicatorCollectives};
use fatbin_mpi::{Ranks, mpi, open_device};

/// The ranks look at their totals together, and so only every so many rounds.
const ROUNDS_PER_LOOK: usize = 8;

fn main() -> ExitCode {
    let started = mpi::initialize_with_threading(mpi::Threading::Funneled);
    let (universe, _) = started.expect("nothing else starts MPI");
    let world = universe.world();
    let device = open_device(&fatbin::embedded!());
    let outcome = Ranks::run(&world, device, |ranks| {
        remove_until_stable(ranks, &world, &file_to_read()?)
    });
    // All ranks have the same news, so one tells it.
    let is_first = world.rank() == 0;
    match outcome {
        Ok(removed) if is_first => println!("{removed}"),
        Ok(_) => {}
        Err(error) => {
            if is_first {
                eprintln!("error: {error:#}");
            }
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}

fn file_to_read() -> Result<PathBuf> {
    let mut arguments = std::env::args_os().skip(1);
    match (arguments.next(), arguments.next()) {
        (Some(file), None) => Ok(file.into()),
        _ => bail!("name one file of `@` and `.`, as in: mpirun -np 4 halo FILE"),
    }
}

fn remove_until_stable(ranks: &Ranks, world: &SimpleCommunicator, file: &Path) -> Result<u64> {
    let start = Instant::now();
    let name = || file.display().to_string();
    let split = reading::measure(ranks, world, file).with_context(name)?;
    let mut band = Band::new(ranks, split)?;
    reading::deal_out(ranks, file, split, band.own_rows()?).with_context(name)?;
    ranks.barrier()?;
    let reading_time = start.elapsed();

    let mut rounds = 0;
    let removed = loop {
        for _ in 1..ROUNDS_PER_LOOK {
            band.run_round()?;
        }
        let before_last = band.removed()?;
        band.run_round()?;
        rounds += ROUNDS_PER_LOOK;
        let by_last = band.removed()? - before_last;

        // After this no rank can fail before it gets to MPI's own sum.
        ranks.barrier()?;
        let mut sums = [0; 2];
        world.all_reduce_into(&[before_last, by_last], &mut sums, SystemOperation::sum());
        let [before_last, by_last] = sums;
        if by_last == 0 {
            break before_last;
        }
    };
    if ranks.rank() == 0 {
        eprintln!(
            "{} ranks, the first on {}: read in {:.3} s, and {rounds} rounds in {:.3} s",
            ranks.count(),
            ranks.device().id(),
            reading_time.as_secs_f64(),
            (start.elapsed() - reading_time).as_secs_f64()
        );
    }
    Ok(removed)
}
