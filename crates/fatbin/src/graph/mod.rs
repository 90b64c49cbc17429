//! Work that is recorded once and replayed.

mod holdings;
mod replay;
mod step;

use std::fmt;
use std::sync::Arc;

use fatbin_device::__private::{Access, Packed};

use crate::backend::Code;
use crate::gpu::add_printers;
use crate::launching::{claims_of, prepare};
use crate::memory::check_lengths;
use crate::order::Ledger;
use crate::untyped::{Allocation, Span};
use crate::{Call, Destination, Device, Error, Launch, Plain, Result, Source, transfer};
use holdings::Holdings;
pub use holdings::Loan;
use replay::Compiled;
pub use replay::Replay;
use step::Step;

/// A sequence of launches and copies, which a GPU starts with one call to its driver.
///
/// To record a step runs nothing, and borrows its memory only for that call. A replay borrows it again, through
/// [`with`](Self::with), so Rust's rules hold for a graph as they do for a launch. Memory that the program has dropped
/// lives on in the graph, and need not be lent.
///
/// ```
/// # use fatbin_device::{Output, Thread, kernel};
/// # #[kernel] pub fn double(thread: Thread, input: &[u32], mut output: Output<u32>) { output.set(2 * input[thread.index()]) }
/// # fn main() -> fatbin::Result<()> {
/// # let device = fatbin::Device::open(&fatbin::embedded!())?;
/// let mut values = device.upload(&[1, 2])?;
/// let mut spare = device.zeroed(2)?;
/// let mut graph = fatbin::Graph::new(&device);
/// graph.launch(2, double(&values, &mut spare))?;
/// graph.launch(2, double(&spare, &mut values))?;
/// drop(spare);
///
/// let stream = device.new_stream()?;
/// for _ in 0..3 {
///     stream.replay(graph.with(&mut values))?;
/// }
/// assert_eq!(values.to_vec()?, [64, 128]);
/// # Ok(()) }
/// ```
///
/// # Across threads and streams
/// It can be sent to another thread, and replayed on any stream of its GPU. Its replays run one after the other. It may
/// be dropped while one runs, and that does not wait. The CPU, and a driver without graphs, run the steps one by one.
pub struct Graph {
    device: Device,
    steps: Vec<Step>,
    holdings: Holdings,
    /// Its code, as far as that can print.
    printers: Vec<Arc<dyn Code>>,
    /// Made by the first replay on a GPU.
    compiled: Option<Arc<Compiled>>,
    /// Each replay "writes" one byte of it, since they share their panic records.
    replays: Ledger,
}

impl Graph {
    /// A graph with no steps.
    pub fn new(device: &Device) -> Self {
        Self {
            device: device.clone(),
            steps: Vec::new(),
            holdings: Holdings::default(),
            printers: Vec::new(),
            compiled: None,
            replays: Ledger::default(),
        }
    }

    /// Adds a launch, with the values that its arguments have now.
    ///
    /// # Errors
    /// Those of [`Stream::launch`](crate::Stream::launch), but for a panic, and if the kernel takes `Symmetric` memory.
    pub fn launch(&mut self, threads: impl Into<Launch>, call: Call<'_>) -> Result<()> {
        let call = Packed::of(call);
        if call.reaches_other_ranks {
            return Err(Error::InvalidArgument(format!(
                "kernel `{}` reaches other ranks, whose memory a graph cannot hold: launch it on a stream",
                call.kernel.name
            )));
        }
        let Some(plan) = prepare(&self.device, threads.into(), &call)? else {
            return Ok(());
        };
        let mut entry = None;
        if self.device.gpu().is_some() {
            let found = self.device.entry(call.kernel)?.into_owned();
            add_printers(&mut self.printers, found.printers());
            entry = Some(found);
        }
        for (allocation, claim) in claims_of(&call.buffers) {
            self.holdings.add(allocation, claim.range, claim.access);
        }
        self.add(Step::Launch {
            kernel: call.kernel,
            entry,
            plan,
            words: call.words.to_vec(),
            shared_bytes: call.shared_bytes,
        });
        Ok(())
    }

    /// Adds a copy within the device, or between it and its [`Pinned`](crate::Pinned) memory.
    ///
    /// # Errors
    /// If the lengths differ, a side is of another device, or both are a GPU's pinned memory.
    pub fn copy<T: Plain>(
        &mut self,
        to: &mut impl Destination<Element = T>,
        from: &impl Source<Element = T>,
    ) -> Result<()> {
        let (to, to_len) = to.elements();
        let (from, from_len) = from.elements();
        check_lengths(to_len, from_len)?;
        self.check_is_here(to)?;
        self.check_is_here(from)?;
        let route = match self.device.default_stream().on_gpu() {
            Some(stream) => Some(transfer::route(stream, to, from).ok_or_else(only_on_host)?),
            None => None,
        };
        self.holdings.add(to.allocation, to.range(), Access::Write);
        self.holdings
            .add(from.allocation, from.range(), Access::Read);
        if from.bytes > 0 {
            self.add(Step::Copy {
                route,
                to: to.address,
                from: from.range(),
            });
        }
        Ok(())
    }

    /// Adds a step that sets every element of a buffer, or of a view of one, to zero.
    ///
    /// # Errors
    /// If the memory is of another device, or is a GPU's [`Pinned`](crate::Pinned) memory.
    pub fn zero(&mut self, to: &mut impl Destination) -> Result<()> {
        let (to, _) = to.elements();
        self.check_is_here(to)?;
        if self.device.gpu().is_some() && to.allocation.is_on_host() {
            return Err(only_on_host());
        }
        self.holdings.add(to.allocation, to.range(), Access::Write);
        if to.bytes > 0 {
            self.add(Step::Zero(to.range()));
        }
        Ok(())
    }

    /// Begins a [`Replay`], with the first of the memory that it borrows.
    pub fn with<'a>(&'a mut self, memory: impl Into<Loan<'a>>) -> Replay<'a> {
        Replay::from(self).with(memory)
    }

    fn add(&mut self, step: Step) {
        self.steps.push(step);
        self.compiled = None;
    }

    fn check_is_here(&self, span: Span) -> Result<()> {
        if self.device.shares_memory_with(&span.allocation.device) {
            return Ok(());
        }
        Err(Allocation::belongs_elsewhere("a graph", &self.device))
    }
}

fn only_on_host() -> Error {
    Error::InvalidArgument(
        "a step of a graph must use the device's memory: do this one before or after the replay"
            .into(),
    )
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Graph({} steps on {})",
            self.steps.len(),
            self.device.id()
        )
    }
}
