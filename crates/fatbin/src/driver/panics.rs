//! Which streams a kernel's panic is reported to.
//!
//! One record serves all the streams of a module, so a panic fails every stream that had launches out.

use std::collections::BTreeMap;

use super::Handle;
use crate::{Error, Result};

#[derive(Default)]
pub struct Panics {
    streams: BTreeMap<Handle, Launches>,
    count: u64,
    last: Option<Error>,
}

#[derive(Default)]
struct Launches {
    started: u64,
    /// How many of them are known not to have panicked, or have had that reported.
    checked: u64,
    /// How many panics there had been when the oldest unchecked launch began.
    panics_before: u64,
}

impl Panics {
    pub fn add_stream(&mut self, stream: Handle) {
        self.streams.insert(stream, Launches::default());
    }

    pub fn remove_stream(&mut self, stream: Handle) {
        self.streams.remove(&stream);
    }

    pub fn streams(&self) -> impl Iterator<Item = Handle> {
        self.streams.keys().copied()
    }

    pub fn note_launch(&mut self, stream: Handle) {
        let launches = self.streams.entry(stream).or_default();
        if launches.checked == launches.started {
            launches.panics_before = self.count;
        }
        launches.started += 1;
    }

    pub fn note_panic(&mut self, panic: Error) {
        self.count += 1;
        self.last = Some(panic);
    }

    /// How many launches `stream` has had.
    pub fn started(&self, stream: Handle) -> u64 {
        self.streams[&stream].started
    }

    pub fn has_checked(&self, stream: Handle, launches: u64) -> bool {
        self.streams[&stream].checked >= launches
    }

    /// The result of the stream's launches up to number `ended`, once their panics have been noted.
    pub fn check(&mut self, stream: Handle, ended: u64) -> Result<()> {
        let launches = self.streams.entry(stream).or_default();
        launches.checked = ended;
        let panics_before = std::mem::replace(&mut launches.panics_before, self.count);
        self.last
            .clone()
            .filter(|_| self.count > panics_before)
            .map_or(Ok(()), Err)
    }
}
