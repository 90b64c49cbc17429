//! What a GPU's driver must do. Arguments are checked, and work is ordered, above these traits.
//!
//! A [`Backend`] is an open GPU. It loads [`Code`], and makes [`Queue`]s, which are the driver's streams. A [`Signal`]
//! is the driver's event. Each launch names a [`Record`], where a kernel that panics says so.

use std::any::Any;
use std::ffi::c_void;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use fatbin_device::__private::Kernel;
use fatbin_format::code_object::Image;

use crate::launch::Job;
use crate::{Error, RawDevice, Result};

/// Device memory goes by its address, as a number: the host must not read it.
pub type Address = usize;

/// Where memory is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Device,
    /// On the host, where the GPUs of this driver can copy it by themselves.
    Pinned,
}

/// One GPU.
pub trait Backend: Send + Sync + Any {
    /// Memory that is aligned to 256 bytes, or `None` if there is no room. `bytes` is not zero.
    fn allocate(&self, place: Place, bytes: usize) -> Result<Option<Address>>;

    /// It may wait for all work on the GPU, that of other libraries too.
    ///
    /// # Safety
    /// `address` came from `allocate` for this place, and no work uses it any more.
    unsafe fn free(&self, place: Place, address: Address);

    /// How many bytes of the device's memory no process has.
    fn free_bytes(&self) -> Result<usize>;

    fn load(self: Arc<Self>, image: Image) -> Result<Arc<dyn Code>>;

    fn new_queue(self: Arc<Self>) -> Result<Box<dyn Queue>>;

    /// # Safety
    /// `raw` is a stream of this GPU that runs its work in order, and lives as long as work is given to the queue.
    unsafe fn borrow_queue(self: Arc<Self>, raw: *mut c_void) -> Box<dyn Queue>;

    /// Keeps what `work` puts into a queue, for [`Queue::replay`], and runs none of it. `None` if this driver cannot.
    fn capture(
        self: Arc<Self>,
        work: &mut dyn FnMut(&dyn Queue) -> Result<()>,
    ) -> Result<Option<Captured>>;

    /// Whether one driver has both GPUs, so that they share pinned memory, and can copy between them.
    fn is_sibling(&self, other: &dyn Backend) -> bool;

    /// `None` if this driver shows its memory to no other GPU or process.
    fn sharing(&self) -> Option<&dyn Sharing>;

    fn make_current(&self) -> Result<()>;

    fn raw(&self) -> RawDevice;
}

/// Memory of other GPUs and of other processes.
pub trait Sharing: Any {
    /// Lets this GPU's kernels use all memory of a [sibling](Backend::is_sibling), or returns `false` if nothing
    /// connects the two.
    fn reach(&self, sibling: &dyn Sharing) -> Result<bool>;

    /// New memory on the device, in which other processes' writes are seen. `None` if there is no room.
    fn export(&self, bytes: usize) -> Result<Option<(Mapping, Export)>>;

    /// `None` if the export is of another vendor's driver.
    ///
    /// # Safety
    /// `export` is another process's, whose memory is not freed while the mapping lives.
    unsafe fn import(&self, export: &Export) -> Result<Option<Mapping>>;

    /// Lets kernels use a range of the host's memory.
    ///
    /// # Safety
    /// The range is whole pages, which stay mapped while the mapping lives.
    unsafe fn register(&self, on_host: Range<Address>) -> Result<Mapping>;
}

/// Memory that a GPU can use until this is dropped.
pub struct Mapping {
    pub address: Address,
    /// Whether this GPU's updates there are atomic against those of the host and of other GPUs.
    pub has_atomics: bool,
    pub _owner: Box<dyn Any + Send + Sync>,
}

/// What another process needs to find a GPU's memory.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Export {
    /// The driver's own description.
    pub handle: [u8; 64],
    /// The GPU's PCI address as a C string. Unlike its ordinal, that is the same in every process.
    pub gpu: [u8; 31],
    /// The position of its vendor in `Vendor::ALL`.
    pub vendor: u8,
}

/// Work that a driver keeps as one graph.
pub type Captured = Box<dyn Any + Send + Sync>;

/// The ways that a queue can copy.
#[derive(Clone)]
pub enum Route {
    Within,
    /// From pinned memory.
    Up,
    /// To pinned memory.
    Down,
    /// From one GPU to its sibling. The queue is of either.
    Between {
        to: Arc<dyn Backend>,
        from: Arc<dyn Backend>,
    },
}

/// Work that runs in order. Only `drain` waits for it.
///
/// # Safety
/// For each `unsafe` method: the ranges are in live allocations and are not empty. Until the work is done they stay
/// live, and nothing else writes them, or reads those that this writes.
pub trait Queue: Send + Sync {
    unsafe fn zero(&self, range: Range<Address>) -> Result<()>;

    unsafe fn copy(&self, route: &Route, to: Address, from: Range<Address>) -> Result<()>;

    /// `function` is the job's kernel, and `gate` is that of a [`Record`] of the same code.
    unsafe fn launch(&self, function: Function, gate: Address, job: &mut Job) -> Result<()>;

    unsafe fn replay(&self, captured: &Captured) -> Result<()>;

    /// A signal that is given once the work so far is done.
    fn signal(&self, timing: Timing) -> Result<Arc<dyn Signal>>;

    /// Holds later work back until `signal`, or returns `false` if that is of another driver.
    fn wait_for(&self, signal: &dyn Signal) -> Result<bool>;

    /// Waits for all work.
    fn drain(&self) -> Result<()>;

    fn raw(&self) -> *mut c_void;
}

/// Whether a signal notes the time, which makes it slower.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Timing {
    Timed,
    Untimed,
}

/// What a queue gives when it gets to some place in its work.
pub trait Signal: Send + Sync + Any {
    fn is_given(&self) -> Result<bool>;

    fn wait(&self) -> Result<()>;

    /// Both are timed, of one GPU, and have been given.
    fn since(&self, earlier: &dyn Signal) -> Result<Duration>;
}

/// A kernel in loaded code.
#[derive(Clone, Copy)]
pub struct Function(pub usize);

/// A code object that a GPU has loaded.
pub trait Code: Send + Sync {
    /// `None` if the code lacks this kernel.
    fn function(&self, kernel: &'static Kernel) -> Result<Option<Function>>;

    /// A record with no panic in it, for the work that `queue` gets from now on.
    fn new_record(self: Arc<Self>, queue: &dyn Queue) -> Result<Record>;

    /// How many blocks one compute unit runs at once. `shared_bytes` are those that a launch adds.
    fn blocks_per_unit(
        &self,
        function: Function,
        threads: u32,
        shared_bytes: usize,
    ) -> Result<usize>;

    fn can_print(&self) -> bool;

    fn has_printed(&self) -> Result<bool>;

    /// Shows the lines that its kernels have printed, and forgets them.
    ///
    /// # Safety
    /// None of its kernels is running or queued.
    unsafe fn show_printed(&self) -> Result<()>;
}

/// Where launches leave a panic. It must be kept until they are done.
pub struct Record {
    /// Its part on the device, which only the first thread to panic gets through. See [`fatbin_format::PanicRecord`].
    pub gate: Address,
    pub watch: Arc<dyn Watch>,
}

/// Tells whether some launches have panicked. The answer is final once they are done.
pub trait Watch: Send + Sync {
    fn has_panicked(&self) -> bool;

    /// The panic, or what kept us from reading it.
    fn error(&self) -> Error;
}
