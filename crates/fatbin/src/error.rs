/// A result whose error is fatbin's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. Each message is one line, and names the remedy where there is one.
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

    /// An allocation failed.
    #[error(
        "{device} is out of memory ({bytes} bytes asked for): free some, or use another device"
    )]
    #[non_exhaustive]
    OutOfMemory {
        /// The device's ID, such as `hip:0`.
        device: String,
        /// The size of the allocation.
        bytes: usize,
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
        /// The panic's message. Only the CPU gives it.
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
