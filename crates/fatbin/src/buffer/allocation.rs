//! Untyped device memory, and which queues may still be using it.

use std::alloc::Layout;
use std::sync::{Arc, Mutex};

use fatbin_device::__private::Access;

use crate::backend::{Address, Contents, Queue};
use crate::{Device, Error, Result, lock};

pub struct Allocation {
    pub device: Device,
    pub address: Address,
    layout: Layout,
    /// Any number of readers, or one writer.
    users: Mutex<Vec<(Arc<dyn Queue>, Access)>>,
}

impl Allocation {
    pub fn new<T>(device: &Device, len: usize, contents: Contents) -> Result<Self> {
        const {
            assert!(
                align_of::<T>() <= 256,
                "GPU drivers align memory to 256 bytes at most"
            )
        };
        let out_of_memory = || Error::OutOfMemory {
            device: device.id().into(),
            bytes: size_of::<T>().saturating_mul(len),
        };
        let layout = Layout::array::<T>(len).map_err(|_| out_of_memory())?;
        let queue = &device.0.default_queue;
        // Like an empty `Vec`, an empty buffer has an aligned address that is not null.
        let address = if layout.size() == 0 {
            layout.align()
        } else {
            device.0.backend.allocate(layout, contents, &**queue)?
        };
        Ok(Self {
            device: device.clone(),
            address,
            layout,
            users: Mutex::new(vec![(queue.clone(), Access::Write)]),
        })
    }

    /// Waits for the other queues whose use conflicts with `access` by `queue`, and notes that use.
    ///
    /// To write, the caller must hold the buffer exclusively until the work is queued.
    pub fn prepare(&self, queue: &Arc<dyn Queue>, access: Access) -> Result<()> {
        let mut users = lock(&self.users);
        let conflicts = |(user, its_access): &(Arc<dyn Queue>, Access)| {
            !Arc::ptr_eq(user, queue) && (access == Access::Write || *its_access == Access::Write)
        };
        while let Some(position) = users.iter().position(conflicts) {
            users[position].0.wait()?;
            users.swap_remove(position);
        }
        match users.iter_mut().find(|(user, _)| Arc::ptr_eq(user, queue)) {
            Some((_, noted)) if access == Access::Write => *noted = access,
            Some(_) => {}
            None => {
                // A stream that the program has dropped must not be kept alive for ever by a buffer it read.
                users.retain(|(user, _)| Arc::strong_count(user) > 1 || user.drain().is_err());
                users.push((queue.clone(), access));
            }
        }
        Ok(())
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        for (queue, _) in lock(&self.users).drain(..) {
            // A queue that cannot be waited for is on a lost device, where nothing runs any more.
            let _ = queue.drain();
        }
        if self.layout.size() != 0 {
            // SAFETY: it was allocated with this layout, and every queue that used it has drained.
            unsafe { self.device.0.backend.free(self.address, self.layout) }
        }
    }
}
