//! Moves bytes between any two kinds of memory, by the quickest way that there is.
//!
//! # Safety
//! For each `unsafe` function: the caller holds a borrow that lets it write `to`, and one that lets it read `from`.
//! The two do not overlap, and have one size.

mod staging;

use std::sync::Arc;

use fatbin_device::__private::Access;

use crate::backend::{Place, Route};
use crate::gpu::GpuStream;
use crate::order::{self, Point};
use crate::untyped::{Bytes, Span, on_host, serving, wait_for_others};
use crate::{Result, Stream};

/// How much passes through the host at once between GPUs of two vendors.
const RELAY_BYTES: usize = 8 << 20;
/// How much of a fill comes from the host. The GPU doubles that until it is done.
const FILL_SEED_BYTES: usize = 64 << 10;

pub fn bytes_of<T>(values: &[T]) -> &Bytes {
    // SAFETY: it is the same memory, and anything is a `MaybeUninit<u8>`.
    unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) }
}

pub unsafe fn write(stream: &Stream, to: Span, from: &Bytes) -> Result<()> {
    match serving(stream, to)? {
        // SAFETY: `to` is borrowed for writing, and `serving` has found it on this stream's GPU.
        Some(_) => unsafe { staging::upload(stream, to, from) },
        None => {
            // SAFETY: `to` is borrowed for writing, and `on_host` waits until no GPU uses it.
            let to = unsafe { &mut *on_host(to, Access::Write)? };
            to.copy_from_slice(from);
            Ok(())
        }
    }
}

/// Also waits for `stream`, and reports the panics of all that it waits for.
pub unsafe fn read(stream: &Stream, to: &mut Bytes, from: Span) -> Result<()> {
    match serving(stream, from)? {
        Some(on_gpu) => {
            wait_for_others(from, Access::Read, Some(&on_gpu.timeline))?;
            // SAFETY: `from` is borrowed for reading, and `serving` has found it on this stream's GPU.
            unsafe { staging::download(stream, to, from) }
        }
        None => {
            // SAFETY: `from` is borrowed for reading, and `on_host` waits until no GPU writes it.
            let from = unsafe { &*on_host(from, Access::Read)? };
            to.copy_from_slice(from);
            Ok(())
        }
    }
}

/// `to` holds `T`s.
pub unsafe fn fill<T: Copy>(stream: &Stream, to: Span, value: T) -> Result<()> {
    if to.bytes == 0 {
        return Ok(());
    }
    let seed = vec![value; FILL_SEED_BYTES.min(to.bytes).div_ceil(size_of::<T>())];
    let mut done = size_of_val(seed.as_slice());
    // SAFETY: it is a part of `to`, which is borrowed for writing, and has the size of the seed.
    unsafe { write(stream, to.part(0..done), bytes_of(&seed))? };
    while done < to.bytes {
        let more = done.min(to.bytes - done);
        // SAFETY: both are parts of `to`, and one ends before the other begins.
        unsafe { copy(stream, to.part(done..done + more), to.part(0..more))? };
        done += more;
    }
    Ok(())
}

pub unsafe fn copy(stream: &Stream, to: Span, from: Span) -> Result<()> {
    if let Some(on_gpu) = stream.on_gpu()
        && let Some(route) = route(on_gpu, to, from)
    {
        // SAFETY: `to` is borrowed for writing and `from` for reading, and the route is theirs.
        let point = unsafe { queue_copy(on_gpu, &route, to, from)? };
        if !matches!(route, Route::Within) {
            // Other streams mostly wait for single copies, which are slow enough to hide the cost.
            point.mark();
        }
        return Ok(());
    }
    // SAFETY: `to` is borrowed for writing and `from` for reading, and `on_host` waits until no GPU is in the way.
    unsafe {
        if from.allocation.is_on_host() {
            write(stream, to, &*on_host(from, Access::Read)?)
        } else if to.allocation.is_on_host() {
            let reader = stream_for(stream, from, to);
            read(&reader, &mut *on_host(to, Access::Write)?, from)
        } else {
            relay(stream, to, from)
        }
    }
}

/// `stream`, unless that is of the other end of a copy and not of `span`.
fn stream_for(stream: &Stream, span: Span, other_end: Span) -> Stream {
    let is_of = |span: Span| stream.device().shares_memory_with(&span.allocation.device);
    if !is_of(span) && is_of(other_end) {
        return span.allocation.device.default_stream();
    }
    stream.clone()
}

/// Copies between two GPUs through the host.
unsafe fn relay(stream: &Stream, to: Span, from: Span) -> Result<()> {
    let writer = stream_for(stream, to, from);
    let reader = stream_for(stream, from, to);
    let mut room = Box::new_uninit_slice(from.bytes.min(RELAY_BYTES));
    for start in (0..from.bytes).step_by(RELAY_BYTES) {
        let offsets = start..from.bytes.min(start + RELAY_BYTES);
        let piece = &mut room[..offsets.len()];
        // SAFETY: they are parts of the two borrowed spans, and have the size of the piece.
        unsafe {
            read(&reader, piece, from.part(offsets.clone()))?;
            write(&writer, to.part(offsets), piece)?;
        }
    }
    Ok(())
}

/// How `stream` can copy with no help from the host.
pub fn route(stream: &GpuStream, to: Span, from: Span) -> Option<Route> {
    let to_gpu = to.allocation.device.gpu()?;
    let from_gpu = from.allocation.device.gpu()?;
    if !to_gpu.backend.is_sibling(&*from_gpu.backend) {
        return None;
    }
    let is_to_here = Arc::ptr_eq(to_gpu, &stream.gpu);
    let is_from_here = Arc::ptr_eq(from_gpu, &stream.gpu);
    match (to.allocation.place, from.allocation.place) {
        (Place::Device, Place::Device) if is_to_here && is_from_here => Some(Route::Within),
        (Place::Device, Place::Device) if is_to_here || is_from_here => Some(Route::Between {
            to: to_gpu.backend.clone(),
            from: from_gpu.backend.clone(),
        }),
        (Place::Device, Place::Pinned) if is_to_here => Some(Route::Up),
        (Place::Pinned, Place::Device) if is_from_here => Some(Route::Down),
        _ => None,
    }
}

/// `route` is that of the spans.
unsafe fn queue_copy(stream: &GpuStream, route: &Route, to: Span, from: Span) -> Result<Point> {
    let claims = [to.claim(Access::Write), from.claim(Access::Read)];
    let position = order::submit(&stream.timeline, claims.into_iter(), |turn| {
        // Drivers differ on whether an empty copy is an error.
        if from.bytes == 0 {
            return Ok(());
        }
        // SAFETY: both ranges are claimed.
        unsafe { turn.queue().copy(route, to.address, from.range()) }
    })?;
    Ok(stream.timeline.point(position))
}
