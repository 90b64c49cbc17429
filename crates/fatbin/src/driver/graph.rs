//! A driver's graph, made by capturing a stream.

use std::ffi::c_int;
use std::sync::Arc;

use super::context::Context;
use super::queue::GpuQueue;
use super::{GpuBackend, GraphApi, Handle};
use crate::Result;
use crate::backend::Queue;

/// The other modes forbid some calls while it lasts, to this thread or to all.
const RELAXED_CAPTURE: c_int = 2;

pub struct GpuGraph {
    context: Arc<Context>,
    api: &'static GraphApi,
    /// Kept, since HIP's instance may point into it.
    graph: Option<Handle>,
    instance: Option<Handle>,
}

pub fn capture(
    backend: Arc<GpuBackend>,
    api: &'static GraphApi,
    work: &mut dyn FnMut(&dyn Queue) -> Result<()>,
) -> Result<GpuGraph> {
    let context = backend.context.clone();
    let mut made = GpuGraph {
        context: context.clone(),
        api,
        graph: None,
        instance: None,
    };
    let queue = GpuQueue::new(backend)?;
    // SAFETY: the stream is live and ours alone, and the last two calls each write one handle.
    unsafe {
        context.call(|_| api.begin_capture(queue.stream, RELAXED_CAPTURE))?;
        let outcome = work(&queue);
        // The capture must end, and its graph be freed, even if the work has failed.
        let graph = context.get(|_, graph| api.end_capture(queue.stream, graph));
        made.graph = graph.clone().ok();
        let graph = outcome.and(graph)?;
        made.instance = Some(context.get(|_, instance| api.instantiate(instance, graph, 0))?);
    }
    Ok(made)
}

impl GpuGraph {
    /// # Safety
    /// As for [`Queue::replay`]; `stream` is live.
    pub unsafe fn launch(&self, stream: Handle) -> Result<()> {
        let instance = self.instance.expect("`capture` has made one");
        // SAFETY: both handles are live.
        self.context
            .call(|_| unsafe { self.api.launch(instance, stream) })
    }
}

impl Drop for GpuGraph {
    fn drop(&mut self) {
        // SAFETY: this owns both, and a stream keeps it while it runs.
        unsafe {
            if let Some(instance) = self.instance {
                self.context
                    .release(|_| self.api.destroy_instance(instance));
            }
            if let Some(graph) = self.graph {
                self.context.release(|_| self.api.destroy(graph));
            }
        }
    }
}
