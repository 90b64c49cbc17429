//! Streams, events and graphs. A stream runs only as far as something waits for it, or as a seed makes it.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::codes::Outcome;
use crate::log::{require, violation};
use crate::machine::{Machine, Thing};

#[derive(Clone)]
pub enum Work {
    Run(Arc<dyn Fn(&mut Machine) -> Outcome + Send + Sync>),
    /// Both have a position in `Machine::signals`.
    Signal(usize),
    Await(usize),
}

#[derive(Default)]
pub struct Stream {
    pub queue: VecDeque<Work>,
    pub captured: Option<Vec<Work>>,
}

/// One recording of an event. It is *given* when its stream gets there.
pub struct Signal {
    stream: usize,
    /// When it was given.
    pub tick: Option<usize>,
}

impl Machine {
    pub fn stream(&mut self, handle: usize) -> Outcome<&mut Stream> {
        match self.get(handle)? {
            Thing::Stream(stream) => Ok(stream),
            _ => Err(violation("not a stream")),
        }
    }

    pub fn push(&mut self, stream: usize, work: Work) -> Outcome {
        let stream = self.stream(stream)?;
        match &mut stream.captured {
            Some(captured) => captured.push(work),
            None => stream.queue.push_back(work),
        }
        Ok(())
    }

    /// `work` is given the stream's GPU.
    pub fn enqueue(
        &mut self,
        stream: usize,
        work: impl Fn(&mut Machine, usize) -> Outcome + Send + Sync + 'static,
    ) -> Outcome {
        let device = self.current()?;
        let on_device = move |machine: &mut Machine| work(machine, device);
        self.push(stream, Work::Run(Arc::new(on_device)))
    }

    pub fn record(&mut self, event: usize, stream: usize) -> Outcome {
        let signal = self.signals.len();
        self.signals.push(Signal { stream, tick: None });
        let Thing::Event { recorded, .. } = self.get(event)? else {
            return Err(violation("not an event"));
        };
        *recorded = Some(signal);
        self.push(stream, Work::Signal(signal))
    }

    /// The event may be of any GPU.
    pub fn signal_of(&self, event: usize) -> Outcome<usize> {
        if let Some(Thing::Event { recorded, .. }) = self.find(event)
            && let Some(signal) = *recorded
        {
            return Ok(signal);
        }
        Err(violation("not an event that was recorded"))
    }

    /// Notes that the signal's stream has got to it.
    pub fn give(&mut self, signal: usize) {
        self.signals[signal].tick = Some(self.tick());
    }

    fn queue(&mut self, stream: usize) -> Option<&mut VecDeque<Work>> {
        match self.things.get_mut(&stream) {
            Some((_, Thing::Stream(stream))) => Some(&mut stream.queue),
            _ => None,
        }
    }

    /// Does one piece of work that brings `stream` on: its own next, or that of a stream which it awaits.
    pub fn step(&mut self, stream: usize) -> Outcome<bool> {
        let Some(work) = self.queue(stream).and_then(|queue| queue.front().cloned()) else {
            return Ok(false);
        };
        if let Work::Await(signal) = work
            && self.signals[signal].tick.is_none()
        {
            return self.step(self.signals[signal].stream);
        }
        self.queue(stream).unwrap().pop_front();
        match work {
            Work::Run(run) => run(self)?,
            Work::Signal(signal) => self.give(signal),
            Work::Await(_) => {}
        }
        Ok(true)
    }

    pub fn drain(&mut self, stream: usize) -> Outcome {
        self.stream(stream)?;
        while self.step(stream)? {}
        Ok(())
    }

    /// Brings the signal one step nearer, so that polling ends, and tells whether it was given before.
    pub fn poll(&mut self, signal: usize) -> Outcome<bool> {
        let is_given = self.signals[signal].tick.is_some();
        if !is_given {
            let has_stepped = self.step(self.signals[signal].stream)?;
            require(has_stepped, "a stream was destroyed with a signal in it")?;
        }
        Ok(is_given)
    }

    /// With a seed, now and then lets one stream get well ahead of the others.
    pub fn run_ahead(&mut self) -> Outcome {
        let Some(random) = &mut self.random else {
            return Ok(());
        };
        let is_busy =
            |thing: &Thing| matches!(thing, Thing::Stream(stream) if !stream.queue.is_empty());
        let busy = self.things.iter().filter(|(_, (_, thing))| is_busy(thing));
        let busy: Vec<usize> = busy.map(|(&handle, _)| handle).collect();
        let Some(stream) = random.choice(busy) else {
            return Ok(());
        };
        if random.u8(..12) != 0 {
            return Ok(());
        }
        for _ in 0..random.u8(1..8) {
            self.step(stream)?;
        }
        Ok(())
    }
}
