//! Every rank's kernel fetches the data of the next rank on its node. Start it with `mpirun`.

#![forbid(unsafe_code)]

use anyhow::{Context, Result, ensure};
use fatbin_mpi::{Ranks, mpi, open_device};
use getmem::{BLOCK_THREADS, PER_BLOCK, value_at};

/// The last block has less to do than the others.
const LEN: usize = 100_001;

fn main() -> Result<()> {
    let started = mpi::initialize_with_threading(mpi::Threading::Funneled);
    let (universe, _) = started.context("MPI has been started already")?;
    let device = open_device(&fatbin::embedded!());
    let report = Ranks::run(&universe.world(), device, fetch_from_next)?;
    println!("{report}");
    Ok(())
}

fn fetch_from_next(ranks: &Ranks) -> Result<String> {
    let device = ranks.device();
    let rank = ranks.rank();
    let mut values = ranks.symmetric(LEN)?;
    device.launch(LEN, getmem::write_values(rank, &mut values.own_mut()?))?;

    let mut later_ranks = (rank + 1..ranks.count()).chain(0..rank);
    let next = later_ranks.find(|&other| values.reaches(other));
    let next = next.unwrap_or(rank);

    let mut copy = device.zeroed(LEN)?;
    let threads = LEN.div_ceil(PER_BLOCK) * BLOCK_THREADS;
    let mut window = values.open()?;
    device.launch(threads, getmem::fetch_values(&mut window, next, &mut copy))?;
    window.close()?;

    for (index, found) in copy.to_vec()?.into_iter().enumerate() {
        let expected = value_at(next, index);
        ensure!(
            found == expected,
            "element {index} of rank {next} is {found:#x}, not {expected:#x}"
        );
    }
    Ok(format!(
        "rank {rank} on {} has fetched the {LEN} elements of rank {next}, and all are right",
        device.id()
    ))
}
