//! The CPU as a device: buffers are heap memory, and all work is done before its call returns.

mod cores;
mod panics;

use std::alloc::{self, Layout};
use std::any::Any;
use std::ffi::c_void;
use std::ptr::{self, with_exposed_provenance_mut as pointer};
use std::sync::Arc;
use std::time::{Duration, Instant};

use fatbin_device::__private::Packed;

use crate::backend::{Address, Backend, Contents, Moment, Queue};
use crate::device::Identity;
use crate::launch::Plan;
use crate::{Device, Error, RawDevice, Result};
use cores::Cores;

/// Enough pieces for the cores to even out their loads.
const PIECES_PER_THREAD: usize = 16;

struct Cpu;

/// `instead_of_gpu` says why no GPU is used, if one was wanted.
pub fn open(instead_of_gpu: Option<String>) -> Result<Device> {
    let threads = Cores::get().count();
    let mut description = format!("({threads} thread{})", if threads == 1 { "" } else { "s" });
    description.extend(instead_of_gpu.map(|why| format!(", since {why}")));
    Device::new(
        Identity {
            id: "cpu".into(),
            description,
            target: None,
            wave_size: 1,
        },
        Arc::new(Cpu),
    )
}

impl Backend for Cpu {
    fn allocate(&self, layout: Layout, contents: Contents, _: &dyn Queue) -> Result<Address> {
        let allocate = if contents == Contents::Zeros {
            alloc::alloc_zeroed
        } else {
            alloc::alloc
        };
        // SAFETY: the size is not zero.
        match unsafe { allocate(layout) }.expose_provenance() {
            0 => Err(Error::OutOfMemory {
                device: "cpu".into(),
                bytes: layout.size(),
            }),
            address => Ok(address),
        }
    }

    unsafe fn free(&self, address: Address, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { alloc::dealloc(pointer(address), layout) }
    }

    fn new_queue(self: Arc<Self>) -> Result<Arc<dyn Queue>> {
        Ok(Arc::new(Cpu))
    }

    fn raw(&self) -> RawDevice {
        RawDevice::Cpu
    }
}

impl Queue for Cpu {
    unsafe fn zero(&self, address: Address, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { pointer::<u8>(address).write_bytes(0, bytes) };
        Ok(())
    }

    unsafe fn write(&self, to: Address, from: *const u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { ptr::copy_nonoverlapping(from, pointer(to), bytes) };
        Ok(())
    }

    unsafe fn read(&self, to: *mut u8, from: Address, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { ptr::copy_nonoverlapping(pointer(from), to, bytes) };
        Ok(())
    }

    unsafe fn copy(
        &self,
        to: Address,
        source: &dyn Queue,
        from: Address,
        bytes: usize,
    ) -> Result<bool> {
        // SAFETY: the caller's promise; `to` is host memory.
        unsafe { source.read(pointer(to), from, bytes) }.map(|()| true)
    }

    unsafe fn launch(&self, plan: &Plan, call: &mut Packed) -> Result<()> {
        plan.for_each_part(|geometry, blocks| {
            call.set_geometry(geometry);
            let (kernel, words) = (call.kernel, call.words.as_slice());
            let blocks: usize = blocks.iter().map(|&count| count as usize).product();
            let cores = Cores::get();
            let piece = blocks.div_ceil(cores.count() * PIECES_PER_THREAD);
            cores.run(blocks.div_ceil(piece), |number| {
                let first = number * piece;
                let range = first..blocks.min(first + piece);
                // SAFETY: the caller's promise; the pieces do not overlap.
                panics::catch(kernel.name, || unsafe {
                    (kernel.run_blocks)(kernel, words.as_ptr().cast(), range)
                })
            })
        })
    }

    fn wait(&self) -> Result<()> {
        Ok(())
    }

    fn drain(&self) -> Result<()> {
        Ok(())
    }

    fn record(&self) -> Result<Box<dyn Moment>> {
        Ok(Box::new(Instant::now()))
    }

    fn raw(&self) -> *mut c_void {
        ptr::null_mut()
    }
}

impl Moment for Instant {
    fn since(&self, earlier: &dyn Moment) -> Result<Duration> {
        let earlier = (earlier as &dyn Any)
            .downcast_ref()
            .expect("an event of the same device");
        Ok(self.saturating_duration_since(*earlier))
    }
}
