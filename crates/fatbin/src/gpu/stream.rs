use std::sync::Arc;

use super::SharedGpu;
use crate::Result;
use crate::backend::{Code, Function};
use crate::launch::Job;
use crate::order::{self, Claim, Timeline, Turn};

/// A GPU's stream, for as long as the program can give it work.
pub struct GpuStream {
    pub timeline: Arc<Timeline>,
    pub gpu: Arc<SharedGpu>,
}

/// A kernel as a GPU has it.
#[derive(Clone)]
pub struct Entry {
    pub code: Arc<dyn Code>,
    pub function: Function,
}

impl Entry {
    /// Its code, if that can print.
    pub fn printers(&self) -> &[Arc<dyn Code>] {
        match self.code.can_print() {
            true => std::slice::from_ref(&self.code),
            false => &[],
        }
    }

    /// # Safety
    /// The job's buffers are claimed for this turn.
    pub unsafe fn launch(&self, turn: &mut Turn, job: &mut Job) -> Result<()> {
        let key = Arc::as_ptr(&self.code).addr();
        let gate = turn.gate(key, |queue| self.code.clone().new_record(queue))?;
        // SAFETY: the buffers are claimed, so this turn comes after all work in conflict. The timeline keeps the
        // record, and with it the code.
        unsafe { turn.queue().launch(self.function, gate, job) }
    }
}

impl GpuStream {
    /// As [`order::submit`], for work that launches kernels. `printers` is their code, as far as it can print.
    #[inline]
    pub fn submit_launches<'a>(
        &'a self,
        printers: &[Arc<dyn Code>],
        claims: impl Iterator<Item = Claim<'a>> + Clone,
        work: impl FnOnce(&mut Turn) -> Result<()>,
    ) -> Result<u64> {
        if printers.is_empty() {
            return order::submit(&self.timeline, claims, work);
        }
        let (claim, _launching) = self.gpu.printing.begin(printers);
        order::submit(&self.timeline, claims.chain([claim]), work)
    }

    pub fn synchronize(&self) -> Result<()> {
        self.gpu.after_waiting(self.timeline.synchronize())
    }
}

impl Drop for GpuStream {
    fn drop(&mut self) {
        self.timeline.end();
    }
}
