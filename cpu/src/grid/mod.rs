//! A grid on a device.

mod bits;
mod read_ahead;
mod text;

use std::io::{BufRead, Read};
use std::thread;

use fatbin::{Buffer, Device, Total};
use read_ahead::ReadAhead;
pub use text::{ReadError, Rows};

use crate::method::Method;
pub use crate::shape::{LIMITS, MAX_CELLS, Shape};

/// A GPU gets this many rounds between two looks at the total, each of which leaves it idle for a moment.
const ROUNDS_PER_LOOK: usize = 16;
const MIN_BYTES_TO_READ_AHEAD: u64 = 1 << 20;

pub struct Grid<M: Method> {
    pub cells: Buffer<M::Word>,
    pub shape: Shape,
}

impl<M: Method> Grid<M> {
    /// Sends each batch of rows on its way while the next is read. `size` is the text's, if it is known.
    pub fn read(
        device: &Device,
        mut text: impl Read + Send,
        size: Option<u64>,
    ) -> anyhow::Result<Self> {
        anyhow::ensure!(
            size.is_none_or(|size| size <= 8 * MAX_CELLS as u64),
            ReadError::TooLarge
        );
        // A thread that waits for a pipe could not be stopped after an error.
        if size.is_some_and(|size| size >= MIN_BYTES_TO_READ_AHEAD) {
            let mut decoded = text::decoded(&mut text);
            let grid = thread::scope(|scope| {
                let (text, fetch) = ReadAhead::new(&mut decoded);
                thread::Builder::new().spawn_scoped(scope, fetch).ok()?;
                Some(Self::of(device, Rows::of(text), size))
            });
            if let Some(grid) = grid {
                return grid;
            }
        }
        Self::of(device, Rows::new(text), size)
    }

    fn of(
        device: &Device,
        mut rows: Rows<impl BufRead>,
        size: Option<u64>,
    ) -> anyhow::Result<Self> {
        let mut cells = device.zeroed(0)?;
        let mut written = 0;
        while let Some((shape, batch)) = rows.next_batch()? {
            if cells.len() < M::len(shape) {
                let mut larger = device.zeroed(M::len(room_for(shape, size)))?;
                larger.copy_from(0, &cells)?;
                cells = larger;
            }
            let words = M::words(shape, batch);
            cells.write(M::start(shape) + written, &words)?;
            written += words.len();
        }
        Ok(Self {
            cells,
            shape: rows.shape(),
        })
    }

    pub fn count(&self) -> fatbin::Result<u64> {
        let device = self.cells.device();
        let mut loose = device.total()?;
        let threads = M::threads(self.shape);
        device.launch(threads, M::count(self.shape, &self.cells, &mut loose))?;
        loose.get()
    }

    /// Removes the loose cells until none are left, and gives how many went.
    pub fn remove_until_stable(mut self) -> fatbin::Result<u64> {
        let device = self.cells.device().clone();
        let mut next = device.zeroed(self.cells.len())?;
        let mut round = |removed: &mut Total| {
            let threads = M::threads(self.shape);
            let call = M::remove(self.shape, &self.cells, &mut next, removed);
            device.launch(threads, call)?;
            std::mem::swap(&mut self.cells, &mut next);
            fatbin::Result::Ok(())
        };
        let rounds_per_look = if device.target().is_some() {
            ROUNDS_PER_LOOK
        } else {
            1
        };
        // The last round before each look has a total of its own: when that stands still, the grid is stable.
        let mut by_others = device.total()?;
        let mut by_last = device.total()?;
        let mut at_last_look = 0;
        loop {
            for _ in 1..rounds_per_look {
                round(&mut by_others)?;
            }
            round(&mut by_last)?;
            let now = by_last.get()?;
            if now == at_last_look {
                return Ok(by_others.get()? + now);
            }
            at_last_look = now;
        }
    }
}

/// The grid to make room for, once one of the shape `so_far` has been read from a text of `size` bytes.
fn room_for(so_far: Shape, size: Option<u64>) -> Shape {
    // A row takes at least its width and a line end, which the last may lack.
    let most_rows = size.map(|size| (size as usize + 1) / (so_far.width + 1));
    let height = match most_rows {
        Some(most_rows) if most_rows >= so_far.height => most_rows,
        _ => 2 * so_far.height,
    };
    Shape { height, ..so_far }
}
