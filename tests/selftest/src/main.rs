//! Runs every check on every GPU, or on the device that `FATBIN_DEVICE` names, and prints a line for each.
//!
//! Arguments pick checks by name. Those that begin with `huge` take a real GPU, and run only when they are
//! named or `all` is; one that does not fit the GPU says so and is skipped. `SELFTEST_CODE` names a file of GPU code to
//! check in place of the embedded one.

mod checks;

use std::process::ExitCode;

use anyhow::{Result, ensure};
use fatbin::{Device, DeviceSpec, Kernels};

fn kernels() -> Result<Kernels> {
    Ok(match std::env::var_os("SELFTEST_CODE") {
        Some(file) => Kernels::from_bytes(std::fs::read(file)?)?,
        None => fatbin::embedded!(),
    })
}

fn main() -> Result<ExitCode> {
    let names = names_of_checks()?;
    let kernels = kernels()?;
    let devices = devices_to_check(&kernels)?;
    let others = other_devices(&kernels, &devices)?;
    for device in &devices {
        println!("checking {device}");
    }

    // All devices at once, each from a thread of its own.
    let mut have_passed = true;
    std::thread::scope(|scope| {
        let mut threads = Vec::new();
        for (device, other) in devices.iter().zip(&others) {
            threads.push(scope.spawn(|| run_checks(device, other, &names)));
        }
        for thread in threads {
            have_passed &= thread.join().unwrap_or(false);
        }
    });
    if !have_passed {
        return Ok(ExitCode::FAILURE);
    }
    Ok(ExitCode::SUCCESS)
}

/// The arguments. A misspelt one must not pass by running nothing.
fn names_of_checks() -> Result<Vec<String>> {
    let known = Vec::from_iter(checks::all().map(|(name, _)| name));
    let names = Vec::from_iter(std::env::args().skip(1));
    for name in &names {
        ensure!(
            name == "all" || known.contains(&name.as_str()),
            "`{name}` is no check: name `all`, or some of {}",
            known.join(", ")
        );
    }
    Ok(names)
}

/// At least one.
fn devices_to_check(kernels: &Kernels) -> Result<Vec<Device>> {
    if DeviceSpec::from_env()? == DeviceSpec::Auto {
        let gpus = Device::open_all(kernels)?;
        if !gpus.is_empty() {
            return Ok(gpus);
        }
    }
    Ok(vec![Device::open(kernels)?])
}

/// The other end of each device's copies: the next device, and for the last the CPU.
fn other_devices(kernels: &Kernels, devices: &[Device]) -> Result<Vec<Device>> {
    let mut others = Vec::new();
    for next in &devices[1..] {
        // Opened anew, so that the panics which one thread provokes do not reach another's checks.
        others.push(Device::open_with(kernels, next.id().parse()?)?);
    }
    others.push(Device::open_with(kernels, DeviceSpec::Cpu)?);
    Ok(others)
}

fn is_wanted(check: &str, names: &[String]) -> bool {
    if names.is_empty() {
        return !check.starts_with("huge");
    }
    names.iter().any(|name| name == check || name == "all")
}

/// Tells whether all that are wanted have passed.
fn run_checks(device: &Device, other: &Device, names: &[String]) -> bool {
    let id = device.id();
    let mut has_passed = true;
    for (name, check) in checks::all() {
        if !is_wanted(name, names) {
            continue;
        }
        match check(device, other) {
            Ok(()) => println!("{id} {name}: ok"),
            Err(reason) if reason.is::<checks::Skipped>() => {
                println!("{id} {name}: skipped: {reason}");
            }
            Err(error) => {
                println!("{id} {name}: FAILED: {error:#}");
                has_passed = false;
            }
        }
    }
    has_passed
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run_every_check(device: &str) {
        let open = || Device::open_with(&Kernels::none(), device.parse().unwrap()).unwrap();
        for (name, check) in checks::all().filter(|(name, _)| is_wanted(name, &[])) {
            check(&open(), &open()).unwrap_or_else(|error| panic!("{name}: {error:#}"));
        }
    }

    #[test]
    fn every_check_passes_on_the_cpu() {
        run_every_check("cpu");
    }

    #[test]
    fn every_check_passes_on_the_checking_device_with_8_lanes() {
        run_every_check("check:8");
    }

    #[test]
    fn every_check_passes_on_the_checking_device_with_32_lanes() {
        run_every_check("check:32");
    }

    #[test]
    fn every_check_passes_on_the_checking_device_with_64_lanes() {
        run_every_check("check:64");
    }
}
