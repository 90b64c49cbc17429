//! Keeps a GPU's exported memory from being freed while another process has it open, which no driver allows.
//!
//! Each export has a file, on which every process that opens it holds a shared lock. The system drops a lock with its
//! process, so one that is killed holds nothing back.

use std::sync::Mutex;

use crate::backend::Mapping;
use crate::lock;
use crate::os::SharedFile;

/// What this process has dropped, and another may still have open.
static WITHHELD: Mutex<Vec<Memory>> = Mutex::new(Vec::new());

/// The fields are dropped in order, so nobody can open the memory while it is freed.
struct Memory {
    _on_gpu: Mapping,
    file: SharedFile,
}

/// Owns exported memory. Once it is dropped, [`free_unused`] does.
pub struct Exported(Option<Memory>);

impl Exported {
    pub fn new(on_gpu: Mapping, file: SharedFile) -> Self {
        Self(Some(Memory {
            _on_gpu: on_gpu,
            file,
        }))
    }
}

impl Drop for Exported {
    fn drop(&mut self) {
        lock(&WITHHELD).extend(self.0.take());
        free_unused();
    }
}

/// Frees the dropped exports that no other process has open.
pub fn free_unused() {
    // To free may wait for the GPU, so it is not done under the lock.
    let mut withheld = std::mem::take(&mut *lock(&WITHHELD));
    withheld.retain(|memory| !memory.file.shut_out_others());
    lock(&WITHHELD).append(&mut withheld);
}
