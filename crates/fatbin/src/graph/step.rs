use std::ops::Range;
use std::ptr::with_exposed_provenance_mut as pointer;

use fatbin_device::__private::{Kernel, Word};

use crate::backend::{Address, Queue, Route};
use crate::gpu::Entry;
use crate::launch::{Job, Plan};
use crate::{Device, Result};

/// What a graph has recorded. No range is empty, and `entry` and `route` are `None` only on the CPU.
pub enum Step {
    Launch {
        kernel: &'static Kernel,
        entry: Option<Entry>,
        plan: Plan,
        words: Vec<Word>,
        shared_bytes: usize,
    },
    Copy {
        route: Option<Route>,
        to: Address,
        from: Range<Address>,
    },
    Zero(Range<Address>),
}

impl Step {
    pub fn entry(&self) -> Option<&Entry> {
        match self {
            Self::Launch { entry, .. } => entry.as_ref(),
            _ => None,
        }
    }

    fn job(&mut self) -> Option<Job<'_>> {
        match self {
            Self::Launch {
                kernel,
                plan,
                words,
                shared_bytes,
                ..
            } => Some(Job {
                kernel,
                plan: *plan,
                words,
                shared_bytes: *shared_bytes,
            }),
            _ => None,
        }
    }

    /// # Safety
    /// The graph is the CPU's, and its memory is borrowed.
    pub unsafe fn run(&mut self, cpu: &Device) -> Result<()> {
        // SAFETY: the ranges are borrowed heap memory, and those of a copy were borrowed together.
        unsafe {
            match self {
                Self::Copy { to, from, .. } => {
                    pointer::<u8>(*to).copy_from_nonoverlapping(pointer(from.start), from.len());
                }
                Self::Zero(range) => pointer::<u8>(range.start).write_bytes(0, range.len()),
                Self::Launch { .. } => {}
            }
            self.job()
                .map_or(Ok(()), |mut job| cpu.run_on_cpu(&mut job))
        }
    }

    /// # Safety
    /// As for the methods of `queue`, which is of the graph's GPU.
    pub unsafe fn queue(
        &mut self,
        queue: &dyn Queue,
        gate_of: impl Fn(&Entry) -> Address,
    ) -> Result<()> {
        let launch = self.entry().map(|entry| (entry.function, gate_of(entry)));
        // SAFETY: the graph keeps the step's ranges allocated, none is empty, and no work in conflict runs beside the
        // queue's.
        unsafe {
            match self {
                Self::Copy {
                    route: Some(route),
                    to,
                    from,
                } => queue.copy(route, *to, from.clone()),
                Self::Zero(range) => queue.zero(range.clone()),
                _ => {
                    let (Some((function, gate)), Some(mut job)) = (launch, self.job()) else {
                        unreachable!("a GPU's step");
                    };
                    queue.launch(function, gate, &mut job)
                }
            }
        }
    }
}
