use std::pin::Pin;

use crate::untyped::Contents;
use crate::{Event, Pinned, Plain, Result, Source, Stream};

/// Elements on their way to the host, as they were when [`Stream::download`] was called.
///
/// It borrows nothing, can be sent to another thread, and may be dropped or forgotten at any time.
///
/// ```
/// async fn total(stream: &fatbin::Stream, numbers: &fatbin::Buffer<u32>) -> fatbin::Result<u32> {
///     Ok(stream.download(numbers)?.await?.iter().sum())
/// }
/// ```
#[derive(Debug)]
#[must_use = "wait for it, or await it, to get the elements"]
pub struct Download<T> {
    elements: Pinned<T>,
    end: Event,
}

impl Stream {
    /// Starts a copy to the host, whose end can be polled or awaited.
    ///
    /// # Errors
    /// If the host has no room for pinned memory, and those of [`copy`](Self::copy).
    pub fn download<T: Plain>(&self, from: &impl Source<Element = T>) -> Result<Download<T>> {
        let (_, len) = from.elements();
        let mut elements = Pinned::new(self, len, Contents::Unset)?;
        self.copy(&mut elements, from)?;
        let end = self.record()?;
        Ok(Download { elements, end })
    }
}

impl<T: Plain> Download<T> {
    /// Whether [`wait`](Self::wait) would find the elements there.
    ///
    /// # Errors
    /// If the driver fails. A kernel's panic is left for [`wait`](Self::wait).
    pub fn is_done(&self) -> Result<bool> {
        self.end.is_done()
    }

    /// Waits for the elements.
    ///
    /// # Errors
    /// The panic of a kernel that the copy has waited for, and if the host has no room for the vector.
    pub fn wait(self) -> Result<Vec<T>> {
        self.end.wait()?;
        self.elements.view(..)?.to_vec()
    }
}

/// As [`Download::wait`], without blocking the thread.
impl<T: Plain> IntoFuture for Download<T> {
    type Output = Result<Vec<T>>;
    type IntoFuture = Pin<Box<dyn Future<Output = Self::Output> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move {
            self.end.until_done().await?;
            self.wait()
        })
    }
}
