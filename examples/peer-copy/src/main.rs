//! One device fills a buffer, and another fetches it and adds it up. The CPU stands in for a missing GPU.

use anyhow::{Result, ensure};
use fatbin::{Device, DeviceSpec};

const LEN: usize = 1 << 20;

fn main() -> Result<()> {
    let kernels = fatbin::embedded!();
    let mut gpus = Device::open_all(&kernels)?.into_iter();
    let mut next_device = || match gpus.next() {
        Some(gpu) => Ok(gpu),
        None => Device::open_with(&kernels, DeviceSpec::Cpu),
    };
    let first = next_device()?;
    let second = next_device()?;
    eprintln!("from {first} to {second}");

    let mut numbers = first.zeroed(LEN)?;
    first.launch(LEN, peer_copy::number(&mut numbers))?;

    let fetched = numbers.copy_to(&second)?;
    let mut total = second.total()?;
    second.launch(LEN, peer_copy::add_up(&fetched, &mut total))?;

    let sum = total.get()?;
    ensure!(
        sum == (LEN * (LEN + 1) / 2) as u64,
        "the sum {sum} is wrong"
    );
    println!("the sum {sum} is right");
    Ok(())
}
