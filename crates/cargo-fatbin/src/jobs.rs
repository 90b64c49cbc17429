//! Runs our own jobs in parallel, as many at once as the user allows.

use std::num::NonZeroUsize;

use anyhow::Result;
use rayon::prelude::*;

pub struct Jobs(rayon::ThreadPool);

impl Jobs {
    pub fn new(limit: Option<NonZeroUsize>) -> Result<Self> {
        let threads = rayon::ThreadPoolBuilder::new().num_threads(limit.map_or(0, usize::from));
        Ok(Self(threads.build()?))
    }

    /// Runs `job` on every item, and gives the results in the items' order.
    ///
    /// A job counts as one busy core, so it should wait for one process at a time.
    pub fn map<T: Send, R: Send>(
        &self,
        items: impl IntoIterator<Item = T>,
        job: impl Fn(T) -> R + Sync,
    ) -> Vec<R> {
        let items: Vec<T> = items.into_iter().collect();
        self.0
            .install(|| items.into_par_iter().with_max_len(1).map(&job).collect())
    }
}
