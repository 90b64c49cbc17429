//! Who gets at a span: the host, once no work is in its way, or a stream of the span's GPU.

use std::mem::MaybeUninit;
use std::sync::Arc;

use fatbin_device::__private::Access;

use super::{Allocation, Span};
use crate::gpu::GpuStream;
use crate::order::{self, Need, Timeline};
use crate::{Result, Stream};

/// A value's padding has no value, so its bytes are not `u8`s.
pub type Bytes = [MaybeUninit<u8>];

/// Has the host wait for the work that is in the way of `access`, but for that of `own`, and reports its panic.
pub fn wait_for_others(span: Span, access: Access, own: Option<&Arc<Timeline>>) -> Result<()> {
    let Some(gpu) = span.allocation.device.gpu() else {
        return Ok(());
    };
    let claim = span.claim(access);
    if claim.conflicts(own).is_empty() {
        return Ok(());
    }
    gpu.after_waiting(claim.wait(own, Need::Result))
}

/// The stream that serves `span`, or `None` if that is the host's memory.
pub fn serving<'a>(stream: &'a Stream, span: Span) -> Result<Option<&'a GpuStream>> {
    if span.allocation.is_on_host() {
        return Ok(None);
    }
    let is_its_own = stream.device().shares_memory_with(&span.allocation.device);
    match stream.on_gpu() {
        Some(on_gpu) if is_its_own => Ok(Some(on_gpu)),
        _ => Err(Allocation::belongs_elsewhere("a stream", stream.device())),
    }
}

/// `span` of host memory, once the host may use it as `access` says.
pub fn on_host(span: Span, access: Access) -> Result<*mut Bytes> {
    wait_for_others(span, access, None)?;
    Ok(std::ptr::slice_from_raw_parts_mut(
        span.pointer(),
        span.bytes,
    ))
}

/// # Safety
/// The caller holds a borrow that lets it write `to`.
pub unsafe fn zero(stream: &Stream, to: Span) -> Result<()> {
    match serving(stream, to)? {
        _ if to.bytes == 0 => {}
        Some(on_gpu) => {
            let claims = [to.claim(Access::Write)].into_iter();
            // SAFETY: the range is claimed.
            order::submit(&on_gpu.timeline, claims, |turn| unsafe {
                turn.queue().zero(to.range())
            })?;
        }
        None => {
            // SAFETY: `to` is borrowed for writing, and `on_host` waits until no GPU uses it.
            let to = unsafe { &mut *on_host(to, Access::Write)? };
            to.fill(MaybeUninit::new(0));
        }
    }
    Ok(())
}
