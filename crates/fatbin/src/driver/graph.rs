//! A driver's graph, made by capturing a stream.

use std::ffi::c_int;
use std::sync::Arc;

use super::context::Context;
use super::{GraphApi, Handle};
use crate::Result;

/// The other modes forbid some calls while it lasts, to this thread or to all.
const RELAXED_CAPTURE: c_int = 2;

pub struct GpuGraph {
    context: Arc<Context>,
    api: &'static GraphApi,
    /// Kept, since HIP's instance may point into it.
    graph: Option<Handle>,
    instance: Option<Handle>,
}

impl GpuGraph {
    /// Makes a graph of what `work` puts into `stream`.
    ///
    /// # Safety
    /// `stream` is a live one of `context`, and nothing else uses it.
    pub unsafe fn capture(
        context: &Arc<Context>,
        api: &'static GraphApi,
        stream: Handle,
        work: impl FnOnce() -> Result<()>,
    ) -> Result<Self> {
        let mut made = Self {
            context: context.clone(),
            api,
            graph: None,
            instance: None,
        };
        // SAFETY: the stream is live and ours alone, and the last two calls each write one handle.
        unsafe {
            context.call(|_| api.begin_capture(stream, RELAXED_CAPTURE))?;
            let outcome = work();
            // The capture must end, and its graph be freed, even if the work has failed.
            let graph = context.get(|_, graph| api.end_capture(stream, graph));
            made.graph = graph.clone().ok();
            let graph = outcome.and(graph)?;
            made.instance = Some(context.get(|_, instance| api.instantiate(instance, graph, 0))?);
        }
        Ok(made)
    }

    /// # Safety
    /// As for [`Queue::replay`](crate::backend::Queue::replay); `stream` is live.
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
