//! Memory of which every rank has a part.

mod atomics;
#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
mod host;
mod slots;
mod waiting;

use core::marker::PhantomData;

#[cfg(not(any(target_arch = "amdgpu", target_arch = "nvptx64")))]
pub use host::{SymmetricParts, SymmetricStorage};
pub use waiting::{Board, Neighbour};

use super::{Parameter, host_passes, unpack_buffer};
use crate::atomic::{
    AtomicF32, AtomicF64, AtomicI32, AtomicI64, AtomicU32, AtomicU64, Ordering, Scope, fence,
};
use crate::backend::IS_GPU;
use crate::shape::Shape;
use crate::{Plain, Slot, Thread};

/// An array on each rank of an MPI job, all of one length. A kernel reaches those of its node's ranks.
///
/// It holds [`Slot`]s, for [`get`](Self::get) and [`put`](Self::put), or [atomics](crate::atomic), for
/// [`atomic`](Self::atomic). `fatbin-mpi` allocates it. As with any slot, a race gives a wrong number and nothing worse.
///
/// ```
/// # use fatbin_device::{Output, Slot, Symmetric, Thread, kernel};
/// #[kernel]
/// pub fn fetch_from_next(thread: Thread, field: Symmetric<Slot<f32>>, mut copy: Output<f32>) {
///     let next = (field.rank() + 1) % field.ranks();
///     copy.set(field.get(next, thread.index()));
/// }
/// ```
///
/// # When others see a write
/// After a [`barrier`](Self::barrier) here or on the host, or once they see an atomic that this thread has
/// written after [`quiet`](Self::quiet).
///
/// # Panics
/// Each method that takes a rank panics, and names it, if it is not one that this kernel [`reaches`](Self::reaches).
#[derive(Debug)]
pub struct Symmetric<'thread, Element> {
    own: *const [Element],
    /// Of each rank's part, or zero.
    addresses: &'thread [usize],
    /// This rank is the first.
    neighbours: &'thread [Neighbour],
    has_atomic_updates: bool,
    thread: Thread<'thread>,
    elements: PhantomData<&'thread [Element]>,
}

impl<'thread, Element> Symmetric<'thread, Element> {
    /// The rank that has launched this kernel.
    #[inline(always)]
    pub fn rank(&self) -> usize {
        self.neighbours[0].rank
    }

    /// How many ranks there are, on all nodes.
    #[inline(always)]
    pub fn ranks(&self) -> usize {
        self.addresses.len()
    }

    /// How many elements each rank has.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.own.len()
    }

    /// Whether no rank has any elements.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.own.is_empty()
    }

    /// Whether `rank` is on this node. A rank on one of Intel's GPUs reaches only itself, and no other reaches it.
    #[inline(always)]
    pub fn reaches(&self, rank: usize) -> bool {
        self.addresses
            .get(rank)
            .is_some_and(|&address| address != 0)
    }

    /// Completes this thread's writes to all ranks before any access that follows. It is a fence for the whole system.
    #[inline(always)]
    pub fn quiet(&self) {
        fence(Ordering::SeqCst, Scope::System);
    }

    #[inline(always)]
    #[track_caller]
    fn elements_of(&self, rank: usize) -> &'thread [Element] {
        let ranks = self.ranks();
        assert!(rank < ranks, "there is no rank {rank} among {ranks}");
        let address = self.addresses[rank];
        assert!(
            address != 0,
            "rank {rank} is out of this kernel's reach: send to it from the host, with `Ranks::send`"
        );
        // SAFETY: the host keeps that many elements there, which all ranks use only as slots or atomics.
        unsafe { core::slice::from_raw_parts(self.pointer_to(address), self.len()) }
    }

    #[inline(always)]
    fn pointer_to<T>(&self, address: usize) -> *const T {
        if IS_GPU {
            // LLVM knows only of an argument that it points to global memory, and takes no argument to have bounds.
            self.own.cast::<T>().with_addr(address)
        } else {
            core::ptr::with_exposed_provenance(address)
        }
    }

    /// # Safety
    /// `words` are those that `host::pack` has written, for elements of this layout.
    #[inline(always)]
    unsafe fn unpack(words: *const u64, thread: Thread<'thread>) -> Self {
        // SAFETY: they are three buffers and a flag, and nothing writes the two lists.
        unsafe {
            Self {
                own: unpack_buffer(words),
                addresses: &*unpack_buffer(words.add(2)),
                neighbours: &*unpack_buffer(words.add(4)),
                has_atomic_updates: words.add(6).read() != 0,
                thread,
                elements: PhantomData,
            }
        }
    }
}

macro_rules! symmetric_of {
    ($element:ty, laid out as $layout:ty, on the host $value:ty) => {
        const SHAPE: Shape = Shape::symmetric::<$layout>();
        type InKernel<'thread> = Symmetric<'thread, $element>;

        #[inline(always)]
        unsafe fn unpack<'thread>(
            words: *const u64,
            _: usize,
            thread: Thread<'thread>,
        ) -> Self::InKernel<'thread> {
            // SAFETY: `host::pack` has written the words, and an element has the layout of the host's value.
            unsafe { Symmetric::unpack(words, thread) }
        }

        host_passes!(&'call mut dyn SymmetricStorage<$value>, |memory, packed| {
            host::pack(memory, packed)
        });
    };
}

// SAFETY: the host's exclusive borrow means that every access of this rank is a `Slot`'s.
unsafe impl<T: Plain> Parameter for Symmetric<'_, Slot<T>> {
    symmetric_of!(Slot<T>, laid out as T, on the host T);
}

macro_rules! symmetric_atomics {
    ($($atomic:ty: $number:ty),*) => {$(
        // SAFETY: the host's exclusive borrow means that every access of this rank is atomic.
        unsafe impl Parameter for Symmetric<'_, $atomic> {
            symmetric_of!($atomic, laid out as $atomic, on the host $number);
        }
    )*};
}

symmetric_atomics!(AtomicU32: u32, AtomicI32: i32, AtomicU64: u64, AtomicI64: i64, AtomicF32: f32, AtomicF64: f64);
