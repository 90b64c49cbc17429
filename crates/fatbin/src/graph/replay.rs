//! Starts a graph.

use std::sync::Arc;

use fatbin_device::__private::Access;

use super::step::Step;
use super::{Graph, Loan};
use crate::backend::{Captured, Code, Queue, Record, Watch};
use crate::gpu::{Entry, GpuStream};
use crate::order::{Claim, Turn};
use crate::{Error, Result, Stream};

/// A [`Graph`] with the memory that it needs, ready for [`Stream::replay`].
#[derive(Debug)]
#[must_use = "a graph runs only when this is passed to `replay`"]
pub struct Replay<'a> {
    graph: &'a mut Graph,
    loans: Vec<Loan<'a>>,
}

impl<'a> Replay<'a> {
    /// Lends it more memory: `&mut` of what the graph writes, and `&` of what it only reads.
    pub fn with(mut self, memory: impl Into<Loan<'a>>) -> Self {
        self.loans.push(memory.into());
        self
    }
}

impl<'a> From<&'a mut Graph> for Replay<'a> {
    fn from(graph: &'a mut Graph) -> Self {
        let loans = Vec::new();
        Self { graph, loans }
    }
}

impl Stream {
    /// Starts all the steps of a graph, as [`launch`](Self::launch) starts one.
    ///
    /// # Errors
    /// If the graph is of another device, or uses memory that it has not been lent.
    pub fn replay<'a>(&self, replay: impl Into<Replay<'a>>) -> Result<()> {
        let Replay { graph, loans } = replay.into();
        if !graph.device.shares_memory_with(self.device()) {
            return Err(Error::InvalidArgument(format!(
                "a graph of {} cannot be replayed on {}: record it for that device",
                graph.device.id(),
                self.device().id()
            )));
        }
        graph.holdings.check(&loans)?;
        if let Some(stream) = self.on_gpu() {
            // SAFETY: all its memory is borrowed or is the graph's alone, and the stream is of its device.
            return unsafe { replay_on_gpu(graph, stream) };
        }
        for step in &mut graph.steps {
            // SAFETY: the graph is the CPU's, and all its memory is borrowed or is its alone.
            unsafe { step.run(&graph.device)? };
        }
        Ok(())
    }
}

/// A graph as a GPU has it. A stream keeps it until the replay is done.
pub struct Compiled {
    /// `None` if the steps are queued one by one.
    captured: Option<Captured>,
    records: Vec<(Arc<dyn Code>, Record)>,
}

impl Watch for Compiled {
    fn has_panicked(&self) -> bool {
        self.panicked().is_some()
    }

    fn error(&self) -> Error {
        self.panicked().expect("one has panicked").error()
    }
}

impl Compiled {
    fn panicked(&self) -> Option<&dyn Watch> {
        let mut watches = self.records.iter().map(|(_, record)| &*record.watch);
        watches.find(|watch| watch.has_panicked())
    }

    /// Whatever happens, `self` must then be kept until this turn's work is done: that opens the gates.
    fn prepare(&mut self, steps: &mut [Step], stream: &GpuStream, turn: &Turn) -> Result<()> {
        for Entry { code, .. } in steps.iter().filter_map(Step::entry) {
            let has_record = self
                .records
                .iter()
                .any(|(known, _)| Arc::ptr_eq(known, code));
            if !has_record {
                let record = code.clone().new_record(turn.queue())?;
                self.records.push((code.clone(), record));
            }
        }
        let backend = stream.gpu.backend.clone();
        // SAFETY: nothing runs while it is captured.
        let captured = backend.capture(&mut |queue| unsafe { self.queue_steps(steps, queue) })?;
        self.captured = captured;
        Ok(())
    }

    /// # Safety
    /// `queue` is of the graph's GPU. Unless it is being captured, the steps' memory is claimed for it.
    unsafe fn queue_steps(&self, steps: &mut [Step], queue: &dyn Queue) -> Result<()> {
        let gate_of = |entry: &Entry| {
            let mut records = self.records.iter();
            let found = records.find(|(code, _)| Arc::ptr_eq(code, &entry.code));
            let (_, record) = found.expect("each code has a record");
            record.gate
        };
        // SAFETY: the queue is of the graph's GPU, and either runs nothing or has each step's memory claimed.
        steps
            .iter_mut()
            .try_for_each(|step| unsafe { step.queue(queue, gate_of) })
    }

    /// Has the stream keep it, and look for its panics, until this turn's work is done.
    fn keep_for(self: &Arc<Self>, turn: &mut Turn) -> Result<()> {
        let watch = self.clone();
        turn.gate(Arc::as_ptr(self).addr(), |_| Ok(Record { gate: 0, watch }))?;
        Ok(())
    }
}

/// # Safety
/// `stream` is of the graph's GPU, and all the graph's memory is borrowed or is its alone.
unsafe fn replay_on_gpu(graph: &mut Graph, stream: &GpuStream) -> Result<()> {
    let Graph {
        steps,
        holdings,
        printers,
        compiled: kept,
        replays,
        ..
    } = graph;
    if steps.is_empty() {
        return Ok(());
    }
    let in_turn = Claim {
        ledger: replays,
        range: 0..1,
        access: Access::Write,
    };
    stream.submit_launches(printers, holdings.claims().chain([in_turn]), |turn| {
        // A record serves for one panic.
        let compiled = match kept.take().filter(|compiled| !compiled.has_panicked()) {
            Some(compiled) => compiled,
            None => compile(steps, stream, turn)?,
        };
        compiled.keep_for(turn)?;
        let compiled = kept.insert(compiled);
        // SAFETY: the graph's memory is claimed.
        unsafe {
            match &compiled.captured {
                Some(captured) => turn.queue().replay(captured),
                None => compiled.queue_steps(steps, turn.queue()),
            }
        }
    })?;
    Ok(())
}

fn compile(steps: &mut [Step], stream: &GpuStream, turn: &mut Turn) -> Result<Arc<Compiled>> {
    let mut compiled = Compiled {
        captured: None,
        records: Vec::new(),
    };
    let outcome = compiled.prepare(steps, stream, turn);
    let compiled = Arc::new(compiled);
    compiled.keep_for(turn)?;
    outcome.map(|()| compiled)
}
