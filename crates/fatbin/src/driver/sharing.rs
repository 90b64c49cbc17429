//! Memory of other GPUs and of other processes.

use std::any::Any;
use std::ffi::{CStr, c_int};
use std::ops::Range;
use std::sync::Arc;

use fatbin_format::Vendor;

use super::api::MemoryHandle;
use super::context::Context;
use super::{
    Api, INVALID_VALUE, OUT_OF_MEMORY, PEER_IS_ENABLED_ALREADY, SharingApi, Status, has_code,
};
use crate::Result;
use crate::backend::{Address, Export, Mapping, Sharing};

/// Drivers cut smaller allocations out of blocks of this size, and export the whole block.
const EXPORT_GRAIN_BYTES: usize = 2 << 20;
const PORTABLE_AND_MAPPED: u32 = 3;

/// The constants that differ between the vendors.
#[derive(Clone, Copy)]
pub struct SharingNumbers {
    /// The attribute of a device that says whether its atomics work in the host's memory.
    pub host_atomics: c_int,
    /// The same of a link, for the memory at its other end.
    pub link_atomics: c_int,
    /// The values that "enable peer access as needed" has had, the latest first. A driver refuses all but its own.
    pub import_flags: &'static [u32],
}

pub struct GpuSharing {
    context: Arc<Context>,
    api: &'static SharingApi,
    numbers: SharingNumbers,
}

impl GpuSharing {
    pub fn of(context: &Arc<Context>) -> Option<Self> {
        let (api, numbers) = context.driver.sharing()?;
        Some(Self {
            context: context.clone(),
            api,
            numbers,
        })
    }

    fn device(&self) -> Result<c_int> {
        self.context.driver.device(self.context.ordinal)
    }

    fn vendor(&self) -> u8 {
        let ours = self.context.driver.vendor();
        let position = Vendor::ALL.iter().position(|&vendor| vendor == ours);
        position.expect("every vendor is listed") as u8
    }

    /// Makes a call that writes one integer.
    fn ask(&self, call: impl FnOnce(*mut c_int) -> Status) -> Result<c_int> {
        let mut answer = 0;
        self.context.driver.check(call(&mut answer))?;
        Ok(answer)
    }

    /// An error if the driver cannot tell, as when that GPU is hidden from this process.
    fn has_atomics_on(&self, pci_address: &CStr) -> Result<bool> {
        let ours = self.device()?;
        // SAFETY: the call reads a C string, and writes one integer.
        let theirs =
            self.ask(|device| unsafe { self.api.device_at(device, pci_address.as_ptr()) })?;
        if theirs == ours {
            return Ok(true);
        }
        let attribute = self.numbers.link_atomics;
        // SAFETY: the call writes one integer.
        let flag =
            self.ask(|flag| unsafe { self.api.link_attribute(flag, attribute, ours, theirs) })?;
        Ok(flag != 0)
    }

    /// # Safety
    /// `handle` is of live memory of another process.
    unsafe fn open(&self, handle: MemoryHandle) -> Result<Address> {
        let mut outcome = Ok(0);
        for &flags in self.numbers.import_flags {
            // SAFETY: the handle is live, and the call writes one address.
            outcome = self
                .context
                .get(|_, address| unsafe { self.api.import(address, handle, flags) });
            if !has_code(&outcome, INVALID_VALUE) {
                break;
            }
        }
        outcome
    }

    fn borrowed(&self, address: Address, give_back: GiveBack) -> Borrowed {
        Borrowed {
            context: self.context.clone(),
            api: self.api,
            address,
            give_back,
        }
    }
}

