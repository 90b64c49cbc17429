//! The threads on which the CPU runs blocks: rayon's, or as many as the system gives.

use std::error::Error;
use std::sync::LazyLock;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::Result;

pub enum Cores {
    /// The pool that the caller is in, or else the global one.
    Rayon,
    /// The system refused some of the global pool's threads.
    Fewer(ThreadPool),
    /// It gives none.
    CallerAlone,
}

impl Cores {
    pub fn get() -> &'static Self {
        static OUTSIDE_A_POOL: LazyLock<Cores> = LazyLock::new(Cores::start);
        match rayon::current_thread_index() {
            Some(_) => &Self::Rayon,
            None => &OUTSIDE_A_POOL,
        }
    }

    /// Left to start its global pool on first use, rayon would panic if it could not.
    fn start() -> Self {
        // The error has no source if the program has started the pool already.
        let started = ThreadPoolBuilder::new().build_global();
        let is_refused = started.is_err_and(|error| error.source().is_some());
        if !is_refused {
            return Self::Rayon;
        }
        let mut threads = std::thread::available_parallelism().map_or(1, usize::from);
        while threads > 1 {
            if let Ok(pool) = ThreadPoolBuilder::new().num_threads(threads).build() {
                return Self::Fewer(pool);
            }
            threads /= 2;
        }
        Self::CallerAlone
    }

    pub fn count(&self) -> usize {
        match self {
            Self::Rayon => rayon::current_num_threads(),
            Self::Fewer(pool) => pool.current_num_threads(),
            Self::CallerAlone => 1,
        }
    }

    /// Runs `job` for each number below `jobs`, until one fails.
    pub fn run(&self, jobs: usize, job: impl Fn(usize) -> Result<()> + Sync) -> Result<()> {
        let in_parallel = || (0..jobs).into_par_iter().try_for_each(&job);
        match self {
            Self::Rayon => in_parallel(),
            Self::Fewer(pool) => pool.install(in_parallel),
            Self::CallerAlone => (0..jobs).try_for_each(&job),
        }
    }
}
