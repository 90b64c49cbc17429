//! The ranks whose kernels reach each other, and the memory that they share.
//!
//! A collective function here does not return early. It gives its own failure only after its last call to MPI.

use std::sync::atomic::Ordering::{Acquire, Release};

use fatbin::{Buffer, Device, Home, IpcBuffer, Plain, RawDevice};
use fatbin_device::__private::{Board, Neighbour};
use mpi::topology::{Color, SimpleCommunicator};
use mpi::traits::{Communicator, CommunicatorCollectives};

use crate::Result;
use crate::meeting::{gather_texts, holds_on_all};

pub struct Node {
    members: SimpleCommunicator,
    /// Each member's rank in the whole job.
    ranks: Vec<usize>,
    device: Device,
    pub home: Home,
}

/// One allocation on each member.
pub struct Parts<T> {
    pub own: Buffer<T>,
    /// With their ranks.
    pub others: Vec<(usize, Buffer<T>)>,
    pub has_atomic_updates: bool,
    /// The host's addresses of the parts, this rank's own first, unless they are on GPUs.
    on_host: Vec<*mut T>,
}

/// The members' boards, through which kernels learn how far the other ranks have got.
pub struct Boards {
    /// Every kernel that reaches other ranks reads this, so its ledger knows them all.
    pub neighbours: Buffer<Neighbour>,
    parts: Parts<u64>,
}

impl Node {
    /// Collective among `all`.
    pub fn find(all: &SimpleCommunicator, device: &Device) -> Self {
        let machine = all.split_shared(all.rank());
        let shares_nothing = matches!(device.as_raw(), RawDevice::OpenCl { .. });
        let group = if shares_nothing { 1 + all.rank() } else { 0 };
        let members = machine.split_by_color(Color::with_value(group));
        let members = members.expect("every rank has given a colour");
        let mut ranks = vec![0; members.size() as usize];
        members.all_gather_into(&(all.rank() as usize), &mut ranks[..]);

        let mut node = Self {
            members,
            ranks,
            device: device.clone(),
            home: Home::Device,
        };
        // No driver can be asked whether another process's GPU is in reach, but it can be tried.
        let trial = node.allocate::<u8>(1);
        if !holds_on_all(&node.members, matches!(trial, Ok(Some(_)))) {
            node.home = Home::Host;
        }
        node
    }

    fn own_rank(&self) -> usize {
        self.ranks[self.members.rank() as usize]
    }

    /// Collective. `None` if another member has failed.
    pub fn allocate<T: Plain>(&self, len: usize) -> Result<Option<Parts<T>>> {
        self.allocate_in(self.home, len)
    }

    fn allocate_in<T: Plain>(&self, home: Home, len: usize) -> Result<Option<Parts<T>>> {
        if self.ranks.len() == 1 {
            return Ok(Some(Parts {
                own: self.device.zeroed(len)?,
                others: Vec::new(),
                has_atomic_updates: true,
                on_host: Vec::new(),
            }));
        }
        let own = IpcBuffer::<T>::new(&self.device, len, home);
        let own_handle = own.as_ref().map(|own| own.handle().to_string());
        let handles = gather_texts(&self.members, &own_handle.unwrap_or_default());
        if handles.iter().any(String::is_empty) {
            return Ok(own.map(|_| None)?);
        }
        let others = self.open_others::<T>(&handles);
        // This also keeps each part alive until all have tried to open it.
        let has_atomic_updates = holds_on_all(&self.members, have_atomic_updates(&own, &others));

        let own = own?;
        let others = others?;
        let all = std::iter::once(&own).chain(others.iter().map(|(_, part)| part));
        let on_host = all.filter_map(IpcBuffer::as_raw_on_host).collect();
        let into_buffer = |(rank, part): (usize, IpcBuffer<T>)| (rank, part.into_buffer());
        Ok(Some(Parts {
            on_host,
            own: own.into_buffer(),
            others: others.into_iter().map(into_buffer).collect(),
            has_atomic_updates,
        }))
    }

    fn open_others<T: Plain>(&self, handles: &[String]) -> Result<Vec<(usize, IpcBuffer<T>)>> {
        let mut others = Vec::new();
        for (&rank, handle) in self.ranks.iter().zip(handles) {
            if rank == self.own_rank() {
                continue;
            }
            // SAFETY: only kernels use another rank's part, as slots or atomics and while a window is open, and then
            // its maker does no more. No rank leaves `Ranks::run` before the kernels of all are done.
            let part = unsafe { IpcBuffer::open(&self.device, &handle.parse()?)? };
            others.push((rank, part));
        }
        Ok(others)
    }

    /// Collective. `None` if another member has failed.
    pub fn put_up_boards(&self) -> Result<Option<Boards>> {
        let words = size_of::<Board>() / size_of::<u64>();
        let Some(parts) = self.allocate_in(Home::Host, words)? else {
            return Ok(None);
        };
        let mut neighbours = Vec::new();
        for (rank, board) in parts.addresses(self.own_rank()) {
            neighbours.push(Neighbour { rank, board });
        }
        let neighbours = self.device.upload(&neighbours)?;
        Ok(Some(Boards { neighbours, parts }))
    }
}

fn have_atomic_updates<T: Plain>(
    own: &fatbin::Result<IpcBuffer<T>>,
    others: &Result<Vec<(usize, IpcBuffer<T>)>>,
) -> bool {
    let (Ok(own), Ok(others)) = (own, others) else {
        return false;
    };
    own.has_atomic_updates() && others.iter().all(|(_, part)| part.has_atomic_updates())
}

impl<T: Plain> Parts<T> {
    /// Each member's rank and where this device has its part, this rank's own first.
    pub fn addresses(&self, own_rank: usize) -> impl Iterator<Item = (usize, usize)> {
        let others = self.others.iter().map(|(rank, part)| (*rank, part));
        let all = std::iter::once((own_rank, &self.own)).chain(others);
        all.map(|(rank, part)| (rank, part.as_raw().expose_provenance()))
    }
}

impl Boards {
    /// This rank's own first. A rank that is alone has none.
    fn all(&self) -> impl Iterator<Item = &Board> {
        // SAFETY: the words are a board's, which is all atomics, and `parts` keeps them.
        let as_board = |&words: &*mut u64| unsafe { &*words.cast::<Board>() };
        self.parts.on_host.iter().map(as_board)
    }

    /// Tells the kernels of all members how many meetings this rank has come to, or [`Board::FAILED`].
    pub fn write_meetings(&self, count: u64) {
        if let Some(own) = self.all().next() {
            own.meetings.store(count, Release);
        }
    }

    pub fn show_a_failure(&self) -> bool {
        let has_failed = |board: &Board| board.meetings.load(Acquire) == Board::FAILED;
        self.all().any(has_failed)
    }
}
