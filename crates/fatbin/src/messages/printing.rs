//! Shows what kernels have printed.

use std::ops::Range;

use fatbin_device::print::{Channel, show};
use fatbin_format::text::Printed;

use crate::Result;
use crate::backend::Address;

/// Loaded code, with the buffer that [`Printed`] describes.
pub trait PrintBuffer {
    /// `None` if no kernel prints.
    fn print_buffer(&self) -> Option<Address>;

    fn device_id(&self) -> String;

    /// It must not queue behind the program's work.
    ///
    /// # Safety
    /// `range` is in the code's own memory.
    unsafe fn download(&self, range: Range<Address>) -> Result<Vec<u8>>;

    /// # Safety
    /// `range` is in the buffer, and no kernel is using that.
    unsafe fn clear(&self, range: Range<Address>) -> Result<()>;

    fn has_lines(&self) -> Result<bool> {
        match self.print_buffer() {
            Some(buffer) => Ok(!header_of(self, buffer)?.is_empty()),
            None => Ok(false),
        }
    }

    /// # Safety
    /// None of the code's kernels is running or queued.
    unsafe fn show_and_forget_lines(&self) -> Result<()> {
        let Some(buffer) = self.print_buffer() else {
            return Ok(());
        };
        let printed = header_of(self, buffer)?;
        if printed.is_empty() {
            return Ok(());
        }
        let used = buffer..buffer + Printed::HEADER_BYTES + printed.used_bytes();
        // SAFETY: no more is used than the buffer has room for.
        let bytes = unsafe { self.download(used.clone())? };
        // SAFETY: the range is in the buffer, and none of the code's kernels is running or queued.
        unsafe { self.clear(used)? };
        show_lines(printed, &bytes[Printed::HEADER_BYTES..], &self.device_id());
        Ok(())
    }
}

fn header_of(code: &(impl PrintBuffer + ?Sized), buffer: Address) -> Result<Printed> {
    // SAFETY: `buffer` is the code's, and begins with a header.
    let header = unsafe { code.download(buffer..buffer + Printed::HEADER_BYTES)? };
    Ok(Printed::parse(
        header.try_into().expect("as many bytes as were asked for"),
    ))
}

/// `bytes` are what was used of the buffer of `device`.
fn show_lines(printed: Printed, bytes: &[u8], device: &str) {
    let mut unreadable = 0;
    for line in Printed::lines(bytes) {
        match line {
            Some(line) if line.is_error => show(Channel::Error, &line.text),
            Some(line) => show(Channel::Output, &line.text),
            None => unreadable += 1,
        }
    }
    let warn = |count: u64, cause: &str| {
        if count > 0 {
            let warning = format!("fatbin: {device} lost {count} of its printed lines: {cause}\n");
            show(Channel::Error, &warning);
        }
    };
    let mebibytes = Printed::CAPACITY_BYTES >> 20;
    let full = format!("its buffer holds {mebibytes} MiB; print less, or wait more often");
    warn(printed.lost_lines, &full);
    let damaged = "look for a width past 65535, or for a stray write by unsafe code";
    warn(unreadable, damaged);
}
