//! The start of a shared file, which says what the buffer holds and where. Elements on the host come after it.

use std::any::type_name;
use std::ops::Range;
use std::ptr::with_exposed_provenance_mut as pointer;

use fatbin_device::__private::Layout;

use crate::backend::{Address, Export};
use crate::os::SharedFile;
use crate::{Error, Plain, Result};

/// The largest page of any host. A GPU maps whole pages, so the header has one to itself.
const PAGE_BYTES: usize = 64 << 10;
/// Its digit changes with [`Header`], since two programs may have different releases of fatbin.
const FORMAT: [u8; 8] = *b"fatbin-1";

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Header {
    format: [u8; 8],
    element: Layout,
    pub len: usize,
    is_on_gpu: u64,
    export: Export,
}

impl Header {
    /// Without an export, the elements are in the file.
    pub fn new<T: Plain>(len: usize, export: Option<Export>) -> Self {
        let no_export = Export {
            handle: [0; _],
            gpu: [0; _],
            vendor: 0,
        };
        Self {
            format: FORMAT,
            element: T::__LAYOUT,
            len,
            is_on_gpu: export.is_some().into(),
            export: export.unwrap_or(no_export),
        }
    }

    /// The size of a file with room for so many bytes of elements. It has at least one page for them.
    pub fn file_bytes(element_bytes: usize) -> usize {
        PAGE_BYTES + element_bytes.max(1).next_multiple_of(PAGE_BYTES)
    }

    /// The pages that are for elements.
    pub fn pages_after_it(file: &SharedFile) -> Range<Address> {
        let whole = file.addresses();
        whole.start + PAGE_BYTES..whole.end
    }

    /// # Safety
    /// The file has the size that [`Self::file_bytes`] gave, and nobody else has its name yet.
    pub unsafe fn write(self, file: &SharedFile) {
        // SAFETY: the file begins with a page that nobody else uses.
        unsafe { pointer::<Self>(file.addresses().start).write(self) }
    }

    /// # Safety
    /// [`Self::write`] of some release has been called on the file.
    pub unsafe fn read<T: Plain>(file: &SharedFile) -> Result<Self> {
        // SAFETY: the first page is not written again, and any bytes are a header.
        let header = unsafe { pointer::<Self>(file.addresses().start).read() };
        if header.format != FORMAT {
            return Err(Error::InvalidArgument(
                "this buffer is of another release of fatbin: build both programs with the same"
                    .into(),
            ));
        }
        if header.element != T::__LAYOUT {
            return Err(Error::InvalidArgument(format!(
                "this buffer does not hold `{}`: open it with the type that it was made with",
                type_name::<T>()
            )));
        }
        Ok(header)
    }

    pub fn export(&self) -> Option<&Export> {
        (self.is_on_gpu != 0).then_some(&self.export)
    }
}
