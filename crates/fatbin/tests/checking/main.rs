//! What the checking device reports, and what it must let pass.

mod fences;
mod meetings;
mod races;

use fatbin::{Device, DeviceSpec, Error, Kernels, WaveSize};

fn checkers() -> [Device; 2] {
    let specs = [WaveSize::Lanes32, WaveSize::Lanes64].map(DeviceSpec::Check);
    specs.map(|spec| Device::open_with(&Kernels::none(), spec).unwrap())
}

/// The number of the line of `source` whose comment is `mark`.
fn line_of(source: &str, mark: &str) -> u32 {
    let comment = format!("// {mark}");
    let index = source.lines().position(|line| line.ends_with(&comment));
    index.unwrap() as u32 + 1
}

/// The message of a launch that has failed at the line of `source` whose comment is `mark`.
#[track_caller]
fn fault_at(source: &str, mark: &str, outcome: fatbin::Result<()>) -> String {
    let Err(Error::KernelPanic {
        file,
        line,
        message,
        ..
    }) = outcome
    else {
        panic!("expected a fault, not {outcome:?}");
    };
    assert!(file.contains("checking"), "{file}");
    assert_eq!(line, line_of(source, mark), "{message:?}");
    message.unwrap()
}

#[track_caller]
fn assert_says(message: &str, part: &str) {
    assert!(message.contains(part), "{message:?} lacks {part:?}");
}

#[test]
fn it_is_chosen_by_name_and_its_id_parses_back() {
    let names = [
        ("check", 32),
        ("check:8", 8),
        ("check:16", 16),
        ("check:32", 32),
        ("Check:64", 64),
    ];
    for (name, lanes) in names {
        let spec: DeviceSpec = name.parse().unwrap();
        let device = Device::open_with(&Kernels::none(), spec).unwrap();
        assert_eq!(device.wave_size(), lanes);
        assert_eq!(device.limits().shared_bytes, 64 * 1024);
        assert_eq!(device.id().parse::<DeviceSpec>().unwrap(), spec);
    }
    let refusal = "check:24".parse::<DeviceSpec>().unwrap_err();
    assert_says(&refusal.to_string(), "check:32 (or 8, 16, 64)");
}
