//! Sends data through the GPU in pieces on two streams, so that one copies while the other computes. Then replays a
//! graph on the result.

use fatbin::{Device, Graph};
use pipeline::triple_plus_one;

const PIECES: usize = 3;
const PIECE_LEN: usize = 1000;
const LEN: usize = PIECES * PIECE_LEN;
const REPLAYS: usize = 2;

fn main() -> fatbin::Result<()> {
    let device = Device::open(&fatbin::embedded!())?;
    println!("running on {device}");
    let mut input = device.pinned(LEN)?;
    for (value, number) in input.as_mut_slice()?.iter_mut().zip(0..) {
        *value = number;
    }

    // Nothing in this loop makes the host wait, not even dropping the temporary.
    let streams = [device.new_stream()?, device.new_stream()?];
    let mut values = device.zeroed(LEN)?;
    for (piece, stream) in (0..PIECES).zip(streams.iter().cycle()) {
        let range = piece * PIECE_LEN..(piece + 1) * PIECE_LEN;
        let mut temporary = stream.temporary(PIECE_LEN)?;
        stream.copy(&mut temporary, &input.view(range.clone())?)?;
        stream.launch(
            PIECE_LEN,
            triple_plus_one(&temporary, &mut values.view_mut(range)?),
        )?;
    }

    let mut graph = Graph::new(&device);
    let mut spare = device.zeroed(LEN)?;
    graph.launch(LEN, triple_plus_one(&values, &mut spare))?;
    graph.copy(&mut values, &spare)?;
    drop(spare);
    for _ in 0..REPLAYS {
        streams[0].replay(graph.with(&mut values))?;
    }

    let results = streams[1].download(&values)?.wait()?;
    for (mut expected, found) in (0..).zip(results) {
        // Once in the pipeline, and once in each replay.
        for _ in 0..=REPLAYS {
            expected = 3 * expected + 1;
        }
        assert_eq!(found, expected, "the results are wrong");
    }
    println!("all {LEN} results are right");
    Ok(())
}
