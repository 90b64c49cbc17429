//! Kernels that reach other ranks of an MPI job. MPI launches the ranks, and carries the messages.
//!
//! [`Ranks::run`] gives each rank's job two things:
//!
//! - within a node, a [`SymmetricBuffer`], whose parts any rank's kernel can read and write;
//! - between any two ranks, [`send`](Ranks::send) and [`receive`](Ranks::receive) of device memory.
//!
//! Ranks may have GPUs of different vendors, or none. If one of them fails, all get an error.
//!
//! ```no_run
//! use fatbin_device::{Output, Slot, Symmetric, Thread, kernel};
//! use fatbin_mpi::{Ranks, mpi, open_device};
//!
//! #[kernel]
//! pub fn fetch_from_next(thread: Thread, field: Symmetric<Slot<usize>>, mut copy: Output<usize>) {
//!     let next = (field.rank() + 1) % field.ranks();
//!     copy.set(field.get(next, thread.index()));
//! }
//!
//! fn main() -> fatbin_mpi::Result<()> {
//!     let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Funneled).unwrap();
//!     Ranks::run(&universe.world(), open_device(&fatbin::embedded!()), |ranks| {
//!         let device = ranks.device();
//!         let mut field = ranks.symmetric(100)?;
//!         device.default_stream().fill(&mut field.own_mut()?, ranks.rank())?;
//!
//!         let mut copy = device.zeroed(100)?;
//!         let mut window = field.open()?;
//!         device.launch(100, fetch_from_next(&mut window, &mut copy))?;
//!         window.close()?;
//!         assert_eq!(copy.to_vec()?, [(ranks.rank() + 1) % ranks.count(); 100]);
//!         Ok(())
//!     })
//! }
//! ```
//!
//! A *collective* call is one that all ranks make, in the same order. Ranks that differ get [`Error::Disagreement`].

// From the bottom up: `meeting` and `post` speak MPI, `node` has the memory of a node's ranks, and `team` puts the
// three together so that a failure reaches everyone. The rest is the public face.
mod error;
mod meeting;
mod messages;
mod node;
mod post;
mod ranks;
mod symmetric;
mod team;

pub use error::{Error, Result};
pub use mpi;
pub use ranks::{Ranks, open_device};
pub use symmetric::{SymmetricBuffer, Window};
