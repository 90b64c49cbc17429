//! Copies between a GPU and ordinary memory, through pieces of pinned memory: the host works on one while the GPU
//! works on another.
//!
//! A large copy is first cut into *shares*, one for each thread.
//!
//! A driver would do much the same, but it may return before it has read memory that some other library has pinned.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::thread;

use fatbin_device::__private::Access;

use super::queue_copy;
use crate::backend::{Place, Route};
use crate::gpu::GpuStream;
use crate::order::Need;
use crate::untyped::{Allocation, Bytes, Contents, Span};
use crate::{Result, Stream, lock};

/// Pieces come in few sizes, so that the pool has one at hand. Pinning is slow.
const MIN_PIECE_BYTES: usize = 64 << 10;
const MAX_PIECE_BYTES: usize = 2 << 20;
const PIECES_PER_THREAD: usize = 2;
/// One core moves memory far slower than the bus does. A thread pays from this size on.
const MIN_BYTES_PER_THREAD: usize = 8 << 20;
const MAX_THREADS: usize = 4;

/// # Safety
/// `stream` is of the GPU of `to`, which the caller may write.
pub unsafe fn upload(stream: &Stream, to: Span, from: &Bytes) -> Result<()> {
    let share = share_of(from.len());
    in_threads(from.chunks(share), |number, from| {
        let mut pieces = Pieces::new(stream, from.len());
        for (index, from) in from.chunks(MAX_PIECE_BYTES).enumerate() {
            let start = number * share + index * MAX_PIECE_BYTES;
            let to = to.part(start..start + from.len());
            let allocation = pieces.next()?;
            let piece = Span::of(&allocation).part(0..from.len());
            piece.claim(Access::Write).wait(None, Need::RoomOnly)?;
            // SAFETY: the piece is ours alone, and the GPU has finished with it.
            unsafe {
                from.as_ptr()
                    .copy_to_nonoverlapping(piece.pointer(), from.len());
                queue_copy(gpu_of(stream), &Route::Up, to, piece)?.mark();
            }
        }
        Ok(())
    })
}

/// # Safety
/// `stream` is of the GPU of `from`, which the caller may read.
pub unsafe fn download(stream: &Stream, to: &mut Bytes, from: Span) -> Result<()> {
    let on_gpu = gpu_of(stream);
    if (1..=MAX_PIECE_BYTES).contains(&to.len()) {
        // The copy is queued behind the kernels, so one wait does for both.
        let allocation = Pieces::new(stream, to.len()).next()?;
        let piece = Span::of(&allocation).part(0..to.len());
        // SAFETY: the piece is ours alone, and is read once the copy is done.
        unsafe {
            queue_copy(on_gpu, &Route::Down, piece, from)?;
            on_gpu.synchronize()?;
            to.as_mut_ptr()
                .copy_from_nonoverlapping(piece.pointer(), to.len());
        }
        return Ok(());
    }
    on_gpu.synchronize()?;
    let share = share_of(to.len());
    in_threads(to.chunks_mut(share), |number, to| {
        let start = number * share;
        // SAFETY: it is a part of `from`, which is borrowed for reading, and has the size of this share.
        unsafe { download_in_pieces(stream, from.part(start..start + to.len()), to) }
    })
}

/// # Safety
/// `stream` is of the GPU of `from`, which is borrowed for reading and has the size of `to`.
unsafe fn download_in_pieces(stream: &Stream, from: Span, to: &mut Bytes) -> Result<()> {
    let unload = |(allocation, to): (Arc<Allocation>, &mut Bytes)| {
        let piece = Span::of(&allocation);
        piece.claim(Access::Read).wait(None, Need::RoomOnly)?;
        // SAFETY: the GPU has copied this many bytes to the piece.
        unsafe {
            to.as_mut_ptr()
                .copy_from_nonoverlapping(piece.pointer(), to.len())
        };
        Ok(())
    };
    let mut pieces = Pieces::new(stream, to.len());
    let mut on_its_way = None;
    for (index, to) in to.chunks_mut(MAX_PIECE_BYTES).enumerate() {
        let start = index * MAX_PIECE_BYTES;
        let from = from.part(start..start + to.len());
        let allocation = pieces.next()?;
        let piece = Span::of(&allocation).part(0..to.len());
        // SAFETY: the piece is ours alone, and its last contents have been unloaded.
        unsafe { queue_copy(gpu_of(stream), &Route::Down, piece, from)?.mark() };
        let earlier = on_its_way.replace((allocation, to));
        if let Some(earlier) = earlier {
            unload(earlier)?;
        }
    }
    on_its_way.map_or(Ok(()), unload)
}

fn gpu_of(stream: &Stream) -> &GpuStream {
    stream.on_gpu().expect("only a GPU's memory is staged")
}

/// The pinned memory of one thread, which it uses in turns.
struct Pieces<'a> {
    stream: &'a Stream,
    piece_bytes: usize,
    taken: VecDeque<Arc<Allocation>>,
}

impl<'a> Pieces<'a> {
    fn new(stream: &'a Stream, bytes: usize) -> Self {
        Self {
            stream,
            piece_bytes: bytes
                .clamp(MIN_PIECE_BYTES, MAX_PIECE_BYTES)
                .next_power_of_two(),
            taken: VecDeque::new(),
        }
    }

    fn next(&mut self) -> Result<Arc<Allocation>> {
        if self.taken.len() < PIECES_PER_THREAD {
            let bytes = self.piece_bytes;
            let piece = Allocation::new::<u8>(self.stream, Place::Pinned, bytes, Contents::Unset)?;
            self.taken.push_back(piece);
        } else {
            self.taken.rotate_left(1);
        }
        Ok(self.taken[self.taken.len() - 1].clone())
    }
}

/// How many of `bytes` one thread moves.
fn share_of(bytes: usize) -> usize {
    let mut threads = (bytes / MIN_BYTES_PER_THREAD).clamp(1, MAX_THREADS);
    if threads > 1 {
        threads = threads.min(thread::available_parallelism().map_or(1, usize::from));
    }
    bytes
        .div_ceil(threads)
        .max(1)
        .next_multiple_of(MAX_PIECE_BYTES)
}

/// Does `work` for each share, with its number. The threads are not rayon's, whose pool is the program's to set up.
fn in_threads<T>(
    shares: impl ExactSizeIterator<Item = T> + Send,
    work: impl Fn(usize, T) -> Result<()> + Sync,
) -> Result<()> {
    let helper_count = shares.len().saturating_sub(1);
    let shares = Mutex::new(shares.enumerate());
    let next_share = || lock(&shares).next();
    let work_on =
        || std::iter::from_fn(next_share).try_for_each(|(number, share)| work(number, share));
    if helper_count == 0 {
        return work_on();
    }
    thread::scope(|scope| {
        // If the system gives fewer threads, the others take their shares.
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, work_on).ok();
        let helpers: Vec<_> = (0..helper_count).filter_map(spawn).collect();
        work_on()?;
        helpers.into_iter().try_for_each(|helper| {
            let outcome = helper.join();
            outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    })
}
