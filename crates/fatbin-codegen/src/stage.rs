//! The caller's side: hands jobs to workers, and finds the kernel at fault.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use tempfile::{NamedTempFile, TempDir, TempPath};

use crate::fault::Error;
use crate::target::{Kernels, Object, Target};
use crate::tools::Tools;
use crate::worker::{Job, Worker};
use crate::{backends, verify};

/// The code generator of one toolchain.
///
/// Its methods wait for one process at a time. Call them from several threads to use several cores.
pub struct Stage {
    tools: Tools,
    /// Loading LLVM takes as long as a small target does, so a worker is used again.
    idle_workers: Mutex<Vec<Worker>>,
    folder: TempDir,
}

/// One vendor's module, from which each of its targets is made.
pub struct Prepared {
    crates: Vec<PathBuf>,
    module: TempPath,
    kernels: Kernels,
}

impl Prepared {
    /// Whether the crates hold no kernel.
    pub fn is_empty(&self) -> bool {
        self.kernels.is_empty()
    }

    /// The names of its kernels, in order.
    pub fn kernel_names(&self) -> impl Iterator<Item = &str> {
        self.kernels.keys().map(String::as_str)
    }
}

impl Stage {
    /// Its files go into a folder of its own in `scratch`, which is removed with it.
    ///
    /// # Errors
    /// If that LLVM cannot be loaded, or is too old.
    pub fn start(tools: Tools, scratch: &Path) -> Result<Self, Error> {
        let folder = tempfile::tempdir_in(scratch)?;
        let worker = Worker::start(&tools, folder.path())?;
        let idle_workers = Mutex::new(vec![worker]);
        Ok(Self {
            tools,
            idle_workers,
            folder,
        })
    }

    /// Links `crates` for the vendor of `target`. They are the bitcode files that rustc made with
    /// [`rustc_flags`](crate::rustc_flags), `core` included, in an order that is the same each time.
    ///
    /// # Errors
    /// If a kernel does what no GPU can.
    pub fn prepare(&self, target: &Target, crates: &[PathBuf]) -> Result<Prepared, Error> {
        let error = match self.try_prepare(target, crates, None) {
            Ok(prepared) => return Ok(prepared),
            Err(error) => error,
        };
        let kernels = self.run(&Job::List {
            target: target.clone(),
            crates: crates.to_vec(),
        })?;
        let attempt = |some: &Kernels| self.try_prepare(target, crates, Some(some)).map(drop);
        Err(blame(error, &kernels, attempt))
    }

    /// Makes and verifies the code for `target`.
    ///
    /// # Errors
    /// If a kernel cannot be built for it.
    pub fn emit(&self, target: &Target, prepared: &Prepared) -> Result<Object, Error> {
        let attempt = |some: &Kernels| {
            let fewer = self.try_prepare(target, &prepared.crates, Some(some))?;
            self.try_emit(target, &fewer).map(drop)
        };
        self.try_emit(target, prepared)
            .map_err(|error| blame(error, &prepared.kernels, attempt))
    }

    /// The code that [`emit`](Self::emit) makes, as text: of these kernels, or the whole if there are none.
    ///
    /// # Errors
    /// Those of `emit`.
    pub fn assembly(
        &self,
        target: &Target,
        prepared: &Prepared,
        kernels: &[&str],
    ) -> Result<String, Error> {
        let backend = backends::of(target.id().vendor());
        let object = self.emit(target, prepared)?;
        let bytes = if backend.is_text() {
            object.bytes
        } else {
            let file = self.run_back_end(target, prepared, true)?;
            std::fs::read(file)?
        };
        let whole = String::from_utf8_lossy(&bytes);
        if kernels.is_empty() {
            return Ok(whole.into_owned());
        }
        let mut text = String::new();
        for name in kernels {
            let (first, last) = backend.bounds_in_text(&target.header.kernel_symbol(name));
            let from_first = whole.lines().skip_while(|line| !line.starts_with(&first));
            for line in from_first {
                text.extend([line, "\n"]);
                if line.trim_end() == last {
                    break;
                }
            }
        }
        Ok(text)
    }

    fn try_prepare(
        &self,
        target: &Target,
        crates: &[PathBuf],
        only: Option<&Kernels>,
    ) -> Result<Prepared, Error> {
        let module = self.new_file()?;
        let kernels = self.run(&Job::Prepare {
            target: target.clone(),
            crates: crates.to_vec(),
            only: only.cloned(),
            output: module.to_path_buf(),
        })?;
        let crates = crates.to_vec();
        Ok(Prepared {
            crates,
            module,
            kernels,
        })
    }

    fn try_emit(&self, target: &Target, prepared: &Prepared) -> Result<Object, Error> {
        let output = self.run_back_end(target, prepared, false)?;
        let bytes = backends::of(target.id().vendor()).link(&output, &self.tools)?;
        verify::verify(bytes, target, &prepared.kernels).map_err(Error::refused)
    }

    fn run_back_end(
        &self,
        target: &Target,
        prepared: &Prepared,
        as_text: bool,
    ) -> Result<TempPath, Error> {
        let output = self.new_file()?;
        self.run(&Job::Emit {
            target: target.clone(),
            module: prepared.module.to_path_buf(),
            kernels: prepared.kernels.clone(),
            as_text,
            output: output.to_path_buf(),
        })?;
        Ok(output)
    }

    fn new_file(&self) -> Result<TempPath, Error> {
        Ok(NamedTempFile::new_in(&self.folder)?.into_temp_path())
    }

    fn run(&self, job: &Job) -> Result<Kernels, Error> {
        let idle_workers = || {
            self.idle_workers
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        };
        let idle = idle_workers().pop();
        let mut worker = match idle {
            Some(worker) => worker,
            None => Worker::start(&self.tools, self.folder.path())?,
        };
        // After any fault, LLVM's state is not to be trusted.
        let kernels = worker.run(job)?.map_err(Error::refused)?;
        idle_workers().push(worker);
        Ok(kernels)
    }
}

/// Names the kernels behind `error`. LLVM seldom says which one it choked on, so the list is halved
/// while one half still fails.
fn blame(error: Error, all: &Kernels, attempt: impl Fn(&Kernels) -> Result<(), Error>) -> Error {
    let Error::Refused { mut fault, .. } = error else {
        return error;
    };
    if let Err(without_kernels) = attempt(&Kernels::new()) {
        return without_kernels;
    }
    let mut suspects = all.clone();
    'halving: while suspects.len() > 1 {
        for half in halves(&suspects) {
            match attempt(&half) {
                Ok(()) => {}
                Err(Error::Refused { fault: its_own, .. }) => {
                    suspects = half;
                    fault = its_own;
                    continue 'halving;
                }
                Err(other_error) => return other_error,
            }
        }
        // The fault takes kernels of both halves.
        break;
    }
    let kernels = suspects.into_keys().collect();
    Error::Refused { kernels, fault }
}

fn halves(kernels: &Kernels) -> [Kernels; 2] {
    let mut rest = kernels.clone().into_iter();
    let first = rest.by_ref().take(kernels.len() / 2).collect();
    [first, rest.collect()]
}
