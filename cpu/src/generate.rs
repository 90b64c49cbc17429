//! Random grids, about 70% full.

use std::io::{self, Write};

use crate::shape::{LIMITS, Shape};

/// Of 256 values of a byte, how many give `@`.
const FILLED: u8 = 179;

/// From text such as `140x140`.
pub fn parse_shape(text: &str) -> Result<Shape, String> {
    let sides: Vec<_> = text
        .split(['x', 'X', '×'])
        .map(|side| side.trim().parse::<usize>())
        .collect();
    let [Ok(width @ 1..), Ok(height @ 1..)] = sides[..] else {
        return Err("write the width and the height, both from 1, such as 140x140".into());
    };
    let shape = Shape { width, height };
    if !shape.is_within_limits() {
        return Err(format!("a grid has at most {LIMITS}"));
    }
    Ok(shape)
}

pub fn write(size: Shape, seed: u64, out: impl Write) -> io::Result<()> {
    const STEP: usize = 1 << 16;
    let mut out = io::BufWriter::with_capacity(4 * STEP, out);
    let mut random = fastrand::Rng::with_seed(seed);
    let mut cells = vec![0; size.width.min(STEP)];
    for _ in 0..size.height {
        for start in (0..size.width).step_by(STEP) {
            let cells = &mut cells[..STEP.min(size.width - start)];
            random.fill(cells);
            for cell in cells.iter_mut() {
                *cell = if *cell < FILLED { b'@' } else { b'.' };
            }
            out.write_all(cells)?;
        }
        out.write_all(b"\n")?;
    }
    out.flush()
}
