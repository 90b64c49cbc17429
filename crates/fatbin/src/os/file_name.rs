/// How another process finds a [`SharedFile`](super::SharedFile).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileName {
    pub process: u32,
    pub descriptor: u32,
    /// A random number, since the system uses the other two again.
    pub token: u64,
}
