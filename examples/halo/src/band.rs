//! One rank's rows, between two *ghost* rows that are copies of its neighbours' nearest.

use std::ops::Range;

use anyhow::Result;
use fatbin::{Buffer, Stream, Total, ViewMut};
use fatbin_mpi::Ranks;

use crate::split::Split;

pub struct Band<'a> {
    ranks: &'a Ranks<'a>,
    split: Split,
    /// Its own are numbered from 1.
    rows: usize,
    cells: Buffer<u64>,
    next: Buffer<u64>,
    /// The first and the last row, which need the ghosts.
    edges: Worker,
    /// The rows between them, which are done while the ghosts are on their way.
    inside: Worker,
}

/// A stream with a total of its own, since two that shared one would take turns.
struct Worker {
    stream: Stream,
    removed: Total,
}

impl<'a> Band<'a> {
    /// All its cells are empty.
    pub fn new(ranks: &'a Ranks<'a>, split: Split) -> Result<Self> {
        let device = ranks.device();
        let rows = split.rows_of(ranks.rank());
        let words = (rows + 2) * split.row_words;
        let new_worker = || -> Result<Worker> {
            Ok(Worker {
                stream: device.new_stream()?,
                removed: device.total()?,
            })
        };
        Ok(Self {
            ranks,
            split,
            rows,
            cells: device.zeroed(words)?,
            next: device.zeroed(words)?,
            edges: new_worker()?,
            inside: new_worker()?,
        })
    }

    pub fn own_rows(&mut self) -> Result<ViewMut<'_, u64>> {
        let words = self.words_of(1..self.rows + 1);
        Ok(self.cells.view_mut(words)?)
    }

    /// How many cells have gone so far.
    pub fn removed(&self) -> Result<u64> {
        Ok(self.edges.removed.get()? + self.inside.removed.get()?)
    }

    pub fn run_round(&mut self) -> Result<()> {
        let rank = self.ranks.rank();
        let last = self.rows;
        // Each neighbour, the row that it is sent, and the ghost that it sends.
        let sides = [
            (self.split.above(rank), 1, 0),
            (self.split.below(rank), last, last + 1),
        ];
        for (neighbour, edge, _) in sides {
            if let Some(neighbour) = neighbour {
                let words = self.words_of(edge..edge + 1);
                self.ranks.send(neighbour, self.cells.view(words)?)?;
            }
        }
        self.remove_loose(2..last, Part::Inside)?;
        for (neighbour, _, ghost) in sides {
            if let Some(neighbour) = neighbour {
                let words = self.words_of(ghost..ghost + 1);
                self.ranks.receive(neighbour, self.cells.view_mut(words)?)?;
            }
        }
        if last >= 1 {
            self.remove_loose(1..2, Part::Edge)?;
        }
        if last >= 2 {
            self.remove_loose(last..last + 1, Part::Edge)?;
        }
        std::mem::swap(&mut self.cells, &mut self.next);
        Ok(())
    }

    fn remove_loose(&mut self, rows: Range<usize>, part: Part) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let threads = [self.split.row_words, rows.len()];
        let read = self.words_of(rows.start - 1..rows.end + 1);
        let written = self.words_of(rows);
        let worker = match part {
            Part::Edge => &mut self.edges,
            Part::Inside => &mut self.inside,
        };
        let from = self.cells.view(read)?;
        let mut to = self.next.view_mut(written)?;
        let call = halo::remove_loose(&from, &mut to, &mut worker.removed);
        Ok(worker.stream.launch(threads, call)?)
    }

    fn words_of(&self, rows: Range<usize>) -> Range<usize> {
        rows.start * self.split.row_words..rows.end * self.split.row_words
    }
}

enum Part {
    Edge,
    Inside,
}
