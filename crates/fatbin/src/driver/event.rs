use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use super::context::Owned;
use super::{Api, Context};
use crate::Result;
use crate::backend::Moment;

pub struct GpuEvent(Owned);

impl GpuEvent {
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        // SAFETY: the call writes one handle.
        context
            .own(Api::destroy_event, |api, event| unsafe {
                api.create_event(event, 0)
            })
            .map(Self)
    }

    pub fn record(&self, stream: &Owned) -> Result<()> {
        // SAFETY: both handles are live.
        self.0
            .context
            .call(|api| unsafe { api.record_event(self.0.handle, stream.handle) })
    }

    pub fn wait(&self) -> Result<()> {
        // SAFETY: the handle is live.
        self.0
            .context
            .call(|api| unsafe { api.wait_for_event(self.0.handle) })
    }
}

impl Moment for GpuEvent {
    fn since(&self, earlier: &dyn Moment) -> Result<Duration> {
        let earlier: &Self = (earlier as &dyn Any)
            .downcast_ref()
            .expect("an event of the same device");
        earlier.wait()?;
        self.wait()?;
        let mut milliseconds = 0.0;
        // SAFETY: both events are live and have happened.
        self.0.context.call(|api| unsafe {
            api.elapsed(&mut milliseconds, earlier.0.handle, self.0.handle)
        })?;
        Ok(Duration::try_from_secs_f32(milliseconds / 1000.0).unwrap_or_default())
    }
}
