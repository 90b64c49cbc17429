//! Buffers that several processes use.
//!
//! Each has a shared file, which begins with a [`Header`]. The elements are either in that file, which any GPU can
//! map, or in one GPU's memory, which its driver lets others open.

mod handle;
mod header;

use std::io::{self, ErrorKind};
use std::ops::{Deref, DerefMut};
use std::ptr::with_exposed_provenance_mut as pointer;

pub use handle::IpcHandle;
use header::Header;

use crate::backend::{Address, Export, Place, Sharing};
use crate::os::SharedFile;
use crate::untyped::check_alignment;
use crate::withheld::{self, Exported};
use crate::{Buffer, Device, Error, Plain, Result};

/// Where the elements of an [`IpcBuffer`] are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    /// In the device's own memory. A GPU's can be opened on itself, and on the GPUs that reach it.
    Device,
    /// In the host's memory, which the CPU and any GPU of AMD or NVIDIA can open. A GPU crosses its bus for each access.
    Host,
}

/// A [`Buffer`] that other processes can open, or that this one has opened. That needs Linux, and not Intel's GPUs.
///
/// On AMD it is fine-grained memory. So on every device, a running kernel sees another process's writes after fences or
/// atomics of `Scope::System`, and so does one that starts after the writer's [`Buffer::synchronize`].
///
/// The memory is freed only when all have dropped it. If the maker of a GPU's was not the last, it frees it when it next
/// makes or drops one, or in [`Device::release_memory`]. To free or close one may wait for all work on the GPU.
///
/// ```
/// use fatbin::{Device, DeviceSpec, Home, IpcBuffer, Kernels};
///
/// # if cfg!(target_os = "linux") {
/// let device = Device::open_with(&Kernels::none(), DeviceSpec::Cpu)?;
/// let mut numbers = IpcBuffer::<u32>::new(&device, 3, Home::Device)?;
/// numbers.write(0, &[1, 2, 3])?;
/// numbers.synchronize()?;
/// let text = numbers.handle().to_string();
///
/// // In the process that is sent the text:
/// // SAFETY: the maker lives, and has done with writing.
/// let theirs = unsafe { IpcBuffer::<u32>::open(&device, &text.parse()?)? };
/// assert_eq!(theirs.to_vec()?, [1, 2, 3]);
/// # }
/// # Ok::<(), fatbin::Error>(())
/// ```
#[derive(Debug)]
pub struct IpcBuffer<T> {
    buffer: Buffer<T>,
    handle: IpcHandle,
    on_host: Option<Address>,
    has_atomics: bool,
}

impl<T: Plain> IpcBuffer<T> {
    /// `len` zeros, for the kernels of `device`.
    ///
    /// # Errors
    /// If there is no room, or this system or device shares no memory.
    pub fn new(device: &Device, len: usize, home: Home) -> Result<Self> {
        const { check_alignment::<T>() };
        let bytes = size_of::<T>().saturating_mul(len);
        match (sharing_of(device)?, home) {
            _ if bytes > isize::MAX as usize => Err(device.out_of_memory(Place::Device, bytes)),
            (Some(sharing), Home::Device) => Self::new_on_gpu(device, sharing, len),
            _ => {
                let file = new_file(bytes, Header::new::<T>(len, None))?;
                // SAFETY: the file has room for the elements, and nobody else has its name.
                unsafe { Self::in_file(device, file, len) }
            }
        }
    }

    fn new_on_gpu(device: &Device, sharing: &dyn Sharing, len: usize) -> Result<Self> {
        let bytes = size_of::<T>() * len;
        withheld::free_unused();
        let mut exported = sharing.export(bytes)?;
        if exported.is_none() {
            device.release_memory()?;
            exported = sharing.export(bytes)?;
        }
        let Some((mapping, export)) = exported else {
            return Err(device.out_of_memory(Place::Device, bytes));
        };
        let file = new_file(0, Header::new::<T>(len, Some(export)))?;
        let handle = IpcHandle(file.name());
        let start = pointer(mapping.address);
        // SAFETY: the memory is new, `Exported` keeps it, and it is set before anything reads it.
        let mut buffer =
            unsafe { Buffer::from_raw(device, start, len, Exported::new(mapping, file))? };
        buffer.zero()?;
        buffer.synchronize()?;
        Ok(Self {
            buffer,
            handle,
            on_host: None,
            has_atomics: true,
        })
    }

    /// Opens another process's buffer, for the kernels of `device`.
    ///
    /// # Errors
    /// If its maker has given it up, it holds another type, or `device` cannot reach its [`Home`].
    ///
    /// # Safety
    /// fatbin does not order the work of different processes. So while one writes an element, every use of it, that
    /// one too, must be a kernel's, as a `Slot` or as an atomic. For any other use, the last user must call
    /// [`Buffer::synchronize`] and only then tell the next.
    ///
    /// If the elements are on a GPU, their maker's process must not end while this one uses them.
    pub unsafe fn open(device: &Device, handle: &IpcHandle) -> Result<Self> {
        let file = SharedFile::open(handle.0).map_err(|error| cannot_open(handle, &error))?;
        // SAFETY: a file's name leaves its process only once `new_file` has returned.
        let header = unsafe { Header::read::<T>(&file)? };
        // SAFETY: the header says where the elements are and how many, and their uses take turns or are racy ones, by the rule above.
        unsafe {
            match header.export() {
                Some(export) => Self::open_on_gpu(device, file, export, header.len),
                None => Self::in_file(device, file, header.len),
            }
        }
    }

