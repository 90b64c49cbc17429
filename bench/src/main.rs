//! Times fatbin against the peers of `peers.cu`, in turns, on one stream. `run` builds those and starts this.

use std::ffi::c_void;
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use cells::generate;
use cells::grid::{Grid, Shape};
use cells::method::{Cells, Method, Strips};
use fatbin::{Buffer, Device, DeviceSpec, Kernels, Plain};
use fatbin_bench::saxpy::{Four, saxpy};
use fatbin_format::bundle::Bundle;
use fatbin_format::code_object::Header;
use libloading::Library;

const TURNS: usize = 21;

struct Bench {
    device: Device,
    peers: Library,
}

type Work<'a> = &'a mut dyn FnMut() -> fatbin::Result<()>;

fn main() -> Result<()> {
    let [peers, bundle] = &std::env::args().skip(1).collect::<Vec<_>>()[..] else {
        bail!("use bench/run")
    };
    // SAFETY: the library is `peers.cu`, which has this function.
    let (peers, context) = unsafe {
        let peers = Library::new(peers)?;
        let seconds = peers.get::<unsafe extern "C" fn() -> f64>(b"seconds_to_create_context")?();
        (peers, seconds)
    };
    let kernels: Kernels = fatbin::embedded!();
    let bench = Bench {
        device: Device::open_with(&kernels, DeviceSpec::Cuda(Some(0)))?,
        peers,
    };
    println!("{}", bench.device);

    let start = start_up(&std::fs::read(bundle)?)?;
    println!(
        "unpack and rank: {:.3} ms, {:.2}% of a context's {:.0} ms",
        start * 1e3,
        100.0 * start / context,
        context * 1e3
    );
    bench.cells()?;
    bench.saxpy()?;
    bench.launch()
}

