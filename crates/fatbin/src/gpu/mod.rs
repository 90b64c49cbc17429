//! What all who have opened one GPU share: its memory, its streams, and the code of libraries.

mod printing;
mod store;
mod stream;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, Weak};

pub use printing::add_printers;
pub use store::Owner;
pub use stream::{Entry, GpuStream};

use crate::backend::{Backend, Code, Queue};
use crate::order::Timeline;
use crate::{Result, lock};
use printing::Printing;
use store::Store;

pub struct SharedGpu {
    pub backend: Arc<dyn Backend>,
    pub store: Store,
    /// By the address of each one's description.
    pub libraries: Mutex<BTreeMap<usize, Arc<dyn Code>>>,
    printing: Printing,
    /// A stream stays here until its work is done, even if the program has dropped it: HIP would wait to destroy it.
    timelines: Mutex<Vec<Arc<Timeline>>>,
}

impl SharedGpu {
    /// The GPU of this ID, with the back end that `attach` gives unless it is open already.
    pub fn get(
        id: String,
        memory_bytes: usize,
        attach: impl FnOnce() -> Result<Arc<dyn Backend>>,
    ) -> Result<Arc<Self>> {
        static OPEN: Mutex<BTreeMap<String, Weak<SharedGpu>>> = Mutex::new(BTreeMap::new());
        let mut open = lock(&OPEN);
        if let Some(gpu) = open.get(&id).and_then(Weak::upgrade) {
            return Ok(gpu);
        }
        let backend = attach()?;
        let gpu = Arc::new(Self {
            store: Store::new(backend.clone(), memory_bytes),
            backend,
            libraries: Mutex::default(),
            printing: Printing::default(),
            timelines: Mutex::default(),
        });
        open.insert(id, Arc::downgrade(&gpu));
        Ok(gpu)
    }

    pub fn new_stream(self: &Arc<Self>) -> Result<Arc<GpuStream>> {
        Ok(self.stream_on(self.backend.clone().new_queue()?))
    }

    pub fn stream_on(self: &Arc<Self>, queue: Box<dyn Queue>) -> Arc<GpuStream> {
        let mut over = self.timelines();
        over.retain(|timeline| timeline.has_ended() && is_idle(timeline));
        let timeline = Timeline::new(queue);
        let mut timelines = lock(&self.timelines);
        timelines.retain(|kept| !over.iter().any(|ended| Arc::ptr_eq(ended, kept)));
        timelines.push(timeline.clone());
        let gpu = self.clone();
        Arc::new(GpuStream { timeline, gpu })
    }

    fn timelines(&self) -> Vec<Arc<Timeline>> {
        lock(&self.timelines).clone()
    }

    /// What is due whenever the host has waited, with `outcome`. Lines that came before a panic are shown too.
    pub fn after_waiting(&self, outcome: Result<()>) -> Result<()> {
        let shown = self.printing.show();
        outcome.and(shown).and(self.tidy())
    }

    /// Gives back the memory that is due, as far as that makes nobody wait.
    pub fn tidy(&self) -> Result<()> {
        self.store.return_finished_loans();
        if self.store.has_excess() && self.timelines().iter().all(is_idle) {
            self.store.release_excess()?;
        }
        Ok(())
    }
}

fn is_idle(timeline: &Arc<Timeline>) -> bool {
    timeline.now().is_done().unwrap_or(false)
}

impl Drop for SharedGpu {
    fn drop(&mut self) {
        // Nobody is left to tell of an error.
        for timeline in self.timelines() {
            let _ = timeline.now().finish();
        }
        let _ = self.printing.show();
    }
}
