use anyhow::{Result, ensure};
use fatbin::{Device, Error, Graph};
use selftest::device_library::{count_threads, increment};
use selftest::panics::copy;

use super::{Checks, is_refused, same};

pub const CHECKS: Checks = &[
    ("graphs", graphs),
    ("graph-loans", loans),
    ("graph-panics", panics),
];

fn graphs(device: &Device, _: &Device) -> Result<()> {
    let mut input = device.pinned(100)?;
    let mut output = device.pinned(101)?;
    let mut work = device.zeroed(100)?;
    let mut spare = device.upload(&[9; 101])?;
    let mut total = device.total()?;
    let mut last = device.zeroed(1)?;
    let mut graph = Graph::new(device);
    graph.copy(&mut work, &input)?;
    graph.launch(100, increment(&mut work))?;
    graph.zero(&mut spare)?;
    graph.copy(&mut spare.view_mut(1..)?, &work)?;
    graph.launch(101, increment(&mut spare))?;
    graph.launch(50, count_threads(&mut total, &mut last))?;
    graph.copy(&mut output, &spare)?;
    drop((work, spare, last));
    same(vec![total.get()?], [0])?;

    for round in 0..4 {
        input.as_mut_slice()?.fill(10 * round);
        let stream = device.new_stream()?;
        stream.replay(graph.with(&input).with(&mut output).with(&mut total))?;
        if round == 3 {
            // The replay must outlive its graph.
            graph = Graph::new(device);
        }
        let expected = [1].into_iter().chain([10 * round + 2; 100]);
        same(output.as_slice()?.to_vec(), expected)?;
    }
    device.default_stream().replay(&mut graph)?;
    same(vec![total.get()?], [200])
}

fn loans(device: &Device, other: &Device) -> Result<()> {
    let input = device.upload(&[1, 2])?;
    let mut output = device.zeroed(3)?;
    let mut graph = Graph::new(device);
    let stream = device.new_stream()?;
    graph.launch(2, copy(&input, &mut output.view_mut(..2)?))?;
    let without_input = stream.replay(graph.with(&mut output));
    is_refused(without_input, "`.with(&buffer)`")?;
    let only_to_read = stream.replay(graph.with(&input).with(&output));
    is_refused(only_to_read, "`.with(&mut buffer)`")?;
    let wrong_part = stream.replay(graph.with(&input).with(&mut output.view_mut(1..)?));
    is_refused(wrong_part, "writes")?;
    let far_stream = other.default_stream();
    let elsewhere = far_stream.replay(graph.with(&input).with(&mut output));
    is_refused(elsewhere, "cannot be replayed")?;
    is_refused(graph.zero(&mut other.zeroed::<u32>(1)?), "another device")?;
    same(output.to_vec()?, [0; 3])?;

    stream.replay(graph.with(&input).with(&mut output.view_mut(..2)?))?;
    // A step that is added later counts from the next replay on, and replays are in order with launches.
    graph.launch(3, increment(&mut output))?;
    device.launch(3, increment(&mut output))?;
    stream.replay(graph.with(&input).with(&mut output))?;
    same(output.to_vec()?, [2, 3, 2])
}

fn panics(device: &Device, _: &Device) -> Result<()> {
    let input = device.upload(&[1])?;
    let mut output = device.zeroed(2)?;
    let mut graph = Graph::new(device);
    let stream = device.new_stream()?;
    graph.launch(2, copy(&input, &mut output))?;
    drop((input, output));
    for _ in 0..2 {
        let outcome = stream
            .replay(&mut graph)
            .and_then(|()| stream.synchronize());
        ensure!(
            matches!(outcome, Err(Error::KernelPanic { kernel: "copy", .. })),
            "{outcome:?}"
        );
        stream.synchronize()?;
    }
    Ok(())
}