/// Once, cold, as a program does it.
fn start_up(bundle: &[u8]) -> Result<f64> {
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

/// Takes turns, so that a drifting clock favours none, and gives each one's median.
fn medians<const N: usize>(
    mut works: [Work; N],
    mut time: impl FnMut(Work) -> Result<f64>,
) -> Result<[f64; N]> {
    let mut times = [(); N].map(|()| Vec::new());
    for _ in 0..TURNS {
        for (work, times) in works.iter_mut().zip(&mut times) {
            times.push(time(work)?);
        }
    }
    Ok(times.map(|mut times| *times.select_nth_unstable_by(TURNS / 2, f64::total_cmp).1))
}

fn compare(what: &str, ours: f64, peer_name: &str, peer: f64) {
    println!(
        "{what}: {:.2} us, {:.3}x the speed of {peer_name} ({:.2} us)",
        ours * 1e6,
        peer / ours,
        peer * 1e6
    );
}

impl Bench {
    fn peer<I: Plain, O: Plain>(
        &self,
        name: &str,
        input: &Buffer<I>,
        output: &Buffer<O>,
        [width, height]: [usize; 2],
    ) -> Result<impl FnMut() -> fatbin::Result<()> + use<I, O>> {
        type Peer = unsafe extern "C" fn(*mut c_void, *mut c_void, *mut c_void, usize, usize);
        let (stream, input, output) = (
            self.device.default_stream().as_raw(),
            input.as_raw(),
            output.as_raw(),
        );
        // SAFETY: every peer has this signature.
        let peer = *unsafe { self.peers.get::<Peer>(name.as_bytes()) }?;
        Ok(move || {
            // SAFETY: the callers keep the buffers, of the size that the peer takes, until the stream is idle.
            unsafe { peer(stream, input.cast(), output.cast(), width, height) };
            Ok(())
        })
    }

    /// Seconds per run on the device's clock. The first run keeps the GPU busy while the others are queued.
    fn on_device(&self, runs: u32) -> impl FnMut(Work) -> Result<f64> {
        let stream = self.device.default_stream();
        move |work| {
            work()?;
            let start = stream.record()?;
            (0..runs).try_for_each(|_| work())?;
            Ok(stream.record()?.elapsed_since(&start)?.as_secs_f64() / f64::from(runs))
        }
    }

    fn grid<M: Method>(&self, side: usize, peers: &[&str]) -> Result<Grid<M>> {
        let mut text = Vec::new();
        generate::write(
            Shape {
                width: side,
                height: side,
            },
            1,
            &mut text,
        )?;
        let grid = Grid::<M>::read(&self.device, &text[..], Some(text.len() as u64))?;
        let ours = grid.count()?;
        for peer in peers {
            let slots = self.device.zeroed::<u64>(1024)?;
            self.peer(peer, &grid.cells, &slots, [side; 2])?()?;
            let theirs: u64 = slots.to_vec()?.iter().sum();
            ensure!(
                ours == theirs && ours > 0,
                "at {side}, we count {ours} and {peer} counts {theirs}"
            );
        }
        Ok(grid)
    }

    fn counting<'a, M: Method>(
        &'a self,
        grid: &'a Grid<M>,
    ) -> Result<impl FnMut() -> fatbin::Result<()> + 'a> {
        let mut total = self.device.total()?;
        Ok(move || {
            self.device.launch(
                M::threads(grid.shape),
                M::count(grid.shape, &grid.cells, &mut total),
            )
        })
    }

    fn cells(&self) -> Result<()> {
        const SIDE: usize = 32768;
        const ODD_SIDE: usize = 32749;
        let slots = self.device.zeroed::<u64>(1024)?;
        let (even, odd) = (
            self.grid::<Strips>(SIDE, &["peer_strip"])?,
            self.grid::<Strips>(ODD_SIDE, &["peer_strip"])?,
        );
        let peer = |name| self.peer(name, &even.cells, &slots, [SIDE; 2]);
        let works: [Work; 4] = [
            &mut self.counting(&even)?,
            &mut self.counting(&odd)?,
            &mut peer("peer_strip")?,
            &mut peer("peer_read")?,
        ];
        let [strip, odd_strip, peer_strip, read] = medians(works, self.on_device(20))?;
        compare("strip", strip, "reading alone", read);
        compare("strip", strip, "CUDA C++", peer_strip);
        compare(
            "strip at 32749, scaled to 32768",
            odd_strip * (SIDE as f64 / ODD_SIDE as f64).powi(2),
            "the aligned size",
            strip,
        );

        let grid = self.grid::<Cells>(SIDE, &["peer_cell", "peer_cell_checked"])?;
        let peer = |name| self.peer(name, &grid.cells, &slots, [SIDE; 2]);
        let works: [Work; 3] = [
            &mut self.counting(&grid)?,
            &mut peer("peer_cell")?,
            &mut peer("peer_cell_checked")?,
        ];
        let [cell, peer_cell, checked] = medians(works, self.on_device(2))?;
        compare("cell", cell, "CUDA C++", peer_cell);
        compare(
            "cell",
            cell,
            "CUDA C++ with a 64-bit index and a bounds check",
            checked,
        );
        println!(
            "Gcell/s: strip {:.0}, cell {:.0}",
            (SIDE * SIDE) as f64 / strip / 1e9,
            (SIDE * SIDE) as f64 / cell / 1e9
        );
        Ok(())
    }

    fn saxpy(&self) -> Result<()> {
        const FOURS: usize = 1 << 26;
        let values: Vec<_> = (0..FOURS)
            .map(|index| Four([(index as f32).sqrt(), 0.1, index as f32, -3.7]))
            .collect();
        let x = self.device.upload(&values)?;
        let (mut ours, theirs) = (x.copy_to(&self.device)?, x.copy_to(&self.device)?);
        let mut peer = self.peer("peer_saxpy", &x, &theirs, [FOURS, 1])?;
        let [time, peer_time] = medians(
            [
                &mut || self.device.launch(FOURS, saxpy(2.0, &x, &mut ours)),
                &mut peer,
            ],
            self.on_device(3),
        )?;
        ensure!(
            ours.to_vec()? == theirs.to_vec()?,
            "saxpy's results differ from CUDA C++'s"
        );
        compare("saxpy", time, "CUDA C++", peer_time);
        Ok(())
    }

    /// On the host's clock, in bursts too short to fill the driver's queue.
    fn launch(&self) -> Result<()> {
        const BURST: u32 = 500;
        let (input, mut output) = (
            self.device.zeroed::<f32>(32)?,
            self.device.zeroed::<f32>(32)?,
        );
        let mut peer = self.peer("peer_launch", &input, &output, [32, 1])?;
        let on_host = |work: Work| {
            let start = Instant::now();
            (0..BURST).try_for_each(|_| work())?;
            let seconds = start.elapsed().as_secs_f64();
            self.device.synchronize()?;
            Ok(seconds / f64::from(BURST))
        };
        let [ours, raw] = medians(
            [
                &mut || {
                    self.device
                        .launch(32, fatbin_bench::nothing(2.0, &input, &mut output))
                },
                &mut peer,
            ],
            on_host,
        )?;
        println!(
            "a launch: {:.2} us, {:.3}x the time of cuLaunchKernel ({:.2} us)",
            ours * 1e6,
            ours / raw,
            raw * 1e6
        );
        Ok(())
    }
}
