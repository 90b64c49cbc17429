/// A result whose error is fatbin's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. Each message is one line, and names the remedy where there is one.
///
/// ```
/// # let device = fatbin::Device::open(&fatbin::embedded!())?;
/// let buffer = match device.zeroed::<u64>(usize::MAX) {
///     Err(fatbin::Error::OutOfMemory { .. }) => device.zeroed(1024)?,
///     other => other?,
/// };
/// assert_eq!(buffer.len(), 1024);
/// # Ok::<(), fatbin::Error>(())
/// ```
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No device that was asked for can run the kernels; the text says why for each.
    #[error("{0}")]
    NoDevice(String),

    /// GPU code is unreadable, or lacks the kernel that was launched.
    #[error("{0}")]
    BadCode(String),

    /// An argument is out of range, such as a block that is too large or a buffer of another device.
    #[error("{0}")]
    InvalidArgument(String),

    /// An allocation failed, even with the pool emptied. The device can still be used.
    #[error(
        "{device} is out of memory ({bytes} bytes asked for{}): free some, or use another device",
        free_bytes.zip(*total_bytes).map_or(String::new(), |(free, total)| format!(", {free} of {total} free"))
    )]
    #[non_exhaustive]
    OutOfMemory {
        /// The device's ID, such as `hip:0`.
        device: String,
        /// The size of the allocation.
        bytes: usize,
        /// What a GPU has left.
        free_bytes: Option<usize>,
        /// What a GPU has in all.
        total_bytes: Option<usize>,
    },

    /// A kernel panicked. What it wrote is incomplete, but the device can be used again.
    #[error("kernel `{kernel}` panicked at {file}:{line}:{column}{}", message.as_ref().map_or(String::new(), |text| format!(": {text}")))]
    #[non_exhaustive]
    KernelPanic {
        /// The kernel's name.
        kernel: &'static str,
        /// The source file.
        file: String,
        /// The line, from 1.
        line: u32,
        /// The column, from 1.
        column: u32,
        /// The panic's message.
        ///
        /// A GPU sends numbers, `bool`s, `char`s and literal strings, and has `<not sent>` for any other
        /// argument. In a loop it leaves out the numbers of a bad index or range, which would slow the loop.
        message: Option<String>,
    },

    /// A call to the GPU driver failed.
    #[error("{call} failed with {name} ({code}){}", advice.map_or(String::new(), |advice| format!(": {advice}")))]
    #[non_exhaustive]
    Driver {
        /// The driver's function.
        call: &'static str,
        /// The driver's error code.
        code: i32,
        /// The driver's name for that code.
        name: String,
        /// What may help.
        advice: Option<&'static str>,
    },
}

impl Error {
    pub(crate) fn out_of_host_memory(bytes: usize) -> Self {
        Self::OutOfMemory {
            device: "cpu".into(),
            bytes,
            free_bytes: None,
            total_bytes: None,
        }
    }
}
