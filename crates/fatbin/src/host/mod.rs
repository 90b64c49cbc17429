//! The CPU as a device: buffers are heap memory, and all work is done before its call returns.

mod cores;
mod panics;

use fatbin_device::__private::{Checker, set_geometry};

use crate::Result;
use crate::launch::Job;
pub use cores::Cores;
pub use panics::panic_message;

/// Enough pieces for the cores to even out their loads.
const PIECES_PER_THREAD: usize = 16;

#[derive(Clone, Copy)]
pub enum Cpu {
    Plain,
    Checking { wave_size: u32 },
}

impl Cpu {
    /// # Safety
    /// The job's buffers are on the heap, and are borrowed.
    pub unsafe fn run(self, job: &mut Job) -> Result<()> {
        let checker = match self {
            Self::Plain => None,
            Self::Checking { wave_size } => Some(Checker::new(wave_size)),
        };
        job.plan.for_each_part(|geometry, blocks| {
            set_geometry(job.words, geometry);
            let kernel = job.kernel;
            let words = &*job.words;
            let shared_bytes = job.shared_bytes;
            let blocks: usize = blocks.iter().map(|&count| count as usize).product();
            let run = |range| {
                // SAFETY: the buffers are borrowed, and no two ranges overlap.
                panics::catch(kernel.name, || unsafe {
                    (kernel.run_blocks)(words.as_ptr().cast(), shared_bytes, range)
                })
            };
            if let Some(checker) = &checker {
                return checker.watch(|| run(0..blocks));
            }
            let cores = Cores::get();
            let piece = blocks.div_ceil(cores.count() * PIECES_PER_THREAD);
            cores.run(blocks.div_ceil(piece), |number| {
                let first = number * piece;
                run(first..blocks.min(first + piece))
            })
        })
    }
}
