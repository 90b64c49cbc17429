//! Runs our own jobs in parallel, as many at once as cargo would.

use std::num::NonZeroUsize;
use std::sync::{LazyLock, Mutex, mpsc};
use std::thread;

use anyhow::{Context, Result};
use jobserver::Client;

use crate::settings::Settings;

/// The [jobserver](https://www.gnu.org/software/make/manual/html_node/Job-Slots.html) of the `make` or the cargo that has
/// started us. It hands out a *token* for each further job that may run.
#[allow(unsafe_code)]
static JOBSERVER: LazyLock<Option<Client>> = LazyLock::new(|| {
    // SAFETY: the descriptors that the environment names are checked to be open pipes, and are
    // duplicated, not taken over. This runs once, before a build opens any pipe of its own.
    unsafe { Client::from_env_ext(true) }.client.ok()
});

pub struct Jobs {
    limit: usize,
    server: Option<Client>,
}

impl Jobs {
    /// `flag` is `--jobs`, which outranks cargo's `build.jobs`.
    pub fn new(flag: Option<NonZeroUsize>, settings: &Settings) -> Result<Self> {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let limit = match (flag, settings.text(&["build", "jobs"])) {
            (Some(flag), _) => flag.get(),
            (None, Some(text)) => parse_limit(&text, cores).with_context(|| {
                format!("`build.jobs` or CARGO_BUILD_JOBS is {text:?}: give a number other than 0")
            })?,
            (None, None) => cores,
        };
        let server = JOBSERVER.clone();
        Ok(Self { limit, server })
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
        let threads = self.limit.min(items.len());
        let queue = Mutex::new(items.into_iter().enumerate());
        let next = || queue.lock().ok()?.next();
        let (result_sender, results) = mpsc::channel();
        self.run_on_threads(threads, &|| {
            while let Some((position, item)) = next() {
                let _ = result_sender.send((position, job(item)));
            }
        });
        let mut results: Vec<_> = results.try_iter().collect();
        results.sort_by_key(|(position, _)| *position);
        results.into_iter().map(|(_, result)| result).collect()
    }

    /// Runs `work` on this thread, and on each further one that gets a turn before it is done.
    fn run_on_threads(&self, threads: usize, work: &(impl Fn() + Sync)) {
        let (token_sender, tokens) = mpsc::channel();
        let tokens = Mutex::new(tokens);
        let work_with_token = || {
            let token = tokens.lock().ok().and_then(|tokens| tokens.recv().ok());
            if let Some(Ok(_held)) = token {
                work();
            }
        };
        thread::scope(|scope| {
            let on_token = move |token| drop(token_sender.send(token));
            let server = self.server.clone();
            let requests = server.and_then(|server| server.into_helper_thread(on_token).ok());
            for _ in 1..threads {
                // Where the system gives no more threads, those that we have do all the work.
                let thread = thread::Builder::new();
                let _ = match &requests {
                    Some(requests) => {
                        requests.request_token();
                        thread.spawn_scoped(scope, work_with_token)
                    }
                    None => thread.spawn_scoped(scope, work),
                };
            }
            // A process owns one token from its start.
            work();
            // This sends home the threads that still wait for one.
            drop(requests);
        });
    }
}

/// A negative number counts back from the number of cores.
fn parse_limit(text: &str, cores: usize) -> Option<usize> {
    if text == "default" {
        return Some(cores);
    }
    match text.parse::<isize>().ok()? {
        0 => None,
        fewer @ ..0 => Some(cores.saturating_add_signed(fewer).max(1)),
        limit => Some(limit.unsigned_abs()),
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
    use std::time::Duration;

    use super::*;

    fn most_at_once(limit: usize, tokens: Option<usize>) -> usize {
        let server = tokens.map(|tokens| Client::new(tokens).unwrap());
        let (running, most) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let results = Jobs { limit, server }.map(0..8, |item| {
            most.fetch_max(running.fetch_add(1, SeqCst) + 1, SeqCst);
            thread::sleep(Duration::from_millis(100));
            running.fetch_sub(1, SeqCst);
            item
        });
        assert_eq!(results, Vec::from_iter(0..8));
        most.into_inner()
    }

    #[test]
    fn the_limit_and_the_jobserver_both_hold() {
        assert_eq!(most_at_once(3, None), 3);
        assert_eq!(most_at_once(3, Some(0)), 1);
        assert_eq!(most_at_once(3, Some(1)), 2);
        assert_eq!(most_at_once(2, Some(5)), 2);
    }

    #[test]
    fn a_limit_is_read_as_cargo_reads_it() {
        let limits = ["3", "-2", "-9", "default", "0", "many"].map(|text| parse_limit(text, 8));
        assert_eq!(limits, [Some(3), Some(6), Some(1), Some(8), None, None]);
    }
}
