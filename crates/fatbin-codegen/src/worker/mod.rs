//! The processes that LLVM runs in.
//!
//! A worker is the calling program itself, started again with a variable set. A constructor sees the
//! variable before `main`, serves jobs, and exits. So any program that links this crate can build
//! kernels, be it an xtask, a build script or a test, with no second executable to install.
//!
//! Jobs and answers are lines of JSON on the worker's input and output. Modules travel as files.

mod job;
mod serve;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

pub use job::{Answer, Job};

use crate::fault::{Error, Fault};
use crate::tools::{Tools, unusable_llvm};

pub struct Worker {
    process: Child,
    answers: BufReader<ChildStdout>,
    /// What it writes to stderr, which is read if it dies.
    last_words: File,
}

impl Worker {
    /// Starts one, and waits until it has loaded LLVM.
    pub fn start(tools: &Tools, folder: &Path) -> Result<Self, Error> {
        let last_words = tempfile::tempfile_in(folder)?;
        let mut command = Command::new(this_program()?);
        command.env(serve::LLVM_VARIABLE, tools.llvm());
        command.env("RUST_BACKTRACE", "0");
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.stderr(last_words.try_clone()?).spawn()?;
        let answers = BufReader::new(process.stdout.take().expect("it is piped"));
        let mut worker = Self {
            process,
            answers,
            last_words,
        };
        match worker.read_answer()? {
            Ok(_) => Ok(worker),
            Err(Fault::Crash { output, .. }) => Err(unusable_llvm(output.trim())),
            Err(fault) => Err(unusable_llvm(&fault.to_string())),
        }
    }

    /// After an answer of [`Fault::Crash`], the worker is dead.
    pub fn run(&mut self, job: &Job) -> io::Result<Answer> {
        let line = serde_json::to_string(job)? + "\n";
        let jobs = self.process.stdin.as_mut().expect("it is piped");
        jobs.write_all(line.as_bytes())?;
        self.read_answer()
    }

    fn read_answer(&mut self) -> io::Result<Answer> {
        let mut line = String::new();
        if self.answers.read_line(&mut line)? > 0 {
            // The error is that of a file which the worker could not use.
            let answer: Result<Answer, String> = serde_json::from_str(&line)?;
            return answer.map_err(io::Error::other);
        }
        let status = self.process.wait()?.to_string();
        let mut output = Vec::new();
        self.last_words.rewind()?;
        self.last_words.read_to_end(&mut output)?;
        let output = String::from_utf8_lossy(&output).into();
        Ok(Err(Fault::Crash { status, output }))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // This closes its input, at the end of which it exits.
        let _ = self.process.wait();
    }
}

/// On Linux, also after cargo has replaced the file.
fn this_program() -> io::Result<std::path::PathBuf> {
    if cfg!(target_os = "linux") {
        Ok("/proc/self/exe".into())
    } else {
        std::env::current_exe()
    }
}
