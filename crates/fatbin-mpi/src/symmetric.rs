//! Memory of which every rank has a part.

use std::fmt;
use std::mem::ManuallyDrop;

use fatbin::{Buffer, Home, Plain, View, ViewMut};
use fatbin_device::__private::{SymmetricParts, SymmetricStorage};

use crate::node::Parts;
use crate::team::Team;
use crate::{Error, Result};

/// An array on each rank, all of one length, from [`Ranks::symmetric`](crate::Ranks::symmetric).
///
/// It is in one of two states, on all ranks at once:
///
/// - *Closed*, as it begins. Each rank has its [`own`](Self::own) part to itself, for any kernel, copy or message.
/// - *Open*. Kernels reach the parts of all ranks on their node, through a [`Window`], and nothing else uses them.
///
/// So no rank's ordinary access can race with another's. It may stay open for many launches and barriers.
///
/// A rank may drop it at any time, which does not wait. Once all have, the next collective call frees it.
pub struct SymmetricBuffer<'ranks, T: Plain> {
    team: &'ranks Team,
    parts: ManuallyDrop<Parts<T>>,
    /// For each rank, where this device has its part, or zero.
    addresses: Buffer<usize>,
    home: Home,
    /// The same on all ranks.
    number: u64,
    is_open: bool,
}

/// An open [`SymmetricBuffer`]. Pass `&mut window` to a kernel that takes [`Symmetric`](fatbin_device::Symmetric).
#[must_use = "close it, or the buffer stays open"]
#[derive(Debug)]
pub struct Window<'buffer, 'ranks, T: Plain>(&'buffer mut SymmetricBuffer<'ranks, T>);

impl<'ranks, T: Plain> SymmetricBuffer<'ranks, T> {
    pub(crate) fn new(team: &'ranks Team, parts: Parts<T>, home: Home) -> Result<Self> {
        let mut addresses = vec![0; team.count];
        for (rank, address) in parts.addresses(team.rank) {
            addresses[rank] = address;
        }
        Ok(Self {
            team,
            addresses: parts.own.device().upload(&addresses)?,
            parts: ManuallyDrop::new(parts),
            home,
            number: team.next_buffer_number(),
            is_open: false,
        })
    }

    /// How many elements each rank has.
    pub fn len(&self) -> usize {
        self.parts.own.len()
    }

    /// Whether no rank has any elements.
    pub fn is_empty(&self) -> bool {
        self.parts.own.is_empty()
    }

    /// Where this node's parts are: on the devices if those all reach each other, and else, more slowly, on the host.
    pub fn home(&self) -> Home {
        self.home
    }

    /// Whether this rank's kernels reach the part of `rank`.
    pub fn reaches(&self, rank: usize) -> bool {
        let mut members = self.parts.addresses(self.team.rank);
        members.any(|(member, _)| member == rank)
    }

    /// Whether kernels may use it as atomics. Across PCIe, many GPUs have no atomic updates.
    pub fn has_atomic_updates(&self) -> bool {
        self.parts.has_atomic_updates
    }

    /// This rank's part, to read.
    ///
    /// # Errors
    /// If its window was dropped, and not closed.
    pub fn own(&self) -> Result<View<'_, T>> {
        self.check_is_closed()?;
        Ok(self.parts.own.view(..)?)
    }

    /// This rank's part, to write.
    ///
    /// # Errors
    /// As for [`own`](Self::own).
    pub fn own_mut(&mut self) -> Result<ViewMut<'_, T>> {
        self.check_is_closed()?;
        Ok(self.parts.own.view_mut(..)?)
    }

    /// Collective. Waits until every rank is done with its own part, and lets kernels reach them all.
    ///
    /// # Errors
    /// As for the methods of [`Ranks`](crate::Ranks).
    pub fn open(&mut self) -> Result<Window<'_, 'ranks, T>> {
        let team = self.team;
        team.attempt(|| {
            team.wait_until(|| Ok(self.parts.own.try_synchronize()?))?;
            team.meet(&format!("opens symmetric buffer {}", self.number))
        })?;
        self.is_open = true;
        Ok(Window(self))
    }

    fn check_is_closed(&self) -> Result<()> {
        if !self.is_open {
            return Ok(());
        }
        Err(Error::InvalidArgument(
            "other ranks may be using this symmetric buffer: call `Window::close` first".into(),
        ))
    }
}

impl<T: Plain> Window<'_, '_, T> {
    /// Collective. Waits for the kernels of all ranks, and gives each its own part back.
    ///
    /// # Errors
    /// As for the methods of [`Ranks`](crate::Ranks). The buffer then stays open.
    pub fn close(self) -> Result<()> {
        let team = self.0.team;
        team.attempt(|| team.meet(&format!("closes symmetric buffer {}", self.0.number)))?;
        self.0.is_open = false;
        Ok(())
    }
}

// SAFETY: all ranks have agreed on the length and that the buffer is open. It closes, and dropped parts are freed, only
// in a meeting or after a failure, both of which wait for the kernels that use `neighbours`.
unsafe impl<T: Plain> SymmetricStorage<T> for Window<'_, '_, T> {
    fn parts(&self) -> SymmetricParts<'_, T> {
        let buffer = &*self.0;
        let boards = buffer.team.boards.get();
        SymmetricParts {
            own: &buffer.parts.own,
            addresses: &buffer.addresses,
            neighbours: &boards.expect("they are there before any buffer").neighbours,
            has_atomic_updates: buffer.parts.has_atomic_updates,
        }
    }
}

impl<T: Plain> Drop for SymmetricBuffer<'_, T> {
    fn drop(&mut self) {
        // SAFETY: nothing uses the field after this.
        let parts = unsafe { ManuallyDrop::take(&mut self.parts) };
        self.team.retire(Box::new(parts));
    }
}

impl<T: Plain> fmt::Debug for SymmetricBuffer<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (len, count) = (self.len(), self.team.count);
        write!(
            f,
            "SymmetricBuffer({len} elements on each of {count} ranks)"
        )
    }
}
