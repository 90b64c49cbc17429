//! Device memory from one rank to another, through pinned memory at both ends.
//!
//! A message goes in pieces, so that the device copies one while MPI carries the one before.

use std::ops::Range;

use fatbin::{Device, Event, Pinned, Plain, Stream, View, ViewMut};
use mpi::Tag;

use crate::team::Team;
use crate::{Error, Result};

const PIECE_BYTES: usize = 4 << 20;
const MORE_FOLLOWS: Tag = 0;
const LAST_PIECE: Tag = 1;

/// Its streams are its own, so that a copy waits for no kernel but those that use its elements.
pub struct Messenger {
    down: Stream,
    up: Stream,
}

impl Messenger {
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self {
            down: device.new_stream()?,
            up: device.new_stream()?,
        })
    }

    pub fn send<T: Plain, P>(
        &self,
        team: &Team,
        to: usize,
        elements: View<'_, T, P>,
    ) -> Result<()> {
        let mut copying = None;
        for (range, tag) in pieces_of::<T>(elements.len())? {
            let mut pinned = self.down.device().pinned::<T>(range.len())?;
            self.down.copy(&mut pinned, &elements.view(range)?)?;
            let copied = self.down.record()?;
            if let Some((earlier, its_tag)) = copying.replace((Piece { pinned, copied }, tag)) {
                earlier.post(team, to, its_tag)?;
            }
        }
        let (last, tag) = copying.expect("every message has a piece");
        last.post(team, to, tag)
    }

    pub fn receive<T: Plain, P>(
        &self,
        team: &Team,
        from: usize,
        mut elements: ViewMut<'_, T, P>,
    ) -> Result<()> {
        let len = elements.len();
        // Two pieces of pinned memory take turns, since a new one must first be zeroed.
        let mut last_two: [Option<Piece<T>>; 2] = [None, None];
        for (range, tag) in pieces_of::<T>(len)? {
            // All that can fail comes first, since a message that has been taken must be read.
            let mut pinned = match last_two[0].take() {
                Some(older) => older.wait(team)?,
                None => self.up.device().pinned(range.len())?,
            };
            let room = &mut pinned.as_mut_slice()?[..range.len()];
            let arrival = team.wait(|| Ok(team.post.take_from(from)))?;
            if arrival.bytes != size_of_val(room) || arrival.tag != tag {
                arrival.discard();
                return Err(Error::Disagreement(format!(
                    "rank {} expects {len} elements of `{}` from rank {from}, whose message is of another size",
                    team.rank,
                    std::any::type_name::<T>()
                )));
            }
            // SAFETY: the room has its size, and any bytes are plain data.
            unsafe { arrival.read(room.as_mut_ptr().cast()) };
            let filled = pinned.view(..range.len())?;
            self.up.copy(&mut elements.view_mut(range)?, &filled)?;
            if tag == MORE_FOLLOWS {
                let copied = self.up.record()?;
                last_two = [last_two[1].take(), Some(Piece { pinned, copied })];
            }
        }
        Ok(())
    }
}

/// Pinned memory that the device is copying to or from.
struct Piece<T> {
    pinned: Pinned<T>,
    copied: Event,
}

impl<T: Plain> Piece<T> {
    fn wait(self, team: &Team) -> Result<Pinned<T>> {
        team.wait_until(|| Ok(self.copied.is_done()?))?;
        Ok(self.pinned)
    }

    fn post(self, team: &Team, to: usize, tag: Tag) -> Result<()> {
        let pinned = self.wait(team)?;
        let values = pinned.as_slice()?;
        let bytes = std::ptr::slice_from_raw_parts(values.as_ptr().cast(), size_of_val(values));
        // SAFETY: pinned memory does not move with its owner, which nothing else has, and a piece is small enough.
        unsafe { team.post.send(to, tag, bytes, Box::new(pinned)) };
        Ok(())
    }
}

/// The indices of each piece, with its tag. An empty message has one.
fn pieces_of<T>(len: usize) -> Result<impl Iterator<Item = (Range<usize>, Tag)>> {
    if size_of::<T>() > i32::MAX as usize {
        return Err(Error::InvalidArgument(
            "MPI cannot count an element of 2 GiB: send it as an array of smaller ones".into(),
        ));
    }
    let piece_len = PIECE_BYTES
        .checked_div(size_of::<T>())
        .unwrap_or(len)
        .max(1);
    let starts = (0..len.max(1)).step_by(piece_len);
    Ok(starts.map(move |start| match start + piece_len {
        end if end < len => (start..end, MORE_FOLLOWS),
        _ => (start..len, LAST_PIECE),
    }))
}
