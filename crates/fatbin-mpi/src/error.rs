/// A result whose error is this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, on this rank or on another.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// This rank's device has failed, or its kernel has panicked.
    #[error(transparent)]
    Device(#[from] fatbin::Error),

    /// Another rank has failed first, or this one's job has panicked.
    #[error("rank {rank} has failed: {cause}")]
    #[non_exhaustive]
    RankFailed {
        /// Its number in the communicator.
        rank: usize,
        /// What its own error says.
        cause: String,
    },

    /// The ranks have made different collective calls, or a message does not fit its receiver.
    #[error("{0}")]
    Disagreement(String),

    /// An argument is out of range, or memory is used at a time when other ranks may write it.
    #[error("{0}")]
    InvalidArgument(String),
}
