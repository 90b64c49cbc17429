//! Multiplies two matrices whose sides are no multiple of the tile.

use anyhow::{Result, ensure};
use matmul::multiply;

const ROWS: usize = 50;
const INNER: usize = 70;
const COLUMNS: usize = 37;

fn main() -> Result<()> {
    let device = fatbin::Device::open(&fatbin::embedded!())?;
    eprintln!("running on {device}");

    // Small whole numbers, so that every sum is exact.
    let left: Vec<f32> = (0..ROWS * INNER)
        .map(|index| (index % 13) as f32 - 6.0)
        .collect();
    let right: Vec<f32> = (0..INNER * COLUMNS)
        .map(|index| (index % 7) as f32)
        .collect();
    let mut product = device.zeroed(ROWS * COLUMNS)?;
    let left_buffer = device.upload(&left)?;
    let right_buffer = device.upload(&right)?;
    let call = multiply(INNER, &left_buffer, &right_buffer, &mut product);
    device.launch([COLUMNS, ROWS], call)?;

    for (index, found) in product.to_vec()?.into_iter().enumerate() {
        let row = index / COLUMNS;
        let column = index % COLUMNS;
        let term = |k: usize| left[row * INNER + k] * right[k * COLUMNS + column];
        let expected: f32 = (0..INNER).map(term).sum();
        ensure!(found == expected, "the product is wrong");
    }
    println!("the {ROWS} by {COLUMNS} product is right");
    Ok(())
}
