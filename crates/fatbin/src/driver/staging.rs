//! Uploads through two pieces of pinned memory: the host fills one while the GPU fetches the other.

use std::ptr::with_exposed_provenance_mut as pointer;
use std::sync::Arc;

use super::context::Owned;
use super::event::GpuEvent;
use super::{Api, Context};
use crate::Result;
use crate::backend::Address;

const MIN_SLOT_BYTES: usize = 64 << 10;
const MAX_SLOT_BYTES: usize = 4 << 20;
pub const MAX_ZEROS: usize = 64 << 10;

/// Its stream must drain before it is dropped.
#[derive(Default)]
pub struct Staging {
    /// The first is the next to be filled.
    slots: [Option<Slot>; 2],
    /// Never written again, so it needs no turns.
    zeros: Option<Owned>,
}

struct Slot {
    memory: Owned,
    bytes: usize,
    fetched: GpuEvent,
}

impl Staging {
    /// # Safety
    /// As for `Queue::write`; `stream` is always the same.
    pub unsafe fn upload(
        &mut self,
        stream: &Owned,
        to: Address,
        from: *const u8,
        bytes: usize,
    ) -> Result<()> {
        let context = &stream.context;
        for offset in (0..bytes).step_by(MAX_SLOT_BYTES) {
            let len = MAX_SLOT_BYTES.min(bytes - offset);
            let slot = self.free_slot(stream, len)?;
            // SAFETY: the caller's promise; the slot holds `len` bytes, and the GPU has finished with it.
            unsafe {
                pointer::<u8>(slot.memory.handle).copy_from_nonoverlapping(from.add(offset), len);
                context
                    .call(|api| api.upload(to + offset, slot.memory.handle, len, stream.handle))?;
                // Without the event, only an idle stream shows that the slot is free again.
                slot.fetched.record(stream).inspect_err(|_| {
                    drop(context.call(|api| api.wait_for_stream(stream.handle)))
                })?;
            }
            self.slots.swap(0, 1);
        }
        Ok(())
    }

    /// # Safety
    /// As for `upload`, and `bytes` is at most [`MAX_ZEROS`].
    pub unsafe fn upload_zeros(&mut self, stream: &Owned, to: Address, bytes: usize) -> Result<()> {
        let zeros = match &self.zeros {
            Some(zeros) => zeros,
            None => {
                let memory = pinned(&stream.context, MAX_ZEROS)?;
                // SAFETY: the range is the new memory.
                unsafe { pointer::<u8>(memory.handle).write_bytes(0, MAX_ZEROS) };
                self.zeros.insert(memory)
            }
        };
        // SAFETY: the caller's promise.
        stream
            .context
            .call(|api| unsafe { api.upload(to, zeros.handle, bytes, stream.handle) })
    }

    /// Pinning is slow, so a slot is only as large as uploads have been.
    fn free_slot(&mut self, stream: &Owned, len: usize) -> Result<&Slot> {
        let slot = &mut self.slots[0];
        slot.as_ref().map_or(Ok(()), |slot| slot.fetched.wait())?;
        let usable = match slot.take().filter(|slot| slot.bytes >= len) {
            Some(usable) => usable,
            None => {
                let bytes = len.next_power_of_two().max(MIN_SLOT_BYTES);
                Slot {
                    memory: pinned(&stream.context, bytes)?,
                    bytes,
                    fetched: GpuEvent::new(&stream.context)?,
                }
            }
        };
        Ok(slot.insert(usable))
    }
}

fn pinned(context: &Arc<Context>, bytes: usize) -> Result<Owned> {
    // SAFETY: the call writes one address.
    context.own(Api::free_pinned, |api, address| unsafe {
        api.allocate_pinned(address, bytes, 0)
    })
}
