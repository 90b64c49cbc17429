use std::process::ExitCode;

use fatbin::{Device, Kernels};

fn kernels() -> Kernels {
    fatbin::embedded!()
}

fn distances(device: &Device, points: &[[f32; 2]]) -> fatbin::Result<Vec<f32>> {
    let input = device.upload(points)?;
    let mut output = device.zeroed(points.len())?;
    device.launch(points.len(), my_kernels::distances(&input, &mut output))?;
    output.to_vec()
}

fn run() -> fatbin::Result<()> {
    let kernels = kernels();
    if std::env::args_os().any(|argument| argument == "--list-devices") {
        println!("{}", fatbin::Report::new(&kernels)?);
        return Ok(());
    }
    let device = Device::open(&kernels)?;
    eprintln!("running on {device}");
    println!("{:?}", distances(&device, &[[3.0, 4.0], [5.0, 12.0]])?);
    Ok(())
}

fn main() -> ExitCode {
    if let Err(error) = run() {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

/// It runs on the device that `FATBIN_DEVICE` names, such as `check:64`.
#[test]
fn distances_follow_pythagoras() -> fatbin::Result<()> {
    let device = Device::open(&kernels())?;
    let points = [[3.0, 4.0], [8.0, 15.0]];
    assert_eq!(distances(&device, &points)?, [5.0, 17.0]);
    Ok(())
}
