//! Has another core fetch the file while this one parses it. The two take about as long.

use std::io::{self, BufRead, Read};
use std::sync::mpsc::{Receiver, Sender, channel};

use super::text::TEXT_BYTES;

const PIECES: usize = 4;

#[derive(Default)]
struct Piece {
    room: Vec<u8>,
    len: usize,
}

pub struct ReadAhead {
    filled: Receiver<io::Result<Piece>>,
    emptied: Sender<Piece>,
    piece: Piece,
    consumed: usize,
}

impl ReadAhead {
    /// With the work of the other thread, which ends with the text or when the reader is dropped.
    pub fn new(text: &mut (impl Read + Send)) -> (Self, impl FnOnce() + Send) {
        let (emptied, to_fill) = channel::<Piece>();
        let (to_parse, filled) = channel();
        let fetch = move || {
            let new_pieces = std::iter::repeat_with(Piece::default).take(PIECES - 1);
            for Piece { mut room, .. } in new_pieces.chain(to_fill) {
                room.resize(TEXT_BYTES, 0);
                let outcome = text.read(&mut room);
                let is_last = !matches!(outcome, Ok(1..));
                let sent = to_parse.send(outcome.map(|len| Piece { room, len }));
                if sent.is_err() || is_last {
                    break;
                }
            }
        };
        let reader = Self {
            filled,
            emptied,
            piece: Piece::default(),
            consumed: 0,
        };
        (reader, fetch)
    }
}

impl BufRead for ReadAhead {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.consumed == self.piece.len
            && let Ok(next) = self.filled.recv()
        {
            let parsed = std::mem::replace(&mut self.piece, next?);
            // The other thread may have ended.
            let _ = self.emptied.send(parsed);
            self.consumed = 0;
        }
        Ok(&self.piece.room[self.consumed..self.piece.len])
    }

    fn consume(&mut self, count: usize) {
        self.consumed += count;
    }
}

impl Read for ReadAhead {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}
