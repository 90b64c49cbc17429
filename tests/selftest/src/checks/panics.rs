//! A panic is reported with its kernel and line, never hangs the device, and leaves it usable.

use anyhow::{Context, Result, bail, ensure};
use fatbin::{Call, Device, Error, Launch, RawDevice};
use selftest::panics::{self as kernels, BLOCK, FETCH_IN_A_CALL_LINE, FETCH_LINE, TILES};

use super::{Checks, same};

pub const CHECKS: Checks = &[
    ("panics", kernel_and_line),
    ("panic-messages", messages),
    ("panic-calls", in_calls),
    ("panic-order", first_of_two_kernels),
    ("panic-loop", in_a_loop_with_barriers),
    ("panic-cause", cause_and_not_consequence),
    ("panic-spin", while_others_spin),
    ("missed-barrier", missed_barrier),
];

/// Threads of a block's first wave and of its last.
const CULPRITS: [usize; 2] = [0, BLOCK - 1];

fn expect_panic(outcome: fatbin::Result<()>, name: &str, line_if_known: Option<u32>) -> Result<()> {
    if let Err(Error::KernelPanic {
        kernel, file, line, ..
    }) = &outcome
        && *kernel == name
        && file.ends_with("selftest/src/panics.rs")
        && line_if_known.is_none_or(|known| known == *line)
    {
        return Ok(());
    }
    let at = line_if_known.map_or(String::new(), |line| format!(" at line {line}"));
    bail!("`{name}` should have panicked{at}, but the outcome was {outcome:?}")
}

/// Runs one block, and waits for it.
fn run_block(device: &Device, call: Call<'_>) -> fatbin::Result<()> {
    device.launch(Launch::new(BLOCK).with_block([BLOCK as u32, 1, 1]), call)?;
    device.synchronize()
}

fn still_works(device: &Device) -> Result<()> {
    let values = device.upload(&[7; BLOCK])?;
    let mut output = device.zeroed(BLOCK)?;
    run_block(device, kernels::copy_together(&values, &mut output)).context("after a panic")?;
    same(output.to_vec()?, [7; BLOCK]).context("after a panic")
}

fn kernel_and_line(device: &Device, _: &Device) -> Result<()> {
    let values = device.upload(&[7; 100])?;
    let mut output = device.zeroed(BLOCK)?;
    let outcome = run_block(device, kernels::copy(&values, &mut output));
    expect_panic(outcome, "copy", Some(FETCH_LINE))?;
    let outcome = run_block(device, kernels::copy_together(&values, &mut output));
    expect_panic(outcome, "copy_together", Some(FETCH_LINE))?;

    // Too short an output is blamed on the kernel's own line, and reading is enough to learn of it.
    let mut short = device.zeroed(10)?;
    let launched = device.launch(11, kernels::copy(&values, &mut short));
    let read = launched.and_then(|()| short.to_vec().map(drop));
    expect_panic(read, "copy", None)?;

    device.launch(10, kernels::copy(&values, &mut short))?;
    same(short.to_vec()?, [7; 10])
}

/// What `explain` says for each kind. Where there are two, a GPU may give the second.
const MESSAGES: [&[&str]; 11] = [
    &["a literal"],
    &["called `Option::unwrap()` on a `None` value"],
    &["a value"],
    &["attempt to divide by zero"],
    &["index out of bounds: the len is 3 but the index is 7"],
    &["range end index 7 out of range for slice of length 3"],
    &["slice index starts at 3 but ends at 1"],
    &["    2.50|0xf9|true|-8264141345021879123968"],
    &["assertion `left == right` failed: of 2.5\n  left: 3\n right: 7"],
    &["7 OwnType -7", "7 <not sent> -7"],
    &[
        "index out of bounds: the len is 3 but the index is 3",
        "index out of bounds (in a loop, only the CPU gives the numbers)",
    ],
];

fn messages(device: &Device, _: &Device) -> Result<()> {
    let values = device.upload(&[1, 2, 3])?;
    let mut output = device.zeroed(BLOCK)?;
    let message_of = |outcome| match outcome {
        Err(Error::KernelPanic { message, .. }) => message.context("a panic has no message"),
        other => bail!("there was no panic, but {other:?}"),
    };
    for (kind, expected) in (0..).zip(MESSAGES) {
        let call = kernels::explain(kind, 7, 2.5, &values, &mut output);
        let message = message_of(run_block(device, call))?;
        let is_right = expected.contains(&message.as_str());
        ensure!(is_right, "the message is {message:?}, not {expected:?}");
    }

    // Many threads panic at once, each with its own index, and one of them is heard.
    let message = message_of(run_block(device, kernels::copy(&values, &mut output)))?;
    let of_thread = |index| format!("index out of bounds: the len is 3 but the index is {index}");
    let is_right = (3..BLOCK).any(|index| message == of_thread(index));
    ensure!(is_right, "the message is {message:?}");
    Ok(())
}