    /// # Safety
    /// The export is that of `file`, and has `len` elements, which are used as [`Self::open`] demands.
    unsafe fn open_on_gpu(
        device: &Device,
        file: SharedFile,
        export: &Export,
        len: usize,
    ) -> Result<Self> {
        let handle = IpcHandle(file.name());
        if handle.0.process == std::process::id() {
            return Err(Error::InvalidArgument(
                "a process cannot open a GPU's buffer that it has made: use that buffer itself"
                    .into(),
            ));
        }
        let out_of_reach = |cause: String| {
            Error::InvalidArgument(format!(
                "{} cannot reach the GPU that has this buffer ({cause}): make it with `Home::Host`",
                device.id()
            ))
        };
        let imported = match sharing_of(device)? {
            // SAFETY: the lock on the file, which outlives the mapping, keeps the maker from freeing the memory.
            Some(sharing) => unsafe { sharing.import(export) },
            None => Ok(None),
        };
        let mapping = match imported {
            Ok(Some(mapping)) => mapping,
            Ok(None) => return Err(out_of_reach("it is of another kind".into())),
            Err(error) => return Err(out_of_reach(error.to_string())),
        };
        let has_atomics = mapping.has_atomics;
        let start = pointer(mapping.address);
        // SAFETY: the maker has set the elements, and the pair keeps them. It drops the mapping before the lock.
        let buffer = unsafe { Buffer::from_raw(device, start, len, (mapping, file))? };
        Ok(Self {
            buffer,
            handle,
            on_host: None,
            has_atomics,
        })
    }

    /// # Safety
    /// `file` has `len` elements after its header, which are used as [`Self::open`] demands.
    unsafe fn in_file(device: &Device, file: SharedFile, len: usize) -> Result<Self> {
        let handle = IpcHandle(file.name());
        let pages = Header::pages_after_it(&file);
        let on_host = pages.start;
        let mapping = match sharing_of(device)? {
            // SAFETY: they are whole pages of the file, which outlives the mapping.
            Some(sharing) => Some(unsafe { sharing.register(pages)? }),
            None => None,
        };
        let address = mapping.as_ref().map_or(on_host, |gpus| gpus.address);
        let has_atomics = mapping.as_ref().is_none_or(|gpus| gpus.has_atomics);
        // SAFETY: a file begins as zeros, and the pair keeps it. It drops the mapping before the file.
        let buffer = unsafe { Buffer::from_raw(device, pointer(address), len, (mapping, file))? };
        Ok(Self {
            buffer,
            handle,
            on_host: Some(on_host),
            has_atomics,
        })
    }

    /// What another process needs to [`open`](Self::open) it, as long as its maker has not dropped it.
    pub fn handle(&self) -> IpcHandle {
        self.handle
    }

    /// Whether this device's updates at `Scope::System` are atomic against those of the others.
    ///
    /// Across PCIe they may not be, nor on a GPU that this process cannot see. Atomic loads and stores work everywhere.
    pub fn has_atomic_updates(&self) -> bool {
        self.has_atomics
    }

    /// The host's address of the elements, unless they are on a GPU. It is valid as long as the buffer.
    pub fn as_raw_on_host(&self) -> Option<*mut T> {
        self.on_host.map(pointer)
    }

    /// The buffer alone, which stays open to the others.
    pub fn into_buffer(self) -> Buffer<T> {
        self.buffer
    }
}

impl<T> Deref for IpcBuffer<T> {
    type Target = Buffer<T>;

    fn deref(&self) -> &Buffer<T> {
        &self.buffer
    }
}

impl<T> DerefMut for IpcBuffer<T> {
    fn deref_mut(&mut self) -> &mut Buffer<T> {
        &mut self.buffer
    }
}

/// `None` on the CPU, which needs no driver for it.
fn sharing_of(device: &Device) -> Result<Option<&dyn Sharing>> {
    let Some(gpu) = device.gpu() else {
        return Ok(None);
    };
    match gpu.backend.sharing() {
        Some(sharing) => Ok(Some(sharing)),
        None => Err(Error::InvalidArgument(format!(
            "{} shares no memory with other processes: read the buffer, and send its elements",
            device.id()
        ))),
    }
}

fn new_file(element_bytes: usize, header: Header) -> Result<SharedFile> {
    let file = SharedFile::create(Header::file_bytes(element_bytes));
    let file = file.map_err(|error| match error.kind() {
        ErrorKind::OutOfMemory => Error::out_of_host_memory(element_bytes),
        _ => Error::InvalidArgument(format!("cannot share memory with other processes: {error}")),
    })?;
    // SAFETY: the file has that size, and is new.
    unsafe { header.write(&file) };
    Ok(file)
}

fn cannot_open(handle: &IpcHandle, error: &io::Error) -> Error {
    let cause = match error.kind() {
        ErrorKind::NotFound => {
            "its maker has dropped it, has ended, or is on another machine or in another container"
                .into()
        }
        ErrorKind::PermissionDenied => "its maker is another user's process".into(),
        _ => error.to_string(),
    };
    Error::InvalidArgument(format!("cannot open the buffer {handle}: {cause}"))
}
