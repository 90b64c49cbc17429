//! Printed lines reach the host whole, with the text that `std` gives.

use std::mem;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, ensure};
use fatbin::{Call, Device, RawDevice};
use fatbin_device::print::{Channel, divert};
use selftest::printing as kernels;

use super::{Checks, same};

pub const CHECKS: Checks = &[
    ("print-text", text),
    ("print-lines", whole_lines),
    ("print-overflow", overflow),
];

#[derive(Default)]
struct Heard {
    output: String,
    errors: String,
    has_panicked: bool,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `call`, and gives what has been printed by the end of the wait.
fn listen(device: &Device, threads: usize, call: Call<'_>) -> Result<Heard> {
    // Devices are checked side by side, and all print to the same place.
    static TURN: Mutex<()> = Mutex::new(());
    static TEXTS: Mutex<[String; 2]> = Mutex::new([const { String::new() }; 2]);
    let _turn = lock(&TURN);
    divert(Some(|channel, text| {
        lock(&TEXTS)[usize::from(channel == Channel::Error)] += text;
    }));
    let outcome = device.launch(threads, call).and(device.synchronize());
    divert(None);
    let [output, errors] = mem::take(&mut *lock(&TEXTS));
    let has_panicked = matches!(outcome, Err(fatbin::Error::KernelPanic { .. }));
    if !has_panicked {
        outcome?;
    }
    Ok(Heard {
        output,
        errors,
        has_panicked,
    })
}

fn text(device: &Device, _: &Device) -> Result<()> {
    let heard = listen(device, 1, kernels::print_kinds(42, 1.5, 7))?;
    ensure!(!heard.has_panicked);
    let output = "+0042 0x2a    1.50 1.5e0 ééhéé \"\\\"more\\\"\" {true}\n";
    let errors = "([42, 42], Some(1.5), ())\n";
    same(
        vec![heard.output, heard.errors],
        [output.into(), errors.into()],
    )?;

    let heard = listen(device, 1, kernels::print_kinds(-3, -250.0, 0))?;
    ensure!(heard.has_panicked);
    let output = "-0003 0xfd -250.00 -2.5e2 ééaéé \"less\" {false}\n";
    let errors = "([-3, -3], Some(-250.0), ())\n";
    same(
        vec![heard.output, heard.errors],
        [output.into(), errors.into()],
    )
    .context("before a panic")
}

fn line(thread: usize, round: u32, words: &[u64]) -> String {
    format!("thread {thread} round {round}: {words:?}")
}

/// No line is cut, lost or shown twice, and those of each thread are in order.
fn whole_lines(device: &Device, _: &Device) -> Result<()> {
    let threads = 300;
    let rounds = 3;
    let words = [u64::MAX, 7];
    let on_device = device.upload(&words)?;
    let heard = listen(device, threads, kernels::print_words(rounds, &on_device))?;
    ensure!(heard.errors.is_empty(), "{}", heard.errors);
    let mut lines: Vec<_> = heard.output.lines().map(String::from).collect();
    lines.sort_by_key(|line| line.split(' ').nth(1)?.parse::<usize>().ok());
    let of_thread = |thread| (0..rounds).map(move |round| line(thread, round, &words));
    same(lines, (0..threads).flat_map(of_thread))
}

/// Each line is shown or counted as lost, and the next launch has the whole buffer again.
fn overflow(device: &Device, other: &Device) -> Result<()> {
    // 12 bytes for each word, both as it is sent and as text, and so 4.7 MB.
    let threads = 512;
    let words = [1 << 30; 768];
    let on_device = device.upload(&words)?;
    let heard = listen(device, threads, kernels::print_words(1, &on_device))?;
    let ending = format!(" round 0: {words:?}");
    ensure!(heard.output.lines().all(|line| line.ends_with(&ending)));

    let lost = threads - heard.output.lines().count();
    if matches!(device.as_raw(), RawDevice::Cpu) {
        ensure!(lost == 0, "{lost} lines were lost");
    } else {
        ensure!((1..threads / 4).contains(&lost), "{lost} lines were lost");
        let warning = format!("{} lost {lost} of its printed lines", device.id());
        ensure!(heard.errors.contains(&warning), "{:?}", heard.errors);
    }
    whole_lines(device, other).context("after an overflow")
}