/// In a function that two kernels share, and in ones that blame their caller.
fn in_calls(device: &Device, _: &Device) -> Result<()> {
    let values = device.upload(&[7; 100])?;
    let mut output = device.zeroed(BLOCK)?;
    let outcome = run_block(device, kernels::copy_by_a_call(&values, &mut output));
    expect_panic(outcome, "copy_by_a_call", Some(FETCH_IN_A_CALL_LINE))?;
    let outcome = run_block(device, kernels::double_by_a_call(&values, &mut output));
    expect_panic(outcome, "double_by_a_call", Some(FETCH_IN_A_CALL_LINE))?;
    device.launch(100, kernels::double_by_a_call(&values, &mut output))?;
    same(output.to_vec()?[..100].to_vec(), [14; 100])?;

    for number in 0..3 {
        let outcome = run_block(device, kernels::refuse(number, &mut output));
        let line = kernels::FIRST_REFUSAL_LINE + number;
        expect_panic(outcome, "refuse", Some(line))?;
    }
    run_block(device, kernels::refuse(3, &mut output))?;
    same(output.to_vec()?, [!3; BLOCK])
}

fn first_of_two_kernels(device: &Device, _: &Device) -> Result<()> {
    let values = device.upload(&[7; 100])?;
    let mut output = device.zeroed(BLOCK)?;
    let mut other_output = device.zeroed(BLOCK)?;
    for is_reversed in [false, true] {
        let plain = kernels::copy(&values, &mut output);
        let by_a_call = kernels::copy_by_a_call(&values, &mut other_output);
        let (first, second, name, line) = if is_reversed {
            (by_a_call, plain, "copy_by_a_call", FETCH_IN_A_CALL_LINE)
        } else {
            (plain, by_a_call, "copy", FETCH_LINE)
        };
        // The CPU reports a panic from the launch, and a GPU from the wait.
        let first = device.launch(BLOCK, first);
        let second = device.launch(BLOCK, second);
        let waited = device.synchronize();
        expect_panic(first.and(second).and(waited), name, Some(line))?;
        still_works(device)?;
    }
    Ok(())
}

/// The thread that panics is the one that would have ended the loop.
fn in_a_loop_with_barriers(device: &Device, _: &Device) -> Result<()> {
    let end = 3;
    let past_the_end = device.upload(&[2, end, 99])?;
    let to_the_end = device.upload(&[2, end, 1])?;
    for walker in CULPRITS {
        let mut steps = device.zeroed(BLOCK)?;
        let call = kernels::follow_a_cursor(&past_the_end, walker, end, &mut steps);
        expect_panic(run_block(device, call), "follow_a_cursor", Some(FETCH_LINE))
            .with_context(|| format!("thread {walker}"))?;

        let call = kernels::follow_a_cursor(&to_the_end, walker, end, &mut steps);
        run_block(device, call).context("after a panic")?;
        same(steps.to_vec()?, [3; BLOCK])?;
    }
    Ok(())
}

/// The bad index is blamed, not the division by the zero that it leaves.
fn cause_and_not_consequence(device: &Device, _: &Device) -> Result<()> {
    let divisors = device.upload(&[10])?;
    let mut sums = device.zeroed(BLOCK)?;
    for culprit in CULPRITS {
        for tile in [0, TILES - 1] {
            let mut indices = [[0; BLOCK]; TILES];
            indices[tile][culprit] = 1;
            let indices = device.upload(&indices)?;
            let call = kernels::divide_by_tiles(&divisors, &indices, &mut sums);
            expect_panic(run_block(device, call), "divide_by_tiles", Some(FETCH_LINE))
                .with_context(|| format!("thread {culprit} in tile {tile}"))?;
        }
    }
    let indices = device.upload(&[[0; BLOCK]; TILES])?;
    let call = kernels::divide_by_tiles(&divisors, &indices, &mut sums);
    run_block(device, call).context("after a panic")?;
    same(sums.to_vec()?, [200 * TILES as u32; BLOCK])
}

/// The other threads of the block wait for a flag that the panicked one would have set.
fn while_others_spin(device: &Device, _: &Device) -> Result<()> {
    // The CPU runs a block's threads in turn, and OpenCL may its waves. One that spins then never lets a later one run.
    let setters: &[usize] = match device.as_raw() {
        RawDevice::Cpu | RawDevice::OpenCl { .. } => &[0],
        _ => &CULPRITS,
    };
    let no_values = device.zeroed(0)?;
    let mut flag = device.zeroed(1)?;
    for &setter in setters {
        let context = || format!("thread {setter}");
        let call = kernels::spin_on_a_buffer(&mut flag, setter, &no_values);
        let outcome = run_block(device, call);
        expect_panic(outcome, "spin_on_a_buffer", Some(FETCH_LINE)).with_context(context)?;
        let outcome = run_block(device, kernels::spin_on_shared(setter, &no_values));
        expect_panic(outcome, "spin_on_shared", Some(FETCH_LINE)).with_context(context)?;
    }
    still_works(device)
}

/// AMD and NVIDIA no longer count a thread that has ended. Every other device reports it, and none hangs.
fn missed_barrier(device: &Device, _: &Device) -> Result<()> {
    let stayers = BLOCK / 2;
    let mut output = device.zeroed(BLOCK)?;
    let outcome = run_block(device, kernels::leave_early(stayers, &mut output));
    if matches!(
        device.as_raw(),
        RawDevice::Hip { .. } | RawDevice::Cuda { .. }
    ) {
        outcome?;
    } else {
        let is_reported = outcome.as_ref().is_err_and(blames_barrier);
        ensure!(is_reported, "a missed barrier gave {outcome:?}");
    }
    run_block(device, kernels::leave_early(BLOCK, &mut output))?;
    same(output.to_vec()?, [1; BLOCK])
}

fn blames_barrier(error: &Error) -> bool {
    let Error::KernelPanic { kernel, .. } = error else {
        return false;
    };
    *kernel == "leave_early" && error.to_string().contains("barrier")
}
