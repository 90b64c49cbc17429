//! The kernels of `cells`.

use anyhow::{Result, ensure};
use cells::generate;
use cells::grid::{Grid, Shape};
use cells::method::{Cells, Method, Strips};

use crate::bench::Bench;
use crate::timing::{Work, compare, medians};

const SIDE: usize = 32768;
/// Its rows end in the middle of a word.
const ODD_SIDE: usize = 32749;
/// A peer spreads its count over this many words.
const SLOTS: usize = 1024;

pub fn run(bench: &Bench) -> Result<()> {
    let strip = time_strips(bench)?;
    let cell = time_cells(bench)?;
    let gigacells = (SIDE * SIDE) as f64 / 1e9;
    println!(
        "Gcell/s: strip {:.0}, cell {:.0}",
        gigacells / strip,
        gigacells / cell
    );
    Ok(())
}

/// Prints the comparisons, and gives our seconds.
fn time_strips(bench: &Bench) -> Result<f64> {
    let slots = bench.device.zeroed::<u64>(SLOTS)?;
    let even = checked_grid::<Strips>(bench, SIDE, &["peer_strip"])?;
    let odd = checked_grid::<Strips>(bench, ODD_SIDE, &["peer_strip"])?;
    let peer = |name| bench.peer(name, &even.cells, &slots, [SIDE; 2]);
    let works: [Work; 4] = [
        &mut counting(bench, &even)?,
        &mut counting(bench, &odd)?,
        &mut peer("peer_strip")?,
        &mut peer("peer_read")?,
    ];
    let [strip, odd_strip, peer_strip, read] = medians(works, bench.on_device(20))?;
    compare("strip", strip, "reading alone", read);
    compare("strip", strip, "CUDA C++", peer_strip);
    let scaled = odd_strip * (SIDE as f64 / ODD_SIDE as f64).powi(2);
    compare(
        "strip at 32749, scaled to 32768",
        scaled,
        "the aligned size",
        strip,
    );
    Ok(strip)
}

/// Prints the comparisons, and gives our seconds.
fn time_cells(bench: &Bench) -> Result<f64> {
    let slots = bench.device.zeroed::<u64>(SLOTS)?;
    let grid = checked_grid::<Cells>(bench, SIDE, &["peer_cell", "peer_cell_checked"])?;
    let peer = |name| bench.peer(name, &grid.cells, &slots, [SIDE; 2]);
    let works: [Work; 3] = [
        &mut counting(bench, &grid)?,
        &mut peer("peer_cell")?,
        &mut peer("peer_cell_checked")?,
    ];
    let [cell, peer_cell, checked] = medians(works, bench.on_device(2))?;
    compare("cell", cell, "CUDA C++", peer_cell);
    compare(
        "cell",
        cell,
        "CUDA C++ with a 64-bit index and a bounds check",
        checked,
    );
    Ok(cell)
}

/// A random square grid, in which we and each of `peers` count the same.
fn checked_grid<M: Method>(bench: &Bench, side: usize, peers: &[&str]) -> Result<Grid<M>> {
    let shape = Shape {
        width: side,
        height: side,
    };
    let mut text = Vec::new();
    generate::write(shape, 1, &mut text)?;
    let grid = Grid::<M>::read(&bench.device, &text[..], Some(text.len() as u64))?;
    let ours = grid.count()?;
    for name in peers {
        let slots = bench.device.zeroed::<u64>(SLOTS)?;
        let mut peer = bench.peer(name, &grid.cells, &slots, [side; 2])?;
        peer()?;
        let theirs: u64 = slots.to_vec()?.iter().sum();
        ensure!(
            ours == theirs && ours > 0,
            "at {side}, we count {ours} and {name} counts {theirs}"
        );
    }
    Ok(grid)
}

fn counting<'a, M: Method>(
    bench: &'a Bench,
    grid: &'a Grid<M>,
) -> Result<impl FnMut() -> fatbin::Result<()> + 'a> {
    let mut total = bench.device.total()?;
    Ok(move || {
        let call = M::count(grid.shape, &grid.cells, &mut total);
        bench.device.launch(M::threads(grid.shape), call)
    })
}
