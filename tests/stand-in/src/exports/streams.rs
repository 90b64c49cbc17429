//! Streams, events and graphs.

use super::export;
use crate::codes::{NOT_READY, Outcome};
use crate::log::{require, violation};
use crate::machine::{Machine, Thing};
use crate::setup::is_failing;
use crate::streams::{Stream, Work};

export! {
    fn create_stream(stream: &mut usize, flags: u32) = Hip hipStreamCreateWithFlags, Cuda cuStreamCreate;
    fn destroy_stream(stream: usize) = Hip hipStreamDestroy, Cuda cuStreamDestroy_v2;
    fn wait_for_stream(stream: usize) = Hip hipStreamSynchronize, Cuda cuStreamSynchronize;
    fn hold_stream(stream: usize, event: usize, flags: u32) = Hip hipStreamWaitEvent, Cuda cuStreamWaitEvent;

    fn create_event(event: &mut usize, flags: u32) = Hip hipEventCreateWithFlags, Cuda cuEventCreate;
    fn destroy(event: usize) = Hip hipEventDestroy, Cuda cuEventDestroy_v2;
    fn record_event(event: usize, stream: usize) = Hip hipEventRecord, Cuda cuEventRecord;
    fn query_event(event: usize) = Hip hipEventQuery, Cuda cuEventQuery;
    fn wait_for_event(event: usize) = Hip hipEventSynchronize, Cuda cuEventSynchronize;
    fn elapsed(milliseconds: &mut f32, start: usize, end: usize) = Hip hipEventElapsedTime, Cuda cuEventElapsedTime;

    fn begin_capture(stream: usize, mode: i32) = Hip hipStreamBeginCapture, Cuda cuStreamBeginCapture_v2;
    fn end_capture(stream: usize, graph: &mut usize) = Hip hipStreamEndCapture, Cuda cuStreamEndCapture;
    fn destroy(graph: usize) = Hip hipGraphDestroy, Cuda cuGraphDestroy;
    fn instantiate(instance: &mut usize, graph: usize, flags: u64)
        = Hip hipGraphInstantiateWithFlags, Cuda cuGraphInstantiateWithFlags;
    fn destroy(instance: usize) = Hip hipGraphExecDestroy, Cuda cuGraphExecDestroy;
    fn launch_graph(instance: usize, stream: usize) = Hip hipGraphLaunch, Cuda cuGraphLaunch;
}

const NON_BLOCKING: u32 = 1;
const DISABLE_TIMING: u32 = 2;
const RELAXED_CAPTURE: i32 = 2;

fn create_stream(machine: &mut Machine, stream: &mut usize, flags: u32) -> Outcome {
    let otherwise = "a stream that waits for the null stream";
    require(flags == NON_BLOCKING, otherwise)?;
    *stream = machine.add(Thing::Stream(Stream::default()))?;
    Ok(())
}

fn destroy_stream(machine: &mut Machine, stream: usize) -> Outcome {
    let Thing::Stream(stream) = machine.remove(stream)? else {
        return Err(violation("not a stream"));
    };
    let has_work = stream.queue.iter().any(|work| matches!(work, Work::Run(_)));
    let otherwise = "a stream is destroyed with work in it, for which HIP waits";
    require(!has_work || is_failing(), otherwise)?;
    for work in stream.queue {
        if let Work::Signal(signal) = work {
            machine.give(signal);
        }
    }
    Ok(())
}

fn wait_for_stream(machine: &mut Machine, stream: usize) -> Outcome {
    machine.drain(stream)
}

fn hold_stream(machine: &mut Machine, stream: usize, event: usize, _flags: u32) -> Outcome {
    let signal = machine.signal_of(event)?;
    machine.push(stream, Work::Await(signal))
}

fn create_event(machine: &mut Machine, event: &mut usize, flags: u32) -> Outcome {
    *event = machine.add(Thing::Event {
        is_timed: flags & DISABLE_TIMING == 0,
        recorded: None,
    })?;
    Ok(())
}

fn destroy(machine: &mut Machine, handle: usize) -> Outcome {
    machine.remove(handle)?;
    Ok(())
}

fn record_event(machine: &mut Machine, event: usize, stream: usize) -> Outcome {
    machine.record(event, stream)
}

fn query_event(machine: &mut Machine, event: usize) -> Outcome {
    let signal = machine.signal_of(event)?;
    let is_given = machine.poll(signal)?;
    if is_given { Ok(()) } else { Err(NOT_READY) }
}

fn wait_for_event(machine: &mut Machine, event: usize) -> Outcome {
    let signal = machine.signal_of(event)?;
    while !machine.poll(signal)? {}
    Ok(())
}

/// A tick counts as a millisecond.
fn elapsed(machine: &mut Machine, milliseconds: &mut f32, start: usize, end: usize) -> Outcome {
    let end = tick_of(machine, end)?;
    let start = tick_of(machine, start)?;
    *milliseconds = end as f32 - start as f32;
    Ok(())
}

fn tick_of(machine: &mut Machine, event: usize) -> Outcome<usize> {
    let is_timed = matches!(machine.get(event)?, Thing::Event { is_timed: true, .. });
    require(is_timed, "an event without a time")?;
    let signal = machine.signal_of(event)?;
    machine.signals[signal].tick.ok_or(NOT_READY)
}

fn begin_capture(machine: &mut Machine, stream: usize, mode: i32) -> Outcome {
    let otherwise = "a capture that restricts other calls";
    require(mode == RELAXED_CAPTURE, otherwise)?;
    machine.stream(stream)?.captured = Some(Vec::new());
    Ok(())
}

fn end_capture(machine: &mut Machine, stream: usize, graph: &mut usize) -> Outcome {
    let captured = machine.stream(stream)?.captured.take();
    *graph = machine.add(Thing::Graph(captured.unwrap_or_default()))?;
    Ok(())
}

fn instantiate(machine: &mut Machine, instance: &mut usize, graph: usize, _flags: u64) -> Outcome {
    let steps = steps_of(machine, graph)?;
    *instance = machine.add(Thing::Graph(steps))?;
    Ok(())
}

fn launch_graph(machine: &mut Machine, instance: usize, stream: usize) -> Outcome {
    for step in steps_of(machine, instance)? {
        machine.push(stream, step)?;
    }
    machine.enqueue(stream, move |machine, _| {
        let is_kept = machine.find(instance).is_some();
        require(is_kept, "a graph was destroyed while it ran")
    })
}

fn steps_of(machine: &mut Machine, graph: usize) -> Outcome<Vec<Work>> {
    match machine.get(graph)? {
        Thing::Graph(steps) => Ok(steps.clone()),
        _ => Err(violation("not a graph")),
    }
}
