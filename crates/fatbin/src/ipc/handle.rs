use std::fmt;
use std::str::FromStr;

use crate::os::FileName;
use crate::{Error, Result};

/// Names an [`IpcBuffer`](crate::IpcBuffer) to the same user's other processes on this machine.
///
/// It displays as a short text without blanks, which parses back. Send that in any way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IpcHandle(pub(super) FileName);

impl fmt::Display for IpcHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let FileName {
            process,
            descriptor,
            token,
        } = self.0;
        write!(f, "{process}-{descriptor}-{token:016x}")
    }
}

impl FromStr for IpcHandle {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse(text.trim()).map(Self).ok_or_else(|| {
            Error::InvalidArgument(format!(
                "{text:?} is not the handle of a buffer: pass the text of `IpcBuffer::handle` unchanged"
            ))
        })
    }
}

fn parse(text: &str) -> Option<FileName> {
    let (process, rest) = text.split_once('-')?;
    let (descriptor, token) = rest.split_once('-')?;
    Some(FileName {
        process: process.parse().ok()?,
        descriptor: descriptor.parse().ok()?,
        token: u64::from_str_radix(token, 16).ok()?,
    })
}
