//! Runs every check on every GPU, or on the device that `FATBIN_DEVICE` names, and prints a line for each.
//!
//! Arguments pick checks by name. `huge` runs only when it is named or `all` is: it takes a real GPU.

mod checks;

use std::process::ExitCode;

use anyhow::Result;
use fatbin::{Device, DeviceSpec};

fn main() -> Result<ExitCode> {
    let kernels = fatbin::embedded!();
    let mut devices = if DeviceSpec::from_env()? == DeviceSpec::Auto {
        Device::open_all(&kernels)?
    } else {
        Vec::new()
    };
    if devices.is_empty() {
        devices.push(Device::open(&kernels)?);
    }
    // Opened anew, so that the panics which one thread provokes do not reach another's checks.
    let reopen = |device: &Device| Device::open_with(&kernels, device.id().parse()?);
    let others = devices[1..]
        .iter()
        .map(reopen)
        .chain([Device::open_with(&kernels, DeviceSpec::Cpu)]);
    let others = others.collect::<Result<Vec<_>, _>>()?;
    let names: Vec<String> = std::env::args().skip(1).collect();
    let is_wanted = |name: &str| {
        names.iter().any(|wanted| wanted == name || wanted == "all")
            || (names.is_empty() && name != "huge")
    };

    // All devices at once, each from a thread of its own, with the next as the other end of its copies.
    let check_device = |index: usize| {
        let (device, other) = (&devices[index], &others[index]);
        let mut has_passed = true;
        for (name, check) in checks::ALL.iter().filter(|(name, _)| is_wanted(name)) {
            let outcome = check(device, other);
            has_passed &= outcome.is_ok();
            println!(
                "{} {name}: {}",
                device.id(),
                outcome.map_or_else(|error| format!("FAILED: {error:#}"), |()| "ok".into())
            );
        }
        has_passed
    };
    devices
        .iter()
        .for_each(|device| println!("checking {device}"));
    let have_passed = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..devices.len())
            .map(|index| scope.spawn(move || check_device(index)))
            .collect();
        threads
            .into_iter()
            .all(|thread| thread.join().unwrap_or(false))
    });
    Ok(if have_passed {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

#[test]
fn every_check_passes_on_the_cpu() {
    let open = || Device::open_with(&fatbin::Kernels::none(), DeviceSpec::Cpu).unwrap();
    for (name, check) in checks::ALL.iter().filter(|(name, _)| *name != "huge") {
        check(&open(), &open()).unwrap_or_else(|error| panic!("{name}: {error:#}"));
    }
}
