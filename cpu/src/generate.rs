//! Random grids, about 70% full.

use std::io::{self, Write};
use std::str::FromStr;

use crate::grid::{MAX_CELLS, MAX_WIDTH};

/// Of 256 values of a byte, how many give `@`.
const FILLED: u8 = 179;

#[derive(Clone, Copy, Debug)]
pub struct Size {
    pub width: usize,
    pub height: usize,
}

impl FromStr for Size {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let sides: Vec<_> = text.split(['x', 'X', '×']).map(|side| side.trim().parse::<usize>()).collect();
        match sides[..] {
            [Ok(width @ 1..=MAX_WIDTH), Ok(height @ 1..)] if width.saturating_mul(height) <= MAX_CELLS => {
                Ok(Self { width, height })
            }
            [Ok(1..), Ok(1..)] => Err("a grid has at most 2^40 cells, and 2^36 in a row"),
            _ => Err("write the width and the height, both from 1, such as 140x140"),
        }
    }
}

pub fn write(size: Size, seed: u64, out: impl Write) -> io::Result<()> {
    const STEP: usize = 1 << 16;
    let mut out = io::BufWriter::with_capacity(4 * STEP, out);
    let mut random = fastrand::Rng::with_seed(seed);
    let mut cells = vec![0; size.width.min(STEP)];
    for _ in 0..size.height {
        for start in (0..size.width).step_by(STEP) {
            let cells = &mut cells[..STEP.min(size.width - start)];
            random.fill(cells);
            cells.iter_mut().for_each(|cell| *cell = if *cell < FILLED { b'@' } else { b'.' });
            out.write_all(cells)?;
        }
        out.write_all(b"\n")?;
    }
    out.flush()
}