impl Sharing for GpuSharing {
    fn reach(&self, sibling: &dyn Sharing) -> Result<bool> {
        let peer = (sibling as &dyn Any).downcast_ref::<Self>();
        let peer = peer.expect("a GPU of this driver");
        let driver = self.context.driver;
        let ours = self.device()?;
        let theirs = driver.device(peer.context.ordinal)?;
        // SAFETY: the call writes one integer.
        let can_reach = self.ask(|can| unsafe { self.api.can_reach(can, ours, theirs) })?;
        if can_reach == 0 {
            return Ok(false);
        }
        // It is never turned off, since another library may have come to rely on it.
        // SAFETY: the peer's context keeps it attached.
        let outcome = self
            .context
            .call(|_| unsafe { driver.enable_peer(peer.context.handle) });
        if has_code(&outcome, PEER_IS_ENABLED_ALREADY) {
            return Ok(true);
        }
        outcome.map(|()| true)
    }

    fn export(&self, bytes: usize) -> Result<Option<(Mapping, Export)>> {
        let bytes = bytes.max(1).next_multiple_of(EXPORT_GRAIN_BYTES);
        let driver = self.context.driver;
        let memory = self.context.own(Api::free, |_, address| {
            // SAFETY: `own` passes the address of a number on its stack.
            driver.allocate_fine_grained(unsafe { &mut *address }, bytes)
        });
        if has_code(&memory, OUT_OF_MEMORY) {
            return Ok(None);
        }
        let memory = memory?;

        let mut handle = MemoryHandle([0; _]);
        // SAFETY: the memory is live, and the call writes one handle.
        let describe = |_: &Api| unsafe { self.api.export(&mut handle, memory.handle) };
        self.context.call(describe)?;
        let mut export = Export {
            handle: handle.0,
            gpu: [0; _],
            vendor: self.vendor(),
        };
        let device = self.device()?;
        let room = export.gpu.len() as c_int - 1;
        // SAFETY: the call is told how much room there is.
        driver.check(unsafe { self.api.pci_address(export.gpu.as_mut_ptr(), room, device) })?;
        let mapping = Mapping {
            address: memory.handle,
            has_atomics: true,
            _owner: Box::new(memory),
        };
        Ok(Some((mapping, export)))
    }

    unsafe fn import(&self, export: &Export) -> Result<Option<Mapping>> {
        if export.vendor != self.vendor() {
            return Ok(None);
        }
        // SAFETY: the export is of this vendor, and its memory is not freed while the mapping lives.
        let address = unsafe { self.open(MemoryHandle(export.handle))? };
        let pci_address = CStr::from_bytes_until_nul(&export.gpu).unwrap_or_default();
        Ok(Some(Mapping {
            address,
            has_atomics: self.has_atomics_on(pci_address).unwrap_or(false),
            _owner: Box::new(self.borrowed(address, SharingApi::close)),
        }))
    }

    unsafe fn register(&self, on_host: Range<Address>) -> Result<Mapping> {
        let start = on_host.start;
        let bytes = on_host.len();
        // SAFETY: they are whole pages, which stay mapped until `registration` is dropped.
        let register = |_: &Api| unsafe { self.api.register(start, bytes, PORTABLE_AND_MAPPED) };
        self.context.call(register)?;
        let registration = self.borrowed(start, SharingApi::unregister);
        // SAFETY: the range is registered, and the call writes one address.
        let address = self
            .context
            .get(|api, address| unsafe { api.address_on_device(address, start, 0) })?;
        let device = self.device()?;
        let attribute = self.numbers.host_atomics;
        // SAFETY: the call writes one integer.
        let flag = self.ask(|flag| unsafe { self.api.attribute(flag, attribute, device) });
        Ok(Mapping {
            address,
            // An old release does not know the attribute.
            has_atomics: flag.is_ok_and(|flag| flag != 0),
            _owner: Box::new(registration),
        })
    }
}

type GiveBack = unsafe fn(&SharingApi, Address) -> Status;

/// Memory that the driver has mapped, and does not own.
struct Borrowed {
    context: Arc<Context>,
    api: &'static SharingApi,
    address: Address,
    give_back: GiveBack,
}

impl Drop for Borrowed {
    fn drop(&mut self) {
        // SAFETY: `give_back` undoes the call that mapped the address, and this is its only owner.
        self.context
            .release(|_| unsafe { (self.give_back)(self.api, self.address) });
    }
}
