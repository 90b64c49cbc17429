//! Messages in the host's memory, sent without waiting.
//!
//! Each is sent in MPI's synchronous mode, so its request ends only once it has been received. [`Post::drain`] needs that
//! to know when none is left. See "Point-to-Point Communication" in <https://www.mpi-forum.org/docs/>.

use std::any::Any;
use std::cell::RefCell;

use mpi::datatype::{DynBuffer, DynBufferMut, Equivalence};
use mpi::point_to_point::{Message, Status};
use mpi::request::{Request, StaticScope};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Source};
use mpi::{Rank, Tag, ffi};

pub struct Post {
    communicator: SimpleCommunicator,
    under_way: RefCell<Vec<Letter>>,
}

/// A message that has been sent, and what keeps its bytes until it is received.
struct Letter {
    request: ffi::MPI_Request,
    _owner: Box<dyn Any>,
}

/// A message that has arrived. It must be read or discarded.
pub struct Arrival {
    message: Message,
    pub tag: Tag,
    pub bytes: usize,
}

impl Post {
    /// Collective. Its messages are never mixed up with those of `communicator`.
    pub fn beside(communicator: &SimpleCommunicator) -> Self {
        Self {
            communicator: communicator.duplicate(),
            under_way: RefCell::default(),
        }
    }

    /// # Safety
    /// `owner` keeps `bytes` alive and unchanged. They are fewer than 2^31.
    pub unsafe fn send(&self, to: usize, tag: Tag, bytes: *const [u8], owner: Box<dyn Any>) {
        let byte = u8::equivalent_datatype();
        // SAFETY: the bytes are live, and only MPI reads them, for which a struct's padding has a value.
        let buffer = unsafe { DynBuffer::from_raw(bytes.cast::<u8>(), bytes.len() as i32, byte) };
        let request = mpi::request::scope(|scope| {
            let receiver = self.communicator.process_at_rank(to as Rank);
            let request = receiver.immediate_synchronous_send_with_tag(scope, &buffer, tag);
            // SAFETY: the letter keeps the bytes until the request has ended.
            let (request, _, _) = unsafe { request.into_raw() };
            request
        });
        self.under_way.borrow_mut().push(Letter {
            request,
            _owner: owner,
        });
    }

    /// Lets MPI work, and tells whether all that was sent has been received.
    pub fn is_all_received(&self) -> bool {
        let mut under_way = self.under_way.borrow_mut();
        under_way.retain(|letter| !letter.is_received());
        under_way.is_empty()
    }

    /// The next message of rank `from`.
    pub fn take_from(&self, from: usize) -> Option<Arrival> {
        let sender = self.communicator.process_at_rank(from as Rank);
        sender.immediate_matched_probe().map(Arrival::new)
    }

    pub fn has_any(&self) -> bool {
        self.communicator.any_process().immediate_probe().is_some()
    }

    /// Collective. Discards the messages that nobody has received, and gives the sender of one that was for this rank.
    pub fn drain(&self) -> Option<usize> {
        let mut sender = None;
        let mut discard_one = || {
            let anyone = self.communicator.any_process();
            match anyone.immediate_matched_probe() {
                Some((message, status)) => {
                    sender = Some(status.source_rank() as usize);
                    Arrival::new((message, status)).discard();
                }
                None => std::thread::yield_now(),
            }
        };
        while !self.is_all_received() {
            discard_one();
        }
        // This ends when every rank has got that far.
        let mut barrier = self.communicator.immediate_barrier();
        while let Err(unfinished) = barrier.test() {
            barrier = unfinished;
            discard_one();
        }
        sender
    }
}

impl Drop for Post {
    fn drop(&mut self) {
        // If it has not been drained, MPI may still read their bytes.
        std::mem::forget(self.under_way.take());
    }
}

impl Letter {
    /// Once this is true, the letter must be dropped.
    fn is_received(&self) -> bool {
        // SAFETY: the request has not ended yet, and the letter keeps its bytes.
        let request = unsafe { Request::from_raw(self.request, &(), StaticScope) };
        let Err(unfinished) = request.test() else {
            return true;
        };
        // SAFETY: the letter still has the request, and its bytes.
        unsafe { unfinished.into_raw() };
        false
    }
}

impl Arrival {
    fn new((message, status): (Message, Status)) -> Self {
        Self {
            message,
            tag: status.tag(),
            bytes: status.count(u8::equivalent_datatype()) as usize,
        }
    }

    /// # Safety
    /// `to` has room for its bytes, and nothing else uses that.
    pub unsafe fn read(self, to: *mut u8) {
        let byte = u8::equivalent_datatype();
        // SAFETY: the caller has made that much room.
        let mut room = unsafe { DynBufferMut::from_raw(to, self.bytes as i32, byte) };
        self.message.matched_receive_into(&mut room);
    }

    pub fn discard(self) {
        self.message
            .matched_receive_into(&mut vec![0_u8; self.bytes][..]);
    }
}
