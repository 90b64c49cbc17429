//! Reads a grid's text as a stream, so that memory follows the bits and not the file.
//!
//! Any line ends do, and UTF-8 or UTF-16 with a byte order mark. Blank lines before and after the grid and
//! blanks around a row are skipped.

use std::io::{self, BufRead, BufReader, Read};

use cells_gpu::Chunk;
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use super::bits::Bits;
use crate::shape::{LIMITS, MAX_WIDTH, Shape};

/// Both stay in a core's cache between one step and the next. The odd 32 bytes move the file's offset against
/// the buffer's: on AMD Zen, a copy to just past the same place in a page is seven times as slow.
pub const TEXT_BYTES: usize = (256 << 10) + 32;
const BATCH_CHUNKS: usize = (512 << 10) / size_of::<Chunk>();

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("the file holds no grid: write rows of `@` and `.`")]
    Empty,
    #[error("line {line}, column {column}: {found:?} is not a cell: a grid holds only `@` and `.`")]
    Stray {
        line: u64,
        column: usize,
        found: char,
    },
    #[error(
        "line {line} has {found} cells, but the lines above have {expected}: make all rows the same width"
    )]
    Ragged {
        line: u64,
        found: usize,
        expected: usize,
    },
    #[error(
        "line {line} is blank, with rows above and below it: remove it, or keep one grid per file"
    )]
    Gap { line: u64 },
    #[error("the grid is past the limits of {LIMITS}: split it")]
    TooLarge,
    #[error("there is not enough memory for a row of the grid")]
    OutOfMemory(#[from] std::collections::TryReserveError),
    #[error(transparent)]
    Io(#[from] io::Error),
}

pub struct Rows<R> {
    text: R,
    bits: Bits,
    shape: Shape,
    line: Line,
    /// The first blank line after a row.
    gap: Option<u64>,
    last_was_cr: bool,
    has_ended: bool,
}

#[derive(Clone, Copy, Default)]
struct Line {
    /// From 0.
    index: u64,
    indent: usize,
    cells: usize,
    trailing: usize,
    /// The first blank after the cells.
    blank: Option<char>,
}

/// A file's text as UTF-8.
pub fn decoded<R: Read>(file: R) -> DecodeReaderBytes<R, Vec<u8>> {
    DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(file)
}

impl<R: Read> Rows<BufReader<DecodeReaderBytes<R, Vec<u8>>>> {
    pub fn new(file: R) -> Self {
        Self::of(BufReader::with_capacity(TEXT_BYTES, decoded(file)))
    }
}

impl<R: BufRead> Rows<R> {
    /// `text` is [`decoded`].
    pub fn of(text: R) -> Self {
        Self {
            text,
            bits: Bits::default(),
            shape: Shape::default(),
            line: Line::default(),
            gap: None,
            last_was_cr: false,
            has_ended: false,
        }
    }

    /// Of the rows so far.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// Some more whole rows, and the shape of all so far.
    pub fn next_batch(&mut self) -> Result<Option<(Shape, &[Chunk])>, ReadError> {
        self.bits.chunks.clear();
        while !self.has_ended && (self.line.cells > 0 || self.bits.chunks.len() < BATCH_CHUNKS) {
            let text = self.text.fill_buf()?;
            match text.first() {
                None => {
                    self.end_line()?;
                    self.has_ended = true;
                }
                Some(b'@' | b'.') => {
                    let count = self.bits.append(text)?;
                    self.text.consume(count);
                    self.add_cells(count)?;
                }
                Some(&first) => {
                    let character = self.take_character(first)?;
                    self.add_other(character)?;
                }
            }
        }
        if self.shape.height == 0 {
            return Err(ReadError::Empty);
        }
        Ok((!self.bits.chunks.is_empty()).then_some((self.shape, &self.bits.chunks)))
    }

    fn take_character(&mut self, first: u8) -> io::Result<char> {
        if first.is_ascii() {
            self.text.consume(1);
            return Ok(first.into());
        }
        let mut bytes = Vec::new();
        let len = first.leading_ones().into();
        self.text.by_ref().take(len).read_to_end(&mut bytes)?;
        let character = String::from_utf8_lossy(&bytes).chars().next();
        Ok(character.unwrap_or(char::REPLACEMENT_CHARACTER))
    }

    fn add_cells(&mut self, count: usize) -> Result<(), ReadError> {
        if let Some(blank) = self.line.blank {
            return Err(self.stray(blank));
        }
        self.line.cells += count;
        self.last_was_cr = false;
        if self.line.cells > MAX_WIDTH {
            Err(ReadError::TooLarge)
        } else {
            Ok(())
        }
    }

    fn add_other(&mut self, character: char) -> Result<(), ReadError> {
        let follows_cr = std::mem::replace(&mut self.last_was_cr, character == '\r');
        match character {
            '\n' if follows_cr => {}
            '\n' | '\r' => self.end_line()?,
            _ if !character.is_whitespace() => return Err(self.stray(character)),
            _ if self.line.cells == 0 => self.line.indent += 1,
            _ => {
                self.line.blank.get_or_insert(character);
                self.line.trailing += 1;
            }
        }
        Ok(())
    }

    fn stray(&self, found: char) -> ReadError {
        let Line {
            index,
            indent,
            cells,
            trailing,
            ..
        } = self.line;
        // A blank is stray only once cells follow it, and then it is the first that is meant.
        let blanks = if found.is_whitespace() { 0 } else { trailing };
        let column = indent + cells + blanks + 1;
        ReadError::Stray {
            line: index + 1,
            column,
            found,
        }
    }

    fn end_line(&mut self) -> Result<(), ReadError> {
        let line = self.line.index + 1;
        let found = self.line.cells;
        self.line = Line {
            index: line,
            ..Line::default()
        };
        let has_rows = self.shape.height > 0;
        if found == 0 {
            if has_rows && self.gap.is_none() {
                self.gap = Some(line);
            }
            return Ok(());
        }
        if let Some(line) = self.gap {
            return Err(ReadError::Gap { line });
        }
        let expected = self.shape.width;
        if has_rows && found != expected {
            return Err(ReadError::Ragged {
                line,
                found,
                expected,
            });
        }
        let taller = Shape {
            width: found,
            height: self.shape.height + 1,
        };
        if !taller.is_within_limits() {
            return Err(ReadError::TooLarge);
        }
        self.bits.end_row();
        self.shape = taller;
        Ok(())
    }
}
