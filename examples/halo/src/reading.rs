//! Rank 0 reads the file twice: for the grid's size, and then to deal out its rows, a piece at a time.

use std::collections::VecDeque;
use std::fs::File;
use std::io::BufRead;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use cells::grid::{Rows, Shape};
use fatbin::ViewMut;
use fatbin_mpi::Ranks;
use fatbin_mpi::mpi::topology::SimpleCommunicator;
use fatbin_mpi::mpi::traits::{Communicator, Root};

use crate::split::Split;

const PIECE_WORDS: usize = 1 << 17;
/// The reader gives chunks of 128 cells.
const WORDS_PER_CHUNK: usize = 2;

/// Collective.
pub fn measure(ranks: &Ranks, world: &SimpleCommunicator, file: &Path) -> Result<Split> {
    let mut shape = Shape::default();
    if ranks.rank() == 0 {
        let mut rows = Rows::new(open(file)?);
        while rows.next_batch()?.is_some() {}
        shape = rows.shape();
    }
    // Here the others learn of a bad file.
    ranks.barrier()?;
    let mut sizes = [WORDS_PER_CHUNK * shape.pitch(), shape.height];
    world.process_at_rank(0).broadcast_into(&mut sizes);
    let [row_words, height] = sizes;
    Ok(Split {
        row_words,
        height,
        ranks: ranks.count(),
    })
}

/// Fills each rank's own rows.
pub fn deal_out(ranks: &Ranks, file: &Path, split: Split, mut own: ViewMut<u64>) -> Result<()> {
    if ranks.rank() != 0 {
        for piece in pieces_of(own.len()) {
            ranks.receive(0, own.view_mut(piece)?)?;
        }
        return Ok(());
    }
    let mut words = Words {
        rows: Rows::new(open(file)?),
        ready: VecDeque::new(),
    };
    let stream = ranks.device().default_stream();
    let mut pinned = ranks.device().pinned(PIECE_WORDS)?;
    for rank in 0..ranks.count() {
        for piece in pieces_of(split.rows_of(rank) * split.row_words) {
            words.fill(&mut pinned.as_mut_slice()?[..piece.len()])?;
            let filled = pinned.view(..piece.len())?;
            if rank == 0 {
                stream.copy(&mut own.view_mut(piece)?, &filled)?;
            } else {
                // Else the pieces could pile up here.
                ranks.flush()?;
                ranks.send(rank, filled)?;
            }
        }
    }
    Ok(())
}

fn open(path: &Path) -> Result<File> {
    let kind = std::fs::metadata(path).context("cannot open it")?;
    ensure!(
        kind.is_file(),
        "it is read twice, so it must be a regular file"
    );
    File::open(path).context("cannot open it")
}

fn pieces_of(len: usize) -> impl Iterator<Item = Range<usize>> {
    let starts = (0..len).step_by(PIECE_WORDS);
    starts.map(move |start| start..len.min(start + PIECE_WORDS))
}

/// A grid's words, in order.
struct Words<R> {
    rows: Rows<R>,
    ready: VecDeque<u64>,
}

impl<R: BufRead> Words<R> {
    fn fill(&mut self, room: &mut [u64]) -> Result<()> {
        while self.ready.len() < room.len() {
            let batch = self.rows.next_batch()?;
            let (_, chunks) = batch.context("it has changed while it was read")?;
            for chunk in chunks {
                let [first, second, third, fourth] = chunk.0.map(u64::from);
                self.ready.push_back(first | second << 32);
                self.ready.push_back(third | fourth << 32);
            }
        }
        let taken = self.ready.drain(..room.len());
        for (place, word) in room.iter_mut().zip(taken) {
            *place = word;
        }
        Ok(())
    }
}
