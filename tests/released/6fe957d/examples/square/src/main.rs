//! Squares a million numbers on the best device.

use anyhow::{Result, ensure};

fn main() -> Result<()> {
    let device = fatbin::Device::open(&fatbin::embedded!())?;
    eprintln!("running on {device}");

    let numbers: Vec<u64> = (0..1_000_000).collect();
    let input = device.upload(&numbers)?;
    let mut output = device.zeroed(numbers.len())?;
    device.launch(numbers.len(), square::square(&input, &mut output))?;

    ensure!(
        output
            .to_vec()?
            .into_iter()
            .eq(numbers.iter().map(|number| number * number)),
        "a square is wrong"
    );
    println!("{} squares are right", numbers.len());
    Ok(())
}
