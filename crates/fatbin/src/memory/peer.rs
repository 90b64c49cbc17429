//! Views that a kernel on another device can take.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use fatbin_device::__private::{Storage, StorageMut};

use super::sealed::Elements;
use super::{View, ViewMut};
use crate::backend::Backend;
use crate::untyped::Allocation;
use crate::{Device, Error, Plain, Result};

/// A [`View`] or a [`ViewMut`] for the kernels of another device, which use the memory where it is.
///
/// Work on it is ordered as on any view, across both devices. Each access crosses the link between them, so copy what
/// is read more than once. An atomic in it needs `in_scope(Scope::System)`, and a link that has atomics.
///
/// ```
/// # use fatbin::{Device, DeviceSpec, Kernels};
/// # use fatbin_device::{Output, Thread, kernel};
/// #[kernel]
/// pub fn double(thread: Thread, input: &[u32], mut output: Output<u32>) {
///     output.set(2 * input[thread.index()]);
/// }
///
/// # fn main() -> fatbin::Result<()> {
/// # let open = || Device::open_with(&Kernels::none(), DeviceSpec::Cpu);
/// # let (first, second) = (open()?, open()?);
/// let numbers = first.upload(&[1, 2, 3])?;
/// let mut doubled = second.zeroed(3)?;
/// let theirs = numbers.view(..)?.for_peer(&second)?;
/// second.launch(3, double(&theirs, &mut doubled))?;
/// assert_eq!(doubled.to_vec()?, [2, 4, 6]);
/// # Ok(()) }
/// ```
pub struct PeerView<V> {
    view: V,
    reached: Reached,
}

/// An allocation, and the proof that another device can use it.
pub struct Reached {
    pub allocation: Arc<Allocation>,
    pub by: Device,
}

impl<V> PeerView<V> {
    fn new(view: V, peer: &Device) -> Result<Self>
    where
        V: Elements,
    {
        let (span, _) = view.elements();
        let allocation = span.allocation.clone();
        let owner = &allocation.device;
        if !reaches(peer, &allocation)? {
            return Err(Error::InvalidArgument(format!(
                "{} cannot reach this memory of {}: copy it over with `Buffer::copy_to` or `Stream::copy`",
                peer.id(),
                owner.id()
            )));
        }
        let by = peer.clone();
        let reached = Reached { allocation, by };
        Ok(Self { view, reached })
    }
}

fn reaches(peer: &Device, allocation: &Allocation) -> Result<bool> {
    let owner = &allocation.device;
    if peer.shares_memory_with(owner) {
        return Ok(true);
    }
    match (peer.gpu(), owner.gpu()) {
        (None, None) => Ok(true),
        // A driver connects only the memory that it has allocated in the ordinary way.
        (Some(peer), Some(owner)) if !allocation.is_borrowed() => {
            connect(&*peer.backend, &*owner.backend)
        }
        _ => Ok(false),
    }
}

/// Lets the kernels of `peer` use all memory of `owner`, or returns `false` if nothing connects the two.
fn connect(peer: &dyn Backend, owner: &dyn Backend) -> Result<bool> {
    if !peer.is_sibling(owner) {
        return Ok(false);
    }
    match (peer.sharing(), owner.sharing()) {
        (Some(peer), Some(owner)) => peer.reach(owner),
        _ => Ok(false),
    }
}

impl<T: Plain> View<'_, T> {
    /// The same elements, for the kernels of `peer`.
    ///
    /// # Errors
    /// If `peer` cannot reach them. Two GPUs must be both AMD's or both NVIDIA's, with a link that their driver
    /// supports, and the memory must not be another library's or an [`IpcBuffer`](crate::IpcBuffer).
    pub fn for_peer(self, peer: &Device) -> Result<PeerView<Self>> {
        PeerView::new(self, peer)
    }
}

impl<T: Plain> ViewMut<'_, T> {
    /// The same elements, for the kernels of `peer`.
    ///
    /// # Errors
    /// Those of [`View::for_peer`].
    pub fn for_peer(self, peer: &Device) -> Result<PeerView<Self>> {
        PeerView::new(self, peer)
    }
}

// SAFETY: they are the elements of the view, which stays borrowed, and `reached` has its allocation.
unsafe impl<T, V: Storage<T>> Storage<T> for PeerView<V> {
    fn parts(&self) -> (usize, usize, &dyn Any) {
        let (address, len, _) = self.view.parts();
        (address, len, &self.reached)
    }
}

// SAFETY: nothing else uses a mutable view's elements, and this has the view to itself.
unsafe impl<T, V: StorageMut<T>> StorageMut<T> for PeerView<V> {}

impl<V: fmt::Debug> fmt::Debug for PeerView<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PeerView({:?} for {})", self.view, self.reached.by.id())
    }
}
